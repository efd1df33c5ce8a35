"""An organiser's other files: a task's sources, and tables with a header."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from leaderboard.errors import Wording
from leaderboard.files.columns import declared_columns, free_columns, gold_id_column, present, refuse_gold_as_sources
from leaderboard.files.ids import IdIndex, scored_rows
from leaderboard.files.model import Gold, Table
from leaderboard.formats import decode, is_named_as_table, one_sheet, read_sheets, suffix_of
from leaderboard.formats.archives import unpack
from leaderboard.formats.cells import Unusable, as_text
from leaderboard.formats.headers import Hints
from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import is_comment
from leaderboard.formats.refusal import EMPTY, Refused, about, count, listing, quote, refusal
from leaderboard.formats.roles import Role, role
from leaderboard.formats.sheet import Sheet, filled_length, from_line
from leaderboard.formats.upload import Upload
from leaderboard.tasks.base import check_lengths


def read_lines(upload: Upload, limits: Limits) -> list[str]:
    """One text for each item: the lines of a text file, a JSON list, a lone column, or the sources in WMT XML."""
    with about(upload.name):
        return _lines_of(_source_sheet(upload, limits, ()), limits)


def read_sources(upload: Upload, gold: Gold, column: str | None, limits: Limits, wording: Wording) -> list[str]:
    """Each item's source, from a file with one a line or from one column of a table."""
    names = [name for name in (column, gold.layout.id_column) if name]
    with about(upload.name):
        sheet = _source_sheet(upload, limits, names if column else ())
        if len(sheet.columns) < 2 and not column:
            lines = _lines_of(sheet, limits)
            return [lines[row] for row in _by_order(len(lines), gold, "line")]
        sheet, id_name = sheet.with_paths(names, limits), gold.layout.id_column
        ids = sheet.find(id_name) if id_name and present(sheet, [id_name]) else gold_id_column(sheet)
        free = free_columns(sheet, ids)
        found = declared_columns(sheet, [column], wording("source_column")) if column else []
        found = found or sheet.having(free, Role.SOURCE) or sheet.having(free, Role.TEXT) or free
        if len(found) != 1 or isinstance(sheet.columns[found[0]][0], Unusable):
            choices = sheet.choices(found or sheet.all_columns)
            message = f"the sources could be in any of {listing(choices)}; say which with {wording('source_column')}"
            raise refusal(message, columns=choices)
        refuse_gold_as_sources(sheet, found, gold.layout.gold_column, wording)
        check_lengths(sources := sheet.text(found[0]), sheet, limits)
        rows = None if ids is None else _by_id(sheet.text(ids), sheet.line, gold)
        return [sources[row] for row in rows or _by_order(len(sheet), gold, "row")]


def _source_sheet(upload: Upload, limits: Limits, names: Sequence[str]) -> Sheet:
    """A .txt file is read as plain lines unless `names` declares columns: a source may be a pair or a record."""
    file = unpack(upload, limits).only()
    is_text = suffix_of(file) == ".txt" and not names
    try:
        sheets, _ = read_sheets(file, "src", Hints(free_text=True, names=names), limits, [])
        sheet = one_sheet(sheets, sheets)
    except Refused:
        if not is_text or decode.to_text(file.data, [])[1]:
            raise
        sheet = None
    if sheet is None or (is_text and (sheet.bare or len(sheet.columns) > 1)):
        text = decode.to_text(file.data, [])[0]
        limits.check("items", text.count("\n"))
        return Sheet(None, [decode.split_lines(text)], from_line(1))
    first = as_text(sheet.columns[0][0]) if sheet.bare else ""
    if sheet.bare and (first in names or (is_named_as_table(file) and role(first) is not Role.UNKNOWN)):
        return replace(sheet.take(range(1, len(sheet))), header=[first])
    return sheet


def _lines_of(sheet: Sheet, limits: Limits) -> list[str]:
    if len(sheet.columns) > 1:
        raise refusal("this is a table of several columns; give one text a line, or use it as the task's items")
    check_lengths(lines := list(sheet.text(0)) if sheet.columns else [], sheet, limits)
    if not (size := filled_length(lines, str.strip)):
        raise refusal(EMPTY)
    return lines[:size]


def read_table(upload: Upload, limits: Limits) -> Table:
    """A table with a header, in any tabular format, with its cells trimmed."""
    with about(upload.name):
        sheets, _ = read_sheets(unpack(upload, limits).only(), "ref", Hints(has_header=True), limits, [])
        sheet = one_sheet(sheets, [sheet for sheet in sheets if sheet.header and len(sheet)])
        header, cells = sheet.header, sheet.text(0) if sheet.bare else ()
        if named := [row for row, cell in enumerate(cells) if cell.strip() and not is_comment(cell)]:
            header, sheet = [cells[named[0]].strip()], sheet.take(range(named[0] + 1, filled_length(cells, str.strip)))
        if not header:
            raise refusal("the table has no header; name its columns in the first row")
        if repeated := sorted({name for name in header if name and header.count(name) > 1}):
            raise refusal(f"the header has {listing(repeated)} more than once; give each column its own name")
        columns = [list(map(str.strip, sheet.text(at))) for at in sheet.all_columns]
        for name, column in zip(header, columns, strict=True):
            if len(name) > limits.output_chars:
                raise refusal(f"the column name {quote(name)} is too long; check that the first row is the header")
            check_lengths(column, sheet, limits)
        rows = list(map(list, zip(*columns, strict=True)))
        return Table(header, rows, [sheet.line(row) or row + 1 for row in range(len(rows))])


def read_item_columns(upload: Upload, gold: Gold, limits: Limits) -> dict[str, list[str]]:
    """The table's columns by name, each in the order of the gold's items."""
    table = read_table(upload, limits)
    columns = {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns)}
    usual = (name for name in columns if name.lower() in ("id", "item", "item_id", "image_id"))
    key = gold.layout.id_column if gold.layout.id_column in columns else next(usual, None)
    with about(upload.name):
        if key is not None and (rows := _by_id(columns[key], table.lines.__getitem__, gold)):
            del columns[key]
        else:
            rows = _by_order(len(table.rows), gold, "row")
    return {name: [column[row] for row in rows] for name, column in columns.items()}


def _by_id(ids: Sequence[str], line: Callable[[int], int | None], gold: Gold) -> list[int] | None:
    """Each item's row. None if the gold has no ids, and these are not its line numbers."""
    named = IdIndex(gold.ids, {}).as_spelled(ids)
    if not gold.has_ids and set(named) != set(gold.ids):
        return None
    rows: dict[str, int] = {}
    for row, item in enumerate(named):
        if rows.setdefault(item, row) != row:
            raise refusal(f"id {quote(item)} is there twice; keep one of its rows", line(row))
    if missing := [item for item in gold.ids if item not in rows]:
        raise refusal(f"the file lacks {len(missing)} of the gold's ids, such as {', '.join(missing[:5])}")
    return [rows[item] for item in gold.ids]


def _by_order(size: int, gold: Gold, unit: str) -> list[int]:
    """Each item's row, in a file that may also list the items that are not scored."""
    if size not in (len(gold.ids), len(gold.ids) + len(gold.unscored)):
        raise refusal(f"the file has {count(size, unit)}, and the gold has {count(len(gold.ids), 'item')}")
    return scored_rows(size, gold.unscored if size > len(gold.ids) else {})
