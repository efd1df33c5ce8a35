"""Which systems beat which, with 95% confidence in all of those verdicts together.

This is the step-down of Mogstad, Romano, Shaikh and Wilhelm, on paired resamples:

1. Each pair's gap is divided by its standard deviation over the resamples.
2. In each resample, some pair that is still open strays farthest from its mean gap, in those deviations. The critical
   value is the 95% quantile of that.
3. Pairs whose gap is above it are decided. They are taken out, and step 2 is repeated.
"""

from collections.abc import Sequence

import numpy as np

from scoring import normal, spread
from scoring.arrays import Array, Bools, Floats, divide
from scoring.critical_value import last_critical_value
from scoring.intervals import percentiles
from scoring.normal import SIGNIFICANCE

NO_EDGE = (np.nan, np.nan)

# Samples and their differences are held as float32, whose range ends soon after this.
_LARGEST = 1e37
# By Cantelli's inequality, under 2.5% of any samples lie this many deviations below their mean.
_PLAIN_BEYOND = 6.3


def p_values(samples: Array, others: Array) -> Floats:
    """(resamples,) and (systems, resamples) -> (systems,): the plain two-sided p-value of each paired difference."""
    rarer_side = np.minimum(
        (samples <= others).sum(axis=1, dtype=np.int32), (samples >= others).sum(axis=1, dtype=np.int32)
    )
    return np.asarray(np.minimum(1, 2 * (rarer_side + 1) / (len(samples) + 1)))


def plainly_significant(samples: Array, pairs: Bools) -> Bools:
    """(N, resamples) and (N, N) -> (N, N): those of the pairs whose plain p-value is under 0.05."""
    found = np.zeros_like(pairs)
    for system in np.flatnonzero(pairs.any(axis=1)):
        others = np.flatnonzero(pairs[system])
        found[system, others] = p_values(samples[system], samples[others]) < SIGNIFICANCE
    return found


def step_down(
    values: Floats,
    samples: Array,
    higher_is_better: bool,
    *,
    edges: Floats,
    units: float,
    best_of: Floats,
    spreads: Sequence[spread.Spread] = (),
) -> Bools:
    """(N,) scores and (N, resamples) -> (N, N): whether the row's system wins.

    `units` is how many independent items or groups were resampled. `edges` is (N, 2): the interval of each score that
    rests on fewer outcomes than that (see `Metric.edge_interval`), and `NO_EDGE` for the others. Where
    scores are means of runs, `spreads` holds what was added to each one's samples.
    """
    sign = 1 if higher_is_better else -1
    merits, centred, ends = (sign * _within_float32(each) for each in (values, samples, edges))
    means = centred.mean(axis=1)
    centred -= means[:, None]
    variances = np.square(centred).mean(axis=1)
    deviations = _deviations(centred, variances)
    # (N,) each: the variance that the resamples miss below and above a score, as far as its interval was widened.
    plain_reach, reach = np.transpose([percentiles(each) for each in centred]), np.sort(ends).T - means
    missed_below, missed_above = np.fmax(reach**2 - plain_reach**2, 0) / normal.Z**2

    # A deviation is also estimated from only so many resamples, which shows in the far tails of a large board.
    units = 1 / (1 / units + 1 / samples.shape[1])

    freedoms = spread.freedoms(spreads, deviations) if any(each.error for each in spreads) else None

    worth = np.zeros(deviations.shape, np.float32)  # the lead of the row's system, as a normal score
    is_clear = np.zeros(deviations.shape, bool)  # whether the pair's plain test is sure to be significant
    for system, merit in enumerate(merits):
        gaps = np.maximum(merit - merits, 0) / deviations[system]
        missed = divide(missed_below[system] + missed_above, variances[system] + variances)
        scores = _as_normal_scores(gaps, units, missed)
        if freedoms is not None:
            scores = np.minimum(scores, normal.from_student(gaps, freedoms[system]))
        # A system that is the best of k tries stands for k comparisons in each pair that it leads.
        worth[system] = normal.from_best_of(scores, best_of[system]) if best_of[system] > 1 else scores
        is_clear[system] = np.abs(means[system] - means) / deviations[system] > _PLAIN_BEYOND
    wins = worth > last_critical_value(centred, deviations, np.maximum(worth, worth.T))
    # Where the samples are far from normal, a pair could be decided that its own plain test leaves open.
    return np.asarray((wins & is_clear) | plainly_significant(samples, wins & ~is_clear))


def _as_normal_scores(gaps: Floats, units: float, missed: Floats) -> Floats:
    """Gaps in deviations, less what resamples understate those by. Of the two causes, the worse one counts."""
    # With few units, the gap must count as variance too. For accuracy that gives McNemar's statistic.
    for_units = 1 + gaps**2 / units
    # A 95% interval showed this share of the variance to be missed. As in Wilson's interval, it grows with the square
    # of the score: factor = 1 + missed * score**2 / Z**2, where score**2 = gap**2 / factor.
    for_edges = (1 + np.sqrt(1 + 4 * missed * gaps**2 / normal.Z**2)) / 2
    return np.asarray(gaps / np.sqrt(np.maximum(for_units, for_edges)))


def _within_float32(numbers: Array) -> Floats:
    return np.asarray(np.clip(numbers.astype(np.float64), -_LARGEST, _LARGEST))


def _deviations(centred: Floats, variances: Floats) -> Array:
    """(N, resamples) -> (N, N): the standard deviation of each pair's difference. None is 0."""
    deviations = np.empty((len(centred), len(centred)), np.float32)
    for system, products in enumerate(centred @ centred.T):
        both = variances[system] + variances
        # Of two nearly equal systems, the subtraction leaves only rounding errors.
        variance = np.maximum(both - 2 * products / centred.shape[1], 1e-12 * both)
        deviations[system] = np.maximum(np.sqrt(variance), 1 / _LARGEST)
    return deviations
