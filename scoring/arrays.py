"""Array types, and arithmetic on ragged data held as one flat array plus the length of each row."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

Key = TypeVar("Key", bound=Hashable)

# Once glibc has seen a block of this size freed, it keeps up to twice as much for reuse. Until then it hands each
# temporary array back to the system, and a quarter of BLEU's time goes on page faults.
np.empty(2**23, np.uint8)


def lengths_of(rows: Sequence[Any]) -> Ints:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def starts_of(lengths: Ints) -> Ints:
    """Where each row begins in the flat array."""
    return np.cumsum(lengths, dtype=np.int64) - lengths


def owners_of(lengths: Ints) -> Ints:
    """The row that each flat position belongs to."""
    return np.repeat(np.arange(len(lengths)), lengths)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges [start, start + length), one after another."""
    shifts = np.repeat(starts - starts_of(lengths), lengths)
    return shifts + np.arange(len(shifts))


def row_sums(values: Array, lengths: Ints) -> Array:
    """The sum of each row; unlike `np.add.reduceat`, right for empty rows."""
    sums = np.zeros(len(lengths), np.result_type(values, np.int32))
    filled = lengths > 0
    sums[filled] = np.add.reduceat(values, starts_of(lengths)[filled], dtype=sums.dtype)
    return sums


def first_largest(values: Array, lengths: Ints) -> Ints:
    """The flat position of each row's largest value, the first on a tie. No row may be empty."""
    starts = starts_of(lengths)
    best = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, starts), lengths))
    return best[np.searchsorted(best, starts)]


def run_starts(ordered: Array) -> Bools:
    """True where a value differs from the one before it."""
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def stable_sort(keys: Ints, positions: Ints | None = None) -> tuple[Ints, Ints]:
    """Non-negative keys in order, and the position that each came from. Equal keys go by their positions."""
    positions = np.arange(len(keys)) if positions is None else positions
    bits = int(positions.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.lexsort((positions, keys))
        return keys[order], positions[order]
    # numpy sorts values several times faster than it finds their order, so the position rides in the low bits.
    packed = np.left_shift(keys, bits, dtype=np.int64)
    packed |= positions
    packed.sort()
    order = packed & ((1 << bits) - 1)
    packed >>= bits
    return packed, order


def divide(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = 0.0) -> Floats:
    """A quotient that is `otherwise` where the denominator is 0."""
    result = np.full(np.broadcast(numerator, denominator).shape, otherwise, np.float64)
    np.divide(numerator, denominator, out=result, where=np.not_equal(denominator, 0))
    return result


def encode(values: Sequence[Key]) -> tuple[list[Key], Ints]:
    """The distinct values in order of first appearance, and each value's place among them."""
    codes: defaultdict[Key, int] = defaultdict(count().__next__)
    try:  # a third quicker, for up to 256 distinct values
        encoded = np.frombuffer(bytes(map(codes.__getitem__, values)), np.uint8).astype(np.int64)
    except ValueError:
        encoded = np.fromiter(map(codes.__getitem__, values), np.int64, len(values))
    return list(codes), encoded
