"""A task that the organiser's own scorer judges. An item's gold and its prediction are whole rows, as JSON texts."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from leaderboard.formats.cells import Cell, as_text, typed_value
from leaderboard.formats.headers import Hints
from leaderboard.formats.looks import are_sentences, shape
from leaderboard.formats.refusal import quote, refusal
from leaderboard.formats.roles import Role
from leaderboard.formats.sheet import Sheet
from leaderboard.tasks.base import Fit, Layout, Rows, TaskType, check_lengths

_KINDS = (
    (re.compile(r"\s*[-+]?\d{1,18}\s*", re.ASCII), int),
    (re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*|[-+]?inf", re.ASCII), float),
    (re.compile("(?i)true|false"), lambda text: text.lower() == "true"),
)
_MISSING = ("", "NaN", "nan", "NA", "N/A", "null")


def _values(sheet: Sheet, cells: Sequence[Cell]) -> list[Any]:
    """In a table of texts, a column of numbers or of truth values becomes one, as it does in pandas."""
    if sheet.typed:
        return list(map(typed_value, cells))
    written = list(map(as_text, cells))
    filled = set(written).difference(_MISSING)
    for pattern, convert in _KINDS:
        if all(map(pattern.fullmatch, filled)):
            return [convert(text) if text in filled else None for text in written]
    return [text or None for text in written]


def _is_split(sheet: Sheet, at: int) -> bool:
    name, values = sheet.plain_names[at], {text.strip().lower() for text in sheet.sample(at)}
    return name == "usage" or (name == "split" and values <= {"public", "private"})


class Custom(TaskType):
    name = "custom"
    title = "Custom, with your own scorer"
    default_metrics = ("score",)
    keys = ("scorer", "lower_is_better")
    template = "tasks/custom.html"

    def hints(self) -> Hints:
        return Hints(typed=True, has_header=True)

    def gold_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        return free

    def fit(self, sheet: Sheet, columns: list[int]) -> Fit:
        return Fit.NO

    def could_predict(self, sheet: Sheet, column: int) -> bool:
        return True

    def prediction_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        return free

    def _records(self, rows: Rows, lone_name: str | None) -> list[dict[str, Any]]:
        """Every column, whichever were declared. `lone_name` is for the values of a plain list or mapping."""
        sheet, table = rows.sheet, {}
        for at, cells in enumerate(sheet.columns):
            check_lengths(cells, sheet, self.limits)
            name = sheet.header[at] if sheet.header else ""
            if not name and at == len(sheet.columns) - 1:
                values = _values(sheet, cells)
                if all(isinstance(value, dict) for value in values):
                    return values
                if not lone_name or len(sheet.columns) > 1 + (rows.ids is not None):
                    raise refusal("the scorer needs the columns by their names; add a header, or write JSON records")
                table[lone_name] = values
            elif sheet.roles[at] is not Role.UNNAMED and not _is_split(sheet, at):
                table[name] = _values(sheet, cells)
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        sheet = rows.sheet
        for at, name in enumerate(sheet.header or () if not sheet.typed else ()):
            if name and (are_sentences([name]) or shape(name) in map(shape, sheet.sample(at))):
                raise refusal(
                    f"{quote(name)} looks like a value; add a header, since the scorer needs the columns' names", 1
                )
        records = self._records(rows, "target" if sheet.typed else None)
        return [json.dumps(record, ensure_ascii=False, default=str) for record in records]

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        names = self._predicted
        records = self._records(rows, names[0] if len(names) == 1 else None)
        return [json.dumps(record, ensure_ascii=False, default=str) for record in records]

    @property
    def _predicted(self) -> Sequence[str]:
        return self.layout.prediction_column or self.layout.gold_column

    def settled(self, sheet: Sheet, columns: list[int], references: Sequence[Any], layout: Layout) -> Layout:
        """The sample file shows these names. One that only some items have would tell of those items."""
        records = list(map(json.loads, references))
        shared = [name for name in records[0] if name != layout.id_column and all(name in each for each in records)]
        return replace(layout, gold_column=layout.gold_column or tuple(shared))

    def to_texts(self, reference: str) -> Sequence[str]:
        return (reference,)

    def from_texts(self, stored: tuple[str, ...]) -> str:
        return stored[0]

    def gold_records(self, reference: str) -> list[dict[str, Any]]:
        return [json.loads(reference)]

    def stratum(self, reference: Any) -> str:
        return ""

    def sample_rows(self) -> list[dict[str, Any]]:
        return [dict.fromkeys(self._predicted or ["prediction"], "0")]

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return False
