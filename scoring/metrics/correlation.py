"""Pearson's, Spearman's and Kendall's correlations, equal to SciPy's. With several columns, the mean over columns.

Under whole-number weights, each equals the correlation of a list in which every item is repeated that many times.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scoring.arrays import Array, Floats, Ints, run_starts
from scoring.metrics.regression import NumberMetric, halves, varies
from scoring.protocol import WeightedMetric
from scoring.statistics import Statistics
from scoring.weights import Weights


class Correlation(NumberMetric):
    scale = (-1.0, 1.0)
    undefined_when = "the predictions, or the gold values, are all equal"

    def warn(self, references: Floats) -> list[str]:
        constant = (np.ptp(references, axis=0) == 0).any()
        return [f"{self.name}: the gold values are all equal, so no system can have a correlation"] if constant else []

    def item_scores(self, stats: Statistics) -> Floats:
        """An item does well if it stands among the predictions where it stands in the gold."""
        gold, predicted = halves(np.apply_along_axis(self.standing, 0, self._table(stats)))
        return np.asarray(-np.abs(predicted - gold).mean(axis=1))

    def standing(self, values: Floats) -> Floats:
        """Each value's rank as a share of the items, with ties at their middle."""
        ordered = np.sort(values)
        return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2 / len(values)


class Pearson(Correlation):
    name = "pearson"
    title = "Pearson"
    summary = "Pearson's linear correlation between the predictions and the gold."

    def evaluate(self, stats: Statistics, weights: Weights) -> Floats:
        values = self._table(stats)
        # Around the median, sums of squares keep their precision even in a resample that lacks an outlier.
        centred = values - np.median(values, axis=0)
        x, y = halves(centred / np.abs(centred).max(axis=0).clip(min=np.finfo(float).tiny))
        sum_x, sum_y, xx, yy, xy = np.hsplit(weights.float_sums(np.hstack([x, y, x * x, y * y, x * y])), 5)
        items = weights.items[:, None]
        spread_x, spread_y = xx - sum_x**2 / items, yy - sum_y**2 / items
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = (xy - sum_x * sum_y / items) / np.sqrt(spread_x * spread_y)
        defined = varies(xx, spread_x) & varies(yy, spread_y)
        return np.asarray(np.where(defined, scores.clip(-1, 1), np.nan).mean(axis=1))

    def standing(self, values: Floats) -> Floats:
        return np.asarray((values - values.mean()) / (values.std() or 1))


@dataclass(frozen=True)
class _Ties:
    """The items of one column in groups of equal value, from the lowest."""

    group: Ints  # (items,)
    count: int

    @classmethod
    def of(cls, values: Array) -> Self:
        distinct, group = np.unique(values, return_inverse=True)
        return cls(group, len(distinct))

    def weights(self, weights: Floats) -> Floats:
        """(rows, items) -> (rows, groups)."""
        return np.array([np.bincount(self.group, row, self.count) for row in weights], np.float64)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ri,ri->r", a, b))


class RankCorrelation(Correlation, WeightedMetric):
    def arrange(self, values: Array) -> list[Any]:
        gold, predicted = halves(values)
        return [self.arrange_column(_Ties.of(x), _Ties.of(y)) for x, y in zip(gold.T, predicted.T, strict=True)]

    def weigh(self, arranged: list[Any], weights: Floats) -> Floats:
        return np.asarray(np.mean([self.weigh_column(each, weights).clip(-1, 1) for each in arranged], axis=0))

    def arrange_column(self, x: _Ties, y: _Ties) -> Any:
        return x, y

    @abstractmethod
    def weigh_column(self, arranged: Any, weights: Floats) -> Floats: ...


class Spearman(RankCorrelation):
    name = "spearman"
    title = "Spearman"
    summary = "Pearson's correlation between ranks; tied values share the mean of their ranks."

    def weigh_column(self, arranged: tuple[_Ties, _Ties], weights: Floats) -> Floats:
        ranks, spreads = [], []
        for ties in arranged:
            sizes = ties.weights(weights)
            centred = np.cumsum(sizes, axis=1)  # (rows, groups): becomes each group's rank less the mean rank
            centred -= centred[:, -1:] / 2
            centred -= sizes / 2
            spreads.append(np.einsum("rg,rg,rg->r", sizes, centred, centred))
            ranks.append(centred.take(ties.group, axis=1))
        return np.asarray(np.einsum("ri,ri,ri->r", weights, *ranks) / np.sqrt(spreads[0] * spreads[1]))


def _splits(x: _Ties, y: _Ties) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """Lay out the discordant pairs, as a merge sort counts inversions, in one step for each bit of y's group.

    The items are in order of x. Each step takes those that agree on the higher bits, and parts them into `low` and
    `high` by this bit. The items that are discordant with `low[k]` at this step are `high[first[k]:last[k]]`.
    """
    order = np.lexsort((y.group, x.group))
    for bit in reversed(range((y.count - 1).bit_length())):
        groups = y.group[order]
        is_high = (groups >> bit & 1).astype(bool)
        highs_before = np.cumsum(is_high) - is_high
        at_start = np.maximum.accumulate(highs_before * run_starts(groups >> bit + 1))
        low, high = order[~is_high], order[is_high]
        yield low, high, at_start[~is_high], highs_before[~is_high]
        order = np.concatenate([low, high])


class Kendall(RankCorrelation):
    name = "kendall"
    title = "Kendall"
    summary = "Kendall's tau-b: the pairs of items in the gold's order less those out of it, allowing for ties."

    def arrange_column(self, x: _Ties, y: _Ties) -> Any:
        x, y = (x, y) if x.count > y.count else (y, x)  # fewer groups in y take fewer steps
        return (x, y, _Ties.of(x.group.astype(np.int64) * y.count + y.group)), list(_splits(x, y))

    def weigh_column(self, arranged: Any, weights: Floats) -> Floats:
        every_tie, splits = arranged
        discordant, running = np.zeros(len(weights)), np.zeros((len(weights), weights.shape[1] + 1))
        for low, high, first, last in splits:
            np.cumsum(weights.take(high, axis=1), axis=1, out=running[:, 1 : len(high) + 1])
            discordant += _dot(weights.take(low, axis=1), running.take(last, axis=1) - running.take(first, axis=1))
        total = weights.sum(axis=1) ** 2
        sizes = (ties.weights(weights) for ties in every_tie)
        untied_x, untied_y, untied_either = ((total - _dot(each, each)) / 2 for each in sizes)
        return np.asarray((untied_x + untied_y - untied_either - 2 * discordant) / np.sqrt(untied_x * untied_y))
