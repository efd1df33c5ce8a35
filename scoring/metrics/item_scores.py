"""Metrics of numbers that were computed elsewhere. There is no gold, so each reference is None.

An item's prediction is a number, a list of them, or a mapping from each column's name to either. In a mapping, the name
"" is the column that a metric takes if it names none. An item with no number is left out.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from scoring import intervals
from scoring.arrays import Floats
from scoring.errors import ScoringError
from scoring.intervals import Interval
from scoring.metrics.extracted import RULE_OPTIONS, RuleMetric
from scoring.options import Option, integer, number
from scoring.protocol import Column, Metric, Progress, as_list
from scoring.statistics import Statistics

_COLUMN = Option("column", None, "the column of scores, where a file has several")
_END = number(-1e30, 1e30)


def numbers_in(predictions: Column, column: str | None) -> list[Sequence[float]]:
    items: list[Any] = []
    for at, value in enumerate(as_list(predictions), 1):
        if isinstance(value, Mapping):
            value = value.get(column or "")
        numbers = value if isinstance(value, list | tuple | np.ndarray) else () if value is None else (value,)
        if not all(isinstance(each, int | float | np.number | np.bool_) and math.isfinite(each) for each in numbers):
            raise ScoringError(f"item {at}: a score must be a finite number, or a list of them")
        items.append(numbers)
    return items


class ScoredItems(Metric):
    """An item's statistics are its score, and 1 if it has one."""

    undefined_when = "no item has a score"

    def combine(self, sums: Floats, items: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return sums[:, 0] / sums[:, 1]


class Mean(ScoredItems):
    name = "mean"
    title = "Mean"
    summary = "The mean of the items' scores. An item's several scores are averaged first."
    task_types = ("scores",)
    scale: ClassVar[tuple[float, float] | None] = None
    may_be_a_share = True
    options = (
        _COLUMN,
        Option("min", None, "the lowest possible score, such as 1 for ratings from 1 to 5", _END),
        Option("max", None, "the highest possible score", _END),
    )

    def configure(self) -> None:
        low, high = self.settings["min"], self.settings["max"]
        if (low is None) != (high is None) or (low is not None and low >= high):
            raise ScoringError("mean: give both min and max, with min the lower")
        if low is not None:
            self.scale = low, high  # type: ignore[misc]
        self.title = self.settings["column"] or self.title

    def measure(self, index: Any, predictions: Column, progress: Progress) -> Floats:
        """A third statistic is 1 if all the item's scores are 0 or 1."""
        rows = []
        for at, numbers in enumerate(numbers_in(predictions, self.settings["column"]), 1):
            if self.scale and not all(self.scale[0] <= each <= self.scale[1] for each in numbers):
                raise ScoringError(f"item {at}: a score is not from {self.scale[0]:g} to {self.scale[1]:g}")
            if len(numbers):
                rows.append((math.fsum(numbers) / len(numbers), 1, all(each in (0, 1) for each in numbers)))
            else:
                rows.append((0, 0, False))
        return np.array(rows, np.float64)

    def edge_interval(self, stats: Statistics) -> Interval | None:
        """Passes and failures are a share, although the metric has no scale. A cost of 0.002 is none."""
        total, scored, passed_or_failed = self._table(stats).sum(axis=0).tolist()
        return intervals.of_share(total / scored, scored) if scored == passed_or_failed and not self.scale else None


class PassAt(ScoredItems, RuleMetric):
    name = "pass_at"
    title = "pass@k"
    summary = "The chance that one of k samples is right, estimated without bias from all of an item's samples."
    task_types = ("answers", "scores")
    options = (Option("k", "1", "how many samples are drawn", integer(1, 100_000)), _COLUMN, *RULE_OPTIONS)

    def configure(self) -> None:
        self.title = " ".join(filter(None, (self.settings["column"], f"pass@{self.settings['k']}")))

    def read_references(self, references: Column) -> Any:
        has_gold = any(each is not None for each in as_list(references))
        return super().read_references(references) if has_gold else None

    def index(self, references: Any) -> Any:
        return None if references is None else super().index(references)

    def signed(self, references: Any, index: Any) -> dict[str, object]:
        if index is None:
            return {"k": self.settings["k"], "column": self.settings["column"]}
        return super().signed(references, index)

    def measure(self, index: Any, predictions: Column, progress: Progress) -> Floats:
        outcomes: Sequence[Sequence[float]]
        if index is None:
            outcomes = numbers_in(predictions, self.settings["column"])
        else:
            outcomes = self.judged(index, predictions).right
        return np.array([self._of_item(at, each) for at, each in enumerate(outcomes, 1)], np.float64)

    def _of_item(self, item: int, outcomes: Sequence[float]) -> tuple[float, int]:
        k, samples = self.settings["k"], len(outcomes)
        if not samples:
            return 0, 0
        if samples < k:
            raise ScoringError(f"item {item} has {samples} of the {k} samples that pass_at:k={k} needs")
        if not all(each in (0, 1) for each in outcomes):
            raise ScoringError(f"item {item}: pass_at needs each score to be 0 or 1")
        return 1 - math.comb(samples - int(sum(outcomes)), k) / math.comb(samples, k), 1
