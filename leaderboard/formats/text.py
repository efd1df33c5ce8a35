"""Telling plain lines from a table, and finding the table's separator."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from leaderboard.formats.decode import split_lines
from leaderboard.formats.delimited import SEPARATORS, BadQuoting, Row, quoted_rows, split_table, strict_rows
from leaderboard.formats.headers import PREAMBLE, Hints, find_start, is_table_of_marks
from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import DIGIT, counts_rows, is_comment, looks_like_ids, mostly, shape
from leaderboard.formats.refusal import count, quote, refusal
from leaderboard.formats.roles import VALUE_ROLES, Role, header_strength, plain, role
from leaderboard.formats.sheet import Sheet, from_line

_NAMED = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_TOP_LINES, _TOP_CHARS = 120, 400_000


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str] | None
    width: int
    # The 0-based lines where the header, or else the data, and the data start.
    top: int
    start: int
    # Named columns count for more than ids, and those for more than an even shape.
    evidence: int
    even: bool


def read_text(text: str, suffix: str, first: int, hints: Hints, limits: Limits, notes: list[str]) -> Sheet:
    """`first` is the number of the text's first line in the file."""
    limits.check("items", limits.rows_in(text) - PREAMBLE)
    separators = list(SEPARATORS)
    if declared := re.match(r'"?sep=([^\w\n"\'\r])"?[,;\t]* *\n', text):
        text, first, separators, suffix = text[declared.end() :], first + 1, [declared[1]], ".csv"
        notes.append("followed the sep= line")
    top = text[:_TOP_CHARS] if len(text) <= _TOP_CHARS else text[: text.rfind("\n", 0, _TOP_CHARS) + 1 or _TOP_CHARS]
    named = suffix in _NAMED or any(name.isdigit() and name != "1" for name in hints.names)
    layouts = [_layout(top, separator, named, hints, limits) for separator in separators]
    layout = max(filter(None, layouts), key=lambda layout: (layout.evidence, layout.even, -layout.top), default=None)
    if layout is None or _are_lists(text, layout, hints):
        return _one_column(text, _NAMED.get(suffix), first, hints, notes)
    if layout.top:
        notes.append(f"ignored {count(layout.top, 'line')} above the table")
    if layout.separator not in ("\t", ","):
        notes.append(f"read the columns as separated by {SEPARATORS.get(layout.separator, layout.separator)}")
    parts = text.split("\n", layout.start)
    body = parts[-1] if len(parts) > layout.start else ""
    return split_table(body, layout.separator, layout.header, layout.width, first + layout.start, limits, notes)


def _layout(top: str, separator: str, named: bool, hints: Hints, limits: Limits) -> _Layout | None:
    """How the text is laid out if this is its separator, or None if that makes no table of it."""
    lines = top.split("\n", _TOP_LINES)[:_TOP_LINES]
    if not any(separator in line for line in lines):
        return None
    filled = [line for line in lines if line.strip() and not is_comment(line)]
    may_be_prose = hints.free_text and not named and not hints.names_any(lines[0].split(separator))
    if may_be_prose and not _may_be_table(lines, filled, separator):
        return None
    numbered = _top_rows(top, separator)
    if separator == "\t" and len(numbered) > 2 and (first := _row_typed_with_spaces(numbered[0][1], numbered[1][1])):
        numbered[0] = 1, first
    # Between spaces, a text's words would each be weighed as a column's name.
    widest = 50 if separator == " " and hints.free_text else limits.columns + 1
    rows = [row[:widest] for _, row in numbered]
    header_at, start = find_start(rows, hints)
    header = None if header_at is None else [_column_name(cell) for cell in rows[header_at]]
    data = [row for row in rows[start:] if "".join(row).strip() and not (len(row) == 1 and is_comment(row[0]))]
    widths = Counter(map(len, data))
    usual = max(widths, key=lambda width: (widths[width], -width), default=0)
    width = len(header) if header else usual
    even = mostly([len(row) == width for row in data], 0.8) or not data
    keyed = _is_keyed(data, separator, named or bool(header), hints)
    strength = header_strength(header) if header else 0

    if (hints.lists and is_table_of_marks(rows)) or (header and hints.names_any(header)):
        strength = 2
    is_header = header is not None and width > 1 and strength > 0
    if header and is_header and not keyed:
        # Prose can name columns too: "Image caption", "Your order ID, please."
        opens_with_id = header_at == 0 and plain(header[0]) in ("id", "index") and strength == 2
        if separator == " ":
            is_header = opens_with_id
        elif hints.free_text and not named and separator != "\t":
            is_header = opens_with_id or (even and bool(data) and not header[-1].endswith((".", "?", "!")))
        else:
            is_header = even or strength == 2
    if separator == " " and header and not even and any(role(name) is Role.UNKNOWN for name in header):
        header, header_at, is_header = None, None, False
    if separator == " " and not (keyed or is_header):
        return None
    if is_header:
        evidence = 3 + strength
    elif keyed:
        evidence = 2 if hints.holds_ids([row[0] for row in data]) else 1
        if not header and (not even or separator == " " or _is_prose(data, separator, hints)):
            width = 2
    elif hints.is_value and mostly(list(map(hints.is_value, filled))):
        return None
    elif width > 1 and even and (hints.has_header or (data and _is_evenly_split(data, separator, named, hints))):
        evidence = 0
    else:
        return None
    starts = [line - 1 for line, _ in numbered] + [len(split_lines(top))]
    top_line = starts[start if header_at is None else header_at]
    return _Layout(separator, header, max(width, 2), top_line, starts[start], evidence, even and bool(data))


def _row_typed_with_spaces(first: list[str], second: list[str]) -> list[str] | None:
    """A first line with no tab is a title, unless it starts with an id like the next line's."""
    if not len(first) == 1 < len(second) or len(cells := first[0].split(None, len(second) - 1)) < len(second):
        return None
    ours, theirs = cells[0], second[0]
    if ours.isdecimal() and theirs.isdecimal():
        return cells if int(ours[:18]) + 1 == int(theirs[:18]) else None
    return cells if ours != theirs and shape(ours) == shape(theirs) else None


def _are_lists(text: str, layout: _Layout, hints: Hints) -> bool:
    """With thousands of numbered labels, the first of each line passes for an id, until the whole file is seen."""
    if not hints.lists or layout.header or layout.separator != ",":
        return False
    lines = [line for line in text.split("\n") if line.strip()]
    if hints.is_value and not mostly(list(map(hints.is_value, lines[:_TOP_LINES])), 0.9):
        return False
    return len({line.partition(",")[0] for line in lines}) < len(set(lines))


def _may_be_table(lines: list[str], filled: list[str], separator: str) -> bool:
    """A quick test that nearly all prose fails."""
    if separator != " " and mostly([separator in line for line in filled]):
        return True
    heads = [line.split(separator, 1)[0] for line in filled]
    if mostly([DIGIT.search(head, 0, 200) for head in heads]) and len(set(heads)) > len(heads) / 2:
        return True
    short = (line for line in lines[:PREAMBLE] if len(line) < 60 and 0 < line.count(separator) < 5)
    return any(header_strength(line.split(separator)) == 2 for line in short)


def _top_rows(top: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(BadQuoting):
        rows.extend(islice(quoted_rows(top, separator, strict=True), _TOP_LINES))
        return rows
    if len(rows) > 2 and rows[-1][0] > len(rows):
        return rows  # cells of many lines, and the sample ends inside one
    # Raw text, in which a stray quote must not swallow the lines below it.
    lines = enumerate(top.split("\n", _TOP_LINES)[:_TOP_LINES], 1)
    return [(number, next(quoted_rows(line, separator), (0, []))[1]) for number, line in lines]


def _column_name(cell: str) -> str:
    name = cell.strip().strip("'")
    return name.lstrip("# ") or name


def _is_keyed(data: list[list[str]], separator: str, is_table: bool, hints: Hints) -> bool:
    """Whether the rows start, or in a table of two columns end, with an id."""
    if len(data) < (1 if is_table else 3 if separator == " " else 2):
        return False
    if not mostly([len(row) > 1 for row in data], 0.5 if separator.isspace() else 0.7):
        return False
    firsts = [row[0].strip("'") for row in data]
    if separator == " " and hints.free_text and mostly([first.endswith((".", ")")) for first in firsts]):
        return False  # "1. Heat the oven" is a numbered text
    if hints.holds_ids(firsts):
        return True
    if separator == " ":
        return _is_keyed_by_spaces(data, firsts, hints)
    if hints.is_value and mostly([hints.is_value(separator.join(row)) for row in data]):
        return False
    lasts = [row[-1] for row in data]
    pairs = all(len(row) == 2 for row in data)
    if looks_like_ids(firsts) and (hints.are_ids or is_table or pairs or len(set(firsts)) == len(firsts)):
        return True
    return pairs and (hints.holds_ids(lasts) or (is_table and looks_like_ids(lasts)))


def _is_keyed_by_spaces(data: list[list[str]], firsts: list[str], hints: Hints) -> bool:
    """Spaces are everywhere, so the first words must be unmistakable ids: a count, or all cut to one pattern."""
    if hints.is_value:
        is_keyed = looks_like_ids(firsts) or hints.holds_ids([row[-1] for row in data if len(row) == 2] or [""])
        return is_keyed and not mostly([hints.is_value(" ".join(row)) for row in data])
    if counts_rows(firsts):
        return True
    enough = len(firsts) > 5 or (not hints.free_text and all(len(row) == 2 for row in data))
    stems = {re.sub(r"\d.*", "", first) for first in firsts}
    patterned = len(set(map(len, firsts))) == 1 or (len(stems) == 1 and stems != {""}) or all(len(r) == 2 for r in data)
    return enough and patterned and len(set(firsts)) == len(firsts) and looks_like_ids(firsts)


def _is_prose(data: list[list[str]], separator: str, hints: Hints) -> bool:
    """Whether the separators after the id are the text's own, each followed by a space."""
    return hints.free_text and separator != "\t" and all(cell[:1] == " " for row in data for cell in row[2:])


def _is_evenly_split(data: list[list[str]], separator: str, named: bool, hints: Hints) -> bool:
    """Whether rows with neither names nor ids are a table all the same."""
    if hints.is_value or (named and hints.free_text and len(data) > 2 and not any(row[-1] for row in data)):
        return True
    if sum(any(row[column].strip() for row in data if column < len(row)) for column in range(len(data[0]))) < 2:
        return False
    if separator == "\t":
        return len(data) > 1
    if hints.free_text:
        return named and len(data) > 1 and not mostly([row[1].startswith(" ") for row in data if len(row) > 1])
    # Labels between commas are one value, unless a column is as varied as only ids are.
    firsts = [row[0] for row in data]
    if not named and (hints.lists or any(cell.startswith(" ") for row in data for cell in row)):
        return False
    return len(data) > 2 and len(set(firsts)) == len(data) and looks_like_ids(firsts, digits=False)


def _one_column(text: str, separator: str | None, first: int, hints: Hints, notes: list[str]) -> Sheet:
    """Plain lines. Only a file that is named as a table can have CSV quotes."""
    lines = split_lines(text)
    if separator and '"' in text:
        try:
            rows = strict_rows(text, separator, first)
        except BadQuoting as error:
            if mostly([line.startswith('"') for line in lines]):
                raise refusal("a quoted field is not closed; check that the file is not cut off", error.line) from None
        else:
            if all(len(row) < 2 for _, row in rows):
                numbers = [line for line, _ in rows]
                cells = ["".join(row) for _, row in rows]
                return Sheet(None, [cells], numbers.__getitem__, notes, bare=True)
    return Sheet(None, [lines], from_line(first), notes, bare=True)


def with_header(sheet: Sheet, hints: Hints) -> Sheet:
    """A bare column under its name, if it has one, below any title."""
    top = [str(cell) for cell in islice(sheet.columns[0], 1 if hints.free_text else 6)]
    for at, cell in enumerate(top):
        if hints.is_value and cell.strip() and hints.is_value(cell):
            break
        name = cell.strip().strip('"')
        # "Summary" and "Translation:" are as likely to be a first line of text as a header.
        is_name = re.fullmatch(r"[\w ]+", name) and (name.islower() or role(name) is not Role.VALUE)
        # "y" heads a column of numbers, and is a label among letters.
        fits = (is_name or not hints.free_text) and (len(name) > 1 or "".join(top[at + 1 : at + 2])[:1].isdigit())
        if ((fits and role(name) in VALUE_ROLES) or hints.names_any([name])) and sheet.columns[0].count(cell) == 1:
            return replace(sheet.take(range(at + 1, len(sheet)), f"read {quote(name)} as a header"), header=[name])
        if not hints.is_value and cell.strip() and not is_comment(cell) and "".join(top[at + 1 : at + 2]).strip():
            break
    return sheet
