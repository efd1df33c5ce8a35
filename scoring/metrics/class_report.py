"""Scores for each class, and which classes are taken for which."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import divide
from scoring.errors import ScoringError
from scoring.metrics.labels import pair_up, read_labels
from scoring.protocol import Column, check_count, count_items
from scoring.statistics import LabelPairs


@dataclass(frozen=True)
class ClassScores:
    label: str
    precision: float
    recall: float
    f1: float
    support: int
    predicted: int


@dataclass(frozen=True)
class ClassReport:
    """Every gold or predicted label in order, and the non-zero (gold, predicted, count) cells of single-label data."""

    classes: list[ClassScores]
    confusion: list[tuple[str, str, int]]


def class_report(references: Column, predictions: Column) -> ClassReport:
    if not (items := count_items(references, "references")):
        raise ScoringError("there are no references to score against")
    check_count(predictions, items)
    stats = pair_up(read_labels(references, "references"), read_labels(predictions, "predictions"))
    labels = stats.labels
    order = sorted(range(len(labels)), key=lambda code: _natural(labels[code]))
    names = [labels[code] for code in order]
    correct, predicted, gold = stats.class_counts()[:, order]
    columns = divide(correct, predicted), divide(correct, gold), divide(2 * correct, predicted + gold), gold, predicted
    classes = [ClassScores(*row) for row in zip(names, *(column.tolist() for column in columns), strict=True)]
    if not isinstance(stats, LabelPairs):
        return ClassReport(classes, [])
    place, size = np.argsort(order), len(names)
    cells, counts = np.unique(place[stats.gold] * size + place[stats.predicted], return_counts=True)
    filled = zip(cells.tolist(), counts.tolist(), strict=True)
    return ClassReport(classes, [(names[cell // size], names[cell % size], count) for cell, count in filled])


def _natural(label: str) -> tuple[bool, int, str]:
    """Numbers first, with 2 before 10."""
    number = label.isascii() and label.isdecimal()
    return not number, len(label) if number else 0, label
