"""METEOR as Banerjee and Lavie (2005) define it, with counts pooled over the corpus.

An item's statistics are its matches, chunks, predicted words and reference words, against its best reference.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scoring.arrays import Array, Floats, Ints, divide, first_largest, lengths_of, owners_of
from scoring.metrics.meteor import STAGES, StagedMetric, meteor_formula
from scoring.metrics.tokenized import LANGUAGE, References, flatten, tokenize_option
from scoring.protocol import Progress
from scoring.text.alignment import Alignment
from scoring.text.wordnet import synonyms


@dataclass(frozen=True)
class _Text:
    words: list[str]
    stems: list[str]


class Meteor2005(StagedMetric):
    name = "meteor2005"
    title = "METEOR 2005"
    summary = "METEOR as its paper defines it: the alignment with the fewest crossings, and counts pooled over items."
    options = (tokenize_option("13a"), STAGES, LANGUAGE)

    def index(self, references: References) -> tuple[list[_Text], Ints]:
        return self._texts(flatten(references)), lengths_of(references)

    def measure(self, index: tuple[list[_Text], Ints], predictions: list[str], progress: Progress) -> Array:
        references, per_item = index
        texts = self._texts(predictions)
        pairs = zip(owners_of(per_item).tolist(), references, strict=True)
        counts = np.array([self._counts(texts[item], reference) for item, reference in pairs])  # (references, 4)
        return counts[first_largest(_score(counts), per_item)]

    def combine(self, sums: Floats, items: Floats) -> Floats:
        return _score(sums)

    def explain(self, sums: Floats, items: int) -> dict[str, Any]:
        matches, chunks, predicted, reference = sums
        return {
            "precision": float(divide(matches, predicted)),
            "recall": float(divide(matches, reference)),
            "matches": int(matches),
            "chunks": int(chunks),
        }

    def _texts(self, texts: list[str]) -> list[_Text]:
        tokens = self.tokens(texts)
        words = [word.lower() for word in tokens.words]
        return list(map(_Text, tokens.rows(words), tokens.rows(list(map(self.stem(), words)))))

    def _counts(self, prediction: _Text, reference: _Text) -> tuple[int, int, int, int]:
        alignment = Alignment(len(prediction.words), len(reference.words))
        if "exact" in self.stages:
            alignment.match_equal(prediction.words, reference.words)
        if "stem" in self.stages:
            alignment.match_equal(prediction.stems, reference.stems)
        if "synonym" in self.stages:
            alignment.match_related(prediction.words, reference.words, synonyms)
        return len(alignment.links), alignment.chunks(), len(prediction.words), len(reference.words)


def _score(counts: Array) -> Floats:
    return meteor_formula(counts, alpha=0.9, beta=3.0, gamma=0.5)
