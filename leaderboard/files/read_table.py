"""An organiser's other files: a task's sources, and tables with a header."""

from leaderboard.files.model import Table
from leaderboard.files.values import check_lengths
from leaderboard.formats import decode, is_named_as_table, one_sheet, read_sheets, suffix_of
from leaderboard.formats.archives import unpack
from leaderboard.formats.headers import Hints, Role, is_comment, role
from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import Refused, about, listing, quote, refusal
from leaderboard.formats.sheet import Sheet, as_text, from_line, texts
from leaderboard.formats.upload import Upload


def read_lines(upload: Upload, limits: Limits) -> list[str]:
    """One text for each item: the lines of a text file, a JSON list, a lone column, or the sources in WMT XML."""
    with about(upload.name):
        file = unpack(upload, limits).only()
        hints = Hints(free_text=True)
        try:
            sheets, _ = read_sheets(file, "src", hints, decode.never, limits, [])
            sheet = one_sheet(sheets, sheets)
        except Refused:
            if suffix_of(file) != ".txt":
                raise
            sheet = None
        if sheet is None or (suffix_of(file) == ".txt" and (sheet.bare or len(sheet.columns) > 1)):
            # A source may be a sentence pair or a record of its own, and is shown as it is.
            text = decode.to_text(file.data, decode.never, [])
            limits.check("items", text.count("\n"))
            sheet = Sheet(None, [decode.split_lines(text)], from_line(1))
        elif sheet.bare and is_named_as_table(file) and role(as_text(sheet.columns[0][0])) is not Role.UNKNOWN:
            sheet = sheet.take(range(1, len(sheet)))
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
    """A table with a header, in any tabular format. Cells come without surrounding space."""
    with about(upload.name):
        file = unpack(upload, limits).only()
        sheets, _ = read_sheets(file, "ref", Hints(has_header=True), decode.western, limits, [])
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
