"""CIDEr-D (Vedantam et al., 2015), equal to pycocoevalcap's `Cider`. An item's statistic is its score."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Array, Floats, Ints, divide, lengths_of, row_sums
from scoring.metrics.tokenized import LANGUAGE, References, TokenizedMetric, flatten, tokenize_option
from scoring.protocol import Progress
from scoring.text.ngrams import Level, NgramIndex, Vocabulary

_ORDER = 4
_SIGMA = 6.0


@dataclass(frozen=True)
class _Index:
    vocabulary: Vocabulary
    by_item: NgramIndex
    corpus: NgramIndex  # all references as one item, which gives an n-gram the same id wherever it occurs
    idf: list[Floats]  # for each order, by corpus id; the last is for n-grams that no reference has
    weights: list[Floats]  # for each order, (entries,): what one match adds to the cosine, but for the output's norm


class Cider(TokenizedMetric):
    name = "cider"
    title = "CIDEr"
    summary = "CIDEr-D: the tf-idf cosine of n-grams with each reference, for captions; equals pycocoevalcap."
    scale = (0.0, 10.0)
    usual_tokenizer = "ptb"
    options = (tokenize_option("ptb"), LANGUAGE)

    def index(self, references: References) -> _Index:
        vocabulary = Vocabulary(self.tokens(flatten(references)))
        texts = len(vocabulary.references.lengths)
        by_item = NgramIndex(vocabulary.references, lengths_of(references), _ORDER)
        corpus = NgramIndex(vocabulary.references, np.array([texts]), _ORDER)
        index = _Index(vocabulary, by_item, corpus, [], [])
        for level, whole, ids in zip(by_item.levels, corpus.levels, _corpus_ids(corpus, by_item), strict=True):
            items_with = np.bincount(ids, minlength=whole.size + 1)
            index.idf.append(np.log(len(references) / np.maximum(items_with, 1)))
            idf = index.idf[-1].take(ids.take(level.entry_gram))
            norms = _norms(level, idf, texts).take(level.entry_reference)
            index.weights.append(divide(level.entry_count * idf**2, norms))
        return index

    def measure(self, index: _Index, predictions: list[str], progress: Progress) -> Array:
        by_item, item = index.by_item, index.by_item.item_of_reference
        # The output's norm counts its repeats, so words that no reference has must stay distinct here.
        symbols = index.vocabulary.open_symbols(self.tokens(predictions))
        own = NgramIndex(symbols, np.ones(len(predictions), np.int64), _ORDER)
        occurrences = by_item.occurrences(index.vocabulary.closed(symbols))
        similarity = np.zeros(len(item))  # (references,)
        for order, ((level, seen), ids) in enumerate(zip(occurrences, _corpus_ids(index.corpus, own), strict=True)):
            shared = np.minimum(seen.take(level.entry_gram), level.entry_count)
            products = np.bincount(level.entry_reference, shared * index.weights[order], len(item))
            norms = _norms(own.levels[order], index.idf[order].take(ids), len(predictions))
            similarity += divide(products, norms.take(item))
        # The reference scorer measures length in bigrams, which differs from words only for an empty text.
        gap = np.maximum(symbols.lengths - 1, 0).take(item) - np.maximum(by_item.references.lengths - 1, 0)
        similarity *= np.exp(-(gap**2) / (2 * _SIGMA**2))
        return divide(10 * row_sums(similarity, by_item.counts), _ORDER * by_item.counts)

    def warn(self, references: References) -> list[str]:
        alone = ["cider: with one item every idf is 0, so every score is 0"] if len(references) == 1 else []
        return [*super().warn(references), *alone]


def _norms(level: Level, idf: Floats, texts: int) -> Floats:
    """(texts,): the length of each tf-idf vector, given each entry's idf."""
    return np.sqrt(np.bincount(level.entry_reference, (level.entry_count * idf) ** 2, texts))


def _corpus_ids(corpus: NgramIndex, other: NgramIndex) -> Iterator[Ints]:
    """For each order, (grams,): the corpus's id for each of the other's n-grams, or -1."""
    ids, words = np.zeros(len(other.counts), np.int64), corpus.levels[0].size
    for whole, level in zip(corpus.levels, other.levels, strict=True):
        parent, symbol = level.parts()
        parent = ids.take(parent)
        possible = np.flatnonzero((parent >= 0) & (symbol <= words))
        hits, found = whole.find(parent.take(possible), symbol.take(possible))
        ids = np.full(level.size, -1)
        ids[possible.take(hits)] = found
        yield ids
