"""Splitting text into columns, once its separator and header are known."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

from leaderboard.formats import arrow
from leaderboard.formats.cells import Cell, Unusable
from leaderboard.formats.decode import split_lines
from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import counts_rows, is_comment, looks_like_ids, mostly
from leaderboard.formats.refusal import Problem, count, refusal, refuse_each
from leaderboard.formats.sheet import Sheet, from_line

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "vertical bars", " ": "spaces"}

# The number of its first line, and its cells.
Row: TypeAlias = tuple[int, list[str]]


class BadQuoting(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def quoted_rows(text: str, separator: str, first: int = 1, *, quote: str = '"', strict: bool = False) -> Iterator[Row]:
    # The limit is global, and by default below ours on one output.
    csv.field_size_limit(2**31 - 1)
    # The csv module ends a row at a lone CR, so NUL, which the text cannot hold, stands in for it.
    has_returns = "\r" in text
    padded = separator == " " or (separator != "\t" and _is_padded(text, separator))
    lines: Iterable[str] = io.StringIO(text.replace("\r", "\0") if has_returns else text, newline="\n")
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=padded, strict=strict)
    line = first
    try:
        for row in reader:
            yield line, [cell.replace("\0", "\r") for cell in row] if has_returns else row
            line = first + reader.line_num
    except csv.Error:
        raise BadQuoting(line) from None


def strict_rows(text: str, separator: str, first: int) -> list[Row]:
    try:
        return list(quoted_rows(text, separator, first, strict=True))
    except BadQuoting:
        # Editors and scripts leave a space at the end of lines, which strict CSV forbids after a quote.
        return list(quoted_rows(re.sub(r'" +$', '"', text, flags=re.M), separator, first, strict=True))


def _is_padded(text: str, separator: str) -> bool:
    """Whether a space stands between each separator and the quote after it."""
    if f'{separator} "' not in text:
        return False
    after = [line.partition(separator)[2] for line in text[:20_000].split("\n")[:50]]
    return mostly([rest.startswith(" ") for rest in after if rest], 0.9)


def split_table(
    body: str, separator: str, header: list[str] | None, width: int, first: int, limits: Limits, notes: list[str]
) -> Sheet:
    """The rows of `body`, which starts at line `first` of the file."""
    limits.check_table(width, size := limits.rows_in(body))
    if separator != " " and len(body) > limits.cells:
        limits.check("cells", body.count(separator))
    is_unquoted = '"' not in body and not _is_single_quoted(body, separator)
    if is_unquoted and body.endswith("\n\n"):
        body = body.rstrip("\n")
    if is_unquoted and size >= arrow.MIN_ROWS and separator != " " and separator.isascii() and "\r" not in body:
        with suppress(ValueError):
            return Sheet(header, arrow.split_columns(body.encode(), separator, width), from_line(first), notes).tidied()
    rows = _rows(body, separator, width, first, notes)
    if separator == "\t":
        rows = _with_typed_tabs(rows, width, notes)
    if header and _has_row_names(rows, width):
        header, width = ["", *header], width + 1
    return _squared(rows, separator, header, width, notes).tidied()


def _is_single_quoted(body: str, separator: str) -> bool:
    top = [line.rstrip() for line in body[:100_000].split("\n")[:-1] or [body] if line.strip()]
    return bool(top) and all(
        line.endswith("'") and f"{separator}'" in line and (line.startswith("'") or len(top) > 2) for line in top
    )


def _rows(body: str, separator: str, width: int, first: int, notes: list[str]) -> list[Row]:
    """Quotes are CSV's where the file keeps CSV's rules, and part of the text where it clearly never tried to."""
    if _is_single_quoted(body, separator):
        notes.append("removed the single quotes around the fields")
        try:
            return list(quoted_rows(body, separator, first, quote="'", strict=True))
        except BadQuoting:
            return _stripped_of_single_quotes(body, separator, width, first)
    if '"' not in body or (separator == " " and not body.startswith('"')):
        return _literal_rows(body, separator, width, first)
    uses_quoting = _uses_quoting(body, separator)
    try:
        rows = strict_rows(body, separator, first)
    except BadQuoting as error:
        if uses_quoting or '\\"' in body:
            raise refusal(
                'a quoted field is not closed, or has text after its closing quote; write a quote inside a field as ""'
                ", and check that the file is not cut off",
                error.line,
            ) from None
    else:
        is_raw = not uses_quoting and _is_written_raw(body, rows, separator)
        if not (is_raw or _has_swallowed_rows(body, rows, separator)):
            return rows
    notes.append("kept quotation marks as part of the text, since the file does not use CSV quoting")
    return _literal_rows(body, separator, width, first)


def _literal_rows(body: str, separator: str, width: int, first: int) -> list[Row]:
    lines = enumerate(split_lines(body), first)
    return [(at, line.split(None, width - 1) if separator == " " else line.split(separator)) for at, line in lines]


def _stripped_of_single_quotes(body: str, separator: str, width: int, first: int) -> list[Row]:
    """For a writer that wraps each field and leaves apostrophes alone."""
    rows = []
    for number, line in enumerate(split_lines(body), first):
        line = line.strip()
        if line and not line.endswith("'"):
            raise refusal("this line lacks the closing ' that the others have; quote every field or none", number)
        joint = f"'{separator}'" if line.startswith("'") else f"{separator}'"
        rows.append((number, line.removeprefix("'")[:-1].split(joint, width - 1)))
    return rows


def _uses_quoting(body: str, separator: str) -> bool:
    """Whether some field is quoted for a reason that only a CSV writer would have, or most rows have quoted fields."""
    mark = re.escape(separator)
    top = body[:200_000].split("\n")
    opened = [re.search(f'(?:^|{mark}) ?"', line) for line in top if line.strip()]
    if len(opened) > 2 and mostly(opened):
        return True
    whole = re.finditer(f'(?:^|(?<={mark}))"((?:[^"\\n]|"")*+)"(?={mark}|$)', body, flags=re.M)
    return any('""' in field[1] or separator in field[1] for field in whole)


def _has_swallowed_rows(body: str, rows: Sequence[Row], separator: str) -> bool:
    """Whether a quotation spans rows of a tab-separated file in which every line is a whole row by itself."""
    if separator != "\t" or '""' in body or not any("\n" in cell for _, row in rows for cell in row):
        return False
    lines = [line.split("\t") for line in split_lines(body)]
    are_even = len(lines) > 3 and len(set(map(len, lines))) == 1
    return are_even and all(cell.strip('" ') for line in lines for cell in line)


def _is_written_raw(body: str, rows: Sequence[Row], separator: str) -> bool:
    """Whether a file that parses as CSV was all the same written by joining its fields."""
    spans = [cell for _, row in rows for cell in row if "\n" in cell]
    if spans:
        # One output opens a quotation and a later one closes it: the lines between still start with their ids.
        next_row = re.compile(rf"[^\s{re.escape(separator)}]{{0,60}}\d{re.escape(separator)}")
        return all(next_row.match(line) for cell in spans for line in cell.split("\n")[1:])
    if '""' in body:
        return False
    return any('"' in cell for _, row in rows for cell in row) or (separator == "\t" and _has_own_quotes(body))


def _has_own_quotes(body: str) -> bool:
    """Whether a sentence between tabs is in quotes that no writer would have added. Excel adds them round a comma."""
    cells = re.split("[\t\n]", body)
    quoted = [cell for cell in cells if cell.startswith('"')]
    if len(quoted) >= len(split_lines(body)) or not all(re.match(r'"\S.* ', cell) for cell in quoted):
        return False
    return bool(quoted) and any(("," in cell) != cell.startswith('"') for cell in cells)


def _with_typed_tabs(rows: list[Row], width: int, notes: list[str]) -> list[Row]:
    """Mend rows whose tab was typed as spaces, where the other rows show that those spaces cannot be part of a cell."""
    whole = [row for _, row in rows[:1000] if len(row) == width]
    gap = r"\t| {2,}" if any(" " in cell.strip() for row in whole for cell in row[:-1]) else r"\s+"
    short = ((at, "\t".join(row).strip()) for at, (_, row) in enumerate(rows) if whole and 0 < len(row) < width)
    split = {at: re.split(gap, text, maxsplit=width - 1) for at, text in short if not is_comment(text)}
    if mended := {at: cells for at, cells in split.items() if len(cells) == width}:
        notes.append(f"read spaces as a tab in {count(len(mended), 'row')}")
    return [(line, mended.get(at, row)) for at, (line, row) in enumerate(rows)]


def _has_row_names(rows: Sequence[Row], width: int) -> bool:
    """R's write.table numbers the rows and gives that column no place in the header."""
    filled = [row for _, row in rows if row]
    are_wider = len(filled) > 1 and all(len(row) == width + 1 for row in filled)
    return are_wider and counts_rows([row[0] for row in filled]) and looks_like_ids([row[1] for row in filled[:200]])


def _squared(rows: list[Row], separator: str, header: list[str] | None, width: int, notes: list[str]) -> Sheet:
    """Give every row `width` cells."""

    def is_aside(row: list[str]) -> bool:
        return not "".join(row).strip() or (len(row) == 1 and is_comment(row[0]))

    kept = [(line, row) for line, row in rows if len(row) == width or not is_aside(row)]
    if len(kept) < len(rows):
        notes.append(f"ignored {count(len(rows) - len(kept), 'empty or comment line')}")
    # "7,Well," is a text that ends in a comma, unless every line ends in one.
    may_end_text = width == 2 and separator != "\t"
    wide = {line for line, row in kept if len(row) > width and (may_end_text or "".join(row[width:]).strip())}
    if wide and (extra := {tuple(map(str.strip, row[width:])) for _, row in kept if "".join(row).strip()}) != {("",)}:
        # After an id, the rest of the line can only be the value. With more columns, any of them may have overflowed.
        if width > 2 or (len(set(map(len, extra))) == 1 and len(kept) > 2):
            message = f"this line has more than the table's {width} fields; name every column in the header, and put "
            message += f"values that hold {SEPARATORS.get(separator, 'the separator')} in double quotes"
            refuse_each(sorted(wide), lambda line: Problem(line, message))
        notes.append(f"read {SEPARATORS.get(separator, 'separators')} after the first as part of the second column")
        kept = [(line, [row[0], separator.join(row[1:])] if line in wide else row) for line, row in kept]
    # Editors trim the tab or space before an empty last field. Nothing trims a comma.
    absent: Cell = "" if separator.isspace() else Unusable("missing, as the line has too few fields")
    columns = [[row[at] if at < len(row) else absent for _, row in kept] for at in range(width)]
    return Sheet(header, columns, [line for line, _ in kept].__getitem__, notes)
