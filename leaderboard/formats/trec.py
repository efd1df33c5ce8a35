"""TREC's files: qrels (query, 0, document, grade) and runs (query, Q0, document, rank, score, name).

A sheet's row is a query, and its cell maps documents to their numbers.
"""

import math
import re
from collections.abc import Sequence
from itertools import groupby

from leaderboard.formats.cells import Unusable
from leaderboard.formats.headers import Hints, mostly
from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import Problem, Problems, count, quote
from leaderboard.formats.sheet import Sheet

_LINE = re.compile(r"[^\s,]+\s+(?:Q?\d+(?:\.\d+)?|Q)\s+\S+\s+(?:(-?\d+)\s*$|\S+\s+\S+\s+\S)", re.IGNORECASE)
_BEIR = "query-id\tcorpus-id\tscore\n"
TREC = "TREC"
"""The title of such a sheet."""


def _top(text: str) -> list[str]:
    return [line for line in text[:20_000].split("\n")[:100] if line.strip() and not line.startswith("#")]


def is_qrels(text: str) -> bool:
    """Surely enough that the file is taken for no other table."""
    rows = [line.split() for line in _top(text)]
    fits = [len(row) == 4 and row[1] in ("0", "Q0") and row[3].lstrip("-").isdecimal() for row in rows]
    return text.startswith(_BEIR) or (mostly(fits, 0.9) and len({row[0] for row in rows}) < len(rows))


def read_trec(text: str, hints: Hints, limits: Limits) -> Sheet | None:
    top = _top(text)
    found = [each for each in map(_LINE.match, map(str.strip, top)) if each]
    seconds = [line.split()[1].upper() for line in top if len(line.split()) > 1]
    # A list of numbered answers can look alike. Its ids do not repeat, and its second column varies.
    is_trec = mostly([each in ("0", "Q0") for each in seconds]) or len({line.split()[0] for line in top}) < len(top)
    if text.startswith(_BEIR):
        text, width, document, number = "\n" + text.removeprefix(_BEIR), 3, 1, 2
    elif not (is_trec and len(found) > len(top) / 2):
        return None
    else:
        width, document, number = (4, 2, 3) if mostly([each[1] for each in found]) else (6, 2, 4)
    limits.check("items", text.count("\n"))
    limits.check("cells", (text.count(" ") + text.count("\t")) // 2)
    lines, queries, documents, written = _columns(text, width, document, number)

    problems, values = Problems(), _numbers(written)
    if not math.isfinite(sum(values)):
        bad = [row for row, value in enumerate(values) if not math.isfinite(value)]
        wrong = (Problem(lines[row], f"{quote(written[row])} is not a finite number; correct it") for row in bad)
        problems.add("numbers", wrong, len(bad))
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


def _columns(text: str, width: int, *others: int) -> tuple[Sequence[int], list[str], list[str], list[str]]:
    """The rows' lines, and their first column and two others. A run's line may have more words at its end."""
    body = text.rstrip()
    # With a mark for each line's end, one split shows whether every line is whole.
    fields, size = body.replace("\n", " \0 ").split(), body.count("\n") + 1
    if len(fields) == size * (width + 1) - 1 and fields[width :: width + 1].count("\0") == size - 1 and body[0] != "#":
        return range(1, size + 1), fields[:: width + 1], fields[others[0] :: width + 1], fields[others[1] :: width + 1]
    rows = {at: line.split() for at, line in enumerate(body.split("\n"), 1) if line.strip() and line[0] != "#"}
    bad = [at for at, row in rows.items() if len(row) < width or len(row) > width < 6]
    problems = Problems()
    wanted = f"and needs {width}: " + (
        "query, Q0, document, rank, score and name" if width == 6 else "its query, document and grade"
    )
    problems.add(
        "fields", (Problem(at, f"this line has {count(len(rows[at]), 'column')}, {wanted}") for at in bad), len(bad)
    )
    problems.raise_any()
    first, second, third = ([row[at] for row in rows.values()] for at in (0, *others))
    return list(rows), first, second, third


def _numbers(written: Sequence[str]) -> list[float]:
    """NaN for what is no number."""
    try:
        return list(map(float, written))
    except ValueError:
        return [math.nan] if len(written) == 1 else [_numbers([each])[0] for each in written]
