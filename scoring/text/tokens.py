"""A tokenised corpus as integers, so that anything done to a word is done once for all its occurrences."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import chain

import numpy as np

from scoring.arrays import Array, Ints, encode, lengths_of, spans

_ENCODING = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
# What fills the unused bytes of a word of each length, read as a little-endian integer. UTF-8 has no byte 0xFF.
_FILLER = np.array([(2**64 - 1) >> 8 * size << 8 * size for size in range(9)], np.uint64)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode(_ENCODING, "surrogatepass"), np.uint32)


@dataclass(frozen=True)
class Tokens:
    words: list[str]  # each one once
    codes: Ints  # (tokens,): places in `words`, text after text
    lengths: Ints  # (texts,)

    @staticmethod
    def of(texts: Iterable[list[str]]) -> "Tokens":
        rows = list(texts)
        return Tokens(*encode(list(chain.from_iterable(rows))), lengths_of(rows))

    @staticmethod
    def cut_from(data: Array, starts: Ints, ends: Ints, lengths: Ints) -> "Tokens":
        """The tokens `data[start:end]` of UTF-8, making a Python string only for those not seen to repeat another."""
        twin = _twins(data, starts, ends - starts)
        own, unsure = np.flatnonzero(twin == np.arange(len(twin))), np.flatnonzero(twin < 0)
        spelled = np.concatenate([own, unsure])
        sizes = ends.take(spelled) - starts.take(spelled) + 1
        spaced = data.take(spans(starts.take(spelled), sizes))  # each token, and the byte after it
        spaced[np.cumsum(sizes) - 1] = ord(" ")
        words = spaced.tobytes().decode(errors="surrogatepass").split(" ")[:-1]
        words[len(own) :], unsure_codes = encode(words[len(own) :])
        codes = np.empty(len(twin), np.int64)
        codes[own] = np.arange(len(own))
        codes = codes.take(twin)
        codes[unsure] = unsure_codes + len(own)
        return Tokens(words, codes, lengths)

    def rows(self, spellings: list[str] | None = None) -> list[list[str]]:
        """Each text's words, or with `spellings` what stands there for each of `words`."""
        flat = list(map((spellings or self.words).__getitem__, self.codes.tolist()))
        ends = np.cumsum(self.lengths).tolist()
        return [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _twins(data: Array, starts: Ints, sizes: Ints) -> Ints:
    """(tokens,): equal tokens get the same answer, which is one of them or else -1. Eight bytes fit one integer."""
    padded = np.concatenate([data, np.zeros(24, np.uint8)])
    eight_bytes_at = np.ndarray(len(data) + 16, "<u8", padded, strides=(1,))
    heads, long = eight_bytes_at[starts], np.flatnonzero(sizes > 8)
    heads |= _FILLER.take(sizes, mode="clip")
    at, left = starts.take(long), sizes.take(long)
    parts = [heads.take(long), *(eight_bytes_at[at + n] | _FILLER.take(left - n, mode="clip") for n in (8, 16))]
    parts[0][left > 24] = heads[long] = _FILLER[0]  # no token is like this, so none takes these for its twin
    twins, long_twins = _equal_rows([heads]), _equal_rows(parts)
    twins[long] = np.where((long_twins < 0) | (left > 24), -1, long.take(long_twins))
    return twins


def _equal_rows(columns: list[Array]) -> Ints:
    """(rows,): equal rows meet in a hash table. Each gets the row that holds its slot, or -1 if that one differs."""
    size = len(columns[0])
    bits = min(size.bit_length() + 1, 17)
    slots = reduce(lambda mixed, column: mixed * _GOLDEN + column, columns) * _GOLDEN
    slots >>= np.uint64(64 - bits)
    table = np.empty(1 << bits, np.int32)
    table[slots.view(np.int64)] = np.arange(size, dtype=np.int32)
    holders = table.take(slots.view(np.int64)).astype(np.int64)
    for column in columns:
        holders[column.take(holders) != column] = -1
    return holders
