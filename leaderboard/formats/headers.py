"""Where in a grid of cells the table starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import counts_rows, is_mark, looks_like_ids, mostly, mostly_distinct
from leaderboard.formats.normalise import number
from leaderboard.formats.roles import ID_ROLES, VALUE_ROLES, Role, header_strength, plain, role

# Titles, comments and export details are looked for in this many rows.
PREAMBLE = 40


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a file, which helps to tell its rows from its header and its cells from one another."""

    are_ids: Callable[[Sequence[str]], Sequence[bool]] | None = None
    is_value: Callable[[str], bool] | None = None
    names: Sequence[str] = ()
    """Columns that the file may have, by name, dotted path or number."""
    columns: Sequence[str] = ()
    """A first row that has all of these is a header, even if they look like values."""
    free_text: bool = False
    """A value may hold separators, quotes and comment marks."""
    lists: bool = False
    """A value may be a list between commas, or a column of 0 and 1 for each thing that could be listed."""
    has_header: bool = False
    typed: bool = False
    """The values of JSON and Parquet keep their types and their nesting."""
    own_format: Callable[[str, "Hints", Limits], Any] | None = None
    """Reads a text as a `Sheet`, or gives None if it is not in that format."""

    def holds_ids(self, values: Sequence[str]) -> bool:
        return self.are_ids is not None and mostly_distinct(values) and mostly(self.are_ids(values))

    def has_id(self, values: Sequence[str]) -> bool:
        return self.are_ids is not None and any(self.are_ids(values))

    def is_data(self, row: Sequence[str]) -> bool:
        filled = [cell for cell in row if cell.strip()]
        return any(map(self.is_value or (lambda _: False), filled)) or self.has_id(filled)

    def names_any(self, row: Sequence[str]) -> bool:
        if self.columns and set(map(str.strip, row)).issuperset(self.columns):
            return True
        names = [each for name in self.names for each in (name, name.partition(".")[0]) if not name.isdigit()]
        wanted = set(map(plain, [*names, *self.columns])) - {""}
        named = [cell for cell in row if plain(cell) in wanted and not cell.isdigit()]
        # Beside a declared column, others may be named after labels.
        return bool(named) and not (self.is_data(named) or self.has_id([cell for cell in row if cell.strip()]))


def find_start(rows: Sequence[Sequence[str]], hints: Hints) -> tuple[int | None, int]:
    """The header's index, if there is one, and the first data row's, in the top rows of two columns or more."""
    if (hints.lists and is_table_of_marks(rows)) or (rows and len(rows[0]) > 1 and hints.names_any(rows[0])):
        return 0, 1
    filled = [_filled(row) for row in rows]
    strengths = [(2 if hints.names_any(row) else header_strength(row)) * (len(row) > 1) for row in rows[:PREAMBLE]]
    if 2 in strengths and not hints.has_header:
        at = strengths.index(2)
        if not (at and hints.has_id([row[0] for row in rows[:at] if row])):
            return at, at + 1
    usual = sorted(filter(None, filled[-20:]))
    width = max(2, usual[len(usual) // 2]) if usual else 2
    first = next((at for at, row in enumerate(rows) if not _is_title(row, hints)), len(rows))
    # Export details are set off from the table by an empty row.
    gap = next((at for at in range(first, min(len(rows), PREAMBLE) - 1) if not filled[at] and filled[at + 1]), None)
    if gap is not None and not any(map(hints.is_data, rows[first:gap])) and not any(strengths[first:gap]):
        are_details = all(row and row[0].strip().endswith(":") for row in rows[first:gap])
        if strengths[gap + 1] or max(filled[first:gap]) < width or are_details:
            first = gap + 1
    # pandas and R leave the first column unnamed, so a header of two cells can pass for a title.
    if first and filled[first - 1] == 1 and len(rows[first - 1]) == 2 and not rows[first - 1][0].strip():
        return first - 1, first
    if first == len(rows):
        return None, 0
    if hints.has_header:
        full = (at for at in range(first, len(rows)) if filled[at] >= width - (not "".join(rows[at][:1]).strip()))
        return (at := next(full, first)), at + 1
    below = [row for row in rows[first + 1 :] if len(row) > 1]
    if _names_columns(rows[first], below, hints) or _differs_from_data(rows[first], below, hints):
        return first, first + 1
    return None, first


def is_table_of_marks(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row names labels, and the others hold a 0 or a 1 for each."""
    below = [row for row in rows[1:] if row]
    if not below or not len(set(rows[0])) == len(rows[0]) > 1:
        return False
    are_labels = all(role(name) not in ID_ROLES and number(name) is None for name in rows[0])
    return are_labels and all(len(row) == len(rows[0]) and all(map(is_mark, row)) for row in below)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_title(row: Sequence[str], hints: Hints) -> bool:
    if _filled(row) < 2:
        # ",0" is the header that pandas gives a Series, and "0," its first row if that is empty.
        return list(row) == ["", "0"] or not (hints.is_data(row) or list(row[:2]) == ["0", ""])
    return row[0].lstrip().startswith(("# ", "//")) and not hints.is_data(row[1:]) and not header_strength(row[1:])


def _names_columns(top: Sequence[str], below: Sequence[Sequence[str]], hints: Hints) -> bool:
    """Whether known names in the first row make it a header. "text" or "summary" can also be a label."""
    if plain(top[0]).endswith("id") and role(top[0]) is Role.ID and not hints.is_data(top[:1]):
        return True
    if not header_strength(top) or hints.is_data(top) or any(number(cell) is not None for cell in top):
        return False
    named = [column for column, cell in enumerate(top) if role(cell) in (*VALUE_ROLES, Role.ID)]
    return not any(row[at : at + 1] == top[at : at + 1] for at in named for row in below if row != top)


def _differs_from_data(top: Sequence[str], below: Sequence[Sequence[str]], hints: Hints) -> bool:
    """Whether a first row of unknown words is a header, rather than an item with a wrong id."""
    if not below or hints.is_data(top):
        return False
    columns = [[row[at] for row in below if at < len(row)] for at in range(len(top))]
    numbered = [any(map(str.isdigit, cell)) for cell in top]
    if any(map(hints.is_data, below)):
        # Without names, pandas heads its columns 0, 1, ...
        return counts_rows(top) or not any(numbered[at] and hints.holds_ids(cells) for at, cells in enumerate(columns))
    return any(not numbered[at] and cells and looks_like_ids(cells) for at, cells in enumerate(columns))
