"""Metrics of ranked lists, equal to those of `trec_eval -c`. An item is a query, and its statistic is its score.

A reference maps documents to grades, or lists the relevant ones. A prediction lists documents, best first, or maps
them to scores.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import repeat
from typing import Any, ClassVar

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.errors import ScoringError
from scoring.options import Option, integer
from scoring.protocol import Column, Metric, Progress, as_list

Grades = dict[str, int]

RELEVANT = Option("relevant", "1", "the lowest grade that counts as relevant", integer(1, 10**6))
CUTOFF = Option("k", None, "how many documents of each list count; by default all", integer(1, 10**9))
FIRST_TEN = Option("k", "10", "how many documents of each list count", integer(1, 10**9))


def order_by_score(documents: Sequence[str], scores: Floats) -> Ints:
    """The documents' places, best first. As in trec_eval 10, scores are doubles, and a tie goes to the greater id."""
    order = np.argsort(-scores, kind="stable")
    ordered = scores[order]
    ties = np.concatenate([[False], ordered[1:] == ordered[:-1], [False]])
    edges = np.flatnonzero(ties[1:] != ties[:-1]).tolist()
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        order[first : last + 1] = sorted(order[first : last + 1].tolist(), key=documents.__getitem__, reverse=True)
    return order


def _grades(number: int, reference: Any) -> Grades:
    listed = [reference] if isinstance(reference, str | int) else reference
    try:
        pairs = listed.items() if isinstance(listed, Mapping) else listed
        graded = [each if isinstance(each, tuple | list) else (each, 1) for each in pairs]
        if all(grade % 1 == 0 for _, grade in graded):
            return {str(document): int(grade) for document, grade in graded}
    except (TypeError, ValueError):
        pass
    raise ScoringError(f"item {number}: a reference must list documents, or map them to whole numbers")


def _ranked(number: int, prediction: Any) -> Sequence[str]:
    if isinstance(prediction, Mapping):
        if not all(isinstance(each, int | float | np.number) and math.isfinite(each) for each in prediction.values()):
            raise ScoringError(f"item {number}: a document's score must be a finite number")
        named, scores = list(map(str, prediction)), np.fromiter(prediction.values(), np.float64, len(prediction))
        return [named[at] for at in order_by_score(named, scores).tolist()]
    if isinstance(prediction, str | Set) or not hasattr(prediction, "__len__"):
        raise ScoringError(f"item {number}: a prediction must list documents, best first, or map them to scores")
    documents = prediction if set(map(type, prediction)) <= {str} else list(map(str, prediction))
    if len(set(documents)) < len(documents):
        raise ScoringError(f"item {number}: a document is listed twice")
    return list(documents)


class _RankingMetric(Metric):
    task_types = ("ranking",)
    version = 2
    options: ClassVar[tuple[Option, ...]] = (CUTOFF, RELEVANT)

    def configure(self) -> None:
        self.title += f"@{self.settings['k']}" if self.settings["k"] else ""

    def read_references(self, references: Column) -> list[Grades]:
        return [_grades(number, each) for number, each in enumerate(as_list(references), 1)]

    def read_predictions(self, predictions: Column) -> Iterator[Sequence[str]]:
        """One query at a time, since a run can list ten million documents."""
        queries = predictions if isinstance(predictions, Sequence) else as_list(predictions)
        return (_ranked(number, each) for number, each in enumerate(queries, 1))

    def index(self, references: list[Grades]) -> list[tuple[Grades, float]]:
        return [(grades, self.attainable(np.array(list(grades.values()), np.int64))) for grades in references]

    def attainable(self, judged: Ints) -> float:
        """By default the number of relevant documents."""
        return int(np.count_nonzero(judged >= self.settings["relevant"]))

    def warn(self, references: list[Grades]) -> list[str]:
        barren = sum(not most for _, most in self.index(references))
        return [f"{self.name}: queries with nothing relevant score 0 and count: {barren}"] if barren else []

    def measure(
        self, index: list[tuple[Grades, float]], predictions: Iterator[Sequence[str]], progress: Progress
    ) -> Any:
        lists = (ranked[: self.settings["k"]] for ranked in predictions)
        return [
            self.of_query(np.fromiter(map(grades.get, ranked, repeat(0)), np.int64, len(ranked)), most) if most else 0.0
            for (grades, most), ranked in zip(index, lists, strict=True)
        ]

    @abstractmethod
    def of_query(self, grades: Ints, attainable: float) -> float:
        """From the grades of the listed documents, in their order."""

    def ranks(self, grades: Ints) -> Ints:
        """Of the relevant documents, from 1."""
        return np.flatnonzero(grades >= self.settings["relevant"]) + 1


class Map(_RankingMetric):
    name = "map"
    title = "MAP"
    summary = "The mean over queries of the average precision, over all relevant documents."

    def of_query(self, grades: Ints, attainable: float) -> float:
        ranks = self.ranks(grades)
        return float((np.arange(1, len(ranks) + 1) / ranks).sum() / attainable)


class Mrr(_RankingMetric):
    name = "mrr"
    title = "MRR"
    summary = "The mean over queries of one over the rank of the first relevant document."

    def of_query(self, grades: Ints, attainable: float) -> float:
        return float((1 / self.ranks(grades)[:1]).sum())


class Ndcg(_RankingMetric):
    name = "ndcg"
    title = "nDCG"
    summary = "The grades, discounted by the logarithm of their rank, as a share of the best order's."

    def attainable(self, judged: Ints) -> float:
        return self.of_query(np.sort(judged)[::-1][: self.settings["k"]], 1)

    def of_query(self, grades: Ints, attainable: float) -> float:
        places = np.flatnonzero(grades > 0)
        return float((grades[places] / np.log2(places + 2)).sum() / attainable)


class PrecisionAt(_RankingMetric):
    name = "precision_at"
    title = "P"
    summary = "The share of the first k places that hold a relevant document."
    options = (FIRST_TEN, RELEVANT)

    def of_query(self, grades: Ints, attainable: float) -> float:
        return float(len(self.ranks(grades)) / self.settings["k"])


class RecallAt(_RankingMetric):
    name = "recall_at"
    title = "Recall"
    summary = "The share of the relevant documents that are among the first k."
    options = (FIRST_TEN, RELEVANT)

    def of_query(self, grades: Ints, attainable: float) -> float:
        return len(self.ranks(grades)) / attainable
