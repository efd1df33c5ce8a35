"""A task's other files, lined up with its gold: the sources, and a table of per-item columns."""

from collections.abc import Sequence

from leaderboard.errors import Wording
from leaderboard.files.columns import declared_columns, free_columns, gold_id_column, present, refuse_gold_as_sources
from leaderboard.files.ids import IdIndex
from leaderboard.files.model import Gold
from leaderboard.files.read_table import lines_of, read_table, source_sheet
from leaderboard.formats.cells import Unusable, texts
from leaderboard.formats.headers import Role
from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import about, count, listing, quote, refusal
from leaderboard.formats.upload import Upload
from leaderboard.tasks.base import check_lengths


def read_sources(upload: Upload, gold: Gold, column: str | None, limits: Limits, wording: Wording) -> list[str]:
    """Each item's source, from a file with one a line or from one column of a table."""
    names = [name for name in (column, gold.layout.id_column) if name]
    with about(upload.name):
        sheet = source_sheet(upload, limits, names if column else ())
        if len(sheet.columns) < 2 and not column:
            lines = lines_of(sheet, limits)
            return [lines[row] for row in _by_order(len(lines), gold, "line")]
        sheet = sheet.with_paths(names, limits)
        id_name = gold.layout.id_column
        ids = sheet.find(id_name) if id_name and present(sheet, [id_name]) else gold_id_column(sheet)
        free = free_columns(sheet, ids)
        found = declared_columns(sheet, [column], wording("source_column")) if column else []
        found = found or sheet.having(free, Role.SOURCE) or sheet.having(free, Role.TEXT) or free
        if len(found) != 1 or isinstance(sheet.columns[found[0]][0], Unusable):
            choices = sheet.choices(found or range(len(sheet.columns)))
            message = f"the sources could be in any of {listing(choices)}; say which with {wording('source_column')}"
            raise refusal(message, columns=choices)
        refuse_gold_as_sources(sheet, found, gold.layout.gold_column, wording)
        check_lengths(sources := texts(sheet.columns[found[0]]), sheet, limits)
        lines_at = [sheet.line(row) for row in range(len(sheet))]
        rows = None if ids is None else _by_id(texts(sheet.columns[ids]), lines_at, gold)
        return [sources[row] for row in rows or _by_order(len(sheet), gold, "row")]


def read_item_columns(upload: Upload, gold: Gold, limits: Limits) -> dict[str, list[str]]:
    """The table's columns by name, each in the order of the gold's items."""
    table = read_table(upload, limits)
    columns = {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns)}
    usual = (name for name in columns if name.lower() in ("id", "item", "item_id", "image_id"))
    key = gold.layout.id_column if gold.layout.id_column in columns else next(usual, None)
    with about(upload.name):
        if key is not None and (rows := _by_id(columns[key], table.lines, gold)):
            del columns[key]
        else:
            rows = _by_order(len(table.rows), gold, "row")
    return {name: [column[row] for row in rows] for name, column in columns.items()}


def _by_id(ids: Sequence[str], lines: Sequence[int | None], gold: Gold) -> list[int] | None:
    """Each item's row. None if the gold has no ids, and these are not its line numbers."""
    named = IdIndex(gold.ids, {}).as_spelled(ids)
    if not gold.has_ids and set(named) != set(gold.ids):
        return None
    rows: dict[str, int] = {}
    for row, item in enumerate(named):
        if rows.setdefault(item, row) != row:
            raise refusal(f"id {quote(item)} is there twice; keep one of its rows", lines[row])
    if missing := [item for item in gold.ids if item not in rows]:
        raise refusal(f"the file lacks {len(missing)} of the gold's ids, such as {', '.join(missing[:5])}")
    return [rows[item] for item in gold.ids]


def _by_order(size: int, gold: Gold, unit: str) -> list[int]:
    """Each item's row, in a file that may also list the items that are not scored."""
    if size not in (len(gold.ids), len(gold.ids) + len(gold.unscored)):
        raise refusal(f"the file has {count(size, unit)}, and the gold has {count(len(gold.ids), 'item')}")
    skipped = set(gold.unscored.values()) if size > len(gold.ids) else set()
    return [row for row in range(size) if row not in skipped]
