"""Bytes to text whose lines end in LF."""

import re

from bs4 import UnicodeDammit

from leaderboard.formats.refusal import Caution, Problem, refusal


def to_text(data: bytes, notes: list[str]) -> tuple[str, Problem | None]:
    """The text and, if its encoding was guessed, the problem to raise where a wrong guess would go unnoticed."""
    decoded = UnicodeDammit(data, user_encodings=["utf-8"])
    text, encoding = decoded.unicode_markup or "", str(decoded.original_encoding).upper()
    guessed = None
    if not encoding.startswith("UTF") and encoding.lower() != decoded.detector.declared_encoding:
        at = len(re.split("[\udc80-\udcff]", data.decode(errors="surrogateescape"), maxsplit=1)[0].encode())
        guessed = Problem(
            (data.count(b"\n", 0, at) or data.count(b"\r", 0, at)) + 1,
            f"the byte 0x{data[at : at + 1].hex().upper()} is not UTF-8, and a guess at the encoding could change the "
            'score; save the file as UTF-8 (in Excel, "CSV UTF-8")',
        )
        notes.append(Caution(f"the file is not Unicode, and was read as {encoding}; save it as UTF-8 to be sure"))
    elif encoding != "UTF-8":
        notes.append(f"read the file as {encoding}")
    text = _with_line_feeds(text.lstrip("\ufeff").removesuffix("\x1a"), notes)
    if "\0" in text:
        message = "there is a NUL character here, so this is not plain text; remove it, or save as UTF-8 text"
        raise refusal(message, text.count("\n", 0, text.index("\0")) + 1)
    return text, guessed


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
