"""Ranking: an item is a query. Its gold grades documents, and a prediction lists documents, best first."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from leaderboard.reading.cells import Cell, inside
from leaderboard.reading.columns import Derived
from leaderboard.reading.formats.trec import TREC, read_trec
from leaderboard.reading.known import Known
from leaderboard.reading.names import Role
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import Refused, listing, quote, refusal
from leaderboard.reading.table import Table, mostly
from leaderboard.tasks import document_rows
from leaderboard.tasks.base import Fit, Rows, TaskType
from leaderboard.tasks.document_rows import BadQuery, Listed, numbers_of
from scoring.metrics.ranking import order_by_score

SHOWN, MOST_QUERIES = 10, 50
_MOST_KEPT = 200_000
_SEPARATORS = re.compile(r"[,;|]")
_PLACEHOLDER = ("best-document", "next-document")


def _form(document: str) -> str:
    """a0 for D1234, and 0 for 1234."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", document))


class Ranking(TaskType):
    """A reference is pairs of a document and its grade, and a prediction a tuple of documents."""

    name = "ranking"
    title = "Ranking"
    default_metrics = ("ndcg:k=10", "map", "mrr")
    keys = ("label_separator",)
    template = "tasks/ranking.html"
    may_be_empty = True
    may_omit_items = True
    id_names = "(?:q|query|topic|question|user)_?id|query|topic"
    claims_first = True

    # Finding the columns.

    def known(self) -> Known:
        return Known(mappings=True, rows_share_ids=True, own_format=read_trec)

    def recognises(self, lines: Sequence[str]) -> bool:
        rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
        are_qrels = [len(row) == 4 and row[1] in ("0", "Q0") and row[3].lstrip("-").isdecimal() for row in rows]
        return mostly(are_qrels, 0.9) and len({row[0] for row in rows}) < len(rows)

    def claims(self, table: Table, columns: list[int]) -> bool:
        return table.title == TREC or (bool(table.part_line) and document_rows.are_named(table))

    def fit(self, table: Table, column: int) -> Fit:
        return Fit.NO if table.roles[column] in (Role.SOURCE, Role.EXTRA) else Fit.GOOD

    def gathered(self, table: Table, ids: int) -> Table:
        if table.part_line or not document_rows.has_them(table, ids):
            return table
        return document_rows.gathered(replace(table, id_column=ids), ids)

    def needs_path(self, value: Any) -> bool:
        return False

    # Reading the values.

    def check_encoding(self, table: Table) -> None:
        if table.not_unicode:
            raise Refused("", [table.not_unicode])

    def _in_cell(self, cell: Cell) -> Listed:
        """A list, or a mapping to numbers."""
        value = inside(cell)
        if isinstance(cell, str) and value is None:
            separator = self.layout.label_separator
            parts = cell.split(separator) if separator or not _SEPARATORS.search(cell) else _SEPARATORS.split(cell)
            value = list(filter(None, map(str.strip, parts)))
        if isinstance(value, dict):
            return Listed(list(map(str, value)), scores=numbers_of(list(map(str, value.values()))))
        if (value is None and cell is not None) or not set(map(type, value or ())) <= {str, int}:
            raise BadQuery("give a list of documents, or a mapping from document to number")
        return Listed(list(map(str, value or ())))

    def _reader(self, rows: Rows, columns: list[int], what: str) -> Callable[[int], Listed]:
        if rows.table.part_line:
            return partial(document_rows.listed, rows.table, document_rows.columns_of(rows.table, columns))
        cells = self.only_column(rows, columns, what)
        return lambda row: self._in_cell(cells[row])

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        read = self._reader(rows, columns, "gold")
        cells = () if rows.table.part_line or self.layout.label_separator else rows.table.columns[columns[0]]
        if spaced := next((cell for cell in cells if _could_be_several(cell)), None):
            key = self.wording("label_separator")
            raise refusal(f'{quote(str(spaced))} could be one answer or several; give {key}, such as "space" or ","')
        return document_rows.each_query(rows, read, _graded)

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        """A run can have ten million documents. Of a long one's later queries, only each one's order is kept."""
        read = self._reader(rows, columns, "prediction")
        verdicts: list[str] = []
        room = _MOST_KEPT

        def kept(listed: Listed) -> Any:
            nonlocal room
            if len(listed.documents) > 1:
                verdicts.append(document_rows.fault_of(listed))
            room -= len(listed.documents)
            return _order(listed) if room < 0 else _in_order(listed.documents, _order(listed))

        queries = document_rows.each_query(rows, read, kept)
        if mostly(verdicts, 0.9) and not rows.problems.total:
            self.doubt(next(filter(None, verdicts)), "give the best document the highest score")
        documents = rows.table.columns[rows.table.value_column or 0] if rows.table.part_line else None

        def ranked(row: int) -> Any:
            if isinstance(queries[row], tuple):
                return queries[row]
            listed: Any = read(row).documents if documents is None else documents[row]
            return _in_order(listed, queries[row])

        return [()] * len(queries) if rows.problems.total else Derived(len(queries), ranked)

    def form_of(self, references: Sequence[Any]) -> tuple[str, ...]:
        """The forms of the judged documents' ids, if there are so few that they tell of no document."""
        forms = set(map(_form, {document for reference in references for document, _ in reference}))
        return tuple(sorted(forms)) if len(forms) <= 3 else ()

    def check_run(self, predictions: Sequence[Any], notes: list[str]) -> None:
        example = next(filter(None, predictions), _PLACEHOLDER)
        if example[: len(_PLACEHOLDER)] != _PLACEHOLDER and not self._could_match(predictions):
            cause = f"no document of the run, such as {quote(example[0])}, is judged"
            written = f", which are written like {listing(self.form)}" if self.form else ""
            self.doubt(cause, f"use the collection's own ids{written}")
        if empty := sum(not each for each in predictions):
            notes.append(warning(f"queries with no document score 0 and count: {empty}"))

    def _could_match(self, predictions: Sequence[Any]) -> bool:
        if self.gold is not None:
            judged = {document for reference in self.gold for document, _ in reference}
            return any(not judged.isdisjoint(ranked) for ranked in predictions)
        return not self.form or any(_form(document) in self.form for ranked in predictions for document in ranked[:50])

    @property
    def rows_per_item(self) -> int:
        """A thousand documents, for ten times as many queries as were judged."""
        return 10_000

    # Storing and showing.

    def to_texts(self, reference: Any) -> Sequence[str]:
        return (json.dumps(reference, ensure_ascii=False),)

    def from_texts(self, stored: tuple[str, ...]) -> Any:
        return tuple(map(tuple, json.loads(stored[0])))

    def gold_records(self, reference: Any) -> list[dict[str, Any]]:
        return [{"gold": dict(reference)}]

    def label_counts(self, references: Sequence[Any]) -> Counter[str]:
        return Counter(f"grade {grade}" for reference in references for _, grade in reference)

    def stratum(self, reference: Any) -> int:
        return sum(grade > 0 for _, grade in reference)

    def sample_rows(self) -> list[dict[str, Any]]:
        return [{"prediction": (*_PLACEHOLDER, *(self.form or ()))}]

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return set(prediction) == {document for document, _ in reference}

    def final_answers(self, references: Sequence[Any], predictions: Sequence[Any]) -> Sequence[Any]:
        return [tuple(ranked[:SHOWN]) or None for ranked in predictions]

    def are_right(self, references: Sequence[Any], answers: Sequence[Any]) -> Iterable[bool]:
        """Only the metric can tell."""
        return [False] * len(answers)

    def shown(self, value: Any) -> str:
        return (self.layout.label_separator or " ").join(value[:SHOWN])

    def shown_references(self, reference: Any) -> list[str]:
        return [document for document, grade in sorted(reference, key=lambda pair: -pair[1]) if grade > 0]

    def spans(self, text: str, references: list[str]) -> list[tuple[str, bool]]:
        return [(f"{each} ", each in references) for each in text.split(self.layout.label_separator)]

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        """The queries whose first relevant document comes last."""
        queries: list[dict[str, Any]] = []
        for item, reference, ranked in zip(ids, references, predictions, strict=True):
            relevant = set(self.shown_references(reference))
            ranks = [rank for rank, document in enumerate(ranked, 1) if document in relevant]
            unjudged = len(set(ranked[:SHOWN]) - {document for document, _ in reference})
            found = {"relevant": len(relevant), "found": len(ranks), "first_rank": min(ranks, default=None)}
            if relevant:
                queries.append({"id": item, **found, "unjudged_in_top_10": unjudged})
        return {"weakest_queries": sorted(queries, key=lambda each: -(each["first_rank"] or math.inf))[:MOST_QUERIES]}


def _could_be_several(cell: Cell) -> bool:
    return isinstance(cell, str) and " " in cell.strip() and inside(cell) is None and not _SEPARATORS.search(cell)


def _graded(listed: Listed) -> tuple[tuple[str, int], ...]:
    """A document with no grade is relevant."""
    if listed.ranks is not None and listed.scores is not None:
        raise BadQuery("it has ranks and scores; check that this is the gold, not a run")
    grades = next((each for each in (listed.scores, listed.either) if each is not None), np.ones(len(listed.documents)))
    if (grades % 1).any() or (np.abs(grades) > 1e6).any():
        raise BadQuery("a grade is no small whole number; check that this is the gold, not a run")
    return tuple(sorted(zip(listed.documents, grades.astype(int).tolist(), strict=True)))


def _order(listed: Listed) -> Any:
    """The places of a query's documents, best first. None if they are in that order already."""
    ranks, scores = document_rows.ranks_and_scores(listed)
    if scores is not None:
        order = order_by_score(listed.documents, scores)
    elif ranks is not None:
        order = np.argsort(ranks, kind="stable")
    else:
        return None
    return order.astype(np.int32) if (order[1:] < order[:-1]).any() else None


def _in_order(documents: Sequence[str], order: Any) -> tuple[str, ...]:
    return tuple(documents if order is None else itemgetter(*order.tolist())(documents))
