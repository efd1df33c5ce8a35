"""Long columns of text, kept in Arrow.

Making and hashing a Python string for each of a million ids takes several times as long as all the rest of reading.
`pyarrow.array` would import pandas, so arrays are made from buffers.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Below this many rows, lists are quicker than importing Arrow.
MIN_ROWS = 20_000
_LONG = 100


class ArrowTexts(Sequence[str]):
    def __init__(self, array: Any) -> None:
        from pyarrow import compute

        self.array, self._compute = array, compute
        self._found: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, at: Any) -> Any:
        return self.array[at].as_py() if isinstance(at, int) else list(map(self.__getitem__, range(len(self))[at]))

    def __iter__(self) -> Iterator[str]:
        texts: list[str] = self.array.to_pylist()
        return iter(texts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and self.positions([text])[0] >= 0

    @cached_property
    def _lengths(self) -> Any:
        return _numbers(self._compute.binary_length(self.array))

    @cached_property
    def _byte_range(self) -> range:
        used = np.frombuffer(self.array.buffers()[2], np.uint8, self._lengths.sum())
        return range(used.min(initial=255), int(used.max(initial=0)) + 1)

    @cached_property
    def are_plain(self) -> bool:
        lengths, used = self._lengths, self._byte_range
        return used.start > ord(" ") and used.stop <= 127 and lengths.min() > 0 and lengths.max() < _LONG

    @property
    def _prefix(self) -> str:
        return str(self[0]).rstrip("0123456789")

    @cached_property
    def _counters(self) -> Any:
        """The number in each text, if all are like `7` or `test-0007`. Such ids need no hashing."""
        compute, prefix = self._compute, self._prefix
        if not prefix.isascii() or self._lengths.max() > len(prefix) + 9:
            return None
        digits = compute.binary_replace_slice(self.array, 0, len(prefix), "") if prefix else self.array
        if compute.starts_with(self.array, prefix).false_count or compute.ascii_is_decimal(digits).false_count:
            return None
        numbers = _numbers(digits.cast("uint32"))
        return numbers if numbers.max() < 4 * len(self) else None

    @cached_property
    def are_distinct(self) -> bool:
        if self._counters is not None and np.diff(np.sort(self._counters)).all():
            return True
        ascending = self._compute.less(self.array[:-1], self.array[1:])
        return not ascending.false_count or len(self.array.unique()) == len(self)

    def matching(self, pattern: str) -> list[str]:
        return list(ArrowTexts(self.array.filter(self._compute.match_substring_regex(self.array, pattern))))

    def positions(self, values: Sequence[str]) -> NDArray[np.intp]:
        """(values,): where each is in this column, or -1."""
        if not isinstance(values, ArrowTexts):
            self._look_up(set(values) - self._found.keys())
            return np.array([self._found[value] for value in values], np.intp)
        ours, theirs = self._counters, values._counters
        if ours is not None and theirs is not None and self._prefix == values._prefix:
            by_number = np.full(max(ours.max(), theirs.max()) + 1, -1, np.int32)
            by_number[ours] = np.arange(len(ours), dtype=np.int32)
            rows = by_number.take(theirs)
            if rows.min() >= 0 and np.array_equal(self._lengths.take(rows), values._lengths):
                return np.asarray(rows, np.intp)
        places = self._compute.index_in(values.array, self.array)
        positions = np.full(len(values), -1, np.intp)
        positions[_numbers(self._compute.indices_nonzero(places.is_valid()))] = _numbers(places.drop_null())
        return positions

    def _look_up(self, values: set[str]) -> None:
        """Each search reads the whole column, so none is made twice, or for texts with bytes that the column lacks."""
        import pyarrow

        self._found.update(dict.fromkeys(values, -1))
        used = set(self._byte_range)
        if texts := [text for value in values if used.issuperset(text := value.encode(errors="replace"))]:
            buffers = np.cumsum([0, *map(len, texts)], dtype=np.int32), b"".join(texts)
            few = pyarrow.StringArray.from_buffers(len(texts), *map(pyarrow.py_buffer, buffers))
            rows = self._compute.indices_nonzero(self._compute.is_in(self.array, few))
            self._found.update(zip(self.array.take(rows).to_pylist(), rows.to_pylist(), strict=True))


def _numbers(array: Any) -> Any:
    """`to_numpy` would import pandas."""
    return np.from_dlpack(array)


def matching(texts: Sequence[str], pattern: str) -> list[str]:
    """The texts in which a regular expression is found."""
    return texts.matching(pattern) if isinstance(texts, ArrowTexts) else list(filter(re.compile(pattern).search, texts))


def are_plain(texts: Sequence[str]) -> bool:
    """Whether each is a short word of printable ASCII, as most ids are."""
    return texts.are_plain if isinstance(texts, ArrowTexts) else not matching(texts, f"[^!-~]|^$|^.{{{_LONG}}}")


def are_distinct(texts: Sequence[str]) -> bool:
    return texts.are_distinct if isinstance(texts, ArrowTexts) else len(set(texts)) == len(texts)


def split_columns(data: bytes, separator: str, width: int) -> list[Sequence[str]]:
    """The columns of rows that have no quotes. Raises `ValueError` unless each row has `width` cells."""
    import pyarrow.csv

    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pyarrow.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pyarrow.string())),
    )
    del data
    columns = list(map(_column, table.columns))
    del table
    pyarrow.default_memory_pool().release_unused()
    return columns


def _column(chunks: Any) -> Sequence[str]:
    """One of few distinct values, such as labels, becomes a list that holds one string for each."""
    if len(chunks[:MIN_ROWS].unique()) > MIN_ROWS / 2:
        return ArrowTexts(chunks.combine_chunks())
    codes = chunks.dictionary_encode().combine_chunks()
    shared: list[str] = np.array(codes.dictionary.to_pylist(), object)[_numbers(codes.indices)].tolist()
    return shared
