"""What the types whose values are labels share."""

import re
import unicodedata
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from random import Random
from typing import Any

import numpy as np

import scoring
from leaderboard.reading import suggest
from leaderboard.reading.cells import Cell, NoText, all_text, as_text
from leaderboard.reading.columns import Indices, encoded, take
from leaderboard.reading.names import LABEL_NAME, TEXT_NAME, Role
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import Refused, count, listing, quote, refusal
from leaderboard.reading.spelling import fold, is_fraction, is_mark, number, trim
from leaderboard.reading.table import Table, mostly, mostly_distinct, rows_by
from leaderboard.tasks.base import Fit, Rows, TaskType, check_lengths
from leaderboard.tasks.confusion import ConfusionGrid
from leaderboard.tasks.label_set import LabelSet
from scoring.metrics.labels import in_numeric_order

_READ_AS_MISSING = frozenset(["NA", "N/A", "n/a", "None", "null", "NULL", "nan", "NaN"])
_JUDGEMENT = re.compile("sentiment|emotions?|stance|intent|polarity")
"""Beside such a column, a "target" or a "class" may be what is judged."""
_UNLABELLED = ("-", "-1", "-100", "?")


class LabelTask(TaskType):
    """A cell is first split into its labels. Each distinct cell is read once, however many rows hold it."""

    template = "tasks/labels.html"

    @abstractmethod
    def parts(self, text: str) -> Sequence[str]:
        """The labels in a cell's text, as they are spelled there."""

    @abstractmethod
    def value(self, labels: Sequence[str]) -> Any:
        """An item's reference or prediction, from its labels. `to_texts` is the reverse."""

    @abstractmethod
    def miscount(self, cell: Cell, labels: Sequence[str]) -> str | None:
        """What is wrong with a cell's number of labels."""

    @cached_property
    def label_set(self) -> LabelSet | None:
        return None if self.labels is None else LabelSet(self.labels)

    @property
    def choices(self) -> str:
        return f"one of {listing(self.labels)}" if self.labels else "a label"

    def is_label(self, text: str) -> bool:
        return self.label_set is not None and all(map(self.label_set.find, self.parts(text[:1000])))

    # Finding the columns.

    def _labels_of(self, table: Table, column: int) -> list[str]:
        return [label for cell in table.some(column) for label in dict.fromkeys(self.split(cell))]

    def fit(self, table: Table, column: int) -> Fit:
        """Where the labels are not known yet, a column fits if its values repeat, or if it is named for labels."""
        sample = list(filter(str.strip, table.sample(column)))
        if self.labels:
            return Fit.GOOD if mostly(map(self.is_label, sample)) else Fit.NO
        if table.roles[column] in (Role.GOLD, Role.VALUE):
            return Fit.NO if mostly(map(is_fraction, sample)) and mostly_distinct(sample) else Fit.GOOD
        if table.roles[column] is Role.TEXT or not self.could_be_labels(table, column):
            return Fit.NO
        return Fit.NO if len(sample) > 10 and mostly_distinct(self._labels_of(table, column)) else Fit.GOOD

    def could_be_labels(self, table: Table, column: int) -> bool:
        """Values that repeat, or single words. Under a name such as "caption", they must repeat."""
        labels, name = self._labels_of(table, column), table.plain_names[column]
        if TEXT_NAME.search(name):
            repeat = all_text(table.some(column)) and not mostly_distinct(labels)
            return name.startswith("ref") and repeat and not suggest.are_sentences(labels)
        are_words = not suggest.are_sentences(labels, 4 if LABEL_NAME.search(name) else 2)
        return are_words or not mostly_distinct(labels)

    def rivals_gold(self, table: Table, named: int, other: int) -> bool:
        if table.roles[other] is Role.GOLD or "label" in table.plain_names[other]:
            return table.roles[other] is not Role.PREDICTION
        if _JUDGEMENT.fullmatch(table.plain_names[other]):
            return table.roles[named] is not Role.GOLD and "label" not in table.plain_names[named]
        theirs = set(self._labels_of(table, other))
        return table.roles[other] is Role.UNKNOWN and len(theirs) > 1 and theirs <= set(self._labels_of(table, named))

    def says_the_same(self, table: Table, column: int, other: int) -> bool:
        """One may number the labels that the other names."""
        (ours, our_codes), (theirs, their_codes) = encoded(table.columns[column]), encoded(table.columns[other])
        is_renaming = ours == theirs or (set(ours).isdisjoint(theirs) and "label" in table.plain_names[column])
        return is_renaming and np.array_equal(our_codes, their_codes)

    def columns_of_marks(self, table: Table, free: list[int]) -> list[int]:
        """Two or more named columns of 0 and 1, unless another is plainly called the labels."""
        # One with a faulty cell is among them, so that it is refused and not passed over.
        marks = [at for at in free if mostly(map(is_mark, table.sample(at)), 0.7) and table.plain_names[at] != "fold"]
        has_labels = not {"label", "labels"}.isdisjoint(table.plain_names)
        return marks if len(marks) > 1 and table.header and not has_labels else []

    def are_one_hot(self, table: Table, columns: list[int]) -> bool:
        return bool(columns) and bool(np.all(sum(_marked(table, at) for at in columns) == 1))

    def prediction_spread(self, table: Table, free: list[int]) -> list[int]:
        marked = [at for at in free if self.label_set and self.label_set.find(table.given_name(at))]
        others = [at for at in free if at not in marked]
        named = table.having(others, Role.PREDICTION) or [at for at in others if self._holds_labels(table, at)]
        if len(marked) > 1 and not named:
            # A misspelt label's column must be refused, and not passed over.
            odd = table.having(others, Role.UNKNOWN) if len(marked) < len(self.labels or ()) else []
            return sorted({*marked, *(at for at in odd if all(map(is_mark, table.sample(at))))})
        self._refuse_scores(table, free)
        return []

    def _holds_labels(self, table: Table, column: int) -> bool:
        return table.roles[column] is Role.VALUE and bool(self.fit(table, column))

    def _refuse_scores(self, table: Table, free: list[int]) -> None:
        scores = [at for at in free if len(free) > 1 and mostly(map(is_fraction, table.sample(at)))]
        if len(scores) > 1 and not any(self.fit(table, at) for at in free):
            raise refusal(f"{listing(table.choices(scores))} hold probabilities or scores; send one column of labels")

    # Reading the values.

    def check_encoding(self, table: Table) -> None:
        if table.not_unicode and self.unknown_labels == "wrong" and not "".join(self.labels or "é").isascii():
            raise Refused("", [table.not_unicode])

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        column = rows.table.columns[columns[0]] if len(columns) == 1 else self._from_columns(rows, columns)
        cells, codes = encoded(column)
        if any(len(as_text(cell)) > self.limits.output_chars for cell in cells):
            check_lengths(column, rows.table, self.limits)
        parts = list(map(self.split, cells))
        if self._holds_scores(rows, column) or _are_rows_of_marks(rows, parts):
            return column
        find = self.label_set.find if self.label_set else trim
        found = {part: find(part) for each in parts for part in each}
        read = [[found[part] or trim(part) for part in each] for each in parts]
        unknown = [[trim(part) for part in each if found[part] is None] for each in parts]
        self._report(rows, list(map(self._complaint, cells, read, unknown)), codes)
        self._note_spellings(rows, found)
        if self.unknown_labels == "wrong":
            self._note_unknown(rows, read, unknown, codes)
        return take(list(map(self.value, read)), codes)

    def _report(self, rows: Rows, complaints: list[Callable[[], str] | None], codes: Indices) -> None:
        wrong = np.flatnonzero(np.array([each is not None for each in complaints], bool)[codes])
        # One row for each wrong spelling comes first: the same typo 500 times must not hide the next.
        firsts = np.sort(np.unique(codes[wrong], return_index=True)[1])
        ordered = [*wrong[firsts].tolist(), *np.delete(wrong, firsts).tolist()]
        rows.report("labels", ordered, lambda row: (complaints[codes[row]] or str)())

    def _note_spellings(self, rows: Rows, found: dict[str, str | None]) -> None:
        respelled = [f"{quote(part)} as {quote(label)}" for part, label in found.items() if label and label != part]
        if self.labels and respelled:
            more = f" and {len(respelled) - 5} more" if len(respelled) > 5 else ""
            rows.note(f"matched labels that are spelled differently: read {', '.join(respelled[:5])}{more}")

    def _note_unknown(self, rows: Rows, read: list[list[str]], unknown: list[list[str]], codes: Indices) -> None:
        missed = [
            bool(strays) or not (labels or self.may_be_empty) for labels, strays in zip(read, unknown, strict=True)
        ]
        if not any(missed):
            return
        strays = listing(list(dict.fromkeys(chain(*unknown))) or [""], 5)
        if read == unknown and not rows.problems.total:
            self.doubt(f"none of the labels, such as {strays}, is in this task", f"give {self.choices}")
        rows.note(f"counted unknown labels as wrong in {count(int(np.array(missed)[codes].sum()), 'item')}: {strays}")

    def respelled(self, predictions: Sequence[Any], labels: Sequence[str]) -> Sequence[Any]:
        known = LabelSet(labels)
        return self._respelled(
            predictions, {label: known.find(label) or label for label in self.labels_in(predictions)}
        )

    def split(self, cell: Cell) -> Sequence[str]:
        if isinstance(cell, tuple):
            return [part for part in cell if trim(part)]
        return self.parts(cell) if isinstance(cell, str) and trim(cell) else []

    def _from_columns(self, rows: Rows, columns: list[int]) -> list[Cell]:
        """Each row's labels, from a column of 0 and 1 for each label."""
        table = rows.table
        chosen: list[list[str]] = [[] for _ in range(len(table))]
        for at in columns:
            if bad := [value for value in encoded(table.text(at))[0] if not is_mark(value)]:
                raise refusal(
                    f"the column for the label {quote(table.name(at))} holds {quote(bad[0])}; "
                    "send labels, or only 0 and 1 in such columns, rather than probabilities or scores",
                    table.line(table.text(at).index(bad[0])),
                )
            for row in np.flatnonzero(_marked(table, at)).tolist():
                chosen[row].append(table.name(at))
        rows.note(f"read a column of 0 and 1 for each label: {table.names(columns)}")
        return list(map(tuple, chosen))

    def _holds_scores(self, rows: Rows, cells: Sequence[Cell]) -> bool:
        """Probabilities are refused as a whole, even where unknown labels count as wrong."""

        def is_score(cell: Cell) -> bool:
            pieces = " ".join(self.split(cell)).replace(", ", " ").split(None, 100)[:100]
            are_numbers = any(map(is_fraction, pieces)) and all(number(piece) is not None for piece in pieces)
            return are_numbers and not self.is_label(as_text(cell))

        if not self.labels or any(map(is_fraction, self.labels)):
            return False
        sample = Counter(cells[:: len(cells) // 1000 + 1])
        scores = list(filter(is_score, sample))
        if sum(sample[cell] for cell in scores) <= max(1, sample.total() / 5):
            return False
        message = f"{quote(as_text(scores[0]))} looks like a probability or a score, as do other values"
        rows.report("labels", [cells.index(scores[0])], lambda _: f"{message}; give {self.choices}")
        return True

    def _complaint(self, cell: Cell, labels: Sequence[str], unknown: Sequence[str]) -> Callable[[], str] | None:
        """What is wrong with a cell, if anything. Advice takes time, so it is worded only if it is shown."""
        if isinstance(cell, NoText):
            return lambda: f"the label is {cell.what}, as scores or probabilities would be; give {self.choices}"
        if miscount := self.miscount(cell, labels):
            # pandas reads these as missing values, and writes them back as nothing.
            if not labels and (lost := sorted(_READ_AS_MISSING.intersection(self.labels or ()))):
                miscount += f" (pandas empties {listing(lost)} unless keep_default_na=False)"
            return lambda: miscount
        if not unknown or self.unknown_labels == "wrong":
            return None
        label = unknown[0]
        if is_fraction(label):
            return lambda: f"{quote(label)} looks like a probability or a score, not a label; give {self.choices}"
        return lambda: f"label {quote(label)} is not in this task; {suggest.label_advice(label, self.labels or ())}"

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        read = replace(self, unknown_labels="refuse").predictions(rows, columns)
        if self.labels or rows.problems.total:
            return read
        spelled = _canonical(self.labels_in(read))
        if not (changed := [label for label, meant in spelled.items() if meant != label]):
            return read
        rows.note(f"read the label {quote(changed[0])} as {quote(spelled[changed[0]])}")
        return self._respelled(read, spelled)

    def _respelled(self, references: Sequence[Any], spelled: dict[str, str]) -> list[Any]:
        whole = {each: self.value([spelled[label] for label in self.to_texts(each)]) for each in set(references)}
        return list(map(whole.__getitem__, references))

    def check_gold(self, table: Table, columns: list[int], references: Sequence[Any], *, inferred: bool) -> None:
        if self.labels:
            return
        uses, confirm = self.label_counts(references), f"list the labels with {self.wording('labels')}"
        labels = sorted(uses)
        self._check_joined(references, labels, table.notes, inferred)
        # Tasks with thousands of labels number them, and list several for each item.
        numbered_lists = len(labels) > len(references) and all(map(str.isdigit, labels)) and not inferred
        if len(labels) > len(references) / 2 and not numbered_lists and self._own_labels(references) > 0.8:
            raise refusal(
                f"nearly every item has a label of its own, such as {quote(labels[0])}, so this looks like texts, "
                f"numbers or the wrong column; check {self.wording('type')} and {self.wording('gold_column')}, "
                f"or {confirm}"
            )
        if doubt := _unlabelled(uses) or _misspelt(uses, table.notes):
            raise refusal(f"{doubt}. If it is a label of its own, {confirm}")
        if "O" in labels and any(label.startswith("B-") for label in labels):
            message = "the labels look like the tags of spans, and each is scored alone; to score whole spans"
            table.notes.append(warning(f"{message}, give CoNLL columns, and tagging as {self.wording('type')}"))

    def _check_joined(self, references: Sequence[Any], labels: list[str], notes: list[str], inferred: bool) -> None:
        if self.layout.label_separator or not (joined := self.joined_label(references, labels)):
            return
        message = (
            f"the label {quote(joined)} looks like several labels; if it is, use the type multilabel and say "
            f"what stands between them with {self.wording('label_separator')}"
        )
        remedy = f"list the labels with {self.wording('labels')}"
        if inferred:
            raise refusal(f"{message}. If not, give {self.wording('type')}, or {remedy}")
        if "label_separator" in self.keys or re.search(r"[;|,\t]", joined):
            raise refusal(f"{message}. If not, {remedy}")

    def joined_label(self, references: Sequence[Any], labels: Sequence[str]) -> str | None:
        return suggest.joined_label(labels)

    # The gold, and what of it is public.

    def label_counts(self, references: Sequence[Any]) -> Counter[str]:
        uses: Counter[str] = Counter()
        for reference, times in Counter(references).items():
            uses.update(dict.fromkeys(self.to_texts(reference), times))
        return uses

    def _own_labels(self, references: Sequence[Any], how_many: Callable[[Iterable[bool]], bool] = all) -> float:
        """The share of items with labels that no other has. In a handful of items, only a sentence counts."""
        uses = self.label_counts(references)
        own = {
            label for label in uses if uses[label] == 1 and (len(references) >= 10 or suggest.are_sentences([label]))
        }
        distinct = filter(None, map(self.to_texts, set(references)))
        return sum(how_many(label in own for label in labels) for labels in distinct) / len(references)

    def label_order(self, references: Sequence[Any]) -> Sequence[str] | None:
        return self.labels or in_numeric_order(self.labels_in(references))

    def labels_give_items_away(self, references: Sequence[Any]) -> bool:
        labels = self.labels_in(references)
        return self._own_labels(references, any) > 0.5 or (
            suggest.are_sentences(labels) and len(labels) > len(references) / 4
        )

    def labels_in(self, references: Sequence[Any]) -> list[str]:
        return sorted({label for reference in set(references) for label in self.to_texts(reference)})

    def as_revision_of(self, old: Sequence[Any], references: Sequence[Any], notes: list[str]) -> Sequence[Any]:
        """Stored predictions say `sport` as the old gold did, and would all be wrong against `Sport`."""
        known = LabelSet(self.labels_in(old))
        found = {label: known.find(label) or label for label in self.labels_in(references)}
        uses = Counter(found.values())
        spelled = {label: meant if uses[meant] == 1 else label for label, meant in found.items()}
        if respelled := [label for label, meant in spelled.items() if meant != label]:
            notes.append(f'kept the spelling of labels, as in "{spelled[respelled[0]]}" for "{respelled[0]}"')
        return self._respelled(references, spelled)

    def gold_records(self, reference: Any) -> list[dict[str, Any]]:
        return [{"label": reference}]

    def sample_rows(self) -> list[dict[str, Any]]:
        """Each label once, and then in no pattern, since gold that has the same pattern would be given away."""
        labels = self.labels or ["example"]
        return [{"prediction": self.value([label])} for label in [*labels, *Random(0).choices(labels, k=997)]]

    def as_gold(self, answer: Any, reference: Any) -> Any:
        return answer if all(label in (self.labels or ()) for label in self.to_texts(answer)) else None

    def report(self, references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        return vars(scoring.class_report(references, predictions))

    confusion_grid = staticmethod(ConfusionGrid.of)


def _marked(table: Table, column: int) -> Any:
    """(rows,): whether a column of 0 and 1 says yes."""
    values, codes = encoded(table.text(column))
    return np.array([fold(value) == "true" or number(value) == 1 for value in values])[codes]


def _are_rows_of_marks(rows: Rows, lists: Sequence[Sequence[str]]) -> bool:
    repeats = len(set(map(len, lists))) == 1 and any(len(set(each)) < len(each) for each in lists)
    if not (repeats and all(number(part) in (0, 1) for each in lists for part in each)):
        return False
    message = "the values are rows of 0 and 1; list the labels themselves, or give each label a named column"
    rows.report("labels", [0], lambda _: message)
    return True


def _unlabelled(uses: Counter[str]) -> str | None:
    """Data sets mark so the few items that have no label. Of two labels, -1 is as a rule the negative one."""
    for label in (each for each in _UNLABELLED if each in uses and (len(uses) > 2 or each == "-")):
        usual = (uses.total() - uses[label]) / max(1, len(uses) - 1)
        if uses[label] <= max(usual / 2, uses.total() / 10):
            cause = f"only {count(uses[label], 'item')} of the gold {'has' if uses[label] == 1 else 'have'} the label"
            return f"{cause} {quote(label)}; if that marks items with no label, remove those"
    return None


def _misspelt(uses: Counter[str], notes: list[str]) -> str | None:
    """A rare label that differs from another only by case or punctuation. If both are common, they are meant."""
    labels = [label for label, _ in uses.most_common() if any(map(str.isalpha, label))]
    for first, *others in rows_by(re.sub(r"[\W_]+", "", fold(label)) for label in labels).values():
        alike = [labels[at] for at in (first, *others)]
        if others and uses[alike[-1]] <= uses[alike[0]] / 2:
            cause = f"the rare label {quote(alike[-1])} differs from {quote(alike[0])} only by case or punctuation"
            return f"{cause}; if they are one label, spell it one way"
        if others:
            notes.append(f"kept {listing(alike)} as different labels, although they are spelled alike")
    return None


def _canonical(labels: Sequence[str]) -> dict[str, str]:
    """One spelling for labels that are the same Unicode text, and 1 for 1.0 where all labels are whole numbers."""
    numbers = {label: parsed for label in labels if (parsed := number(label)) is not None and not is_fraction(label)}
    if len(numbers) == len(labels):
        floats = {label for label in labels if re.search(r"[.,]0{0,2}$|\.0{4,}$|[eE][+-]", label)}
        return {label: str(int(numbers[label])) if label in floats else label for label in labels}
    composed = {label: unicodedata.normalize("NFC", label) for label in labels}
    return {label: form if form in composed else label for label, form in composed.items()}
