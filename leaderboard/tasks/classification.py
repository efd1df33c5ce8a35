"""Classification: one label for each item."""

import operator
from collections.abc import Iterable, Sequence

from leaderboard.reading.cells import Cell, inside
from leaderboard.reading.known import Known
from leaderboard.reading.spelling import is_fraction
from leaderboard.reading.table import Table
from leaderboard.tasks.label_set import split_labels
from leaderboard.tasks.labels import LabelTask


class Classification(LabelTask):
    name = "classification"
    title = "Classification"
    default_metrics = ("accuracy", "f1_macro")
    keys = ("labels", "unknown_labels")
    suggests_gold = "commonest"

    def known(self) -> Known:
        return Known(is_value=self.is_label if self.labels else None)

    def gold_spread(self, table: Table, free: list[int]) -> list[int]:
        marks = self.columns_of_marks(table, free)
        return marks if len(marks) == len(free) and self.are_one_hot(table, marks) else []

    def claims(self, table: Table, columns: list[int]) -> bool:
        if len(columns) > 1:
            return False
        lists = (value for value in map(inside, table.some(columns[0])) if isinstance(value, list | tuple))
        sample = table.sample(columns[0])
        are_scores = any(is_fraction(text) and "." in text for text in sample)
        return all(len(each) == 1 for each in lists) and not are_scores and self.could_be_labels(table, columns[0])

    def parts(self, text: str) -> Sequence[str]:
        is_list = text.lstrip().startswith("[") and not (self.label_set and self.label_set.find(text))
        return split_labels(text) if is_list and (self.labels or text.lstrip().startswith(("['", '["'))) else [text]

    def value(self, labels: Sequence[str]) -> str:
        return ",".join(labels)

    def miscount(self, cell: Cell, labels: Sequence[str]) -> str | None:
        if len(labels) > 1:
            return f"there are {len(labels)} labels, and this task takes one for each item; give {self.choices}"
        return None if labels or self.unknown_labels == "wrong" else f"the label is empty; give {self.choices}"

    def to_texts(self, reference: str) -> Sequence[str]:
        return (reference,)

    def from_texts(self, stored: tuple[str, ...]) -> str:
        return stored[0]

    def final_answers(self, references: Sequence[str], predictions: Sequence[str]) -> Sequence[str | None]:
        return [label or None for label in predictions]

    def are_right(self, references: Sequence[str], answers: Sequence[str | None]) -> Iterable[bool]:
        """As `is_exact`, without a Python call for each item."""
        return map(operator.eq, answers, references)

    def board_notes(self, specs: Sequence[str]) -> list[str]:
        has_micro = any("_micro" in spec and "labels=" not in spec for spec in specs)
        return ["With one label an item, micro precision, recall and F all equal accuracy."] if has_micro else []
