"""CoNLL's columns: a token a line, and an empty line after each sentence. A table's row is a sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from leaderboard.reading.columns import matching
from leaderboard.reading.formats import delimited
from leaderboard.reading.formats.text import Text
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.names import header_strength, plain
from leaderboard.reading.table import Table, mostly

CONLL = "CoNLL"
_MAY_BE_NO_TOKEN = re.compile(r"(?m)^(?:#|-DOCSTART-|[ \t,;]+$).*")
_NEW_DOCUMENT = re.compile(r"(?m)^(?:-DOCSTART-|# newdoc\b)")
SENTENCE_ID = re.compile("sent(?:ence)?_?(?:id|idx|no|num|number)")
TOKEN_NAME = re.compile(r"(?i)tokens?|words?|form")


def read_conll(text: Text, known: Known, limits: Limits) -> Table | None:
    """`known.is_value` tells a tag."""
    blanked = partial(_without_comments, known=known)
    top = blanked("\n".join(text.top(2000))).split("\n")
    filled = [line for line in top if line]
    separator = _separator(filled)
    rows = [delimited.split(line, separator) for line in filled]
    if not rows or not _has_its_marks(rows, "\n\n" in "\n".join(top).strip(), known):
        return None
    [(width, _)] = Counter(map(len, rows)).most_common(1)
    has_header = len(rows[0]) == width and not known.has_value(rows[0]) and known.has_value(rows[-1])
    start = text.first_line + top.index(filled[0]) + has_header
    document_starts: list[int] = []

    def blocks() -> Iterator[tuple[int, str]]:
        for line, block in delimited.guarded(text, start, limits):
            document_starts.extend(_document_starts(block, line))
            yield line, blanked(block)

    table = replace(_sentences(blocks(), separator, width, text, limits), document_starts=document_starts)
    header = [name.strip() for name in rows[0]] if has_header else None
    return replace(table, header=header, title=CONLL, source_column=_token_column(header, rows[has_header:], known))


def _document_starts(block: str, first_line: int) -> Iterator[int]:
    line, counted = first_line, 0
    for mark in _NEW_DOCUMENT.finditer(block):
        line, counted = line + block.count("\n", counted, mark.start()), mark.start()
        yield line


def _without_comments(block: str, known: Known) -> str:
    """Their lines are left empty. One that starts with # is a comment, unless # is a token with its tag."""

    def kept(line: re.Match[str]) -> str:
        is_token = line[0].startswith("#") and not re.match(r"# \S+ = ", line[0])
        return line[0] if is_token and known.has_value(re.split("[ \t,;]", line[0])[1:][-3:]) else ""

    return _MAY_BE_NO_TOKEN.sub(kept, block)


def _separator(lines: list[str]) -> str:
    if mostly("\t" in line for line in lines):
        return "\t"
    return next((mark for mark in ";," if mostly(mark in line and " " not in line for line in lines)), " ")


def _has_its_marks(rows: list[list[str]], has_gaps: bool, known: Known) -> bool:
    """Lines of one width, each with one tag in a cell. A file of one sentence has no gaps, and only two columns."""
    [(width, lines)] = Counter(map(len, rows)).most_common(1)
    firsts = [row[0] for row in rows]
    if any(map(SENTENCE_ID.fullmatch, map(plain, chain(*rows[:5])))):
        return False  # a table, whose ids tell the sentences apart
    if any(" " in row[-1].strip() and known.has_value(row[-1:]) for row in rows):
        return False
    if has_gaps:
        return lines > 0.7 * len(rows)
    is_table = header_strength(re.split("[ ,;]", " ".join(rows[0]))) == 2 or known.holds_ids(firsts)
    return width == 2 and lines == len(rows) and not is_table and not mostly(known.has_value([one]) for one in firsts)


def _sentences(blocks: delimited.Blocks, separator: str, width: int, text: Text, limits: Limits) -> Table:
    def mended(cells: list[str]) -> list[str]:
        """Between commas, only the token can hold one more."""
        line = separator.join(cells)
        return delimited.split(line, " ") if separator.isspace() else line.rsplit(separator, width - 1)

    tokens = delimited.read_even(text, blocks, separator, width, range(width), limits, mended)
    if width == 1:
        tokens = tokens.take(np.delete(np.arange(len(tokens)), matching(tokens.text(0), "^$")))
    lines = np.fromiter(map(tokens.line, range(len(tokens))), np.int32, len(tokens))
    starts_sentence = np.ones(len(lines), bool)
    starts_sentence[1:] = np.diff(lines) > 1
    return tokens.gathered(np.flatnonzero(starts_sentence))


def _token_column(header: list[str] | None, rows: list[list[str]], known: Known) -> int | None:
    """The first column, or the second where the first numbers the tokens. A column of tags is never it."""
    if header:
        return next((at for at, name in enumerate(header) if TOKEN_NAME.fullmatch(name)), None)
    at = 1 if all(re.fullmatch(r"\d[-.\d]*", row[0]) for row in rows) else 0
    cells = [row[at : at + 1] for row in rows]
    return at if at < len(rows[0]) - 1 and not mostly(map(known.has_value, cells)) else None
