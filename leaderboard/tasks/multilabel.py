"""Multi-label classification: a set of labels for each item, which may be empty."""

from collections.abc import Sequence
from typing import Any

from leaderboard.reading import suggest
from leaderboard.reading.cells import Cell, inside
from leaderboard.reading.columns import encoded, matching
from leaderboard.reading.known import Known
from leaderboard.reading.names import ID_ROLES, Role
from leaderboard.reading.refusal import quote, refusal
from leaderboard.reading.spelling import fold, number
from leaderboard.reading.table import Table, mostly
from leaderboard.tasks.base import Rows
from leaderboard.tasks.label_set import split_labels
from leaderboard.tasks.labels import LabelTask

_ANSWERS = {"yes", "no", "y", "n", "true", "false"}


class Multilabel(LabelTask):
    name = "multilabel"
    title = "Multi-label"
    default_metrics = ("f1_macro", "f1_micro")
    keys = ("labels", "unknown_labels", "label_separator")
    may_be_empty = True
    pools_rows = True
    suggests_gold = "commonest"

    def known(self) -> Known:
        return Known(is_value=self.is_label if self.labels else None, lists=True)

    def gold_spread(self, table: Table, free: list[int]) -> list[int]:
        if not (marks := self.columns_of_marks(table, free)):
            return []
        if named := [at for at in table.having(free, Role.GOLD, Role.VALUE) if at not in marks]:
            raise self.ambiguous(table, sorted(named + marks), "gold", "; it takes a column of 0 and 1 for each label")
        return marks

    def claims(self, table: Table, columns: list[int]) -> bool:
        if len(columns) > 1:
            return True
        has_several = self.has_lists(table, columns[0]) or matching(table.text(columns[0]), ",")
        return bool(has_several) and self.could_be_labels(table, columns[0])

    def has_lists(self, table: Table, column: int) -> bool:
        lists = map(inside, encoded(table.columns[column])[0])
        return any(isinstance(each, list | tuple) and len(each) != 1 for each in lists)

    def parts(self, text: str) -> Sequence[str]:
        separator = self.layout.label_separator or ","
        return self.label_set.split(text, separator) if self.label_set else split_labels(text, separator)

    def value(self, labels: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted(set(labels)))

    def miscount(self, cell: Cell, labels: Sequence[str]) -> str | None:
        return 'the labels are null or missing; write [] or "" for an item with no labels' if cell is None else None

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        table, read = rows.table, super().references(rows, columns)
        lists = [self.split(cell) for cell in table.columns[columns[0]][:1000]]
        repeating = [len(set(each)) < len(each) for each in lists]
        if not rows.problems.total and sum(repeating) > 1 and mostly(repeating, 0.2):
            row = repeating.index(True)
            raise refusal(
                f"{quote(', '.join(lists[row]))} repeats a label, as many items do, so these look like sequences of "
                "tags or words; multi-label gold is a set of labels, in which neither order nor repeats count",
                table.line(row),
            )
        return read

    def joined_label(self, references: Sequence[Any], labels: Sequence[str]) -> str | None:
        if max(map(len, references)) > 1:
            return suggest.joined_label(labels) if matching(labels, "[;|\t]") else None
        # No item has two labels, although the task says that some do.
        return next((label for label in labels if set(label) & set(" ;|\t\n")), None)

    @property
    def rows_per_item(self) -> int:
        return min(max(20, len(self.labels or ())), 200)

    def pool(self, rows: Rows, columns: list[int], values: Sequence[Any], *, gold: bool) -> bool:
        """One row for each label, unless another column may say whether or how far each label applies."""
        table = rows.table
        others = [at for at, role in enumerate(table.roles) if at not in columns and role not in ID_ROLES]
        samples = [table.sample(at) for at in others if table.columns[at] != rows.ids]
        return len(columns) == 1 and max(map(len, values)) <= 1 and not any(map(_are_verdicts, samples))

    def join(self, values: Sequence[Any]) -> tuple[str, ...]:
        return self.value(super().join(values))


def _are_verdicts(cells: Sequence[str]) -> bool:
    return mostly(number(cell) is not None for cell in cells) or set(map(fold, cells)) <= _ANSWERS
