"""Ranking: an item is a query. Its gold grades documents, and a prediction lists documents, best first."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from leaderboard.formats.cells import Cell, printed, typed_value
from leaderboard.formats.headers import Hints
from leaderboard.formats.looks import mostly
from leaderboard.formats.refusal import quote
from leaderboard.formats.roles import Role
from leaderboard.formats.sheet import Sheet
from leaderboard.formats.trec import TREC, is_qrels, read_trec
from leaderboard.tasks.base import Fit, Rows, TaskType, named_gold
from scoring.metrics.ranking import best_first

SHOWN, MOST_QUERIES = 10, 50
_SEPARATORS = re.compile(r"[,;|]")


class _Bad(Exception):
    """What is wrong with one cell."""


class Ranking(TaskType):
    """A reference is pairs of a document and its grade, and a prediction a tuple of documents."""

    name = "ranking"
    title = "Ranking"
    default_metrics = ("ndcg:k=10", "map", "mrr")
    keys = ("label_separator",)
    template = "tasks/ranking.html"
    may_be_empty = True
    may_omit_items = True

    def hints(self) -> Hints:
        return Hints(typed=True, own_format=read_trec)

    def recognises(self, text: str) -> bool:
        return is_qrels(text)

    def gold_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        found = named_gold(sheet, free) or sheet.having(free, Role.UNKNOWN, Role.UNNAMED) or free
        if len(found) > 1:
            raise self.ambiguous(sheet, found, "gold")
        return found

    def fit(self, sheet: Sheet, columns: list[int]) -> Fit:
        return Fit.OWN if sheet.title == TREC else Fit.POSSIBLE

    def could_predict(self, sheet: Sheet, column: int) -> bool:
        return sheet.roles[column] not in (Role.SOURCE, Role.EXTRA)

    def _documents(self, cell: Cell) -> list[str] | dict[str, float]:
        """A list, or a mapping to numbers."""
        value = typed_value(cell)
        if isinstance(value, str) and (value := printed(value)) is None:
            text, separator = str(cell), self.layout.label_separator
            parts = text.split(separator) if separator or not _SEPARATORS.search(text) else _SEPARATORS.split(text)
            value = [part.strip() for part in parts if part.strip()]
        if isinstance(value, dict):
            if set(map(type, value.values())) <= {float} and math.isfinite(sum(value.values())):
                return value
            try:
                if math.isfinite(sum((numbers := {str(key): float(each) for key, each in value.items()}).values())):
                    return numbers
            except (TypeError, ValueError, OverflowError):
                pass
            raise _Bad("each document needs a finite number")
        listed = value if isinstance(value, list | tuple) else [] if value is None else [value]
        if not set(map(type, listed)) <= {str, int}:
            raise _Bad("give a list of documents, or a mapping from document to number")
        if len(set(documents := list(map(str, listed)))) < len(documents):
            raise _Bad(f"the document {quote(Counter(documents).most_common(1)[0][0])} is there twice; keep one")
        return documents

    def _read(self, rows: Rows, cells: Sequence[Cell]) -> list[list[str] | dict[str, float]]:
        read, causes = [], {}
        for row, cell in enumerate(cells):
            try:
                read.append(self._documents(cell))
            except _Bad as bad:
                read.append([])
                causes[row] = str(bad)
        rows.report("documents", list(causes), causes.__getitem__)
        return read

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        cells = self.only_column(rows, columns, "gold")
        read = [each if isinstance(each, dict) else dict.fromkeys(each, 1.0) for each in self._read(rows, cells)]
        odd = [row for row, each in enumerate(read) if any(grade % 1 or abs(grade) > 1e6 for grade in each.values())]
        rows.report("grades", odd, lambda _: "a grade is no small whole number; check that this is the gold, not a run")
        spaced = (cell for cell in cells if isinstance(cell, str) and " " in cell.strip() and printed(cell) is None)
        if not self.layout.label_separator and (example := next(spaced, None)):
            setting = self.wording("label_separator")
            rows.note(f"read {quote(example)} as several answers; to be sure, give {setting}", warning=True)
        return [tuple(sorted((document, int(grade)) for document, grade in each.items())) for each in read]

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        read = self._read(rows, self.only_column(rows, columns, "prediction"))
        if empty := sum(not each for each in read):
            rows.note(f"queries with no document score 0 and count: {empty}", warning=True)
        counting = [list(each.values()) for each in read if isinstance(each, dict) and len(each) > 1]
        if mostly([values == list(range(1, len(values) + 1)) for values in counting], 0.9):
            rows.note("the scores rise 1, 2, 3 like ranks, and the highest score comes first", warning=True)
        return [tuple(best_first(each) if isinstance(each, dict) else each) for each in read]

    @property
    def rows_per_item(self) -> int:
        """A thousand documents, for ten times as many queries as were judged."""
        return 10_000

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
        return [{"prediction": ("best-document", "next-document")}]

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return set(prediction) == {document for document, _ in reference}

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
            queries += [{"id": item, **found, "unjudged_in_top_10": unjudged}] * bool(relevant)
        return {"weakest_queries": sorted(queries, key=lambda each: -(each["first_rank"] or math.inf))[:MOST_QUERIES]}
