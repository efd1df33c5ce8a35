"""Long columns of short values as arrays of bytes.

Making and hashing a Python string for each of a million ids takes several times as long as all the rest of reading.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

# Below this many rows, lists and dicts are as quick.
MIN_ROWS = 20_000
_MAX_BYTES = 48
_BLOCK_BYTES = 2**17
_FEW_VALUES = 1000
_MASKS = np.array([256**size - 1 for size in range(9)], dtype="<u8")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Packed(Sequence[str]):
    """`words` is (rows, w): each value's UTF-8, padded with NUL, which no text holds, to w 64-bit words."""

    def __init__(self, words: NDArray[np.uint64]) -> None:
        self.words = words

    @classmethod
    def of(cls, values: Sequence[str]) -> Self | None:
        """None for values that are few or long."""
        if isinstance(values, cls):
            return values
        if len(values) < MIN_ROWS or max(map(len, values[:: len(values) // 100 + 1])) > _MAX_BYTES:
            return None
        words = _split(("\0".join(values) + "\0").encode(), b"\0", 1)
        return None if words is None or len(words[0]) != len(values) else cls(words[0])

    def __len__(self) -> int:
        return len(self.words)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> str | list[str]:
        return _decode(self.words[at]) if isinstance(at, slice) else self.words[at].tobytes().rstrip(b"\0").decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.strings)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Packed):
            return np.array_equal(self.words, other.words)
        return self.strings == other

    @cached_property
    def strings(self) -> list[str]:
        return _decode(self.words)

    @cached_property
    def is_plain(self) -> bool:
        """Whether every value is ASCII, not empty and without white space."""
        codes = self.words.view(np.uint8)
        return bool(codes[:, 0].all() and codes.max() < 127 and not (codes - 1 < 32).any())

    @cached_property
    def _keys(self) -> NDArray[np.uint64]:
        """(rows,): equal for equal values, however they are padded. Different values can collide."""
        keys = self.words[:, -1]
        for word in self.words.T[-2::-1]:
            keys = (keys ^ (keys >> np.uint64(29))) * _MIXER + word
        return keys

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
        order = np.argsort(self._keys)
        return order, self._keys.take(order)

    @cached_property
    def has_distinct_keys(self) -> bool:
        """If so, the values are distinct too, and `positions` may be used."""
        keys = self._sorted[1]
        return bool((keys[1:] != keys[:-1]).all())

    def positions(self, other: "Packed") -> NDArray[np.intp]:
        """(other's rows,): where each of its values is in this column, or -1."""
        (order, keys), (their_order, their_keys) = self._sorted, other._sorted
        found = np.empty(len(other), np.intp)
        found[their_order] = order[np.searchsorted(keys, their_keys).clip(max=len(self) - 1)]
        ours, theirs = self.words.take(found, axis=0), other.words
        common = min(ours.shape[1], theirs.shape[1])
        differs = (ours[:, :common] != theirs[:, :common]).any(axis=1)
        found[differs | ours[:, common:].any(axis=1) | theirs[:, common:].any(axis=1)] = -1
        return found

    def position(self, value: str) -> int | None:
        data = value.encode()
        if len(data) > _MAX_BYTES or b"\0" in data:
            return None
        found = int(self.positions(Packed(np.frombuffer(data.ljust(_MAX_BYTES, b"\0"), "<u8")[None]))[0])
        return None if found < 0 else found

    def shared(self) -> list[str] | None:
        """A column of few distinct values as a list that holds one string for each."""
        if len(set(self._keys[: 2 * _FEW_VALUES].tolist())) > _FEW_VALUES:
            return None
        keys = np.sort(self._keys)
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
        codes = np.searchsorted(keys, self._keys)  # (rows,)
        distinct = np.empty((len(keys), self.words.shape[1]), "<u8")
        distinct[codes] = self.words
        # A single word is its own key, and cannot collide.
        if self.words.shape[1] > 1 and not np.array_equal(distinct.take(codes, axis=0), self.words):
            return None
        strings: list[str] = np.array(_decode(distinct), dtype=object).take(codes).tolist()
        return strings


def split_columns(data: bytes, marks: bytes, width: int) -> list[Sequence[str]] | None:
    """The columns of text in which each of a row's `width` cells ends in one of `marks`; None if a cell is long."""
    words = _split(data, marks, width)
    return None if words is None else [column.shared() or column for column in map(Packed, words)]


def _split(data: bytes, marks: bytes, width: int) -> list[NDArray[np.uint64]] | None:
    codes = np.frombuffer(data + bytes(_MAX_BYTES + 8), np.uint8)
    # The eight bytes that start at every offset.
    windows = np.ndarray((len(data) + _MAX_BYTES,), "<u8", codes, strides=(1,))
    blocks: list[list[list[NDArray[np.uint64]]]] = [[] for _ in range(width)]  # by column, block and word
    first = 0
    while first < len(data):
        # Whole rows, few enough to stay in the processor's cache.
        stop = data.find(marks[-1], first + _BLOCK_BYTES) + 1 or len(data)
        block = codes[first:stop]
        ends = np.flatnonzero((block == marks[0]) | (block == marks[-1]))  # (cells,)
        sizes = np.diff(ends, prepend=-1) - 1
        if sizes.max() > _MAX_BYTES:
            return None
        for column in range(width):
            size = sizes[column::width]
            start = first + ends[column::width] - size
            offsets = range(0, max(size.max(), 1), 8)
            blocks[column].append([windows[start + at] & _MASKS.take(size - at, mode="clip") for at in offsets])
        first = stop
    return list(map(_stacked, blocks))


def _stacked(blocks: list[list[NDArray[np.uint64]]]) -> NDArray[np.uint64]:
    words = np.zeros((sum(len(block[0]) for block in blocks), max(map(len, blocks))), "<u8")
    row = 0
    for block in blocks:
        for at, word in enumerate(block):
            words[row : row + len(word), at] = word
        row += len(block[0])
    return words


def _decode(words: NDArray[np.uint64]) -> list[str]:
    codes = np.zeros((len(words), 8 * words.shape[1] + 1), np.uint8)
    codes[:, :-1] = np.ascontiguousarray(words).view(np.uint8)
    kept = codes != 0
    kept[:, -1] = True
    return bytes(codes[kept]).decode().split("\0")[:-1]
