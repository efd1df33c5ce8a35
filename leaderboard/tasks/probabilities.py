"""Probabilities: the gold is labels, and a prediction has a number for each class."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leaderboard.formats.cells import Cell, Unusable, as_text, follow, printed, to_cell
from leaderboard.formats.headers import Hints
from leaderboard.formats.refusal import listing, quote, refusal
from leaderboard.formats.roles import Role
from leaderboard.formats.sheet import Sheet
from leaderboard.tasks import curves
from leaderboard.tasks.base import Fit, Layout, Rows, TaskType
from leaderboard.tasks.classification import Classification
from leaderboard.tasks.label_set import LabelSet
from leaderboard.tasks.labels import LabelTask
from leaderboard.tasks.multilabel import Multilabel
from leaderboard.tasks.numbers import is_meant_as_number, is_numeric, read_numbers
from scoring.metrics.labels import in_numeric_order, usual_positive
from scoring.metrics.probabilities import ROUNDING

_ANY_SCORE = ("roc_auc", "average_precision")
_OF_PROBABILITIES = (*_ANY_SCORE, "log_loss", "brier")
_FILLER = r"p|probs?|proba|probability|pred|prediction|scores?|logits?|class|label"
_AROUND_CLASS = re.compile(rf"(?i)^(?:(?:{_FILLER})(?:[_ .:(-]+|(?=\d)))+|[_ .:-]+(?:{_FILLER})$|\)$")
_NEGATIVE = re.compile(r"(?:^|_)(?:neg|negative|not|non|no)(?:$|_)")


class Probabilities(TaskType):
    """Of two classes, a prediction is the probability of the last of `label_order`. Otherwise it is a tuple."""

    name = "probabilities"
    title = "Probabilities"
    default_metrics = ("roc_auc", "log_loss")
    keys = ("labels", "label_separator")
    template = "tasks/probabilities.html"
    needs_labels_shown = True

    # The gold.

    def _of_labels(self, multi_label: bool | None = None) -> LabelTask:
        """The type that reads such gold."""
        kind = Multilabel if (self.layout.multi_label if multi_label is None else multi_label) else Classification
        return kind(**vars(replace(self, labels=self.layout.classes or self.labels)))

    def _is_multi_label(self, sheet: Sheet, columns: list[int]) -> bool:
        if self.layout.classes:
            return self.layout.multi_label
        lists = self._of_labels(True).fit(sheet, columns) is Fit.SURE
        return len(columns) > 1 or lists or bool(self.layout.label_separator)

    def hints(self) -> Hints:
        """For a submission or, without `labels`, for gold."""
        classes = self.layout.classes
        return Hints(is_value=is_meant_as_number, columns=classes) if classes and self.labels else Hints(lists=True)

    def gold_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        return self._of_labels(True).gold_columns(sheet, free)

    def fit(self, sheet: Sheet, columns: list[int]) -> Fit:
        return Fit.POSSIBLE

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        read = self._of_labels(self._is_multi_label(rows.sheet, columns)).references(rows, columns)
        if len(columns) > 1 and all(len(each) == 1 for each in read):
            message = "each column is scored alone, although every item has one label; if the classes compete"
            rows.note(f"{message}, give the gold as one column of labels", warning=True)
        return read

    def check_gold(self, references: Sequence[Any], notes: list[str], *, inferred: bool) -> None:
        self._of_labels(not isinstance(references[0], str)).check_gold(references, notes, inferred=inferred)

    def settled(self, sheet: Sheet, columns: list[int], references: Sequence[Any], layout: Layout) -> Layout:
        if layout.classes:
            return layout
        multi_label = not isinstance(references[0], str)
        found = self._of_labels(multi_label).labels_in(references)
        named = list(map(sheet.name, columns)) if len(columns) > 1 else None
        if len(classes := tuple(self.labels or named or in_numeric_order(found) or found)) < 2:
            raise refusal(f"the gold has only the label {listing(classes)}; list all with {self.wording('labels')}")
        layout = replace(layout, classes=classes, multi_label=multi_label)
        return replace(layout, positive=replace(self, layout=layout)._positive())

    @property
    def _is_binary(self) -> bool:
        return len(self.layout.classes) == 2 and not self.layout.multi_label

    def _positive(self) -> str | None:
        """The one that the metrics name or, failing that, the declared column or the classes' own names."""
        if not self._is_binary:
            return None
        classes, declared = self.layout.classes, self.layout.prediction_column
        usual = usual_positive(classes) or (self._class_named(declared[0]) if len(declared) == 1 else None)
        specs = [spec for spec in self.metrics if spec.startswith(_OF_PROBABILITIES)]
        named = [found[1].strip() if (found := re.search(r"positive\s*=([^,]+)", spec)) else usual for spec in specs]
        meant = {each for each in named or [usual] if each in classes}
        if len(meant) != 1 and any(not each and "precision" in spec for each, spec in zip(named, specs, strict=True)):
            raise refusal(f"say which class is the positive one, as in average_precision:positive={classes[1]}")
        return meant.pop() if len(meant) == 1 else None

    def label_order(self, references: Sequence[Any] = ()) -> Sequence[str]:
        return sorted(self.layout.classes, key=lambda label: label == self.layout.positive)

    def labels_in(self, references: Sequence[Any]) -> list[str]:
        return list(self.layout.classes)

    def label_counts(self, references: Sequence[Any]) -> Counter[str]:
        return self._of_labels().label_counts(references)

    def labels_give_items_away(self, references: Sequence[Any]) -> bool:
        return self._of_labels(not isinstance(references[0], str)).labels_give_items_away(references)

    def to_texts(self, reference: Any) -> Sequence[str]:
        return reference if self.layout.multi_label else (reference,)

    def from_texts(self, stored: tuple[str, ...]) -> Any:
        return stored if self.layout.multi_label else stored[0]

    def gold_records(self, reference: Any) -> list[dict[str, Any]]:
        return [{"label": reference}]

    # Predictions.

    def _class_named(self, column: str) -> str | None:
        known = LabelSet(self.layout.classes)
        return known.find(column) or known.find(_AROUND_CLASS.sub("", column))

    def _classes_of(self, sheet: Sheet, columns: Sequence[int]) -> list[str | None]:
        return [self._class_named(sheet.header[at]) if sheet.header else None for at in columns]

    def could_predict(self, sheet: Sheet, column: int) -> bool:
        return is_numeric(sheet, column) or _parts(sheet.columns[column][0]) is not None

    def prediction_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        classes = self.layout.classes
        if named := [at for at, label in zip(free, self._classes_of(sheet, free), strict=True) if label]:
            return named
        if not sheet.header and len(free) == len(classes):
            return free
        # Beside a predicted label, a score may be that label's and not the positive class's.
        found = [at for at in free if self.could_predict(sheet, at) or self._class_named(as_text(sheet.columns[at][0]))]
        if sheet.having(found, Role.PREDICTION):
            gold = self.layout.gold_column
            found = [at for at in found if sheet.roles[at] is not Role.GOLD and sheet.name(at) not in gold] or found
        if len(found := found or free) > 1:
            raise self.ambiguous(sheet, found, "prediction", f", or name a column after each of {listing(classes)}")
        return found

    def _cells(self, rows: Rows, columns: list[int]) -> dict[str, Sequence[Cell]]:
        """By class."""
        sheet, classes = rows.sheet, self.layout.classes
        cells, named = [sheet.columns[at] for at in columns], self._classes_of(sheet, columns)
        if len(cells) == 1 and isinstance(parts := _parts(cells[0][0]), dict):
            return {label: [follow(cell, [label]) for cell in cells[0]] for label in classes}
        if len(cells) == 1 and parts is not None and len(parts) > 1:
            lists = [tuple(_parts(cell) or ()) for cell in cells[0]]
            message = f"give a list of {len(classes)} numbers, for {listing(classes)} in that order"
            rows.report(
                "lists", [row for row, each in enumerate(lists) if len(each) != len(classes)], lambda _: message
            )
            rows.problems.raise_any()
            self._note_order(rows)
            return dict(zip(classes, zip(*lists, strict=True), strict=True))
        if len(cells) == 1 and self._is_binary:
            name, positive = sheet.plain_names[columns[0]], self.layout.positive
            # "0" is also what pandas calls a column that has no name.
            is_unclear = (name == "0" and positive != "0") if named[0] else _NEGATIVE.search(name)
            if is_unclear or not (label := named[0] or positive):
                raise refusal(
                    f"the probabilities could be of {' or of '.join(map(quote, classes))}; "
                    f"name their column after their class, as in {quote(f'p_{self.label_order()[-1]}')}"
                )
            return {label: cells[0]}
        if len(cells) != len(classes) or (any(named) and set(named) != set(classes)):
            lacking = listing([label for label in classes if label not in named] or classes)
            raise refusal(f"each class needs its own probabilities; name a column after each of {lacking}")
        if not any(named):
            self._note_order(rows)
        return {label or usual: column for label, usual, column in zip(named, classes, cells, strict=True)}

    def _note_order(self, rows: Rows) -> None:
        classes = self.layout.classes
        message = f"read the numbers as those of {listing(classes, 10)}, in that order"
        rows.note(f"{message}; to be sure, name a column after each class", warning=not in_numeric_order(classes))

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        cells, order = self._cells(rows, columns), self.label_order()
        given = [label for label in order if label in cells]
        read = [read_numbers(rows, cells[label], f" for {quote(label)}" * (len(given) > 1)) for label in given]
        if not all(spec.startswith(_ANY_SCORE) for spec in self.metrics):
            self._check_probabilities(rows, np.array(read).T)
        if self._is_binary and len(read) == 2 and not np.allclose(np.sum(read, axis=0), 1, atol=0.05):
            rows.note("the two classes' scores do not add up to 1, so their difference counts, as for logits")
            return [second - first for first, second in zip(*read, strict=True)]
        if self._is_binary:
            return read[-1] if given[-1] == order[-1] else [1 - value for value in read[0]]
        return list(zip(*read, strict=True))

    def _check_probabilities(self, rows: Rows, table: Any) -> None:
        outside = ((table < 0) | (table > 1)).any(axis=1)
        message = "is not from 0 to 1; this task's metrics need probabilities, not logits or percentages"
        rows.report(
            "range",
            np.flatnonzero(outside).tolist(),
            lambda row: f"{max(table[row], key=lambda each: abs(each - 0.5)):g} {message}",
        )
        if self.layout.multi_label or table.shape[1] == 1:
            return
        excess = np.where(outside, 0, table.sum(axis=1) - 1)
        wrong = np.abs(excess) > ROUNDING * table.shape[1] + 1e-9
        # Rounding errors cancel. Sums that are all a little over 1 would buy a better log loss.
        if not wrong.any() and excess.mean() > 0.001 + 2 * ROUNDING * (table.shape[1] / len(table)) ** 0.5:
            wrong = excess > 0.001
        rows.report(
            "sums",
            np.flatnonzero(wrong).tolist(),
            lambda row: f"the probabilities add up to {1 + excess[row]:.4g}; divide each by their sum",
        )

    def sample_rows(self) -> list[dict[str, Any]]:
        classes = self.layout.classes
        chance = 0.5 if self.layout.multi_label else 1 / len(classes)
        return [dict.fromkeys(self.label_order()[-1:] if self._is_binary else classes, chance)]

    # Showing.

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return self._is_binary and bool(prediction == (reference == self.label_order()[-1]))

    def shown(self, value: Any) -> str:
        if not isinstance(value, list | tuple):
            return f"{value:.10g}"
        likeliest = sorted(zip(value, self.layout.classes, strict=True), key=lambda pair: -pair[0])[:5]
        return ", ".join(f"{label} {chance:.3g}" for chance, label in likeliest)

    def shown_references(self, reference: Any) -> list[str]:
        return [reference if isinstance(reference, str) else ", ".join(reference)]

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        classes = self.label_order()[-1:] if self._is_binary else self.layout.classes
        return {"curves": curves.of(classes, list(map(self.to_texts, references)), predictions)}

    plots = staticmethod(curves.plots)


def _parts(cell: Cell) -> Any:
    """A cell's list of numbers or its mapping from class, if it has either."""
    value = cell.nested if isinstance(cell, Unusable) else printed(cell) if isinstance(cell, str) else cell
    if (
        isinstance(cell, str)
        and value is None
        and len(words := cell.split()) > 1
        and all(map(is_meant_as_number, words))
    ):
        return tuple(words)
    value = to_cell(value) if isinstance(value, list) else value
    return value if isinstance(value, tuple | dict) else None
