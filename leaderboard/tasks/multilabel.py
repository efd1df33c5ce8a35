"""Multi-label classification: a set of labels for each item, which may be empty."""

from collections.abc import Sequence
from typing import Any

from leaderboard.formats.cells import Cell, as_text, printed
from leaderboard.formats.headers import Hints
from leaderboard.formats.looks import are_numbers, are_sentences, is_mark, mostly
from leaderboard.formats.normalise import fold
from leaderboard.formats.refusal import quote, refusal
from leaderboard.formats.roles import ID_ROLES, TEXT_NAME
from leaderboard.formats.sheet import SAMPLE, Sheet
from leaderboard.tasks.base import Fit, Rows, named_gold
from leaderboard.tasks.label_set import split_labels
from leaderboard.tasks.labels import LabelTask

_ANSWERS = {"yes", "no", "y", "n", "true", "false"}


class Multilabel(LabelTask):
    name = "multilabel"
    title = "Multi-label"
    default_metrics = ("f1_macro", "f1_micro")
    keys = ("labels", "unknown_labels", "label_separator")
    may_be_empty = True

    def hints(self) -> Hints:
        return Hints(is_value=self.is_label if self.labels else None, lists=True)

    def gold_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        marks = [at for at in free if all(map(is_mark, sheet.sample(at))) and sheet.plain_names[at] != "fold"]
        named = [at for at in named_gold(sheet, free) if at not in marks]
        if len(marks) < 2 or not sheet.header or any(sheet.plain_names[at] in ("label", "labels") for at in named):
            return super().gold_columns(sheet, free)
        if named:
            raise self.ambiguous(sheet, sorted(named + marks), "gold", "; it takes a column of 0 and 1 for each label")
        return marks

    def fit(self, sheet: Sheet, columns: list[int]) -> Fit:
        cells = set(sheet.columns[columns[0]]) if len(columns) == 1 else set()
        lists = (cell if isinstance(cell, tuple) else printed(as_text(cell)) for cell in cells)
        if any(isinstance(each, list | tuple) and len(each) != 1 for each in lists):
            parts = [part for cell in sheet.columns[columns[0]][:SAMPLE] for part in self.split(cell)]
            may_be_texts = TEXT_NAME.search(sheet.plain_names[columns[0]]) or are_sentences(parts)
            return Fit.LIKELY if may_be_texts else Fit.SURE
        return Fit.LIKELY if any("," in as_text(cell) for cell in cells) or not cells else Fit.POSSIBLE

    def parts(self, text: str) -> Sequence[str]:
        separator = self.layout.label_separator or ","
        return self.label_set.split(text, separator) if self.label_set else split_labels(text, separator)

    def value(self, labels: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted(set(labels)))

    def miscount(self, cell: Cell, labels: Sequence[str]) -> str | None:
        return 'the labels are null or missing; write [] or "" for an item with no labels' if cell is None else None

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        sheet, read = rows.sheet, super().references(rows, columns)
        lists = [self.split(cell) for cell in sheet.columns[columns[0]][:1000]]
        repeating = [len(set(each)) < len(each) for each in lists]
        if not rows.problems.total and sum(repeating) > 1 and mostly(repeating, 0.2):
            row = repeating.index(True)
            raise refusal(
                f"{quote(', '.join(lists[row]))} repeats a label, as many items do, so these look like sequences of "
                "tags or words; multi-label gold is a set of labels, in which neither order nor repeats count",
                sheet.line(row),
            )
        return read

    def joined_label(self, references: Sequence[Any], labels: Sequence[str]) -> str | None:
        if max(map(len, references)) > 1:
            return super().joined_label(references, labels) if any(set(each) & set(";|\t") for each in labels) else None
        # No item has two labels, although the task says that some do.
        return next((label for label in labels if set(label) & set(" ;|\t\n")), None)

    @property
    def rows_per_item(self) -> int:
        return min(max(20, len(self.labels or ())), 200)

    def pool(self, rows: Rows, columns: list[int], values: Sequence[Any], *, gold: bool) -> bool:
        """One row for each label, unless another column may say whether or how far each label applies."""
        sheet = rows.sheet
        others = [at for at, role in enumerate(sheet.roles) if at not in columns and role not in ID_ROLES]
        samples = [sheet.sample(at) for at in others if sheet.columns[at] != rows.ids]
        has_scores = any(are_numbers(each) or set(map(fold, each)) <= _ANSWERS for each in samples)
        return len(columns) == 1 and max(map(len, values)) <= 1 and not has_scores

    def join(self, values: Sequence[Any]) -> tuple[str, ...]:
        return self.value(super().join(values))
