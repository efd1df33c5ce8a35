"""Weighted sums over items: the corpus itself, or a thousand resamples of it.

Resampled sums are computed in integers that floating point holds exactly. The order in which BLAS adds then cannot
matter, so equal statistics give equal bits on any machine and with any number of threads.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from scoring.arrays import Array, Floats, Ints, run_starts, stable_sort

RESAMPLES = 1000
MOST_ITEMS = 20_000
BLOCKS = 4096

_FLOAT32_EXACT = 2**24
_CELLS_AT_ONCE = 2**21
# Adding up gathered rows costs about as much for each entry as a matrix product does for this many cells.
_CELLS_PER_ENTRY = 48


class Weights(Protocol):
    """Rows of weights over items."""

    @property
    def items(self) -> Floats:
        """(rows,): the total weight of each row."""

    def sums(self, table: Array) -> Floats:
        """(items, columns) -> (rows, columns)."""

    def counts(self, item: Ints, column: Ints, columns: int) -> Floats:
        """`sums` of a sparse table that has a 1 at each (item, column) entry."""


class Whole:
    """One row, in which every item counts once."""

    def __init__(self, n_items: int) -> None:
        self.items = np.array([float(n_items)])

    def sums(self, table: Array) -> Floats:
        return np.asarray(table.sum(axis=0, dtype=np.float64))[None]

    def counts(self, item: Ints, column: Ints, columns: int) -> Floats:
        return np.bincount(column, minlength=columns).astype(np.float64)[None]


class Resamples:
    """How often each item is drawn in each of 1,000 resamples.

    Past 20,000 items the things drawn are 4,096 fixed random blocks of items, which bounds time and memory. Only the
    generator's raw bits are used: numpy keeps those the same from version to version, but not its distributions.
    """

    def __init__(self, n_items: int, seed: int) -> None:
        bits = np.random.PCG64(seed)
        self.n_items = n_items
        self._units = n_items if n_items <= MOST_ITEMS else BLOCKS
        self._block: Ints | None = None  # (items,)
        if self._units < n_items:
            _, shuffled = stable_sort((bits.random_raw(n_items) >> np.uint64(32)).astype(np.int64))
            self._block = shuffled % BLOCKS
        self._draws = np.empty((self._units, RESAMPLES), np.float32)
        for first in range(0, RESAMPLES, 50):
            drawn = ((bits.random_raw((50, self._units)) >> np.uint64(32)).astype(np.int64) * self._units) >> 32
            cells = drawn * 50 + np.arange(50)[:, None]
            self._draws[:, first : first + 50] = np.bincount(cells.ravel(), minlength=50 * self._units).reshape(-1, 50)
        self._most_draws = float(self._draws.max())
        self.items = self.sums(np.ones((n_items, 1), np.int8))[:, 0]

    @property
    def nbytes(self) -> int:
        return self._draws.nbytes + (0 if self._block is None else self._block.nbytes)

    def sums(self, table: Array) -> Floats:
        whole_numbers = table.dtype.kind != "f"
        if self._block is not None:
            table = np.column_stack([np.bincount(self._block, column, self._units) for column in table.T])
        return self._product(table.T.astype(np.float64), whole_numbers)

    def counts(self, item: Ints, column: Ints, columns: int) -> Floats:
        unit = item if self._block is None else self._block[item]
        if len(item) * _CELLS_PER_ENTRY > columns * self._units:
            dense = np.bincount(column.astype(np.int64) * self._units + unit, minlength=columns * self._units)
            return self._product(dense.reshape(columns, self._units), whole_numbers=True)
        counts = np.zeros((columns, RESAMPLES))
        column, order = stable_sort(column)
        for part in _parts(len(column), 256):
            first = np.flatnonzero(run_starts(column[part]))
            counts[column[part][first]] += np.add.reduceat(self._draws[unit[order[part]]], first, axis=0)
        return counts.T

    def _product(self, table: Array, whole_numbers: bool) -> Floats:
        """(columns, units) -> (resamples, columns)."""
        size = np.abs(table)
        if whole_numbers and size.sum(axis=1).max() * self._most_draws < _FLOAT32_EXACT:
            return (table.astype(np.float32) @ self._draws).T.astype(np.float64)
        # Fixed point, as fine as keeps every partial sum under 2**53: at least 37 bits for the largest value.
        _, magnitude = np.frexp(size.max(axis=1, keepdims=True) * float(self._units))
        fixed = np.rint(np.ldexp(table.astype(np.float64), 52 - magnitude))
        sums = np.zeros((len(table), RESAMPLES))
        for part in _parts(self._units, _CELLS_AT_ONCE // RESAMPLES):
            sums += fixed[:, part] @ self._draws[part].astype(np.float64)
        return np.asarray(np.ldexp(sums, magnitude - 52).T)


def _parts(length: int, step: int) -> Iterator[slice]:
    return (slice(first, first + step) for first in range(0, length, step))
