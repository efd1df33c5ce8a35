"""An organiser's other files: a task's sources, and tables with a header."""

from collections.abc import Sequence
from dataclasses import replace

from leaderboard.files.model import Table
from leaderboard.formats import decode, is_named_as_table, one_sheet, read_sheets, suffix_of
from leaderboard.formats.archives import unpack
from leaderboard.formats.cells import as_text, texts
from leaderboard.formats.headers import Hints, Role, is_comment, role
from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import Refused, about, listing, quote, refusal
from leaderboard.formats.sheet import Sheet, from_line
from leaderboard.formats.upload import Upload
from leaderboard.tasks.base import check_lengths


def read_lines(upload: Upload, limits: Limits) -> list[str]:
    """One text for each item: the lines of a text file, a JSON list, a lone column, or the sources in WMT XML."""
    with about(upload.name):
        return lines_of(source_sheet(upload, limits, ()), limits)


def source_sheet(upload: Upload, limits: Limits, names: Sequence[str]) -> Sheet:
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


def lines_of(sheet: Sheet, limits: Limits) -> list[str]:
    if len(sheet.columns) > 1:
        raise refusal("this is a table of several columns; give one text a line, or use it as the task's items")
    lines = list(texts(sheet.columns[0])) if sheet.columns else []
    check_lengths(lines, sheet, limits)
    while lines and not lines[-1].strip():
        lines.pop()
    if not lines:
        raise refusal("the file is empty; check that it was written and saved in full")
    return lines


def read_table(upload: Upload, limits: Limits) -> Table:
    """A table with a header, in any tabular format, with its cells trimmed."""
    with about(upload.name):
        file = unpack(upload, limits).only()
        sheets, _ = read_sheets(file, "ref", Hints(has_header=True), limits, [])
        sheet = one_sheet(sheets, [sheet for sheet in sheets if sheet.header and len(sheet)])
        header = sheet.header
        if sheet.bare:
            cells = texts(sheet.columns[0])
            filled = [row for row, cell in enumerate(cells) if cell.strip()]
            top = next((row for row in filled if not is_comment(cells[row])), None)
            if top is not None:
                header, sheet = [cells[top].strip()], sheet.take(range(top + 1, filled[-1] + 1))
        if not header:
            raise refusal("the table has no header; name its columns in the first row")
        if repeated := sorted({name for name in header if name and header.count(name) > 1}):
            raise refusal(f"the header has {listing(repeated)} more than once; give each column its own name")
        columns = [[cell.strip() for cell in texts(column)] for column in sheet.columns]
        for name, column in zip(header, columns, strict=True):
            if len(name) > limits.output_chars:
                raise refusal(f"the column name {quote(name)} is too long; check that the first row is the header")
            check_lengths(column, sheet, limits)
        rows = list(map(list, zip(*columns, strict=True)))
        return Table(header, rows, [sheet.line(row) or row + 1 for row in range(len(rows))])
