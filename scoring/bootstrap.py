"""Intervals, paired tests and rank ranges from stored statistics.

Every system is scored on the same resamples, so two systems' samples can be compared position by position.
"""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scoring.arrays import Array, Bools, Floats, Ints
from scoring.errors import ScoringError
from scoring.protocol import Metric
from scoring.statistics import Statistics
from scoring.weights import RESAMPLES, Resamples

__all__ = [
    "RESAMPLES",
    "SIGNIFICANCE",
    "Placing",
    "Resamples",
    "beats",
    "clusters",
    "interval",
    "p_value",
    "placings",
    "rank_ranges",
    "resamples",
    "samples",
    "samples_of_each",
]

SIGNIFICANCE = 0.05

_CACHE_BYTES = 192 * 2**20
_cache: dict[tuple[int, int, bytes], Resamples] = {}  # least recently used first
_cache_lock = threading.Lock()
_SYSTEMS_AT_ONCE, _ITEMS_AT_ONCE = 16, 2**17
# Bit sets are handled this many 64-bit words at a time, which keeps them in the processor's cache.
_WORDS_AT_ONCE = 2**15


def resamples(n_items: int, seed: int, groups: ArrayLike | None = None) -> Resamples:
    """The 1,000 resamples of that many items; the same on every machine.

    With `groups`, such as each item's document, the items of a group are drawn together.
    """
    if n_items < 1:
        raise ScoringError("there are no items to resample")
    numbered = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    if numbered is not None and numbered.shape != (n_items,):
        raise ScoringError(f"groups must name one for each of the {n_items} items")
    key = (int(n_items), int(seed) % 2**64, b"" if numbered is None else hashlib.sha256(numbered.tobytes()).digest())
    with _cache_lock:
        _cache[key] = found = _cache.pop(key, None) or Resamples(*key[:2], numbered)
        while len(_cache) > 1 and sum(kept.nbytes for kept in _cache.values()) > _CACHE_BYTES:
            del _cache[next(iter(_cache))]
    return found


def samples(metric: Metric, stats: Statistics, resamples: Resamples) -> Floats:
    """(1000,): the score on each resample."""
    return next(samples_of_each(metric, [stats], resamples))


def samples_of_each(metric: Metric, systems: Iterable[Statistics], resamples: Resamples) -> Iterator[Floats]:
    """`samples` of each system in turn, to the bit, and faster: several share each pass over the resamples."""
    left = iter(systems)
    while some := list(islice(left, max(1, min(_SYSTEMS_AT_ONCE, _ITEMS_AT_ONCE // resamples.n_items)))):
        for stats in some:
            if len(stats) != resamples.n_items:
                raise ScoringError(
                    f"the resamples are of {resamples.n_items} items, but the statistics of {len(stats)}"
                )
        with np.errstate(divide="ignore", invalid="ignore"):
            evaluated = metric.evaluate_each(some, resamples)
        for stats, values in zip(some, evaluated, strict=True):
            defined = np.isfinite(values)
            # A plug-in's ratio can be 0/0 on an unlucky resample, which says nothing for or against the system.
            yield values if defined.all() else np.where(defined, values, metric.reduce(stats))


def as_bytes(samples: Floats) -> bytes:
    """Samples as little-endian float32. One beyond its range, as r2 can be, becomes the largest that it holds."""
    return np.clip(samples, np.finfo(np.float32).min, np.finfo(np.float32).max).astype("<f4").tobytes()


def interval(samples: ArrayLike) -> tuple[float, float]:
    """The 95% interval: the 2.5th and 97.5th percentiles."""
    ordered = np.sort(np.asarray(samples, np.float64))
    # np.percentile gives the same and takes several times as long, which shows on a board of a thousand rows.
    low, high = np.interp(np.array([0.025, 0.975]) * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    return float(low), float(high)


def p_value(a_samples: ArrayLike, b_samples: ArrayLike) -> float:
    """The two-sided p-value of a paired difference; 1 for identical systems."""
    a, b = np.asarray(a_samples), np.asarray(b_samples)
    if a.ndim != 1 or a.shape != b.shape:
        raise ScoringError("a paired test needs both systems' scores on the same resamples")
    return min(1.0, 2 * (int(min(np.count_nonzero(a <= b), np.count_nonzero(a >= b))) + 1) / (len(a) + 1))


def beats(values: ArrayLike, samples: ArrayLike, higher_is_better: bool) -> Bools:
    """(N,) scores and (N, 1000) samples -> (N, N): whether the row's system is significantly the better."""
    scores, sampled = np.asarray(values, np.float64), np.asarray(samples)
    if not len(scores):
        return np.zeros((0, 0), bool)
    if sampled.ndim != 2 or len(sampled) != len(scores):
        raise ScoringError(f"expected one row of samples for each of {len(scores)} systems")
    count = sampled.shape[1]
    significant_at = 2 * (count - np.arange(count + 1) + 1) / (count + 1) < SIGNIFICANCE  # by times above the other
    one_sided = _times_above(sampled) > count - np.count_nonzero(significant_at)
    better = scores[:, None] > scores if higher_is_better else scores[:, None] < scores
    return np.asarray(better & (one_sided | one_sided.T))


def rank_ranges(values: ArrayLike, samples: ArrayLike, higher_is_better: bool) -> list[tuple[int, int]]:
    """Each system's best and worst plausible rank: its losses + 1, and N - its wins."""
    wins = beats(values, samples, higher_is_better)
    return list(zip((wins.sum(axis=0) + 1).tolist(), (len(wins) - wins.sum(axis=1)).tolist(), strict=True))


def clusters(ranges_in_rank_order: Sequence[Sequence[int]]) -> list[int]:
    """Each row's cluster, from 1. A cluster ends below a row where no range, from above or below, crosses."""
    if not len(ranges_in_rank_order):
        return []
    best, worst = np.asarray(ranges_in_rank_order).T
    above = np.arange(1, len(best))
    ends = (np.maximum.accumulate(worst)[:-1] <= above) & (np.minimum.accumulate(best[::-1])[::-1][1:] > above)
    return [1, *(1 + np.cumsum(ends)).tolist()]


class Placing(NamedTuple):
    rank: int
    rank_range: tuple[int, int] | None
    cluster: int


def merit(value: float, higher_is_better: bool) -> float:
    """A score as it is compared: higher is better, and the last bits, which the order of a sum can change, are gone."""
    return float(f"{value:.13g}") * (1 if higher_is_better else -1)


def placings(values: Sequence[float], samples: Sequence[ArrayLike | None], higher_is_better: bool) -> list[Placing]:
    """Each system's place on a board. Equal scores share a rank: 1, 2, 2, 4.

    A system with no samples cannot be tested. It gets no range, and is neither a win nor a loss for the others.
    """
    merits = [merit(value, higher_is_better) for value in values]
    order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True)
    tested = [at for at in order if samples[at] is not None]
    found = rank_ranges([merits[at] for at in tested], np.array([samples[at] for at in tested]), True)
    ranges = {at: (best, worst + len(order) - len(tested)) for at, (best, worst) in zip(tested, found, strict=True)}
    cluster = dict(zip(order, clusters([ranges.get(at, (1, len(order))) for at in order]), strict=True))
    rank = {merits[at]: place for place, at in reversed(list(enumerate(order, 1)))}
    return [Placing(rank[merits[at]], ranges.get(at), cluster[at]) for at in range(len(merits))]


def _times_above(samples: Array) -> Ints:
    """(N, resamples) -> (N, N): in how many resamples the row's system scores strictly more than the column's.

    Comparing every pair would be a billion steps for 1,000 systems. Instead each resample is sorted, which gives the
    systems below each one as a bit set, and the sets are added up 64 systems to a word with carry-save adders.
    """
    systems, count = samples.shape
    words = -(-systems // 64)
    batch = min(count, max(1, _WORDS_AT_ONCE // (systems * words)))
    digits: list[list[Array]] = [[] for _ in range(count.bit_length() + 1)]  # sets in digits[k] count 2**k times
    for sets in _sets_below(np.ascontiguousarray(samples.T), batch, words):
        digits[0].append(sets)
        for place, pending in enumerate(digits):
            if len(pending) < 3:
                break
            # A full adder, in place: `a` becomes the carry and `b` the sum.
            a, b, c = pending
            b ^= a
            a ^= c
            a |= b
            b ^= c
            a ^= b
            digits[place + 1].append(a)
            pending[:] = [b]
    times = np.zeros((batch, systems, systems), np.min_scalar_type(count))
    for pending in reversed(digits):
        times += times
        for sets in pending:
            times += np.unpackbits(sets.view(np.uint8), axis=-1, count=systems, bitorder="little")
    return np.asarray(times.sum(axis=0, dtype=times.dtype))


def _sets_below(scores: Array, batch: int, words: int) -> Iterator[Array]:
    """(resamples, N) -> batches of (batch, N, words): a bit for each system that scores less. Spare rows are empty."""
    systems = scores.shape[1]
    place = np.arange(systems)
    word, bit = place >> 6, np.uint64(1) << (place & 63).astype(np.uint64)
    # The table holds each row's set of the k lowest systems at [k % 8, row, k // 8]. That way most of its running
    # union is taken between whole slabs, which numpy does several times faster than an accumulation.
    table = np.empty((8, batch, systems // 8 + 1, words), "<u8")
    sizes = np.arange(systems + 1)
    at = (sizes % 8 * batch + np.arange(batch)[:, None]) * table.shape[2] + sizes // 8  # (batch, N + 1)
    first_word, row_start = at[:, 1:] * words, np.arange(batch)[:, None] * systems
    orders, ordered = np.argsort(scores, axis=1), np.sort(scores, axis=1)
    rises = ordered[:, 1:] != ordered[:, :-1]
    for first in range(0, len(scores), batch):
        order, rise = orders[first : first + batch], rises[first : first + batch]
        rows = len(order)
        table.fill(0)
        table.reshape(-1)[first_word[:rows] + word.take(order)] = bit.take(order)
        for slab in range(1, 8):
            table[slab] |= table[slab - 1]
        table[:, :, 1:] |= np.bitwise_or.accumulate(table[7, :, :-1], axis=1)
        lower = at[:rows, :-1]
        if not rise.all():  # tied systems all get the set below the first of them
            tied_from = np.zeros((rows, systems), np.intp)
            np.maximum.accumulate(rise * place[1:], axis=1, out=tied_from[:, 1:])
            lower = np.take_along_axis(lower, tied_from, axis=1)
        chosen = np.zeros((batch, systems), np.intp)
        chosen.reshape(-1)[order + row_start[:rows]] = lower
        yield table.reshape(-1, words).take(chosen, axis=0)
