"""The mean of a system's runs, such as its training seeds, and the doubt that their spread adds to it.

Resampling the items shows how the mean would vary on another test set. Other runs would move it too, by an amount that
a few runs tell only roughly. So that amount is taken at Student's t, and the two doubts add as standard deviations do
(Banerjee's interval).
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from scoring import intervals, normal
from scoring.arrays import Array, Floats
from scoring.intervals import Interval, Scale
from scoring.normal import Z
from scoring.weights import RESAMPLES

_NORMAL_DRAWS = np.array([NormalDist().inv_cdf((at + 0.5) / RESAMPLES) for at in range(RESAMPLES)])


class Spread(NamedTuple):
    """By default that of a single run, which shows none."""

    error: float = 0.0
    """The standard error of the runs' mean."""
    runs: int = 1

    @classmethod
    def of(cls, scores: ArrayLike) -> Self:
        runs = np.asarray(scores, np.float64)
        if len(runs) < 2:
            return cls()
        return cls(float(runs.std(ddof=1)) / math.sqrt(len(runs)), len(runs))

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        """Of a sum whose parts may rise and fall together."""
        varying = [part for part in parts if part.error]
        return cls(sum(part.error for part in varying), min((part.runs for part in varying), default=1))

    @property
    def reach(self) -> float:
        """How far to each side a 95% interval would reach, if the runs were the only doubt."""
        return self.error * normal.student(self.runs - 1) if self.error else 0.0

    def added_to(self, samples: Array, seed: int) -> Floats:
        """(resamples,) with this doubt too. Each system needs a seed of its own, since their runs are not paired."""
        order = np.argsort(np.random.PCG64(seed).random_raw(RESAMPLES), kind="stable")
        return np.asarray(samples + _NORMAL_DRAWS[order] * (self.reach / Z))

    def widened(self, value: float, interval: Interval, scale: Scale, higher_is_better: bool) -> Interval:
        low = value - math.hypot(value - interval[0], self.reach)
        high = value + math.hypot(interval[1] - value, self.reach)
        if scale:
            low, high = max(low, scale[0]), min(high, scale[1])
        elif not higher_is_better and interval[0] >= 0:
            low = max(low, 0)  # an error has no scale, and yet ends at 0
        return intervals.spanning(interval, (low, high))


def mean_of_runs(
    value: float, samples: Floats, edges: Sequence[Interval], units: float, scale: Scale
) -> tuple[Floats, Interval]:
    """From (runs, resamples): the samples and the interval of their mean, which allow only for the items.

    If a run is at an edge, where samples show too little, `edges` holds every run's own interval.
    """
    mean = samples.mean(axis=0)
    interval = intervals.of_score(value, mean, units, scale)
    if edges:
        low, high = np.mean(edges, axis=0).tolist()
        interval = intervals.spanning(interval, (low, high))
    return mean, interval


def freedoms(spreads: Sequence[Spread], deviations: Array) -> Floats:
    """(N, N): the degrees of freedom of each pair's deviation, by Satterthwaite's rule."""
    variances = np.square([each.reach / Z for each in spreads])
    doubts = variances**2 / [max(each.runs - 1, 1) for each in spreads]
    with np.errstate(divide="ignore"):
        found = deviations.astype(np.float64) ** 4 / np.add.outer(doubts, doubts)
    return np.asarray(np.clip(found, 1, 1e9))
