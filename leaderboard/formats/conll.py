"""CoNLL's columns: a token a line, and an empty line after each sentence. A sheet's row is a sentence."""

import re
from collections import Counter

from leaderboard.formats.headers import Hints
from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import mostly
from leaderboard.formats.refusal import Problem, count, refuse_each
from leaderboard.formats.roles import header_strength
from leaderboard.formats.sheet import Sheet

_FIELD = re.compile(r"[^ \t]+")
_COMMENT = ("# ", "#\t")


def top_rows(text: str) -> list[list[str]]:
    """The fields of the first lines; none for an empty one."""
    return [_FIELD.findall(line) for line in text[:20_000].strip().split("\n")[:300] if not line.startswith(_COMMENT)]


def read_conll(text: str, hints: Hints, limits: Limits) -> Sheet | None:
    """The first of several columns is "tokens". The others are named by their numbers."""
    top = top_rows(text)
    if not (filled := [row for row in top if row and row[0] != "-DOCSTART-"]):
        return None
    [(width, rows)] = Counter(map(len, filled)).most_common(1)
    if len(filled) == len(top):
        is_table = header_strength(re.split("[,;\t ]", " ".join(top[0]))) == 2 or hints.holds_ids([r[0] for r in top])
        is_value = hints.is_value or bool
        if width == 1 or is_table or mostly([is_value(" ".join(row)) for row in top]) or rows < len(filled):
            return None
    elif rows < 0.9 * len(filled):
        return None
    limits.check("items", text.count("\n"))
    limits.check("cells", text.count(" ") + text.count("\t"))
    sentences: list[list[list[str]]] = [[]]
    starts: list[int] = []
    odd = []
    for number, line in enumerate(text.split("\n"), 1):
        if len(fields := _FIELD.findall(line)) > width == line.count("\t") + 1:
            fields = line.strip(" ").split("\t")  # a token with a space in it
        if not fields or fields[0] == "-DOCSTART-":
            sentences += [[]] if sentences[-1] else ()
        elif line.startswith(_COMMENT) and not sentences[-1] and not (hints.is_value and hints.is_value(fields[-1])):
            continue
        elif len(fields) != width:
            odd.append((number, len(fields)))
        else:
            starts += [number] if not sentences[-1] else ()
            sentences[-1].append(fields)
    usual = f"and most have {width}; give each token one line, with all its columns"
    refuse_each(odd, lambda each: Problem(each[0], f"this line has {count(each[1], 'column')}, {usual}"))
    columns = list(zip(*(zip(*each, strict=True) for each in sentences if each), strict=True))
    header = ["tokens" if at == 1 < width else str(at) for at in range(1, width + 1)]
    return Sheet(header, columns, starts.__getitem__, title=CONLL)


CONLL = "CoNLL columns"
"""The title of such a sheet, in which the parts of a cell stand on consecutive lines."""
