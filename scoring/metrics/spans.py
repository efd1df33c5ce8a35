"""Precision, recall and F1 of tagged spans, equal to conlleval's. An item is a sentence: a list of tags.

An item's statistics are its numbers of correct, predicted and gold spans.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from scoring import intervals
from scoring.arrays import Array, Floats, Ints, divide, encode, lengths_of, owners_of, starts_of
from scoring.errors import ScoringError
from scoring.intervals import Interval
from scoring.options import Option
from scoring.protocol import Column, Metric, Progress, as_list

TAG = re.compile(r"O|([BIMESLU])(?:-(\S.*))?")
_OUTSIDE, _BEGIN, _INSIDE, _END, _SINGLE = range(5)
_ROLES = {None: _OUTSIDE, "B": _BEGIN, "I": _INSIDE, "M": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE}


@dataclass(frozen=True)
class Spans:
    """The spans of all sentences. Tokens are numbered through the whole corpus."""

    lengths: Ints  # (sentences,)
    first: Ints  # (spans,)
    last: Ints
    kind: Ints  # (spans,): places in `kinds`
    kinds: list[str]
    roles: Ints  # (tokens,)

    @staticmethod
    def of(sentences: Sequence[Sequence[str]], what: str = "sentences") -> "Spans":
        """An I- after O, or after another type, opens a span. That reads IOB1, IOB2, BIOES, BMES and BILOU alike."""
        try:
            if any(issubclass(each, str) for each in set(map(type, sentences))):
                raise TypeError
            lengths = lengths_of(sentences)
            tags, codes = encode(list(chain.from_iterable(sentences)))
            parts = list(map(TAG.fullmatch, tags))
        except TypeError:
            raise ScoringError(f"{what} must hold a list of tags for each item") from None
        if None in parts:
            item = owners_of(lengths)[np.argmax(codes == parts.index(None))] + 1
            raise ScoringError(f'item {item}: "{tags[parts.index(None)]}" in the {what} is no tag such as O or B-PER')
        kinds, of_tag = encode([part[2] or "" for part in parts if part])
        of_tag = of_tag.astype(np.int32)
        roles, kind = np.array([_ROLES[part[1]] for part in parts if part], np.int8).take(codes), of_tag.take(codes)
        continues = np.zeros(len(codes) + 1, bool)  # whether a token is in the span of the one before it
        is_open, may_follow = (roles == _BEGIN) | (roles == _INSIDE), (roles == _INSIDE) | (roles == _END)
        continues[1:-1] = is_open[:-1] & may_follow[1:] & (kind[1:] == kind[:-1])
        continues[starts_of(lengths)] = False
        first, last = (np.flatnonzero((roles != _OUTSIDE) & ~each) for each in (continues[:-1], continues[1:]))
        return Spans(lengths, first, last, kind.take(first), kinds, roles)

    @property
    def marks_ends(self) -> bool:
        return bool((self.roles >= _END).any())

    def well_formed(self, marks_ends: bool) -> "Spans":
        """Those that open with B- and, in a scheme that marks ends, close with E-; and those that are one S-."""
        opening, closing = self.roles[self.first], self.roles[self.last]
        kept = (opening == _SINGLE) | ((opening == _BEGIN) & ((closing == _END) | (not marks_ends)))
        return Spans(self.lengths, self.first[kept], self.last[kept], self.kind[kept], self.kinds, self.roles)

    def sentence(self) -> Ints:
        """(spans,)."""
        return np.searchsorted(np.cumsum(self.lengths), self.first, "right")

    def found_in(self, other: "Spans") -> Array:
        """(spans,): whether the other has the same span, with the same type."""
        if not len(other.first):
            return np.zeros(len(self.first), bool)
        places = {kind: place for place, kind in enumerate(other.kinds)}
        kind = np.array([places.get(each, -1) for each in self.kinds], np.int64)[self.kind]
        at = np.searchsorted(other.first, self.first).clip(max=len(other.first) - 1)
        return np.asarray((other.first[at] == self.first) & (other.last[at] == self.last) & (other.kind[at] == kind))


class _SpanMetric(Metric):
    task_types = ("tagging",)
    options = (Option.flag("strict", "count only spans that are well formed in the gold's scheme, IOB2 or BIOES"),)
    shares: ClassVar[tuple[float, float]]
    """Of the predicted and of the gold spans, in the denominator."""

    def configure(self) -> None:
        if self.settings["strict"]:
            self.title += " (strict)"

    def read_references(self, references: Column) -> Spans:
        return Spans.of(as_list(references), "references")

    def read_predictions(self, predictions: Column) -> Spans:
        return Spans.of(as_list(predictions), "predictions")

    def index(self, references: Spans) -> Spans:
        return references.well_formed(references.marks_ends) if self.settings["strict"] else references

    def warn(self, references: Spans) -> list[str]:
        lost = len(references.first) - len(self.index(references).first)
        warning = f"{self.name}: strict=true leaves out {lost} of the gold's spans, which are not well formed"
        return [warning] if lost else []

    def measure(self, index: Spans, predictions: Spans, progress: Progress) -> Array:
        if len(unlike := np.flatnonzero(index.lengths != predictions.lengths)):
            at = unlike[0]
            raise ScoringError(
                f"item {at + 1} has {index.lengths[at]} gold tags and {predictions.lengths[at]} predicted"
            )
        if self.settings["strict"]:
            predictions = predictions.well_formed(index.marks_ends)
        predicted = predictions.sentence()
        owners = (predicted[predictions.found_in(index)], predicted, index.sentence())
        return np.column_stack([np.bincount(each, minlength=len(index.lengths)) for each in owners])

    def combine(self, sums: Floats, items: Floats) -> Floats:
        return divide(sums[:, 0], sums[:, 1:] @ self.shares)

    def edge_interval(self, stats: Any) -> Interval | None:
        """There may be far fewer spans than sentences."""
        spans = self._table(stats)[:, 1:].sum(axis=0) @ self.shares
        return intervals.of_share(self.reduce(stats), float(spans))

    def item_scores(self, stats: Any) -> Floats:
        """A sentence with no spans on either side is right."""
        correct, predicted, gold = self._table(stats).astype(np.float64).T
        return divide(2 * correct, predicted + gold, otherwise=1.0)

    def explain(self, sums: Floats, items: int) -> dict[str, Any]:
        return dict(zip(("correct", "predicted", "gold"), map(int, sums), strict=True))


class SpanF1(_SpanMetric):
    name = "span_f1"
    title = "Span F1"
    summary = "The harmonic mean of span precision and span recall; equals conlleval."
    shares = (0.5, 0.5)


class SpanPrecision(_SpanMetric):
    name = "span_precision"
    title = "Span precision"
    summary = "The share of predicted spans whose type and both ends are right."
    shares = (1, 0)


class SpanRecall(_SpanMetric):
    name = "span_recall"
    title = "Span recall"
    summary = "The share of gold spans that are found, with their type and both ends."
    shares = (0, 1)
