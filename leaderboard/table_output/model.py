"""A table, and its cells as people read them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Number(NamedTuple):
    """A value with the way it is shown to people. CSV keeps the unrounded value."""

    value: float
    text: str
    best: bool = False


Cell = str | int | float | Number | None


@dataclass(frozen=True)
class OutputTable:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    groups: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Row numbers under each heading, for LaTeX."""
    not_in_print: Sequence[str] = ()
    """Columns that LaTeX leaves out, to fit a page."""
    headline: str = ""
    """The table's point in one sentence, for a terminal and for Markdown."""
    only_in_csv: Sequence[str] = ()
    """Columns that others sum up, and that people can therefore do without."""
    row_heads: Sequence[str] = ()
    """Columns that name a row, which LaTeX repeats in each part of a wide table. By default the first."""

    def without(self, names: Collection[str]) -> "OutputTable":
        kept = [at for at, name in enumerate(self.columns) if name not in names]
        return self.with_only(kept)

    def with_only(self, places: Sequence[int]) -> "OutputTable":
        rows = [[row[at] for at in places] for row in self.rows]
        return replace(self, columns=[self.columns[at] for at in places], rows=rows)


# C0 and C1 controls start terminal escapes; the bidirectional ones reorder what follows them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shown(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Number):
        return cell.text
    return f"{cell:.4f}" if isinstance(cell, float) else printable(str(cell))


def numeric_columns(table: OutputTable) -> list[bool]:
    return [not any(isinstance(row[at], str) and row[at] for row in table.rows) for at in range(len(table.columns))]
