"""Probabilities: the gold is labels, and a prediction has a number for each class."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from leaderboard.reading.cells import Cell, as_text, inside, to_cell
from leaderboard.reading.columns import Matrix, plain_numbers
from leaderboard.reading.known import Known
from leaderboard.reading.names import Role
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import listing, quote, refusal
from leaderboard.reading.spelling import counts_rows
from leaderboard.reading.table import Table, rows_by
from leaderboard.tasks import curves
from leaderboard.tasks.base import Fit, Rows, TaskType
from leaderboard.tasks.class_columns import class_named, classes_of
from leaderboard.tasks.classification import Classification
from leaderboard.tasks.label_set import LabelSet
from leaderboard.tasks.labels import LabelTask
from leaderboard.tasks.layout import Layout
from leaderboard.tasks.multilabel import Multilabel
from leaderboard.tasks.numbers import is_meant_as_number, is_numeric, read_numbers
from scoring.arrays import Bools, Floats
from scoring.metrics.labels import in_numeric_order, usual_positive
from scoring.metrics.probabilities import ROUNDING

_ANY_SCORE = ("roc_auc", "average_precision")
_OF_PROBABILITIES = (*_ANY_SCORE, "log_loss", "brier")
_NEGATIVE = re.compile(r"(?:^|_)(?:neg|negative|not|non|no)(?:$|_)")


class Probabilities(TaskType):
    """A prediction is a tuple with a number for each class of `label_order`. Of two, it may be the last one's alone."""

    name = "probabilities"
    title = "Probabilities"
    default_metrics = ("roc_auc", "log_loss")
    keys = ("labels", "label_separator")
    template = "tasks/probabilities.html"
    real_valued = True
    needs_labels_shown = True
    suggests_gold = "commonest"

    # The gold.

    def _of_labels(self, multi_label: bool | None = None) -> LabelTask:
        """The type that reads such gold."""
        kind = Multilabel if (self.layout.multi_label if multi_label is None else multi_label) else Classification
        return kind(**vars(replace(self, labels=self.layout.classes or self.labels)))

    def _is_multi_label(self, table: Table, columns: list[int]) -> bool:
        """Columns of 0 and 1 with one 1 in each row are classes that compete, as in Kaggle's solutions."""
        if self.layout.classes:
            return self.layout.multi_label
        of_lists = Multilabel(**vars(self))
        if len(columns) > 1:
            return not of_lists.are_one_hot(table, columns)
        return of_lists.has_lists(table, columns[0]) or bool(self.layout.label_separator)

    def gold_known(self) -> Known:
        return Known(lists=bool(self.layout.multi_label or self.layout.label_separator))

    def for_gold(self) -> TaskType:
        return self._of_labels(True)

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        return self._of_labels(self._is_multi_label(rows.table, columns)).references(rows, columns)

    def check_gold(self, table: Table, columns: list[int], references: Sequence[Any], *, inferred: bool) -> None:
        self._of_labels(not isinstance(references[0], str)).check_gold(table, columns, references, inferred=inferred)

    def settled(self, table: Table, columns: list[int], references: Sequence[Any], layout: Layout) -> Layout:
        if layout.classes:
            return layout
        multi_label = not isinstance(references[0], str)
        found = self._of_labels(multi_label).labels_in(references)
        named = list(map(table.name, columns)) if len(columns) > 1 else None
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
        usual = usual_positive(classes) or (class_named(declared[0], classes) if len(declared) == 1 else None)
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

    def known(self) -> Known:
        return Known(is_value=is_meant_as_number, classes=self.layout.classes)

    def fit(self, table: Table, column: int) -> Fit:
        return Fit.GOOD if is_numeric(table, column) or _parts(table.columns[column][0]) is not None else Fit.NO

    def needs_path(self, value: Any) -> bool:
        return False

    def prediction_spread(self, table: Table, free: list[int]) -> list[int]:
        classes = self.layout.classes
        numeric = [at for at in free if self.fit(table, at)] or free
        named = classes_of(table, numeric, classes)
        table.refuse_duplicates(list(named))
        if len(named) > 1:
            return list(named)
        if len(numeric) == len(classes) and (not table.header or counts_rows(list(map(table.given_name, numeric)))):
            return numeric
        found = self._without_labels(table, numeric, free, named)
        if len(found) > 1:
            raise self.ambiguous(table, found, "prediction", f", or name a column after each of {listing(classes)}")
        return found

    def _without_labels(self, table: Table, numeric: list[int], free: list[int], named: dict[int, str]) -> list[int]:
        """Without the columns that hold classes. Beside a predicted label, a score may be that label's, though."""
        known = LabelSet(self.layout.classes)
        labels = [at for at in free if at not in named and all(map(known.find, table.sample(at)))]
        scores = [at for at in numeric if at not in labels]
        if len(scores) != 1 or named or table.roles[scores[0]] is Role.PREDICTION:
            return scores or numeric
        predicted = [at for at in labels if table.roles[at] is not Role.GOLD and len(set(table.sample(at))) > 1]
        numbers = plain_numbers(table.sample(scores[0]))
        is_confidence = numbers is not None and numbers.min() >= 0.5
        return sorted(scores + predicted) if is_confidence else scores

    def _numbers(self, rows: Rows, columns: list[int]) -> dict[str, Floats]:
        """By class."""
        table, classes = rows.table, self.layout.classes
        first = _parts(table.columns[columns[0]][0]) if len(columns) == 1 else None
        if first is not None and len(first) > 1:
            return dict(zip(classes, self._from_cells(rows, table.columns[columns[0]], first).T, strict=True))
        labels = self._classes(rows, columns)
        named = [f" for {quote(label)}" if len(labels) > 1 else "" for label in labels]
        read = (
            read_numbers(rows, table.columns[at], name, percent=True) for at, name in zip(columns, named, strict=True)
        )
        return dict(zip(labels, read, strict=True))

    def _from_cells(self, rows: Rows, cells: Sequence[Cell], first: Any) -> Floats:
        """(rows, classes), from a list or a mapping in each cell."""
        classes = self.layout.classes
        numbers, wrong = np.zeros((len(cells), len(classes))), []
        for row, parts in enumerate(map(_parts, cells)):
            listed = [as_text(to_cell(parts.get(label))) for label in classes] if isinstance(parts, dict) else parts
            if listed is None or len(listed) != len(classes) or (read := _numbers_in(listed)) is None:
                wrong.append(row)
            else:
                numbers[row] = read
        how = "a mapping with a number" if isinstance(first, dict) else f"a list of {len(classes)} numbers, in order,"
        rows.report("lists", wrong, lambda _: f"give {how} for each of {listing(classes)}")
        rows.problems.raise_any()
        if not isinstance(first, dict):
            self._note_order(rows)
        return numbers

    def _classes(self, rows: Rows, columns: list[int]) -> Sequence[str]:
        """The class of each column."""
        table, classes = rows.table, self.layout.classes
        named = classes_of(table, columns, classes)
        if len(columns) == 1 and self._is_binary:
            return [self._lone_class(table.plain_names[columns[0]], named.get(columns[0]))]
        if twice := [found for found in rows_by(named.values()).values() if len(found) > 1]:
            both = [list(named)[at] for at in twice[0]]
            raise self.ambiguous(table, both, "prediction", ", once for each class")
        if len(columns) != len(classes) or (named and len(named) != len(classes)):
            lacking = listing([label for label in classes if label not in named.values()] or classes)
            raise refusal(f"each class needs its own probabilities; name a column after each of {lacking}")
        if not named:
            self._note_order(rows)
        return [named[at] for at in columns] if named else classes

    def _lone_class(self, name: str, named: str | None) -> str:
        positive = self.layout.positive
        # "0" is also what pandas calls a column that has no name.
        is_unclear = (name == "0" and positive != "0") if named else _NEGATIVE.search(name)
        if is_unclear or not (label := named or positive):
            raise refusal(
                f"the probabilities could be of {' or of '.join(map(quote, self.layout.classes))}; "
                f"name their column after their class, as in {quote(f'p_{self.label_order()[-1]}')}"
            )
        return label

    def _note_order(self, rows: Rows) -> None:
        rows.note(f"read the numbers as those of {listing(self.layout.classes, 10)}, in the task's order")

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        by_class, order = self._numbers(rows, columns), self.label_order()
        given = [label for label in order if label in by_class]
        numbers = np.column_stack([by_class.pop(label) for label in given])
        if not all(spec.startswith(_ANY_SCORE) for spec in self.metrics):
            self._check_probabilities(rows, numbers)
        if np.isin(numbers, (0, 1)).all() and any(spec.startswith(_ANY_SCORE) for spec in self.metrics):
            rows.note(warning("the predictions are only 0 and 1, and this task ranks items by their scores"))
        if len(given) == 1:
            lone: list[float] = (numbers[:, 0] if given[0] == order[-1] else 1 - numbers[:, 0]).tolist()
            return lone
        if self._is_binary and not np.allclose(numbers.sum(axis=1), 1, atol=0.05):
            rows.note("the two classes' scores do not add up to 1, so their difference counts, as for logits")
            return list((numbers[:, 1] - numbers[:, 0]).tolist())
        return Matrix(numbers)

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
        if self._is_binary:
            label = self.label_order()[-1]
            name = f"probability_of_{label}"
            return [{name if class_named(name, classes) == label else label: 0.5}]
        return [dict.fromkeys(classes, 0.5 if self.layout.multi_label else 1 / len(classes))]

    # Showing.

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return self._is_binary and bool(_last(prediction) == (reference == self.label_order()[-1]))

    def shown(self, value: Any) -> str:
        if self._is_binary or not isinstance(value, list | tuple):
            return f"{_last(value):.10g}"
        likeliest = sorted(zip(value, self.layout.classes, strict=True), key=lambda pair: -pair[0])[:5]
        return ", ".join(f"{label} {chance:.3g}" for chance, label in likeliest)

    def shown_references(self, reference: Any) -> list[str]:
        return [reference if isinstance(reference, str) else ", ".join(reference)]

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        classes = self.label_order()[-1:] if self._is_binary else self.layout.classes
        predictions = list(map(_last, predictions)) if self._is_binary else predictions
        return {"curves": curves.of(classes, list(map(self.to_texts, references)), predictions)}

    plots = staticmethod(curves.plots)

    # The analysis and the archive.

    def as_numbers(self, predictions: Sequence[Any]) -> Floats:
        return np.array(list(map(_last, predictions)) if self._is_binary else predictions, np.float64)

    def final_answers(self, references: Sequence[Any], predictions: Sequence[Any]) -> Sequence[Any]:
        """The likeliest of several classes. A lone number may be on any scale, so it goes by its rank."""
        numbers, classes = self.as_numbers(predictions), self.label_order()
        if self._is_binary:
            is_positive = _highest(numbers, sum(label == classes[1] for label in references))
            return [classes[at] for at in is_positive.tolist()]
        if not self.layout.multi_label:
            return [classes[at] for at in numbers.argmax(axis=1).tolist()]
        counts = self.label_counts(references)
        marks = np.column_stack([_highest(numbers[:, at], counts[label]) for at, label in enumerate(classes)])
        return [tuple(sorted(compress(classes, row))) for row in marks.tolist()]

    def are_right(self, references: Sequence[Any], answers: Sequence[Any]) -> Iterable[bool]:
        return map(operator.eq, answers, references)

    def prediction_record(self, prediction: Any) -> dict[str, Any]:
        numbers = prediction if isinstance(prediction, list) else [prediction]
        classes = self.label_order()[-len(numbers) :]
        return {f"p_{label}": number for label, number in zip(classes, numbers, strict=True)}


def _highest(numbers: Floats, count: int) -> Bools:
    """Which are among the `count` highest. Numbers that tie across that line are not."""
    return numbers > np.sort(numbers)[-count - 1] if count < len(numbers) else np.ones(len(numbers), bool)


def _last(prediction: Any) -> Any:
    return prediction[-1] if isinstance(prediction, list | tuple) else prediction


def _parts(cell: Cell) -> Any:
    """A cell's list of numbers or its mapping from class, if it has either."""
    value = inside(cell)
    if isinstance(cell, str) and value is None:
        words = cell.split()
        return tuple(words) if len(words) > 1 and words[-1] != "%" and all(map(is_meant_as_number, words)) else None
    value = to_cell(value) if isinstance(value, list) else value
    if isinstance(value, dict):
        return {str(label): number for label, number in value.items()}
    return value if isinstance(value, tuple) else None


def _numbers_in(parts: Sequence[str]) -> Floats | None:
    if (numbers := plain_numbers(parts)) is not None or not all(part.endswith("%") for part in parts):
        return numbers
    percents = plain_numbers([part.removesuffix("%").strip() for part in parts])
    return None if percents is None else percents / 100
