"""chrF and chrF++ (Popović, 2015 and 2017), equal to sacreBLEU's.

An item's statistics are the predicted, reference and matching n-grams of each order, against its best reference.
"""

import string
from dataclasses import dataclass
from typing import Any

import numpy as np

from scoring.arrays import Array, Floats, Ints, divide, first_largest, lengths_of
from scoring.metrics.tokenized import LANGUAGE, LOWERCASE, References, blocks, flatten
from scoring.options import Option, integer, number
from scoring.protocol import Progress, TextMetric
from scoring.text.ngrams import Alphabet, NgramIndex, Symbols, Vocabulary
from scoring.text.tokens import Tokens

_CHARACTER_ORDER = 6
_BLOCK_CHARACTERS = 2**16
_EPSILON = 1e-16
_PUNCTUATION = frozenset(string.punctuation)
_Streams = tuple[list[str], ...]
"""Every item's first reference, every item's second, and so on."""


@dataclass(frozen=True)
class _Block:
    """The index of some neighbouring items."""

    items: slice
    alphabet: Alphabet
    characters: NgramIndex
    words: tuple[Vocabulary, NgramIndex] | None

    def counts(self, texts: list[str]) -> Ints:
        """(indexed texts, orders, 3): the n-grams of the item's text, of the indexed one, and of both."""
        parts = [_counts(self.characters, self.alphabet.symbols(texts))]
        if self.words:
            vocabulary, ngrams = self.words
            parts.append(_counts(ngrams, vocabulary.symbols(Tokens.of(map(_words, texts)))))
        return np.concatenate(parts, axis=1)


class Chrf(TextMetric):
    name = "chrf"
    title = "chrF"
    summary = "The F-score of character n-grams, and of word n-grams too in chrF++; equals sacreBLEU."
    scale = (0.0, 100.0)
    options = (
        Option("word_order", "0", "the longest word n-gram; 2 gives chrF++", integer(0, 16)),
        Option("beta", "2", "how many times as much recall counts as precision", number(0, 1000)),
        LOWERCASE,
        Option.flag("eps_smoothing", "average F over all orders, as chrF++.py, NLTK and Moses do"),
        LANGUAGE,
    )

    def configure(self) -> None:
        del self.settings["language"]
        self.title = "chrF" + "+" * self.settings["word_order"]

    def index(self, references: References) -> list[_Block]:
        return [self._block(references, items) for items in blocks(references, _BLOCK_CHARACTERS)]

    def _block(self, references: References, items: slice) -> _Block:
        texts, counts = self._cased(flatten(references[items])), lengths_of(references[items])
        words = None
        if order := self.settings["word_order"]:
            vocabulary = Vocabulary(Tokens.of(map(_words, texts)))
            words = vocabulary, NgramIndex(vocabulary.references, counts, order)
        alphabet = Alphabet(texts)
        return _Block(items, alphabet, NgramIndex(alphabet.references, counts, _CHARACTER_ORDER), words)

    def index_once(self, references: References) -> list[_Block] | _Streams:
        """Matching is mutual, so with several references for each item it is less work to index the predictions."""
        is_even = len(set(map(len, references))) == 1 and len(references[0]) > 1
        return tuple(map(list, zip(*references, strict=True))) if is_even else self.index(references)

    def measure(self, index: list[_Block] | _Streams, predictions: list[str], progress: Progress) -> Array:
        if isinstance(index, tuple):
            predicted = self.index([(text,) for text in predictions])
            by_stream = np.stack([self._matched(predicted, stream) for stream in index], axis=1)
            counts, references = (
                by_stream.reshape(-1, *by_stream.shape[2:])[:, :, [1, 0, 2]],
                np.full(len(predictions), len(index)),
            )
        else:
            counts, references = (
                self._matched(index, predictions),
                np.concatenate([block.characters.counts for block in index]),
            )
        # Predicted n-grams of an order that the reference is too short for do not count.
        counts[:, :, 0] *= counts[:, :, 1] > 0
        counts = counts.reshape(len(counts), -1)
        return counts[first_largest(self._f_score(counts), references)]

    def _matched(self, index: list[_Block], texts: list[str]) -> Ints:
        return np.concatenate([block.counts(self._cased(texts[block.items])) for block in index])

    def combine(self, sums: Floats, items: Floats) -> Floats:
        return self._f_score(sums)

    def explain(self, sums: Floats, items: int) -> dict[str, Any]:
        precision, recall = _mean_rates(sums[None])
        return {"precision": float(100 * precision[0]), "recall": float(100 * recall[0])}

    def _cased(self, texts: list[str]) -> list[str]:
        return [text.lower() for text in texts] if self.settings["lowercase"] else texts

    def _f_score(self, counts: Array) -> Floats:
        """(rows, orders * 3) -> (rows,). Rounding decides between references that tie, so sums go left to right."""
        weight = self.settings["beta"] ** 2
        if not self.settings["eps_smoothing"]:
            precision, recall = _mean_rates(counts)
            return 100 * divide((1 + weight) * precision * recall, weight * precision + recall)
        predicted, reference, matches = counts[:, 0::3], counts[:, 1::3], counts[:, 2::3]
        precision, recall = divide(matches, predicted, _EPSILON), divide(matches, reference, _EPSILON)
        scores = divide((1 + weight) * precision * recall, weight * precision + recall, _EPSILON)
        return np.asarray(100 * scores.cumsum(axis=1)[:, -1] / scores.shape[1])


def _mean_rates(counts: Array) -> tuple[Floats, Floats]:
    """Precision and recall, each (rows,), averaged over the orders that both sides have."""
    predicted, reference, matches = counts[:, 0::3], counts[:, 1::3], counts[:, 2::3]
    orders = ((predicted > 0) & (reference > 0)).sum(axis=1)
    precision, recall = (divide(matches, total).cumsum(axis=1)[:, -1] for total in (predicted, reference))
    return divide(precision, orders), divide(recall, orders)


def _counts(ngrams: NgramIndex, texts: Symbols) -> Ints:
    order = len(ngrams.levels)
    totals = texts.ngram_totals(order)[ngrams.item_of_reference], ngrams.references.ngram_totals(order)
    return np.stack([*totals, ngrams.matches(texts)], axis=2)


def _words(text: str) -> list[str]:
    """Words lose one punctuation mark to a token of its own: the last character, or else the first."""
    words: list[str] = []
    for word in text.split():
        if len(word) > 1 and word[-1] in _PUNCTUATION:
            words += word[:-1], word[-1]
        elif len(word) > 1 and word[0] in _PUNCTUATION:
            words += word[0], word[1:]
        else:
            words.append(word)
    return words
