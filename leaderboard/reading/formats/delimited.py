"""Text in columns: CSV, TSV and their kin, once the separator and the first row are known."""

import csv
import io
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from leaderboard.reading import columns
from leaderboard.reading.cells import NoText
from leaderboard.reading.formats.text import BLOCK, Text, split_lines
from leaderboard.reading.limits import Limits
from leaderboard.reading.refusal import Problem, Problems, count, refusal
from leaderboard.reading.table import Table, from_line, mostly

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas", " ": "spaces"}
"""A space stands for any run of spaces and tabs."""
_BLANKS = re.compile(r"[ \t]+")
_BAD_QUOTING = (
    'a quoted field is not closed, or has text after its closing quote; write a quote inside a field as ""'
    ", and check that the file is not cut off"
)

Row: TypeAlias = tuple[int, list[Any]]
"""The number of its first line, and its cells."""
Blocks: TypeAlias = Iterable[tuple[int, str]]
Batch: TypeAlias = tuple[Sequence[Sequence[Any]], Any]
"""Some rows' columns, and their lines."""


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//"))


def split(line: str, separator: str, width: int = 0) -> list[str]:
    """Between spaces, the last of `width` cells takes the rest of the line."""
    return _BLANKS.split(line.strip(" \t"), max(width - 1, 0)) if separator == " " else line.split(separator)


# Whose are the quotation marks?


def quoted_rows(blocks: Blocks, separator: str, first: int, is_padded: bool = False) -> Iterator[Row]:
    """By the rules of CSV."""
    csv.field_size_limit(2**31 - 1)  # it is global, and by default below our limit on one output
    # The csv module ends a row at a lone CR, so NUL, which the text cannot hold, stands in for it.
    lines = (line for _, block in blocks for line in io.StringIO(_as_csv(block, separator).replace("\r", "\0")))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded or separator == " ", strict=True)
    line = first
    try:
        for row in reader:
            yield line, [cell.replace("\0", "\r") for cell in row] if "\0" in "".join(row) else row
            line = first + reader.line_num
    except csv.Error:
        raise refusal(_BAD_QUOTING, line) from None


def _as_csv(block: str, separator: str) -> str:
    """Editors leave spaces at the end of lines, which CSV forbids after a quote. R's write.table escapes a quote."""
    block = block.replace('\\"', '""') if separator == " " else block
    return re.sub(r'(?m)(?<=[^",;|\t\n])" +$', '"', block) if '" ' in block else block


def _is_padded(sample: str, separator: str) -> bool:
    """Whether a space stands between each separator and the quote after it."""
    rests = [line.partition(separator)[2] for line in split_lines(sample, 50)]
    return separator != "\t" and f'{separator} "' in sample and mostly([rest[0] == " " for rest in rests if rest], 0.9)


def _with_quotes(blocks: Blocks) -> str:
    """Enough of the text to tell how its quotation marks are used."""
    return "".join(islice((block for _, block in blocks if '"' in block), 16))


def uses_csv_quoting(sample: str, separator: str) -> bool:
    """Whether a CSV writer made these quotes. If the fields were only joined, they are part of the text."""
    mark, pad = re.escape(separator), " ?" if _is_padded(sample, separator) else ""
    opening = re.compile(f'(?m)(?:^|(?<={mark})){pad}"')
    whole_field = re.compile(f'{opening.pattern}((?:[^"]|"")*+)"(?={mark}| *$)')
    if separator == " ":
        return sample.startswith('"')
    if not opening.search(sample):
        return False
    fields, lines = whole_field.findall(sample), [line for line in split_lines(sample, 1000) if line.strip()]
    if _shows_a_writer(fields, separator) or (len(lines) > 2 and mostly(map(opening.search, lines), 0.9)):
        return True
    if '"' in whole_field.sub("", sample):
        return '\\"' in sample  # quotes that were escaped in a way of their own are refused, and not kept
    return separator != "\t" or _were_needed_between_tabs(fields, sample)


def _shows_a_writer(fields: Sequence[str], separator: str) -> bool:
    return any('""' in field or (separator in field and "\n" not in field) for field in fields)


def _were_needed_between_tabs(fields: Sequence[str], sample: str) -> bool:
    """A writer quotes a field that has a line break. Excel also quotes every one that has a comma."""
    lines = split_lines(sample)
    if any("\n" in field for field in fields):
        # If each line is a whole row by itself, one text opened a quotation and a later one closed it.
        return len({line.count("\t") for line in lines if line}) > 1 or "\t" not in sample
    cells = re.split("[\t\n]", sample)
    return not any(fields) or all(("," in cell) == cell.startswith('"') for cell in cells if cell != '""')


def _is_single_quoted(sample: str, separator: str) -> bool:
    lines = [line.rstrip() for line in split_lines(sample, 200) if line.strip()]
    if not lines or not (len(lines) > 2 or lines[0].startswith("'")):
        return False
    return all(line.endswith("'") and f"{separator}'" in line for line in lines)


def _single_quoted_rows(blocks: Blocks, separator: str) -> Iterator[Row]:
    """For a writer that wraps each field, and may leave apostrophes alone."""
    for first, block in blocks:
        for number, line in enumerate(map(str.strip, split_lines(block)), first):
            if line and not line.endswith("'"):
                raise refusal("this line lacks the closing ' that the others have; quote every field or none", number)
            joint = f"'{separator}'" if line.startswith("'") else f"{separator}'"
            cells = line.removeprefix("'")[:-1].split(joint)
            yield number, [cell if "'" in cell.replace("''", "") else cell.replace("''", "'") for cell in cells]


# From rows to columns.


def read_table(text: Text, separator: str, start: int, width: int, limits: Limits, notes: list[str]) -> Table:
    """The rows from the line `start` on. The header, if there is one, is left to the caller."""
    top = next(text.blocks(start), (0, ""))[1]
    mender = _Mender(separator, width, top)
    sample = _with_quotes(guarded(text, start, limits)) if text.has_quotes else ""
    blocks = guarded(text, start, limits)
    if _is_single_quoted(top, separator):
        notes.append("removed the single quotes around the fields")
        batches = _batches(_single_quoted_rows(blocks, separator), width, mender.mended, text)
    elif uses_csv_quoting(sample, separator):
        rows = quoted_rows(blocks, separator, start, _is_padded(sample, separator))
        batches = _batches(rows, width, mender.mended, text)
    else:
        if re.search(f'(?m)(?:^|{re.escape(separator)})"', sample):
            notes.append("kept quotation marks as part of the text, since the file does not use CSV quoting")
        limits.check("items", text.lines - start + 1)
        batches = _split_blocks(blocks, separator, width, mender.mended, text, width)
    table = _table_of(batches, range(width), limits)
    return Table(None, table.columns, table.line, [*notes, *mender.finished(len(table))], is_grid=True)


def read_lines(text: Text, separator: str | None, limits: Limits, notes: list[str]) -> Table:
    """One column. Only a file that is named as a table, and so has a `separator`, can have CSV quotes."""
    sample = _with_quotes(guarded(text, 1, limits)) if separator and text.has_quotes else ""
    if separator and sample and uses_csv_quoting(sample, separator):
        rows = quoted_rows(guarded(text, 1, limits), separator, text.first_line)
        table = _table_of(_batches(rows, 1, lambda _, cells: [separator.join(cells)], text), [0], limits)
        return Table(None, table.columns, table.line, notes, is_grid=True)
    limits.check("items", text.lines)
    parts = (split_lines(block) for _, block in guarded(text, 1, limits))
    lines = columns.joined([columns.packed(part) if text.lines > columns.LONG else part for part in parts])
    return Table(None, [lines], from_line(text.first_line), notes, is_grid=True, is_plain=not separator)


def guarded(text: Text, start: int, limits: Limits) -> Iterator[tuple[int, str]]:
    """The text's blocks. A line of no sane length is refused before it is split."""
    for line, block in text.blocks(start):
        if len(block) > BLOCK + 20 * limits.output_chars:
            raise limits.exceeded("output_chars", line + block.count("\n", 0, BLOCK))
        yield line, block


Mend: TypeAlias = Callable[[int, list[str]], list[Any] | None]
"""Takes the line and the cells of a row of another width. It gives the right number of cells, or None to skip it."""
Resplit: TypeAlias = Callable[[list[str]], list[str]]
"""Takes such cells, and gives them as a format of its own would split them. It gives none to skip the line."""


def read_even(
    text: Text, blocks: Blocks, separator: str, width: int, wanted: Sequence[int], limits: Limits, mend: Resplit
) -> Table:
    """The `wanted` columns of a format that has no quotes, and all its columns on each line."""
    limits.check("items", text.lines)
    problems = Problems()

    def mended(line: int, cells: list[str]) -> list[str] | None:
        cells = mend(cells) if any(cells) else []
        if len(cells) not in (0, width):
            cause = f"this line has {count(len(cells), 'column')}, and most have {width}"
            problems.add("columns", [Problem(line, f"{cause}; give each line all its columns, and no more")])
        return cells if len(cells) == width else None

    table = _table_of(_split_blocks(blocks, separator, width, mended, text), wanted, limits)
    problems.raise_any()
    return table


def _split_blocks(blocks: Blocks, separator: str, width: int, mend: Mend, text: Text, most: int = 0) -> Iterator[Batch]:
    """Lines that have no CSV quotes. `most` is as in `split`."""
    for first, block in blocks:
        if text.lines * width > columns.LONG and (even := columns.split_evenly(block, separator, width)):
            yield even[0], even[1] + first
        else:
            lines = enumerate(split_lines(block), first)
            yield from _batches(((number, split(line, separator, most)) for number, line in lines), width, mend, text)


def _batches(rows: Iterator[Row], width: int, mend: Mend, text: Text) -> Iterator[Batch]:
    while batch := list(islice(rows, 1 + 200_000 // width)):
        mended = ((line, cells if len(cells) == width else mend(line, cells)) for line, cells in batch)
        if kept := [(line, cells) for line, cells in mended if cells is not None]:
            lines, cells = zip(*kept, strict=True)
            parts = zip(*cells, strict=True)
            yield list(map(columns.packed if text.lines * width > columns.LONG else list, parts)), lines


def _table_of(batches: Iterable[Batch], wanted: Sequence[int], limits: Limits) -> Table:
    parts: list[list[Sequence[Any]]] = [[] for _ in wanted]
    lines, size = [np.zeros(0, np.int32)], 0
    for cells, numbers in batches:
        size += len(numbers)
        limits.check("items", size)
        limits.check_table(len(cells), size)
        lines.append(np.asarray(numbers, np.int32))
        for part, at in zip(parts, wanted, strict=True):
            part.append(cells[at])
    return Table(None, list(map(columns.joined, parts)), np.concatenate(lines).item)


class _Mender:
    """Gives each row the table's width, where there is only one way to."""

    def __init__(self, separator: str, width: int, top: str) -> None:
        self.separator, self.width = separator, width
        # Spaces can stand for a tab only as far as the other rows show that they cannot be part of a cell.
        before_tabs = [line.rpartition("\t")[0].strip() for line in split_lines(top, 1000)]
        self._gap = r"\t| {2,}" if any(" " in each for each in before_tabs) else r"\s+"
        self._skipped = self._retyped = 0
        self._joined = array("i")  # their lines
        self._extras: set[int] = set()
        self._problems = Problems()

    def mended(self, line: int, cells: list[str]) -> list[Any] | None:
        if not "".join(cells).strip():
            return None
        if len(cells) == 1 and is_comment(cells[0]):
            self._skipped += 1
            return None
        return self._lengthened(cells) if len(cells) < self.width else self._shortened(line, cells)

    def _lengthened(self, cells: list[str]) -> list[Any]:
        if self.separator == "\t":
            retyped = re.split(self._gap, "\t".join(cells).strip(), maxsplit=self.width - 1)
            if len(retyped) == self.width:
                self._retyped += 1
                return retyped
        # Editors trim the tab or space before an empty last field. Nothing trims a comma.
        absent = "" if self.separator.isspace() else NoText("missing, as the line has too few fields")
        return [*cells, *[absent] * (self.width - len(cells))]

    def _shortened(self, line: int, cells: list[str]) -> list[str]:
        """After an id, the rest of the line can only be the value. Of more columns, any may have overflowed."""
        is_padding = not "".join(cells[self.width :]).strip()
        if is_padding and (self.width > 2 or self.separator == "\t"):
            return cells[: self.width]
        if self.width > 2:
            self._problems.add("wide", [self._too_wide(line)])
            return cells[: self.width]
        self._joined.append(line)
        self._extras.add(len(cells))
        return [cells[0], self.separator.join(cells[1:])]

    def _too_wide(self, line: int) -> Problem:
        between = SEPARATORS.get(self.separator, "the separator")
        advice = f"name every column in the header, and put values that hold {between} in double quotes"
        return Problem(line, f"this line has more than the table's {self.width} fields; {advice}")

    def finished(self, rows: int) -> list[str]:
        """The notes on what was mended. If every row has as many extra fields, those are a column with no name."""
        if len(self._joined) == rows > 2 and len(self._extras) == 1:
            self._problems.add("wide", map(self._too_wide, self._joined), rows)
        self._problems.raise_any()
        done = {
            f"ignored {count(self._skipped, 'comment line')}": self._skipped,
            f"read spaces as a tab in {count(self._retyped, 'row')}": self._retyped,
            "read the separators after the first as part of the second column": self._joined,
        }
        return [note for note, times in done.items() if times]
