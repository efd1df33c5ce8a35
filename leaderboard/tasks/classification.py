"""Classification: one label for each item."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from leaderboard.formats.cells import Cell
from leaderboard.formats.headers import Hints
from leaderboard.formats.normalise import number
from leaderboard.formats.refusal import quote, refusal
from leaderboard.formats.sheet import Sheet
from leaderboard.tasks.base import Fit, Rows
from leaderboard.tasks.label_set import split_labels
from leaderboard.tasks.labels import LabelTask


class Classification(LabelTask):
    name = "classification"
    title = "Classification"
    default_metrics = ("accuracy", "f1_macro")
    keys = ("labels", "unknown_labels")

    def hints(self) -> Hints:
        return Hints(is_value=self.is_label if self.labels else None)

    def fit(self, sheet: Sheet, columns: list[int]) -> Fit:
        return Fit.LIKELY if len(columns) == 1 else Fit.NO

    def parts(self, text: str) -> Sequence[str]:
        is_list = text.lstrip().startswith("[") and not (self.label_set and self.label_set.find(text))
        return split_labels(text) if is_list and (self.labels or text.lstrip().startswith(("['", '["'))) else [text]

    def value(self, labels: Sequence[str]) -> str:
        return ",".join(labels)

    def miscount(self, cell: Cell, labels: Sequence[str]) -> str | None:
        if len(labels) > 1:
            return f"there are {len(labels)} labels, and this task takes one for each item; give {self.choices}"
        return None if labels or self.unknown_labels == "wrong" else f"the label is empty; give {self.choices}"

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        if rows.sheet.may_have_header and len(rows.sheet) > 4:
            _check_first_row(rows.sheet, rows.sheet.text(columns[0]), self.wording("gold_column"))
        return super().references(rows, columns)

    def to_texts(self, reference: str) -> Sequence[str]:
        return (reference,)

    def from_texts(self, stored: tuple[str, ...]) -> str:
        return stored[0]

    def board_notes(self, specs: Sequence[str]) -> list[str]:
        has_micro = any("_micro" in spec and "labels=" not in spec for spec in specs)
        return ["With one label an item, micro precision, recall and F all equal accuracy."] * has_micro


def _check_first_row(sheet: Sheet, cells: Sequence[str], setting: str) -> None:
    """A word that no other row has, among labels that repeat, may be a header. So may pandas' default, "0"."""
    uses, first = Counter(cells), cells[0]
    is_word = any(map(str.isalpha, first)) and "," not in first
    is_rare = list(uses.values()).count(1) <= max(1, len(uses) / 10)
    is_default = first == "0" and all(number(label) is None for label in uses.keys() - {"0"})
    if uses[first] == 1 and ((is_word and is_rare) or is_default):
        message = f"{quote(first)} could be a header or an item; if it is a header, give it as {setting}"
        raise refusal(f'{message}, and if not, add a header that names the column "label"', sheet.line(0))
