"""A table, and its cells as people read them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
