"""Bytes to text whose lines end in LF."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

from leaderboard.formats.refusal import refusal

# Picks the encoding of bytes that are not Unicode, or None where that would be a guess.
Fallback: TypeAlias = Callable[[bytes], str | None]

_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)
_LEGACY = (
    *("Windows-1252", "MacRoman", "Windows-1250", "Windows-1251", "Windows-1253", "Windows-1254", "Windows-1255"),
    *("Windows-1256", "Windows-1257", "cp850", "KOI8-R", "GB18030", "cp932", "cp949", "cp950", "EUC-JP", "Latin-1"),
)
_DECLARED = re.compile(rb"""<\?xml[^>]{0,60}encoding=["']((?:iso|windows|cp|gb|big|shift|euc|koi|latin)[\w-]*)""", re.I)


def never(data: bytes) -> None:
    """For free text, where nothing tells one code page from another and each would score differently."""


def western(data: bytes) -> str | None:
    """Windows-1252 if the other bytes are its letters, scattered among ASCII ones."""
    if re.search(rb"[\x80-\x83\x86-\x90\x98-\x9b\x9d]|[\x80-\xff]{3}|[\xc2-\xdf][\x80-\xbf]", data):
        return None
    return None if re.search(rb"(?<![A-Za-z])[\x80-\xff]{2}(?![A-Za-z])", data) else "Windows-1252"


def spelling_out(words: Callable[[], Sequence[str]]) -> Fallback:
    """The code page in which the most of a task's own labels and ids appear."""

    def fallback(data: bytes) -> str | None:
        wanted = [unicodedata.normalize("NFC", word).casefold() for word in words() if not word.isascii()][:200]
        found = {}
        for encoding in _LEGACY:
            with suppress(UnicodeDecodeError):
                text = codecs.getincrementaldecoder(encoding)().decode(data[:200_000]).casefold()
                found[encoding] = sum(word in text for word in wanted)
        best = max(found, key=found.__getitem__)
        # A file that is partly UTF-8 has no one code page.
        mixed = any(word.encode() in data for word in wanted)
        return best if not mixed and (found[best] or not wanted) else None

    return fallback


def to_text(data: bytes, fallback: Fallback, notes: list[str]) -> str:
    encoding = _wide_encoding(data) or "UTF-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "UTF-8":
            raise refusal(f"the file starts as {encoding} but is damaged; save it again as UTF-8") from None
        text, encoding = _legacy(data, fallback, error.start)
    if encoding != "UTF-8":
        notes.append(f"read the file as {encoding}")
    if text.startswith("\ufeff"):
        text = text.lstrip("\ufeff")
        notes.append("ignored a byte-order mark")
    text = _with_line_feeds(text.removesuffix("\x1a"), notes)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise refusal(
            "there is a NUL character here, so this is not plain text; remove it, or save as UTF-8 text", line
        )
    return text


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:4000]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if len(data) % 2 == 0 and max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 40:
        return "UTF-16-LE" if odd > even else "UTF-16-BE"
    return None


def _legacy(data: bytes, fallback: Fallback, position: int) -> tuple[str, str]:
    if b"\0" in data:
        raise refusal("this is a binary file of no known format; send UTF-8 text, CSV, JSON, XML, xlsx or Parquet")
    declared = _DECLARED.match(data)
    encoding = declared[1].decode() if declared else fallback(data)
    if encoding and not data.startswith(codecs.BOM_UTF8):
        with suppress(UnicodeError, LookupError):
            return data.decode(encoding), encoding
    raise refusal(
        f"the byte 0x{data[position]:02X} is not UTF-8, and a guess at the encoding could change the score; "
        'save the file as UTF-8 (in Excel, "CSV UTF-8")',
        (data.count(b"\n", 0, position) or data.count(b"\r", 0, position)) + 1,
    )


def _with_line_feeds(text: str, notes: list[str]) -> str:
    """A lone CR ends a line only where CR is the usual line end. Form feeds, U+2028 and the like never do."""
    if "\r" not in text:
        return text
    before = len(text)
    text = text.replace("\r\n", "\n")
    if "\r\n" in text:
        text = re.sub(r"(?<!\r)\r++\n", "\n", text)
    # Excel for Mac ends rows in CR and breaks lines inside quoted cells with LF.
    unquoted = "".join(text.split('"')[::2]) if "\r" in text and len(text) == before else text
    if ("\r" in unquoted and "\n" not in unquoted[:-1]) or text.count("\r") > 2 * text.count("\n"):
        notes.append("read CR as the line end")
        return text.replace("\r", "\n")
    if len(text) < before:
        notes.append("read Windows line ends")
    return text.rstrip("\r")


def split_lines(text: str) -> list[str]:
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
