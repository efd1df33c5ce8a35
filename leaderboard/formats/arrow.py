"""Long columns of text, kept in Arrow.

Making and hashing a Python string for each of a million ids takes several times as long as all the rest of reading.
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

    @cached_property
    def _lengths(self) -> Any:
        return _numbers(self._compute.binary_length(self.array))

    @cached_property
    def _byte_range(self) -> tuple[str, str]:
        used = np.frombuffer(self.array.buffers()[2], np.uint8, self._lengths.sum())
        return chr(used.min(initial=255)), chr(used.max(initial=0))

    @cached_property
    def are_plain(self) -> bool:
        lowest, highest = self._byte_range
        return lowest >= "!" and highest <= "~" and self._lengths.min() > 0 and self._lengths.max() < _LONG

    @cached_property
    def _row_numbers(self) -> Any:
        """The texts as integers, if they are small ones with no leading zero. Those need no hashing."""
        lowest, highest = self._byte_range
        if not (self.are_plain and lowest >= "0" and highest <= "9" and self._lengths.max() < 10):
            return None
        values = _numbers(self.array.cast("int32"))
        is_padded = (values < np.array([0, 0, *10 ** np.arange(1, 9)]).take(self._lengths)).any()
        return None if is_padded or values.max() > 4 * len(self) else values

    @cached_property
    def are_distinct(self) -> bool:
        if self._row_numbers is not None:
            return bool(np.bincount(self._row_numbers).max() == 1)
        ascending = self._compute.less(self.array[:-1], self.array[1:])
        return not ascending.false_count or len(self.array.unique()) == len(self)

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and self.positions([text])[0] >= 0

    def matching(self, pattern: str) -> list[str]:
        return list(ArrowTexts(self.array.filter(self._compute.match_substring_regex(self.array, pattern))))

    def positions(self, values: Sequence[str]) -> NDArray[np.intp]:
        """(values,): where each is in this column, or -1."""
        if not isinstance(values, ArrowTexts):
            self._look_up([value for value in set(values) if value not in self._found])
            return np.array([self._found[value] for value in values], np.intp)
        if (ours := self._row_numbers) is not None and (theirs := values._row_numbers) is not None:
            by_number = np.full(max(ours.max(), theirs.max()) + 1, -1, np.intp)
            by_number[ours] = np.arange(len(ours))
            return np.asarray(by_number.take(theirs))
        places = self._compute.index_in(values.array, self.array)
        positions = np.full(len(values), -1, np.intp)
        positions[_numbers(self._compute.indices_nonzero(places.is_valid()))] = _numbers(places.drop_null())
        return positions

    def _look_up(self, values: list[str]) -> None:
        """Each search reads the whole column, so none is made twice, or for texts with bytes that the column lacks."""
        import pyarrow

        self._found.update(dict.fromkeys(values, -1))
        lowest, highest = map(ord, self._byte_range)
        texts = [value.encode(errors="replace") for value in values]
        if texts := [text for text in texts if not text or (min(text) >= lowest and max(text) <= highest)]:
            # `pyarrow.array` would import pandas, which takes longer than the search.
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
    """The columns of rows that have `width` cells each and no quotes."""
    import pyarrow.csv

    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pyarrow.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
    )
    return [_column(column.chunk(0)) for column in table.columns]


def _column(array: Any) -> Sequence[str]:
    """One of few distinct values, such as labels, becomes a list that holds one string for each."""
    if len(array[:MIN_ROWS].unique()) > MIN_ROWS / 2:
        return ArrowTexts(array)
    codes = array.dictionary_encode()
    return list(np.array(codes.dictionary.to_pylist(), object).take(_numbers(codes.indices)))
