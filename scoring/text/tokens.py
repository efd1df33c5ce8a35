"""A tokenised corpus as integers, so that anything done to a word is done once for all its occurrences."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from scoring.arrays import Array, Ints, encode, lengths_of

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
    def cut_from(text: str, points: Array, starts: Ints, ends: Ints, lengths: Ints) -> "Tokens":
        """The tokens `text[start:end]`, making a Python string only for those not seen to repeat another."""
        twin = _twins(points, starts, ends)
        own = np.flatnonzero(twin == np.arange(len(twin)))
        spans = zip(starts.take(own).tolist(), ends.take(own).tolist(), strict=True)
        words, own_codes = encode([text[start:end] for start, end in spans])
        codes = np.empty(len(twin), np.int64)
        codes[own] = own_codes
        return Tokens(words, codes.take(twin), lengths)

    def rows(self, spellings: list[str] | None = None) -> list[list[str]]:
        """Each text's words, or with `spellings` what stands there for each of `words`."""
        flat = list(map((spellings or self.words).__getitem__, self.codes.tolist()))
        ends = np.cumsum(self.lengths).tolist()
        return [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _twins(points: Array, starts: Ints, ends: Ints) -> Ints:
    """(tokens,): a token that is surely equal to each and is its own twin; failing that, the token itself.

    Up to eight Latin-1 characters fit one integer, and equal integers meet in a hash table.
    """
    tokens = np.arange(len(starts))
    if not len(tokens):
        return tokens
    narrow = np.zeros(len(points) + 8, np.uint8)
    narrow[:-8] = points
    eight_bytes_at = np.ndarray(len(points), "<u8", narrow, strides=(1,))
    fits = ends - starts <= 8
    fits[np.searchsorted(starts, np.flatnonzero(points >= 0xFF), side="right") - 1] = False
    short = np.flatnonzero(fits)
    packed = eight_bytes_at[starts.take(short)] | _FILLER.take((ends - starts).take(short))
    bits = min(len(short).bit_length() + 1, 18)
    slots = (packed * _GOLDEN >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int32)
    table[slots] = tokens[: len(short)]
    other = table.take(slots)
    tokens[short] = np.where(packed.take(other) == packed, short.take(other), short)
    return tokens
