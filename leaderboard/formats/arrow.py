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


class ArrowTexts(Sequence[str]):
    def __init__(self, array: Any) -> None:
        from pyarrow import compute

        self.array, self._compute = array, compute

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
    def are_distinct(self) -> bool:
        return len(self.array.unique()) == len(self)

    def matching(self, pattern: str) -> list[str]:
        return list(ArrowTexts(self.array.filter(self._compute.match_substring_regex(self.array, pattern))))

    def positions(self, values: Sequence[str]) -> NDArray[np.intp]:
        """(values,): where each is in this column, or -1."""
        import pyarrow

        if not isinstance(values, ArrowTexts):
            # `pyarrow.array` would import pandas, which takes longer than the search.
            texts = [value.encode(errors="replace") for value in values]
            buffers = np.cumsum([0, *map(len, texts)], dtype=np.int32), b"".join(texts)
            few = pyarrow.StringArray.from_buffers(len(texts), *map(pyarrow.py_buffer, buffers))
            rows = self._compute.indices_nonzero(self._compute.is_in(self.array, few))
            found = dict(zip(self.array.take(rows).to_pylist(), rows.to_pylist(), strict=True))
            return np.array([found.get(value, -1) for value in values], np.intp)
        places = self._compute.index_in(values.array, self.array)
        positions = np.full(len(values), -1, np.intp)
        positions[_numbers(self._compute.indices_nonzero(places.is_valid()))] = _numbers(places.drop_null())
        return positions


def _numbers(array: Any) -> Any:
    """`to_numpy` would import pandas."""
    return np.from_dlpack(array)


def matching(texts: Sequence[str], pattern: str) -> list[str]:
    """The texts in which a regular expression is found."""
    return texts.matching(pattern) if isinstance(texts, ArrowTexts) else list(filter(re.compile(pattern).search, texts))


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
