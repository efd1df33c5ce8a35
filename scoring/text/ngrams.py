"""The references' n-grams as integers, indexed once, so that counting a system's is a few array look-ups.

The index is a trie for each item, built one order at a time: an n-gram is known by the id of its first n - 1 symbols
and its last symbol, and an item's own number is the id of its empty n-gram. Ids are exact, whatever the alphabet.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat

import numpy as np

from scoring.arrays import Array, Ints, lengths_of, owners_of, run_starts, spans, stable_sort, starts_of
from scoring.text.tokenizers import is_space
from scoring.text.tokens import Tokens, code_points

# Symbols are numbered by frequency. Each below this one has a bit of its own in a mask; the rest share the last.
_RARE = 63
_BITS = np.uint64(1) << np.arange(_RARE + 1, dtype=np.uint64)
# With up to this many for each item, a table with gaps is quicker to go through than a list of entries.
_FEW_REFERENCES = 4


@dataclass(frozen=True)
class Symbols:
    """Texts as integers from 1, each followed by a 0. What the references lack is 0 too, and matches nothing."""

    stream: Ints  # (symbols + texts,)
    lengths: Ints  # (texts,)

    @staticmethod
    def of(symbols: Ints, lengths: Ints) -> "Symbols":
        return Symbols(np.insert(symbols, np.cumsum(lengths), 0), lengths)

    def ngram_totals(self, order: int) -> Ints:
        """(texts, order): how many n-grams of each order each text has."""
        return np.asarray(np.maximum(self.lengths[:, None] - np.arange(order), 0))


class Vocabulary:
    """Numbers the words of the references."""

    def __init__(self, references: Tokens) -> None:
        ranks = _ranks(np.bincount(references.codes))
        self.codes = dict(zip(references.words, ranks.tolist(), strict=True))
        self.references = Symbols.of(ranks.take(references.codes), references.lengths)

    def symbols(self, tokens: Tokens) -> Symbols:
        return self._symbols(tokens, repeat(0))

    def open_symbols(self, tokens: Tokens) -> Symbols:
        """With numbers of their own, past the references', for other words."""
        return self._symbols(tokens, count(len(self.codes) + 1))

    def closed(self, symbols: Symbols) -> Symbols:
        """What `symbols` would have given, from the result of `open_symbols`."""
        return Symbols(symbols.stream * (symbols.stream <= len(self.codes)), symbols.lengths)

    def _symbols(self, tokens: Tokens, unknown: Iterator[int]) -> Symbols:
        codes = np.fromiter(map(self.codes.get, tokens.words, unknown), np.int64, len(tokens.words))
        return Symbols.of(codes.take(tokens.codes), tokens.lengths)


class Alphabet:
    """Numbers the characters of the references, leaving out white space."""

    def __init__(self, references: Sequence[str]) -> None:
        points, lengths = _unspaced(references)
        # One spare entry at the end takes every higher code point.
        frequencies = np.bincount(points, minlength=int(points.max()) + 2)
        frequencies[ord(" ")] = 0
        self._codes = _ranks(frequencies)
        self.references = Symbols(self._codes.take(points), lengths)

    def symbols(self, texts: Sequence[str]) -> Symbols:
        points, lengths = _unspaced(texts)
        return Symbols(self._codes.take(points, mode="clip"), lengths)


def _unspaced(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Code points, with a space only after each text."""
    points = code_points(" ".join(texts) + " ")
    ends = np.cumsum(lengths_of(texts) + 1) - 1
    keep = ~is_space(points)
    keep[ends] = True
    kept = np.flatnonzero(keep)
    return points.take(kept), np.diff(np.searchsorted(kept, ends), prepend=-1) - 1


def _ranks(frequencies: Ints) -> Ints:
    """1 for the most frequent, and so on; 0 for what never occurs."""
    ranks, used = np.zeros(len(frequencies), np.int64), np.flatnonzero(frequencies)
    ranks[used[np.argsort(-frequencies[used], kind="stable")]] = np.arange(1, len(used) + 1)
    return ranks


class Level:
    """The distinct n-grams of one order within each item's references, numbered item by item.

    An entry says that a reference has an n-gram, and how often. Entries are ordered by n-gram.
    """

    def __init__(self, keys: Ints, width: int, parents: int, entries: tuple[Ints, Ints, Ints]) -> None:
        self.size = len(keys)
        self.entry_gram, self.entry_reference, self.entry_count = entries
        self._keys = keys  # parent << width | symbol, ascending
        self._width = width
        # For each parent, a mask of the symbols that can follow it, and the id of the first such n-gram.
        parent, symbol = self.parts()
        rare = np.flatnonzero(symbol >= _RARE)
        bits = _BITS.take(symbol, mode="clip")
        bits[rare] = 0
        self._masks = np.zeros(parents, np.uint64)
        np.add.at(self._masks, parent, bits)  # the bits are distinct, and numpy adds faster than it ORs
        self._masks[parent.take(rare)] |= _BITS[_RARE]
        self._first = starts_of(np.bincount(parent, minlength=parents))

    def parts(self) -> tuple[Ints, Ints]:
        """(grams,) twice: the id of each n-gram without its last symbol, and that symbol."""
        return self._keys >> self._width, self._keys & ((1 << self._width) - 1)

    def first_after(self, parents: Ints) -> Ints:
        """The id of the first n-gram whose parent is this one or a later one."""
        return np.searchsorted(self._keys, parents << self._width)

    def find(self, parent: Ints, symbol: Ints) -> tuple[Ints, Ints]:
        """Which of these n-grams the references have, and their ids."""
        mask, bit = self._masks.take(parent), _BITS.take(symbol, mode="clip")
        found = (mask & bit) != 0
        # Children are in order of symbol, so the bits below a symbol's count the children before its own.
        bit -= np.uint64(1)
        mask &= bit
        ids = self._first.take(parent)
        ids += np.bitwise_count(mask)
        if len(rare := np.flatnonzero(found & (symbol >= _RARE))):
            keys = parent.take(rare) << self._width | symbol.take(rare)
            # The first rare child is most often the only one.
            others = np.flatnonzero(self._keys.take(ids.take(rare)) != keys)
            rare, keys = rare.take(others), keys.take(others)
            ids[rare] = searched = np.searchsorted(self._keys, keys)
            found[rare] = self._keys.take(searched, mode="clip") == keys
        hits = np.flatnonzero(found)
        return hits, ids.take(hits)


class NgramIndex:
    """`references` holds each item's references in turn, `counts[i]` of them for item i."""

    def __init__(self, references: Symbols, counts: Ints, order: int) -> None:
        self.references = references
        self.counts = counts
        self.item_of_reference = owners_of(counts)
        self.levels: list[Level] = []
        stream = references.stream
        width = int(stream.max()).bit_length()
        reference_at = owners_of(references.lengths + 1)
        position: Ints = np.flatnonzero(stream)  # where each n-gram ends
        keys: Ints = self.item_of_reference.take(reference_at.take(position)) << width | stream.take(position)
        parents = len(counts)
        while True:
            keys, position = stable_sort(keys, position)
            new_gram = run_starts(keys)
            gram, reference = np.cumsum(new_gram, dtype=np.int64), reference_at.take(position)
            gram -= 1
            first = np.flatnonzero(new_gram | run_starts(reference))
            entries = gram.take(first), reference.take(first), np.diff(first, append=len(keys))
            self.levels.append(Level(keys.compress(new_gram), width, parents, entries))
            if len(self.levels) == order:
                return
            position += 1
            symbol = stream.take(position)
            gram <<= width
            gram |= symbol
            goes_on = symbol != 0
            keys, position, parents = gram[goes_on], position[goes_on], self.levels[-1].size

    def occurrences(self, predictions: Symbols) -> Iterator[tuple[Level, Ints]]:
        """For each order, (grams,): how often each item's prediction has each n-gram of that item's references."""
        stream = predictions.stream
        position = np.flatnonzero(stream != 0)
        parent = owners_of(predictions.lengths + 1).take(position)
        for level in self.levels:
            hits, parent = level.find(parent, stream.take(position))
            position = position.take(hits) + 1
            yield level, np.bincount(parent, minlength=level.size)

    def matches(self, predictions: Symbols) -> Ints:
        """(references, order): n-grams that each reference shares with its item's prediction."""
        size, columns = len(self.item_of_reference), []
        narrow = np.min_scalar_type(max(predictions.lengths.max(), self.references.lengths.max()))
        for order, (level, seen) in enumerate(self.occurrences(predictions)):
            if self.counts.max() <= _FEW_REFERENCES:
                times, items, starts = self._tables[order]
                sums = np.zeros((len(self.counts), len(times)), np.int64)
                sums[items] = np.add.reduceat(np.minimum(times, seen.astype(narrow)), starts, axis=1, dtype=narrow).T
                columns.append(sums[self.item_of_reference, self._places])
            else:
                shared = np.minimum(seen.take(level.entry_gram), level.entry_count)
                columns.append(np.bincount(level.entry_reference, shared, size))
        return np.column_stack(columns).astype(np.int64)

    @cached_property
    def _places(self) -> Ints:
        """(references,): each one's place among its item's."""
        return spans(np.zeros_like(self.counts), self.counts)

    @cached_property
    def _tables(self) -> list[tuple[Array, Ints, Ints]]:
        """For each order, the entries as a table of (places, grams); the items that have grams; where those start."""
        tables: list[tuple[Array, Ints, Ints]] = []
        bounds: Ints = np.arange(len(self.counts) + 1)  # between the items' n-grams of the order before
        for level in self.levels:
            times = np.zeros((self.counts.max(), level.size), np.min_scalar_type(level.entry_count.max(initial=0)))
            if len(times) == 1:
                times[0] = level.entry_count
            else:
                times[self._places.take(level.entry_reference), level.entry_gram] = level.entry_count
            bounds = level.first_after(bounds)
            items = np.flatnonzero(np.diff(bounds))
            tables.append((times, items, bounds.take(items)))
        return tables


def clipped_matches(texts: Tokens, counts: Ints, order: int) -> list[Ints]:
    """(items,) for each order: a prediction's n-grams, each counted at most as often as one reference has it.

    `texts` holds the predictions and then the references. For one system this is quicker than building an index:
    each n-gram is one integer that also holds its item and its text, so one sort brings the equal ones together.
    """
    items, base, shift = len(counts), len(texts.words) + 2, int(counts.max()).bit_length()
    # Predictions end in 0 and references in 1, so an n-gram that runs over the end of its text matches nothing.
    ends = np.arange(len(texts.lengths)) >= items
    stream = np.append(np.insert(texts.codes + 2, np.cumsum(texts.lengths), ends), [1] * order)
    gram = np.repeat(np.append(np.arange(items), owners_of(counts)), texts.lengths + 1)
    place = np.repeat(np.append(np.zeros_like(counts), spans(np.ones_like(counts), counts)), texts.lengths + 1)
    item_starts, distinct, found = starts_of(np.bincount(gram)), items, []
    for length in range(order):
        if distinct * base << shift >= 2**63:
            gram, distinct = np.unique(gram, return_inverse=True)[1], len(gram)
        gram, distinct = gram * base + stream[length : length + len(gram)], distinct * base
        keys = gram << shift | place
        keys.sort()
        found.append(np.add.reduceat(_clipped(keys, 1 << shift), item_starts))
    return found


def _clipped(keys: Ints, places: int) -> Ints:
    """(keys,): a shared n-gram's clipped count, at one of its keys. The prediction's key is a multiple of `places`."""
    step, is_predicted = np.diff(keys), keys[:-1] & (places - 1) == 0
    clipped = np.zeros(len(keys), np.int64)
    clipped[:-1] = shared = is_predicted & (step > 0) & (step < places)
    if len(often := np.flatnonzero(shared[1:] & (step[:-1] == 0)) + 1):
        begins, ends = np.searchsorted(keys, keys.take(often)), np.searchsorted(keys, keys.take(often) + places)
        sizes = ends - often - 1
        runs = np.flatnonzero(run_starts(keys.take(spans(often + 1, sizes))))  # an n-gram in one reference
        limits = np.maximum.reduceat(np.diff(runs, append=sizes.sum()), np.searchsorted(runs, starts_of(sizes)))
        clipped[often] = np.minimum(often + 1 - begins, limits)
    return clipped
