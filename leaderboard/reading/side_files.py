"""An organiser's other files: a task's sources, and tables with a header."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from leaderboard import tasks
from leaderboard.errors import Wording
from leaderboard.reading import choice, id_column
from leaderboard.reading.cells import NoText
from leaderboard.reading.formats.archives import unpack
from leaderboard.reading.gold import refuse_gold_as_sources
from leaderboard.reading.ids import IdIndex, scored_rows
from leaderboard.reading.known import NO_IDS, Known
from leaderboard.reading.layout import one_table, read_tables
from leaderboard.reading.limits import Limits
from leaderboard.reading.model import Gold
from leaderboard.reading.names import Role, role
from leaderboard.reading.refusal import about, count, listing, quote, refusal
from leaderboard.reading.spelling import counts_rows
from leaderboard.reading.table import Table, filled_length
from leaderboard.reading.upload import Upload
from leaderboard.tasks.base import check_lengths


class NamedRows(NamedTuple):
    columns: list[str]
    rows: list[list[str]]
    lines: list[int]


def read_sources(
    upload: Upload, gold: Gold, column: str | None, limits: Limits, wording: Wording, *, is_gold_file: bool = False
) -> list[str]:
    """Each item's source, from a file with one a line or from one column of a table."""
    with about(upload.name):
        # The whole lines of a table of gold would hand it out.
        has_columns = bool(column) or (is_gold_file and (gold.has_ids or bool(gold.layout.gold_column)))
        table = _table_of_sources(upload, gold, column, has_columns, limits, wording)
        ids = _id_column(table, gold)
        at = _source_column(table, ids, column, wording)
        refuse_gold_as_sources(table, [at], gold.layout.gold_column, wording)
        check_lengths(sources := table.text(at), table, limits)
        size = filled_length(sources, str.strip) if len(table.columns) == 1 and not column else len(table)
        rows = None if ids is None else _by_id(table.text(ids), table.line, gold)
        return [sources[row] for row in rows or _by_order(size, gold, "row" if len(table.columns) > 1 else "line")]


def _table_of_sources(
    upload: Upload, gold: Gold, column: str | None, has_columns: bool, limits: Limits, wording: Wording
) -> Table:
    """A .txt file is plain lines unless it is known to have columns: a source may be a pair or a record."""
    file = unpack(upload, limits).only()
    is_table = has_columns or file.suffix in (".csv", ".tsv", ".xlsx")
    known = Known(
        free_text=True,
        id_column=gold.layout.id_column if is_table else NO_IDS,
        value_columns=[column] if column else [],
        other_columns=["source", "src", "input"] if is_table else [],
        wording=lambda key: wording("source_column" if key == "gold_column" else key),
    )
    tables = read_tables(file, "src", known, limits, [])
    if not len(table := one_table(tables, tables)):
        raise refusal("the file is empty of sources; check that it was written and saved in full")
    return table.with_paths(known.declared)


def _id_column(table: Table, gold: Gold) -> int | None:
    if len(table.columns) == 1:
        return None
    if (name := gold.layout.id_column) and choice.present(table, [name]):
        return table.find(name)
    return id_column.of_gold(table, [], tasks.get(gold.type))


def _source_column(table: Table, ids: int | None, column: str | None, wording: Wording) -> int:
    if len(table.columns) == 1 and not column:
        return 0
    free = choice.free_columns(table, ids)
    found = choice.declared_columns(table, [column] if column else [], wording("source_column"))
    found = found or table.having(free, Role.SOURCE) or table.having(free, Role.TEXT) or free
    if len(found) != 1 or isinstance(table.columns[found[0]][0], NoText):
        choices = table.choices(found or table.all_columns)
        message = f"the sources could be in any of {listing(choices)}; say which with {wording('source_column')}"
        raise refusal(message, columns=choices)
    return found[0]


def read_table(upload: Upload, limits: Limits) -> NamedRows:
    """A table with a header, in any tabular format, with its cells trimmed."""
    with about(upload.name):
        tables = read_tables(unpack(upload, limits).only(), "ref", Known(has_header=True), limits, [])
        table = one_table(tables, [each for each in tables if len(each)])
        header = _checked_header(table, limits)
        rows = [list(map(str.strip, row)) for row in zip(*map(table.text, table.all_columns), strict=True)]
        rows = rows[: filled_length(rows, any)]
        return NamedRows(header, rows, [table.line(row) or row + 1 for row in range(len(rows))])


def _checked_header(table: Table, limits: Limits) -> list[str]:
    if not (header := table.header):
        raise refusal("the table has no header; name its columns in the first row")
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise refusal(f"the header has {listing(repeated)} more than once; give each column its own name")
    for name, cells in zip(header, table.columns, strict=True):
        if len(name) > limits.output_chars:
            raise refusal(f"the column name {quote(name)} is too long; check that the first row is the header")
        check_lengths(cells, table, limits)
    return header


def read_item_columns(upload: Upload, gold: Gold, limits: Limits) -> dict[str, list[str]]:
    """The table's columns by name, each in the order of the gold's items."""
    table = read_table(upload, limits)
    columns = {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns)}
    usual = (name for name in columns if name.lower() in ("id", "item", "item_id", "image_id"))
    key = gold.layout.id_column if gold.layout.id_column in columns else next(usual, None)
    with about(upload.name):
        ids = _with_every_id(columns, gold) if key is None else columns[key]
        rows = _by_id(ids, table.lines.__getitem__, gold) if ids else None
        if rows and key is not None:
            del columns[key]
        rows = rows or _by_order(len(table.rows), gold, "row")
    return {name: [column[row] for row in rows] for name, column in columns.items()}


def _with_every_id(columns: dict[str, list[str]], gold: Gold) -> list[str] | None:
    """The first column, or one such as "tweet_id", if it has all of the gold's ids. Row numbers are no ids."""
    index = IdIndex(gold.ids, {})
    possible = (cells for at, (name, cells) in enumerate(columns.items()) if at == 0 or role(name) is Role.ID)
    found = (cells for cells in possible if not counts_rows(cells) and set(index.as_spelled(cells)) >= set(gold.ids))
    return next(found, None) if gold.has_ids else None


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
