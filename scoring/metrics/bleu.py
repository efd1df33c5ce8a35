"""BLEU (Papineni et al., 2002), equal to sacreBLEU's.

An item's statistics are its length, its closest reference's length, then matching and total n-grams of each order.
"""

from typing import Any

import numpy as np

from scoring.arrays import Array, Floats, Ints, divide, first_largest, lengths_of, row_sums
from scoring.metrics.tokenized import LANGUAGE, LOWERCASE, References, TokenizedMetric, blocks, flatten, tokenize_option
from scoring.options import Option, choice, integer
from scoring.protocol import Progress
from scoring.statistics import Statistics
from scoring.text.ngrams import NgramIndex, Symbols, Vocabulary, clipped_matches
from scoring.text.tokens import Tokens

_FLOOR = 0.1
_BLOCK_CHARACTERS = 2**17


class _Index:
    def __init__(self, references: Tokens, counts: Ints, order: int) -> None:
        self.vocabulary = Vocabulary(references)
        self.ngrams = NgramIndex(self.vocabulary.references, counts, order)
        self._limits: list[Ints] = []  # for each order, (grams,): the most times that any one reference has each
        self._sizes: list[Ints] = []  # for each order, (items,): how many of those n-grams are each item's
        item = np.arange(len(counts))
        for level in self.ngrams.levels:
            item = item.take(level.parts()[0])
            self._limits.append(np.zeros(level.size, np.int64))
            np.maximum.at(self._limits[-1], level.entry_gram, level.entry_count)
            self._sizes.append(np.bincount(item, minlength=len(counts)))

    def clipped_matches(self, predictions: Symbols) -> list[Ints]:
        """(items,) for each order."""
        orders = zip(self.ngrams.occurrences(predictions), self._limits, self._sizes, strict=True)
        return [row_sums(np.minimum(seen, limits), sizes) for (_, seen), limits, sizes in orders]


def _statistics(lengths: Ints, reference_lengths: Ints, counts: Ints, matches: list[Ints]) -> Array:
    excess = reference_lengths - np.repeat(lengths, counts)  # (references,)
    closest = first_largest(-2 * np.abs(excess) - (excess > 0), counts)  # the shorter on a tie
    totals = np.maximum(lengths[:, None] - np.arange(len(matches)), 0)
    return np.column_stack([lengths, reference_lengths[closest], *matches, totals])


class Bleu(TokenizedMetric):
    name = "bleu"
    title = "BLEU"
    summary = "The geometric mean of n-gram precisions, with a penalty for short output; equals sacreBLEU."
    scale = (0.0, 100.0)
    options = (
        tokenize_option("13a"),
        LOWERCASE,
        Option("order", "4", "the longest n-gram", integer(1, 16)),
        Option("smooth", "exp", "exp, floor (0.1), add-k (1) or none", choice("exp", "floor", "add-k", "none")),
        Option.flag("effective_order", "leave out orders that the output is too short to have"),
        Option("brevity", "exp", "exp, or linear for the penalty min(1, c/r)", choice("exp", "linear")),
        LANGUAGE,
    )

    def configure(self) -> None:
        super().configure()
        if self.settings["order"] != 4:
            self.title = f"BLEU-{self.settings['order']}"

    def index(self, references: References) -> _Index:
        return _Index(self.tokens(flatten(references)), lengths_of(references), self.settings["order"])

    def index_once(self, references: References) -> References:
        return references

    def measure(self, index: _Index | References, predictions: list[str], progress: Progress) -> Array:
        if isinstance(index, list):
            parts = blocks(index, _BLOCK_CHARACTERS)
            return np.concatenate([self._measure_once(index[items], predictions[items]) for items in parts])
        symbols, ngrams = index.vocabulary.symbols(self.tokens(predictions)), index.ngrams
        return _statistics(symbols.lengths, ngrams.references.lengths, ngrams.counts, index.clipped_matches(symbols))

    def _measure_once(self, references: References, predictions: list[str]) -> Array:
        tokens, counts = self.tokens([*predictions, *flatten(references)]), lengths_of(references)
        matches = clipped_matches(tokens, counts, self.settings["order"])
        return _statistics(tokens.lengths[: len(counts)], tokens.lengths[len(counts) :], counts, matches)

    def combine(self, sums: Floats, items: Floats) -> Floats:
        return self._bleu(sums, self.settings["effective_order"])

    def item_scores(self, stats: Statistics) -> Floats:
        # Without effective order, every text under four words would score 0.
        return self._bleu(self._table(stats).astype(np.float64), effective_order=True)

    def explain(self, sums: Floats, items: int) -> dict[str, Any]:
        return {
            "precisions": self._precisions(sums[None])[0][0].tolist(),
            "brevity_penalty": float(self._brevity(sums[None])[0]),
            "length_ratio": float(divide(sums[0], sums[1])),
            "length": int(sums[0]),
            "reference_length": int(sums[1]),
        }

    def _bleu(self, sums: Floats, effective_order: bool) -> Floats:
        precisions, present = self._precisions(sums)
        used = present if effective_order else np.ones_like(present)
        logs = np.log(precisions, out=np.zeros_like(precisions), where=precisions > 0)
        mean = np.exp(divide(logs.sum(axis=1), used.sum(axis=1)))
        zero = (used & (precisions == 0)).any(axis=1) | ~present[:, 0]
        return np.where(zero, 0.0, self._brevity(sums) * mean)

    def _precisions(self, sums: Floats) -> tuple[Floats, Array]:
        """(rows, order) twice: smoothed precisions in percent, and whether there is any n-gram of that order."""
        order, smooth = self.settings["order"], self.settings["smooth"]
        matches, totals = sums[:, 2 : 2 + order], sums[:, 2 + order :]
        any_match = matches[:, :1] > 0
        if smooth == "add-k":
            added = np.arange(order) > 0
            matches, totals = matches + added, totals + added
        elif smooth != "none" and (missed := matches == 0).any():
            matches = np.where(missed, _FLOOR if smooth == "floor" else np.ldexp(1.0, -missed.cumsum(axis=1)), matches)
        return divide(100 * matches, totals) * any_match, totals > 0

    def _brevity(self, sums: Floats) -> Floats:
        length, reference = sums[:, 0], sums[:, 1]
        if self.settings["brevity"] == "linear":
            return np.minimum(1.0, divide(length, reference, otherwise=1.0))
        return np.where(length < reference, np.exp(1 - divide(reference, length, otherwise=np.inf)), 1.0)
