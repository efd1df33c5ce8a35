"""Qrels and runs that have a row for each document of a query, and what one query's documents come with."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from leaderboard.reading.cells import all_text, as_text, inside
from leaderboard.reading.columns import Lists, are_distinct, matching, plain_numbers
from leaderboard.reading.formats.trec import TREC
from leaderboard.reading.names import Role
from leaderboard.reading.refusal import Problem, quote, refusal
from leaderboard.reading.spelling import number
from leaderboard.reading.table import Table, rows_by
from leaderboard.tasks.base import Rows
from scoring.arrays import Floats

_DOCUMENT = re.compile("(?:d|c|p|doc|document|corpus|passage|item|product|article|candidate)_?(?:id|no)|doc|document")
_RANK = re.compile("rank|ranking|position")
_SCORE = re.compile(r"(?:\w+_)?(?:score|relevance|rel|grade|label|judge?ment|rating|similarity|prediction)")
_DISTANCE = re.compile(r"(?:\w+_)?(?:dist|distances?)|l[12]")
_NAME_THEM = 'each row is one document of a query; keep one column each for "query", "document", "rank" and "score"'


class BadQuery(Exception):
    """What is wrong with one query's documents, and the place of the one that shows it."""

    def __init__(self, cause: str, place: int = 0) -> None:
        self.cause, self.place = cause, place


class Listed(NamedTuple):
    documents: Sequence[str]
    ranks: Floats | None = None
    scores: Floats | None = None
    """In the gold, the grades."""
    either: Floats | None = None
    """From a column whose name does not say which it holds."""


class Columns(NamedTuple):
    document: int
    rank: int | None
    score: int | None
    either: int | None


def _named(table: Table, pattern: re.Pattern[str]) -> list[int]:
    return [at for at, name in enumerate(table.plain_names) if pattern.fullmatch(name) and at != table.id_column]


def are_named(table: Table) -> bool:
    return bool(_named(table, _DOCUMENT) and _named(table, _SCORE) + _named(table, _RANK))


def has_them(table: Table, ids: int) -> bool:
    """Whether each row is one document, and not a query's list."""
    if table.title == TREC:
        return True
    others = [at for at in table.all_columns if at != ids]
    if not all(all_text(table.some(at)) and inside(table.columns[at][0]) is None for at in others):
        return False
    has_lists = all(re.search(r"\S[\s,;|]+\S", "\0".join(table.sample(at))) for at in others)
    return are_named(table) or not (has_lists or are_distinct(table.text(ids)))


def _by_name(table: Table) -> tuple[list[int], ...]:
    """The columns of documents, ranks and scores, and the others. With no name for it, the first is the document."""
    documents, ranks, scores = (_named(table, pattern) for pattern in (_DOCUMENT, _RANK, _SCORE))
    named = {table.id_column, *documents, *ranks, *scores, *table.having(table.all_columns, Role.UNNAMED, Role.INDEX)}
    others = [at for at in table.all_columns if at not in named]
    # PyTerrier's "docid" numbers the documents of its own index.
    documents = [at for at in documents if table.plain_names[at] == "docno"] or documents
    return documents or [*others, *scores][:1], ranks, scores, others


def gathered(table: Table, ids: int) -> Table:
    """One row for each query. Its documents' ids lose the spaces around them, and the .0 that pandas may add."""
    if not (documents := _by_name(table)[0]):
        raise refusal(_NAME_THEM)
    cells = table.text(at := documents[0])
    if matching(cells, r"^\s|\s$") or all(re.fullmatch(r"\d+\.0", cell) for cell in cells):
        tidy = [re.sub(r"^(\d+)\.0$", r"\1", cell.strip()) for cell in cells]
        table = replace(table, columns=[*table.columns[:at], tidy, *table.columns[at + 1 :]])
    return replace(table.gathered_by(ids), value_column=at)


def columns_of(table: Table, declared: Sequence[int]) -> Columns:
    """A declared column of numbers settles which of several holds the scores."""
    documents, ranks, scores, others = _by_name(table)
    scores = _without(declared, documents + ranks) or _without(scores, documents)
    either = [] if ranks or scores else _of_numbers(table, _without(others, documents))
    if len(documents) != 1 or max(map(len, (ranks, scores, either))) > 1:
        raise refusal(_NAME_THEM)
    if either and _DISTANCE.fullmatch(table.plain_names[either[0]]):
        cause = f"the best document could have the lowest or the highest {quote(table.name(either[0]))}"
        raise refusal(f'{cause}; add a column "rank", or one named "score" in which the best is the highest')
    return Columns(documents[0], *(next(iter(each), None) for each in (ranks, scores, either)))


def _without(columns: Sequence[int], taken: Sequence[int]) -> list[int]:
    return [at for at in columns if at not in taken]


def _of_numbers(table: Table, columns: Sequence[int]) -> list[int]:
    return [at for at in columns if number(as_text(table.columns[at][0]).partition(",")[0]) is not None]


def listed(table: Table, columns: Columns, row: int) -> Listed:
    documents: Any = table.columns[columns.document][row]
    if not all(documents):
        raise BadQuery("a document has no id; add it", [bool(each) for each in documents].index(False))
    return Listed(documents, *(None if at is None else _numbers_at(table.columns[at], row) for at in columns[1:]))


def _numbers_at(column: Sequence[Any], row: int) -> Floats:
    plain = column.numbers(row) if isinstance(column, Lists) else None
    return numbers_of(column[row]) if plain is None else plain


def numbers_of(cells: Sequence[Any]) -> Floats:
    if all_text(cells) and (plain := plain_numbers(cells)) is not None:
        return plain
    values = [math.nan if (value := number(as_text(cell))) is None else float(value) for cell in cells]
    if bad := [place for place, value in enumerate(values) if not math.isfinite(value)]:
        raise BadQuery(f"{quote(as_text(cells[bad[0]]))} is not a finite number; correct it", bad[0])
    return np.array(values)


def each_query(rows: Rows, read: Callable[[int], Listed], convert: Callable[[Listed], Any]) -> list[Any]:
    """What `convert` makes of each row's documents. Their problems are reported."""
    table, found = rows.table, []
    for row in range(len(table)):
        try:
            query = read(row)
            _refuse_repeats(query.documents, rows, row)
            found.append(convert(query))
        except BadQuery as bad:
            found.append(None)
            if table.part_line:
                rows.problems.add("documents", [Problem(table.part_line(row, bad.place), bad.cause)])
            else:
                rows.report("documents", [row], lambda _, cause=bad.cause: cause)  # type: ignore[misc]
    return found


def _refuse_repeats(documents: Sequence[str], rows: Rows, row: int) -> None:
    if are_distinct(documents):
        return
    document, places = next((key, places) for key, places in rows_by(documents).items() if len(places) > 1)
    if not (rows.table.part_line and rows.ids):
        raise BadQuery(f"the document {quote(document)} is there twice; keep one")
    line = rows.table.part_line(row, places[0])
    raise BadQuery(
        f"query {quote(rows.ids[row])} has the document {quote(document)} on line {line} too; keep one", places[1]
    )


def ranks_and_scores(query: Listed) -> tuple[Floats | None, Floats | None]:
    """A number with no name is MS MARCO's rank if it is whole and rises down the file. Otherwise it is a score."""
    if (numbers := query.either) is None:
        return query.ranks, query.scores
    steps = np.diff(numbers)
    if (numbers % 1).any() or (steps <= 0).all():
        return None, numbers
    if (steps > 0).all() and numbers[0] >= 0:
        return numbers, None
    if (np.diff(np.sort(numbers)) == 1).all():
        raise BadQuery(
            'the numbers could be ranks or scores; sort the rows, or add a header that says "rank" or "score"'
        )
    return None, numbers


def fault_of(query: Listed) -> str:
    """Why the scores, which decide the order, cannot be meant to. Empty if nothing shows that."""
    ranks, scores = ranks_and_scores(query)
    if scores is None:
        return ""
    steps = np.diff(scores if ranks is None else scores[np.argsort(ranks, kind="stable")])
    if (steps == 1).all() and (len(steps) > 1 or ranks is not None):
        return "the scores only repeat the ranks, so the last document would come first"
    if ranks is not None and len(steps) > 4 and (steps > 0).all() and np.diff(np.sort(ranks)).all():
        return "the scores rise with the ranks, as distances do, so the last document would come first"
    if query.either is not None and len(steps) > 4 and (steps > 0).all():
        return "the numbers rise down each query's rows, as distances do, so the last document would come first"
    return ""
