"""A tokenised corpus as integers, so that anything done to a word is done once for all its occurrences."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import and_

import numpy as np

from scoring.arrays import Array, Ints, encode, lengths_of, spans

_ENCODING = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
# What fills the unused bytes of a word of each length, read as a little-endian integer.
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
    def cut_from(points: Array, starts: Ints, ends: Ints, lengths: Ints) -> "Tokens":
        """The tokens `points[start:end]`, making a Python string only for those not seen to repeat another."""
        twin = _twins(points, starts, ends)
        own, unsure = np.flatnonzero(twin == np.arange(len(twin))), np.flatnonzero(twin < 0)
        spelled = np.concatenate([own, unsure])
        sizes = ends.take(spelled) - starts.take(spelled) + 1
        spaced = points.take(spans(starts.take(spelled), sizes))  # each token, and the character after it
        spaced[np.cumsum(sizes) - 1] = ord(" ")
        words = spaced.tobytes().decode(_ENCODING, "surrogatepass").split(" ")[:-1]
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


def _twins(points: Array, starts: Ints, ends: Ints) -> Ints:
    """(tokens,): equal tokens get the same answer, which is one of them or else -1.

    Eight Latin-1 characters fit one integer, and equal integers meet in a hash table.
    """
    twins, sizes = np.full(len(starts), -1), ends - starts
    narrow = np.zeros(len(points) + 24, np.uint8)
    narrow[:-24] = points
    eight_bytes_at = np.ndarray(len(points) + 16, "<u8", narrow, strides=(1,))
    if len(sizes):
        wide = np.flatnonzero(points >= 0xFF)
        holders = np.searchsorted(starts, wide, side="right") - 1
        sizes[holders[(holders >= 0) & (wide < ends.take(holders))]] = 25
    for integers, fits in ((1, sizes <= 8), (3, (sizes > 8) & (sizes <= 24))):
        some = np.flatnonzero(fits)
        at, left = starts.take(some), sizes.take(some)
        parts = [eight_bytes_at[at + 8 * n] | _FILLER.take(left - 8 * n, mode="clip") for n in range(integers)]
        bits = min(len(some).bit_length() + 2, 18)
        hashes = reduce(lambda mixed, part: mixed * _GOLDEN + part, parts) * _GOLDEN
        slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
        table = np.empty(1 << bits, np.int32)
        table[slots] = np.arange(len(some), dtype=np.int32)
        other = table.take(slots)
        twins[some] = np.where(reduce(and_, (part.take(other) == part for part in parts)), some.take(other), -1)
    return twins
