"""Bytes to text whose lines end in LF. It comes in blocks of whole lines, so a large file is never one string."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bs4 import UnicodeDammit

from leaderboard.reading.refusal import EMPTY, Problem, Refused, refusal
from leaderboard.reading.upload import SMALL, File, Upload
from leaderboard.validation import has_surrogate

BLOCK = 2**20
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_FENCED = re.compile(r"```\w*[ \t]*\n((?:(?!```).)*\n)```\s*", re.DOTALL)


@dataclass(frozen=True)
class Text:
    file: File
    encoding: str
    line_end: str
    head: str = ""
    """The first block."""
    first_line: int = 1
    kept: tuple[str, ...] = ()
    """All the blocks, if the file is small enough to stay in memory."""
    lines: int = 0
    has_quotes: bool = False
    not_unicode: Problem | None = None
    """If the encoding was guessed, the problem to raise where a wrong guess would go unnoticed."""

    def blocks(self, start: int = 1) -> Iterator[tuple[int, str]]:
        """From this line on: each block, with the number of its first line."""
        line = self.first_line
        for block in self.kept or _decoded(self):
            size = block.count("\n")
            if line + size >= start:
                yield max(line, start), block.split("\n", start - line)[-1] if start > line else block
            line += size

    def whole(self) -> str:
        return "\n" * (self.first_line - 1) + "".join(self.kept or _decoded(self))

    def top(self, lines: int = 200, chars: int = 400_000) -> list[str]:
        """The first lines."""
        top = self.head if len(self.head) <= chars else self.head[: self.head.rfind("\n", 0, chars) + 1 or chars]
        return split_lines(top, lines)


def split_lines(text: str, most: int | None = None) -> list[str]:
    """Form feeds, U+2028 and the like end no line."""
    lines = text.split("\n", -1 if most is None else most)
    return lines[:most] if lines[-1] else lines[:-1]


def to_text(data: bytes) -> str:
    """For a small file that holds no items, such as a description."""
    return read_text(Upload("", data).as_file(), []).whole() if data.strip() else ""


def read_text(file: File, notes: list[str]) -> Text:
    """The start of the file gives its encoding. A later byte that does not fit it is refused, never replaced."""
    start = _start_of(file)
    sample = UnicodeDammit(start, user_encodings=["utf-8"])
    encoding = str(sample.original_encoding or "utf-8")
    text = _surveyed(Text(file, encoding, _line_end(sample.unicode_markup or "")))
    if encoding != "utf-8":
        notes.append(f"read the file as {encoding.upper()}")
    if not encoding.startswith("utf") and encoding != sample.detector.declared_encoding:
        as_utf8 = start.decode(errors="surrogateescape").replace(text.line_end, "\n")
        text = replace(text, not_unicode=_bad_byte(as_utf8, 1, "UTF-8"))
    if text.line_end == "\r" or b"\r\n" in start:
        notes.append("read CR as the line end" if text.line_end == "\r" else "read Windows line ends")
    if len(text.kept) == 1 and (fenced := _FENCED.fullmatch(text.head)):
        notes.append("ignored the code fence around the file")
        return replace(text, head=fenced[1], kept=(fenced[1],), first_line=2, lines=fenced[1].count("\n"))
    return text


def _start_of(file: File) -> bytes:
    """About a block, cut where no character of UTF-8, UTF-16 or UTF-32 is."""
    start, end = file.read(BLOCK + 1), BLOCK
    while BLOCK - 16 < end < len(start) and 0x80 <= start[end] < 0xC0:
        end -= 4
    return start[:end]


def _line_end(sample: str) -> str:
    """A lone CR ends a line only where CR is the usual line end."""
    if "\r" not in sample or "\r\n" in sample:
        return "\n"
    # Excel for Mac ends rows in CR, and breaks lines inside quoted cells with LF.
    unquoted = "".join(sample.split('"')[::2])
    ends_rows = "\r" in unquoted and "\n" not in unquoted[:-1]
    return "\r" if ends_rows or sample.count("\r") > 2 * sample.count("\n") else "\n"


def _decoded(text: Text) -> Iterator[str]:
    with io.TextIOWrapper(text.file.open(), text.encoding, "surrogateescape", text.line_end) as stream:
        block = stream.read(BLOCK).lstrip("\ufeff")
        while block := block + stream.readline():
            if "\r" in block:
                block = block.replace("\r\n", "\n").replace(text.line_end, "\n").rstrip("\r")
            if "\r\n" in block:
                block = re.sub(r"(?<!\r)\r++\n", "\n", block)
            yield block.removesuffix("\x1a")
            block = stream.read(BLOCK)


def _surveyed(text: Text) -> Text:
    """Go through the file once, to count its lines and to refuse what is not text."""
    head, block, lines, has_quotes = "", "", 0, False
    kept = []
    try:
        for block in _decoded(text):
            if problem := _bad_byte(block, lines + 1, text.encoding.upper()) or _nul(block, lines + 1):
                raise Refused("", [problem])
            head = head or block
            if text.file.size <= (SMALL if head.startswith(("{", "[")) else BLOCK):  # JSON is parsed as one text anyway
                kept.append(block)
            lines, has_quotes = lines + block.count("\n"), has_quotes or '"' in block
    except UnicodeError:
        raise refusal(f"the file begins as {text.encoding.upper()} and does not end so; save it as UTF-8") from None
    if not head:
        raise refusal(EMPTY)
    lines += not block.endswith("\n")
    return replace(text, head=head, kept=tuple(kept), lines=lines, has_quotes=has_quotes)


def _bad_byte(block: str, first_line: int, encoding: str) -> Problem | None:
    if not has_surrogate(block) or not (bad := _BAD_BYTE.search(block)):
        return None
    return Problem(
        first_line + block.count("\n", 0, bad.start()),
        f"the byte 0x{ord(bad[0]) - 0xDC00:02X} is not {encoding}, and a guess at the encoding could change the score; "
        'save the file as UTF-8 (in Excel, "CSV UTF-8")',
    )


def _nul(block: str, first_line: int) -> Problem | None:
    if "\0" not in block:
        return None
    message = "there is a NUL character here, so this is not plain text; remove it, or save as UTF-8 text"
    return Problem(first_line + block.count("\n", 0, block.index("\0")), message)
