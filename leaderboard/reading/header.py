"""Where in a grid of cells the table starts, and whether its first row is a header or an item."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from leaderboard.reading import suggest
from leaderboard.reading.formats.delimited import is_comment
from leaderboard.reading.known import Known
from leaderboard.reading.names import VALUE_ROLES, Role, header_strength, is_id_name, role
from leaderboard.reading.refusal import quote
from leaderboard.reading.spelling import counts_rows, is_mark, number, shape
from leaderboard.reading.table import SAMPLE, Table, filled_length, mostly

PREAMBLE = 40
"""Titles, comments and export details are looked for in this many rows."""
_CODE = re.compile(r"\S*\d\S*")

Rows = Sequence[Sequence[str]]


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _columns(rows: Rows, width: int) -> list[list[str]]:
    return [[row[at] for row in rows if len(row) > max(at, 1) and row[at].strip()] for at in range(width)]


def _is_like(cell: str, column: Sequence[str]) -> bool:
    """Whether a cell is one of a column's values, but for its digits, or a number or a code as they all are."""
    if not (cell.strip() and column):
        return False
    if all(number(each) is not None for each in column):
        return number(cell) is not None
    return shape(cell) in map(shape, column) or all(map(_CODE.fullmatch, [cell, *column]))


def _is_unlike(cell: str, column: Sequence[str], known: Known) -> bool:
    """Whether a word stands above numbers or, in a table of labels, above ids that all have digits."""
    if not (cell.strip() and column) or number(cell) is not None:
        return False
    if all(number(each) is not None or is_mark(each) for each in column):
        return not is_mark(cell)
    return not known.free_text and not _CODE.fullmatch(cell) and all(map(_CODE.fullmatch, column))


def _is_item(row: Sequence[str], below: Rows, known: Known) -> bool:
    columns = _columns([each for each in below if each != row], len(row))
    return known.has_id(row) or known.has_value(row) or any(map(_is_like, row, columns))


def is_named_header(row: Sequence[str], known: Known) -> bool:
    """Whether a row has a declared name, or names both an id and a value, or starts with "id"."""
    if len(row) < 2:
        return False
    starts_with_id = is_id_name(row[0]) and not known.has_id(row[:1])
    return known.is_named_in(row) or header_strength(row) == 2 or starts_with_id


def find_start(rows: Rows, known: Known) -> tuple[int, bool]:
    """Of the top rows of a table: the first that is no title, and whether its names show it to be a header."""
    first = _below_titles(rows, known)
    for at, row in enumerate(rows[:PREAMBLE]):
        if is_named_header(row, known) and (at <= first or header_strength(row) == 2 or known.is_named_in(row)):
            return at, True
        if at >= first and _is_item(row[:1], rows[at + 1 :], known):
            break
    row = rows[first] if first < len(rows) else ()
    return first, len(row) > 1 and header_strength(row) > 0 and not _is_item(row, rows[first + 1 :], known)


def _below_titles(rows: Rows, known: Known) -> int:
    first = next((at for at, row in enumerate(rows[:PREAMBLE]) if not _is_title(row, rows[at + 1 :], known)), 0)
    # Export details are set off from the table by an empty row.
    gap = next((at for at in range(first, min(len(rows), PREAMBLE) - 1) if not _filled(rows[at])), first)
    details = rows[first:gap]
    if details and all(row[0].strip().endswith(":") for row in details):
        return gap + 1 + _below_titles(rows[gap + 1 :], known)
    return first


def _is_title(row: Sequence[str], below: Rows, known: Known) -> bool:
    if not _filled(row) or _is_remark(row, known):
        return True
    if _filled(row) > 1 or not row[0].strip():
        return False
    # An id stands alone where its value is empty, or where the tab after it was typed as a space.
    return not _is_item(row[0].split()[:1], below, known) and not _is_item(row[:1], below, known)


def _is_remark(row: Sequence[str], known: Known) -> bool:
    return row[0].lstrip().startswith(("# ", "//")) and not known.has_value(row[1:]) and not header_strength(row[1:])


def with_names(table: Table, names: Sequence[str]) -> Table:
    cleaned = [name.strip().strip("'") for name in names]
    return replace(table, header=[name.lstrip("# ") or name for name in cleaned])


def with_header(table: Table, known: Known) -> Table:
    """A grid whose first row has no telling names, with that row as its header if it is one."""
    if len(table.columns) == 1:
        table = _below_title(table, known)
    if not len(table):
        return table
    is_header = _heads_one_column if len(table.columns) == 1 else _heads_columns
    if not (known.has_header or is_header(table, known)):
        return table
    names = table.row(0)
    table = table.noting(f"read {', '.join(map(quote, names[:10]))} as a header") if table.is_plain else table
    return with_names(table.take(range(1, len(table))), names)


def _heads_columns(table: Table, known: Known) -> bool:
    first, *below = map(table.row, range(min(len(table), SAMPLE)))
    columns = _columns(below, len(first))
    likes = list(map(_is_like, first, columns))
    # pandas and R give the column of row numbers no name, and pandas numbers the columns that have none.
    if not below or not first[0].strip() or (first[0] == "0" and counts_rows(first) and not all(likes)):
        return bool(below) and (first[0] == "0" or len(columns[0]) == len(below))
    is_like = any(likes) or known.has_id(first) or known.has_value(first)
    is_unlike = any(_is_unlike(cell, column, known) for cell, column in zip(first, columns, strict=True))
    return is_unlike if is_like != is_unlike else _is_header_in_doubt(table, columns, known)


def _is_header_in_doubt(table: Table, columns: list[list[str]], known: Known) -> bool:
    first = table.row(0)
    if not known.is_gold:
        # Were it an item, the task's ids or its number of items would show that one is missing.
        return not known.has_id(first) if any(map(known.holds_ids, columns)) else len(table) - 1 in known.sizes
    if known.declared_numbers or any(table.columns[at].count(cell) > 1 for at, cell in enumerate(first) if cell):
        return False
    raise suggest.header_or_item(table, known)


def _below_title(table: Table, known: Known) -> Table:
    """Of one column. A line of free text is never a comment."""
    top = list(table.text(0)[:PREAMBLE])
    for at in range(1, 0 if table.is_plain else len(top)):
        if (not top[at - 1].strip() or is_comment(top[at - 1])) and is_name(top[at], known) and at < 6:
            return table.only(range(at, len(table)), "line", " above the table")
    start = next((at for at, line in enumerate(top) if not line.startswith("# ") or known.has_value([line])), 0)
    return table if known.free_text else table.only(range(start, len(table)), "comment line")


def is_name(cell: str, known: Known) -> bool:
    return known.is_named_in([cell]) or (role(cell) in VALUE_ROLES and bool(re.fullmatch(r'[\w "-]+', cell)))


def _heads_items(table: Table, first: str) -> bool:
    """A list of items has a header if that is a usual name, or a word above ids or scores that all have digits."""
    has_digit = [any(map(str.isdigit, cell)) for cell in (first, *table.text(0)[1:SAMPLE])]
    return not has_digit[0] and (role(first) is not Role.UNKNOWN or all(has_digit[1:]))


def _heads_one_column(table: Table, known: Known) -> bool:
    first = table.row(0)[0].strip()
    if not known.is_gold:
        return _heads_a_run(table, first, known)
    if first in known.value_columns and first != "1":
        return True
    if known.lists_items:
        return _heads_items(table, first)
    if known.has_no_ids and (table.is_plain or not is_name(first, known)):
        return False
    verdict = _heads_gold(table, first, known) if "1" not in known.value_columns and len(table) > 1 else False
    if verdict is None:
        raise suggest.header_or_item(table, known)
    return verdict


def _heads_gold(table: Table, first: str, known: Known) -> bool | None:
    """None where both readings fit."""
    is_named = is_name(first, known)
    if first == "0" and not table.is_plain:
        return None  # what pandas calls a column that has no name
    if known.free_text:
        return (None if is_named else False) if table.is_plain else (is_named or None)
    return _heads_values(table, first, is_named, known)


def _heads_values(table: Table, first: str, is_named: bool, known: Known) -> bool | None:
    rest = Counter(filter(str.strip, table.text(0)[1:]))
    if first in rest and is_named and len(first) > 1 and not table.is_plain:
        return None
    if not first or first in rest or number(first) is not None or known.has_value([first]):
        return False
    if mostly((number(each) is not None for each in list(rest)[:SAMPLE]), 0.99):
        return not _CODE.fullmatch(first) or not table.is_plain
    return _heads_labels(table, first, is_named, rest, known)


def _heads_labels(table: Table, first: str, is_named: bool, rest: Counter[str], known: Known) -> bool | None:
    """A first word that no other item has. "y" is the name of a column in one file, and says yes in another."""
    if not is_named:
        return False if table.is_plain or (known.lists and "," in first) else None
    others_repeat = min(rest.values(), default=0) > 1
    return True if len(first) > 1 and (not table.is_plain or others_repeat or known.is_value) else None


def _heads_a_run(table: Table, first: str, known: Known) -> bool:
    """The task's number of items tells. A header above one line too few is taken for no item."""
    if is_mark(first) and first != "1":  # pandas names a column 0, and "true" is a name too, but more often a value
        return first in known.declared and len(table) - 1 in known.sizes
    if not is_name(first, known) or (known.has_value([first]) and len(table) - 1 not in known.sizes):
        return False
    if not (known.free_text and table.is_plain):
        return True
    return _heads_plain_outputs(table, first, known)


def _heads_plain_outputs(table: Table, first: str, known: Known) -> bool:
    filled = filled_length(table.text(0), str.strip)
    if not any(filled <= size <= len(table) for size in known.sizes):
        return True
    could_be_header = len(table) - 1 >= min(known.sizes) or role(first) is Role.PREDICTION
    if could_be_header and not (known.as_is or known.has_no_ids):
        raise suggest.header_or_item(table, known)
    return False
