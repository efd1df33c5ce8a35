"""TREC's qrels and runs, and MS MARCO's: a query, a document and a number or two on each line, with no header."""

from collections import Counter
from dataclasses import replace

from leaderboard.reading.formats import delimited
from leaderboard.reading.formats.text import Text
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.spelling import number
from leaderboard.reading.table import Table, mostly

TREC = "TREC"
_RUN = ("query", "", "document", "rank", "score", "")
"""A column with no name is not kept. A line of a run may have more words at its end."""
_QRELS = ("query", "", "document", "number")
_RANK_AND_SCORE = ("query", "document", "rank", "score")


def read_trec(text: Text, known: Known, limits: Limits) -> Table | None:
    lines = [line for line in text.top() if line.strip() and not line.startswith("#")]
    separator = _separator(lines)
    rows = [delimited.split(line, separator, len(_RUN) + 1) for line in lines]
    if not rows or not (names := _names(rows, known)) or not _has_its_marks(lines, rows, names):
        return None

    def mended(cells: list[str]) -> list[str]:
        if cells[0].startswith("#"):
            return []
        return cells[: len(_RUN)] if names == _RUN else cells

    blocks = delimited.guarded(text, text.first_line + text.top().index(lines[0]), limits)
    wanted = [at for at, name in enumerate(names) if name]
    table = delimited.read_even(text, blocks, separator, len(names), wanted, limits, mended)
    return replace(table, header=list(filter(None, names)), title=TREC, id_column=0)


def _separator(lines: list[str]) -> str:
    unspaced = [line for line in lines if len(line.split()) == 1]
    return next((mark for mark in ";," if sum(line.count(mark) > 1 for line in unspaced) > len(lines) / 2), " ")


def _names(rows: list[list[str]], known: Known) -> tuple[str, ...]:
    [(width, _)] = Counter(map(len, rows)).most_common(1)
    if width == 3:
        return ("query", "document", "number")
    if width != 4:
        return _RUN[:width] if width > 4 else ()
    # TREC's second column says nothing, and seldom changes from one document of a query to the next.
    is_idle = mostly(row[1:2] in (["0"], ["Q0"]) for row in rows)
    return _QRELS if known.is_gold or is_idle else _RANK_AND_SCORE


def _has_its_marks(lines: list[str], rows: list[list[str]], names: tuple[str, ...]) -> bool:
    """A list of numbered documents for each query can look alike, but its queries do not repeat."""
    at = names.index("score" if "score" in names else "number")
    are_numbers = [len(row) > at and number(row[at]) is not None for row in rows]
    is_header = not are_numbers[0] and not any(map(number, rows[0]))
    if is_header or sum(are_numbers) < len(rows) / 2:
        return False
    queries_repeat = len({row[0] for row in rows}) < len(rows)
    return queries_repeat or all(row[1:2] in (["0"], ["Q0"]) for row in rows) or lines[0].count("\t") == len(names) - 1
