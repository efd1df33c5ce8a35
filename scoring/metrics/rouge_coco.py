"""ROUGE-L as caption benchmarks report it, equal to pycocoevalcap's. An item's statistic is its score."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Array, Ints, divide, lengths_of, owners_of, starts_of
from scoring.metrics.tokenized import LANGUAGE, References, TokenizedMetric, flatten, tokenize_option
from scoring.protocol import Progress

_BETA = 1.2


@dataclass(frozen=True)
class _Index:
    places: list[dict[str, int]]  # for each reference and word, a bit for each place where it stands
    lengths: Ints  # (references,)
    counts: Ints  # (items,)


class RougeCoco(TokenizedMetric):
    name = "rouge_coco"
    title = "ROUGE-L"
    summary = "The F-score of the longest common subsequence, as COCO reports it; equals pycocoevalcap."
    usual_tokenizer = "ptb"
    options = (tokenize_option("ptb"), LANGUAGE)

    def index(self, references: References) -> _Index:
        rows = self._rows(flatten(references))
        return _Index(list(map(_places, rows)), lengths_of(rows), lengths_of(references))

    def measure(self, index: _Index, predictions: list[str], progress: Progress) -> Array:
        rows, item = self._rows(predictions), owners_of(index.counts)
        pairs = zip(item.tolist(), index.places, index.lengths.tolist(), strict=True)
        common = np.array([_common_length(rows[row], places, length) for row, places, length in pairs])
        precision, recall = (
            np.maximum.reduceat(common / lengths, starts_of(index.counts))
            for lengths in (lengths_of(rows)[item], index.lengths)
        )
        return divide((1 + _BETA**2) * precision * recall, recall + _BETA**2 * precision)

    def _rows(self, texts: list[str]) -> list[list[str]]:
        # To the reference scorer an empty text is one empty word, so two empty texts match.
        return [words or [""] for words in self.tokens(texts).rows()]


def _places(words: list[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << place
    return places


def _common_length(words: list[str], places: dict[str, int], length: int) -> int:
    """The longest common subsequence, bit-parallel: a 0 in `row` is a place where the table's row steps up."""
    row = full = (1 << length) - 1
    for where in filter(None, map(places.get, words)):
        matched = row & where
        row = ((row + matched) | (row - matched)) & full
    return length - row.bit_count()
