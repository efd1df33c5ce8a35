"""TREC's files: qrels (query, 0, document, grade) and runs (query, Q0, document, rank, score, name).

A sheet's row is a query, and its cell maps documents to their numbers.
"""

import math
import re
from collections.abc import Sequence
from itertools import groupby

from leaderboard.formats.arrow import MIN_ROWS
from leaderboard.formats.cells import Unusable
from leaderboard.formats.headers import Hints
from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import counts_rows, mostly
from leaderboard.formats.refusal import Problem, Problems, count, quote
from leaderboard.formats.sheet import Sheet

_LINE = re.compile(r"[^\s,]+\s+(?:Q?\d+(?:\.\d+)?|Q)\s+\S+\s+(?:(-?\d+)\s*$|\S+\s+\S+\s+\S)", re.IGNORECASE)
_BEIR = "query-id\tcorpus-id\tscore\n"
TREC = "TREC"
"""The title of such a sheet."""
_DOCUMENT_COLUMN = {3: 1, 4: 2, 6: 2}
"""By the number of columns."""

_Rows = tuple[Sequence[int], list[str], list[str], list[float]]
"""Lines, queries, documents and numbers."""


def _top(text: str) -> list[str]:
    return [line for line in text[:20_000].split("\n")[:100] if line.strip() and not line.startswith("#")]


def is_qrels(text: str) -> bool:
    """Surely enough that the file is taken for no other table."""
    rows = [line.split() for line in _top(text)]
    fits = [len(row) == 4 and row[1] in ("0", "Q0") and row[3].lstrip("-").isdecimal() for row in rows]
    return text.startswith(_BEIR) or (mostly(fits, 0.9) and len({row[0] for row in rows}) < len(rows))


def _are_ranked(top: list[str]) -> bool:
    """Whether the lines are MS MARCO's: query, document, and a rank that counts from 1 in each query."""
    rows = [line.split("\t") for line in top[:-1]]
    ranks = [[row[-1] for row in run] for _, run in groupby(rows, key=lambda row: row[0])]
    return (
        {len(row) for row in rows} == {3}
        and len(ranks) < len(rows)
        and all(each[0] == "1" and counts_rows(each) for each in ranks)
    )


def read_trec(text: str, hints: Hints, limits: Limits) -> Sheet | None:
    top = _top(text)
    found = [each for each in map(_LINE.match, map(str.strip, top)) if each]
    seconds = [line.split()[1].upper() for line in top if len(line.split()) > 1]
    # A list of numbered answers can look alike. Its ids do not repeat, and its second column varies.
    is_trec = mostly([each in ("0", "Q0") for each in seconds]) or len({line.split()[0] for line in top}) < len(top)
    if text.startswith(_BEIR):
        text, width, number = "\n" + text.removeprefix(_BEIR), 3, 2
    elif hints.are_ids and _are_ranked(top):
        width, number = 3, 2
    elif not (is_trec and len(found) > len(top) / 2):
        return None
    else:
        width, number = (4, 3) if mostly([each[1] for each in found]) else (6, 4)
    limits.check("items", size := text.count("\n"))
    limits.check("cells", (text.count(" ") + text.count("\t")) // 2)
    problems = Problems()
    tidy = _tidy(text, width, number) if size >= MIN_ROWS else None
    lines, queries, documents, values = tidy or _line_by_line(text, width, number, problems)
    if hints.are_ids and _are_ranked(top):
        values = [-rank for rank in values]
    cells: dict[str, dict[str, float]] = {}
    starts: dict[str, int] = {}
    start = 0
    for query, run in groupby(queries):
        end = start + len(list(run))
        cells.setdefault(query, {}).update(zip(documents[start:end], values[start:end], strict=True))
        starts.setdefault(query, lines[start])
        start = end
    if repeats := len(queries) - sum(map(len, cells.values())):
        firsts: dict[tuple[str, str], int] = {}
        for line, pair in zip(lines, zip(queries, documents, strict=True), strict=True):
            if (first := firsts.setdefault(pair, line)) != line:
                message = f"query {quote(pair[0])} has the document {quote(pair[1])} on line {first} too; keep one"
                problems.add("repeats", [Problem(line, message)], 0)
        problems.total += repeats
    problems.raise_any()
    column = [Unusable("a list of documents", "documents", nested=each) for each in cells.values()]
    return Sheet(["id", ""], [list(cells), column], list(starts.values()).__getitem__, title=TREC, typed=True)


def _tidy(text: str, width: int, number: int) -> _Rows | None:
    """At Arrow's speed, if every line is whole and has single spaces or single tabs."""
    import pyarrow as pa
    from pyarrow import csv

    if text.startswith("#") or "\n#" in text or (" " in text and "\t" in text):
        return None
    names = list(map(str, range(width)))
    kinds = dict.fromkeys(names, pa.string()) | {names[number]: pa.float64()}
    try:
        table = csv.read_csv(
            pa.BufferReader(text.encode(errors="surrogatepass")),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter="\t" if "\t" in text else " ", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=kinds, null_values=[""], strings_can_be_null=True),
        )
    except pa.ArrowInvalid:
        return None
    if any(column.null_count for column in table.columns):
        return None
    queries, documents, values = (table[at].to_pylist() for at in (0, _DOCUMENT_COLUMN[width], number))
    return (range(1, len(values) + 1), queries, documents, values) if math.isfinite(sum(values)) else None


def _line_by_line(text: str, width: int, number: int, problems: Problems) -> _Rows:
    """A run's line may have more words at its end."""
    rows = {at: line.split() for at, line in enumerate(text.split("\n"), 1) if line.strip() and line[0] != "#"}
    bad = [at for at, row in rows.items() if len(row) < width or len(row) > width < 6]
    wanted = f"and needs {width}: " + (
        "query, Q0, document, rank, score and name" if width == 6 else "its query, document and grade"
    )
    problems.add(
        "fields", (Problem(at, f"this line has {count(len(rows[at]), 'column')}, {wanted}") for at in bad), len(bad)
    )
    problems.raise_any()
    queries, documents, written = ([row[at] for row in rows.values()] for at in (0, _DOCUMENT_COLUMN[width], number))
    lines, values = list(rows), list(map(_number, written))
    bad = [row for row, value in enumerate(values) if not math.isfinite(value)]
    wrong = (Problem(lines[row], f"{quote(written[row])} is not a finite number; correct it") for row in bad)
    problems.add("numbers", wrong, len(bad))
    return lines, queries, documents, values


def _number(written: str) -> float:
    try:
        return float(written)
    except ValueError:
        return math.nan
