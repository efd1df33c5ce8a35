"""The references' n-grams as integers, indexed once, so that counting a system's is a few array look-ups.

The index is a trie for each item, built one order at a time: an n-gram is known by the id of its first n - 1 symbols
and its last symbol, and an item's own number is the id of its empty n-gram. Ids are exact, whatever the alphabet.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat

import numpy as np

from scoring.arrays import Ints, encode, lengths_of, owners_of, row_sums, run_starts, stable_sort
from scoring.text.tokenizers import Tokens, code_points

_SLOTS_PER_GRAM = 4
_WINDOW = 1024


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
        return np.maximum(self.lengths[:, None] - np.arange(order), 0)


class Vocabulary:
    """Numbers the words of the references."""

    def __init__(self, references: Tokens) -> None:
        words, codes = encode(references.words)
        self.codes = {word: code for code, word in enumerate(words, 1)}
        self.references = Symbols.of(codes + 1, references.lengths)

    def symbols(self, tokens: Tokens) -> Symbols:
        codes = np.fromiter(map(self.codes.get, tokens.words, repeat(0)), np.int64, len(tokens.words))
        return Symbols.of(codes, tokens.lengths)

    def open_symbols(self, tokens: Tokens) -> Symbols:
        """With numbers of their own, past the references', for other words."""
        words, word_at = encode(tokens.words)
        codes = np.fromiter(map(self.codes.get, words, count(len(self.codes) + 1)), np.int64, len(words))
        return Symbols.of(codes.take(word_at), tokens.lengths)

    def closed(self, symbols: Symbols) -> Symbols:
        """What `symbols` would have given, from the result of `open_symbols`."""
        return Symbols(symbols.stream * (symbols.stream <= len(self.codes)), symbols.lengths)


class Alphabet:
    """Numbers the characters of the references, leaving out white space."""

    def __init__(self, references: Sequence[str]) -> None:
        points, lengths = _unspaced(references)
        # One spare entry at the end takes every higher code point.
        used = np.bincount(points, minlength=int(points.max(initial=0)) + 2) > 0
        used[ord(" ")] = False
        self._codes = np.cumsum(used) * used
        self.references = Symbols(self._codes.take(points), lengths)

    def symbols(self, texts: Sequence[str]) -> Symbols:
        points, lengths = _unspaced(texts)
        return Symbols(self._codes.take(points, mode="clip"), lengths)


def _unspaced(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Code points, with a space only after each text."""
    packed = ["".join(text.split()) for text in texts]
    return code_points(" ".join(packed) + " "), lengths_of(packed)


class Level:
    """The distinct n-grams of one order within each item's references, numbered item by item.

    An entry says that a reference has an n-gram, and how often. Entries are ordered by n-gram.
    """

    def __init__(self, keys: Ints, base: int, parents: int, entries: tuple[Ints, Ints, Ints]) -> None:
        self.size = len(keys)
        self.entry_gram, self.entry_reference, self.entry_count = entries
        self.base = base
        self._keys = np.append(keys, np.iinfo(np.int64).max)  # parent * base + symbol, ascending
        # A hash table with one probe. A slot is near its parent's, so look-ups walk through memory as the text does.
        self._stride = -(-_SLOTS_PER_GRAM * self.size // max(parents, 1))
        parent, symbol = self.parts()
        slots = parent * self._stride + _scatter(symbol)
        ids = np.arange(self.size, dtype=np.int32)
        self._table = np.full(parents * self._stride + _WINDOW, self.size, np.int32)
        self._table[slots] = ids
        self._shared = np.zeros(len(self._table), bool)
        self._shared[slots[self._table.take(slots) != ids]] = True

    def parts(self) -> tuple[Ints, Ints]:
        """(grams,) twice: the id of each n-gram without its last symbol, and that symbol."""
        parent = self._keys[:-1] // self.base
        return parent, self._keys[:-1] - parent * self.base

    @cached_property
    def most(self) -> Ints:
        """(grams,): the most times that any one reference has each."""
        return np.maximum.reduceat(self.entry_count, np.flatnonzero(run_starts(self.entry_gram)))

    def find(self, parent: Ints, symbol: Ints) -> tuple[Ints, Ints]:
        """Which of these n-grams the references have, and their ids."""
        keys = parent * self.base + symbol
        slots = parent * self._stride + _scatter(symbol)
        ids = self._table.take(slots).astype(np.int64)
        found = self._keys.take(ids) == keys
        doubtful = np.flatnonzero(self._shared.take(slots) > found)
        sought = keys.take(doubtful)
        ids[doubtful] = searched = np.searchsorted(self._keys, sought)
        found[doubtful] = self._keys.take(searched) == sought
        hits = np.flatnonzero(found)
        return hits, ids.take(hits)


def _scatter(symbol: Ints) -> Ints:
    return (symbol * 633) & (_WINDOW - 1)  # 633 / 1024 is near the golden ratio, which spreads neighbours best


class NgramIndex:
    """`references` holds each item's references in turn, `counts[i]` of them for item i."""

    def __init__(self, references: Symbols, counts: Ints, order: int) -> None:
        self.references = references
        self.counts = counts
        self.item_of_reference = owners_of(counts)
        self.levels: list[Level] = []
        stream = references.stream
        base = int(stream.max()) + 1
        reference_at = owners_of(references.lengths + 1)
        position = np.flatnonzero(stream)  # where each n-gram ends
        parent, parents = self.item_of_reference[reference_at[position]], len(counts)
        for _ in range(order):
            keys, source = stable_sort(parent * base + stream.take(position))
            position = position.take(source)
            new_gram = run_starts(keys)
            gram, reference = np.cumsum(new_gram) - 1, reference_at.take(position)
            first = np.flatnonzero(new_gram | run_starts(reference))
            entries = gram.take(first), reference.take(first), np.diff(first, append=len(keys))
            self.levels.append(Level(keys[new_gram], base, parents, entries))
            position += 1
            goes_on = np.flatnonzero(stream.take(position))
            position, parent, parents = position.take(goes_on), gram.take(goes_on), self.levels[-1].size

    @cached_property
    def grams_per_item(self) -> list[Ints]:
        """(items,) for each order."""
        sizes, item = [], np.arange(len(self.counts))
        for level in self.levels:
            item = item.take(level.parts()[0])
            sizes.append(np.bincount(item, minlength=len(self.counts)))
        return sizes

    def occurrences(self, predictions: Symbols) -> Iterator[tuple[Level, Ints]]:
        """For each order, (grams,): how often each item's prediction has each n-gram of that item's references."""
        stream = predictions.stream
        position = np.flatnonzero(stream)
        parent = owners_of(predictions.lengths + 1).take(position)
        for level in self.levels:
            hits, parent = level.find(parent, stream.take(position))
            position = position.take(hits) + 1
            yield level, np.bincount(parent, minlength=level.size)

    def matches_any(self, predictions: Symbols) -> Ints:
        """(items, order): matching n-grams, each counted at most as often as some one reference has it."""
        counted = zip(self.occurrences(predictions), self.grams_per_item, strict=True)
        return np.column_stack([row_sums(np.minimum(seen, level.most), sizes) for (level, seen), sizes in counted])

    def matches_each(self, predictions: Symbols) -> Ints:
        """(references, order): n-grams that each reference shares with its item's prediction."""
        size = len(self.item_of_reference)
        columns = [
            np.bincount(level.entry_reference, np.minimum(seen.take(level.entry_gram), level.entry_count), size)
            for level, seen in self.occurrences(predictions)
        ]
        return np.column_stack(columns).astype(np.int64)
