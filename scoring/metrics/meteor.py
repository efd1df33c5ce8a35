"""METEOR as NLTK computes it: the mean over items of the score against the best reference.

Every prediction is aligned with each of its references at once. A *slot* is one word of a prediction in one such pair,
and `links[slot]` is the position of the reference word that it matches, or -1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from scoring.arrays import (
    Array,
    Floats,
    Ints,
    divide,
    encode,
    lengths_of,
    owners_of,
    row_sums,
    run_starts,
    spans,
    stable_sort,
    starts_of,
)
from scoring.errors import ScoringError
from scoring.metrics.tokenized import LANGUAGE, References, TokenizedMetric, flatten, tokenize_option
from scoring.options import Option, number, several
from scoring.protocol import Progress
from scoring.text import wordnet
from scoring.text.stems import stemmer, stemmer_name
from scoring.text.tokenizers import BY_LANGUAGE
from scoring.text.tokens import Tokens

_STAGES = ("exact", "stem", "synonym")


def _stages(text: str) -> tuple[str, ...]:
    stages = several(text)
    if stages != tuple(stage for stage in _STAGES if stage in stages):
        raise ValueError("it must be some of exact, stem and synonym, in that order, joined by +")
    return stages


STAGES = Option("stages", "exact+stem+synonym", "the ways in which words may match", _stages)


def meteor_formula(counts: Array, alpha: float, beta: float, gamma: float) -> Floats:
    """(rows, 4) matches, chunks, predicted words and reference words -> (rows,)."""
    matches, chunks, predicted, reference = counts.T
    mean = divide(matches, alpha * reference + (1 - alpha) * predicted)
    return mean * (1 - gamma * divide(chunks, matches) ** beta)


class StagedMetric(TokenizedMetric):
    """Matches words in stages, as far as the language allows."""

    def configure(self) -> None:
        super().configure()
        language = self.language or "en"
        stems = stemmer_name(language)
        possible = {"exact": True, "stem": stems is not None, "synonym": language == "en"}
        self._unstemmed = stems is None and "stem" in self.settings["stages"]
        self.stages = self.settings["stages"] = tuple(stage for stage in self.settings["stages"] if possible[stage])
        if not self.stages:
            raise ScoringError(f'{self.name}: none of those stages is available for "{language}"; add exact')
        self.settings["stemmer"] = stems if "stem" in self.stages else None
        self.settings["synonyms"] = "wordnet-3.0" if "synonym" in self.stages else "none"

    def warn(self, references: References) -> list[str]:
        found = super().warn(references)
        if self._unstemmed and self.language not in BY_LANGUAGE:
            found.append(
                f'{self.name}: there is no stemmer for the language "{self.language}", so only equal words match'
            )
        return found

    def stem(self) -> Callable[[str], str]:
        return stemmer(self.settings["stemmer"]) if self.settings["stemmer"] else str


@dataclass(frozen=True)
class _Forms:
    """One spelling of the references' words, such as their stems, numbered."""

    codes: dict[str, int]
    keys: Ints  # (reference words,): reference * len(codes) + code, ascending
    positions: Ints  # where each of those words is

    @staticmethod
    def of(forms: list[str], tokens: Tokens) -> "_Forms":
        distinct, codes = encode(forms)
        keys = owners_of(tokens.lengths) * len(distinct) + codes.take(tokens.codes)
        return _Forms({form: code for code, form in enumerate(distinct)}, *stable_sort(keys))

    def number(self, forms: list[str]) -> Ints:
        return np.fromiter(map(self.codes.get, forms, repeat(-1)), np.int64, len(forms))


@dataclass(frozen=True)
class _Index:
    words: _Forms
    stems: _Forms
    lengths: Ints  # (references,)
    counts: Ints  # (items,)
    synonyms: dict[str, list[int]]
    """Of some stems, looked up beforehand."""

    def synonyms_of(self, stem: str) -> list[int]:
        """The codes of those that any reference has."""
        if (known := self.synonyms.get(stem)) is not None:
            return known
        return list(map(self.stems.codes.__getitem__, self.stems.codes.keys() & wordnet.synonyms(stem)))


class Meteor(StagedMetric):
    name = "meteor"
    title = "METEOR"
    summary = "Matches of words, stems and synonyms, with a penalty for word order; the mean of NLTK's meteor_score."
    options = (
        tokenize_option("13a"),
        STAGES,
        Option("alpha", "0.9", "the weight of recall against precision", number(0, 1)),
        Option("beta", "3", "the exponent of the fragmentation penalty", number(0, 100)),
        Option("gamma", "0.5", "the largest share that the fragmentation penalty takes", number(0, 1)),
        LANGUAGE,
    )

    def index(self, references: References) -> _Index:
        index = self.index_once(references)
        if "synonym" in self.stages:
            # Most of a system's words are also some reference's.
            index.synonyms.update({stem: index.synonyms_of(stem) for stem in index.stems.codes})
        return index

    def index_once(self, references: References) -> _Index:
        tokens = self.tokens(flatten(references))
        words = [word.lower() for word in tokens.words]
        exact, stems = _Forms.of(words, tokens), _Forms.of(list(map(self.stem(), words)), tokens)
        return _Index(exact, stems, tokens.lengths, lengths_of(references), {})

    def measure(self, index: _Index, predictions: list[str], progress: Progress) -> Array:
        tokens = self.tokens(predictions)
        words = [word.lower() for word in tokens.words]
        item = owners_of(index.counts)  # (pairs,)
        lengths = tokens.lengths[item]
        word = tokens.codes.take(spans(starts_of(tokens.lengths)[item], lengths))  # (slots,)
        alignment = _Alignment(lengths, len(index.words.keys))
        stems = list(map(self.stem(), words))
        if "exact" in self.stages:
            alignment.match_equal(index.words, index.words.number(words).take(word))
        if "stem" in self.stages:
            alignment.match_equal(index.stems, index.stems.number(stems).take(word))
        if "synonym" in self.stages:
            # NLTK hands this stage the stems, so it misses large/big; the numbers that people report include that.
            alignment.match_synonyms(index, stems, word)
        counts = np.column_stack([*alignment.matches_and_chunks(), lengths, index.lengths])
        scores = meteor_formula(counts, self.settings["alpha"], self.settings["beta"], self.settings["gamma"])
        return np.maximum.reduceat(scores, starts_of(index.counts))


class _Alignment:
    """In each stage, a prediction's free words, from the right, take the rightmost free reference word that fits."""

    def __init__(self, lengths: Ints, reference_words: int) -> None:
        self._lengths = lengths
        self._pair = owners_of(lengths)  # (slots,)
        self._links = np.full(len(self._pair), -1)
        self._free = np.ones(reference_words, bool)

    def match_equal(self, forms: _Forms, codes: Ints) -> None:
        """Among equal words that rule pairs the last with the last, and so on, which needs no loop."""
        theirs, positions = self._free_words(forms)
        slots = np.flatnonzero((self._links < 0) & (codes >= 0))
        if not len(slots) or not len(theirs):
            return
        ours, order = stable_sort(self._pair.take(slots) * len(forms.codes) + codes.take(slots))
        first = np.flatnonzero(run_starts(ours))
        sizes = np.diff(first, append=len(ours))
        shift = np.searchsorted(theirs, ours.take(first), side="right") - (first + sizes)
        partner = np.arange(len(ours)) + np.repeat(shift, sizes)
        matched = np.flatnonzero((partner >= 0) & (theirs.take(partner, mode="clip") == ours))
        self._link(slots.take(order.take(matched)), positions.take(partner.take(matched)))

    def match_synonyms(self, index: _Index, words: list[str], word: Ints) -> None:
        theirs, positions = self._free_words(index.stems)
        if not len(theirs):
            return
        slots = np.flatnonzero(self._links < 0)
        needed, which = np.unique(word.take(slots), return_inverse=True)
        related = [index.synonyms_of(words[code]) for code in needed.tolist()]
        codes, sizes = np.fromiter(chain.from_iterable(related), np.int64), lengths_of(related)
        slot = np.repeat(slots, sizes[which])  # (candidates,)
        ours = self._pair.take(slot) * len(index.stems.codes)
        ours += codes.take(spans(starts_of(sizes)[which], sizes[which]))
        last = np.searchsorted(theirs, ours, side="right") - 1
        present = np.flatnonzero(theirs.take(last) == ours)
        slot, last = slot.take(present), last.take(present)
        first = np.searchsorted(theirs, ours.take(present))

        # Few words get this far, and each one's choice depends on the choices before it.
        choices: dict[int, list[tuple[int, int]]] = {}
        for each, low, high in zip(slot.tolist(), first.tolist(), last.tolist(), strict=True):
            choices.setdefault(each, []).append((low, high))
        position = positions.tolist()
        top: dict[int, int] = {}  # from the start of a run of equal words to its last free one
        links = {}
        for each in reversed(choices):
            free = [(position[at], low, at) for low, high in choices[each] if (at := top.get(low, high)) >= low]
            if free:
                links[each], low, at = max(free)
                top[low] = at - 1
        self._link(np.array(list(links), np.int64), np.array(list(links.values()), np.int64))

    def matches_and_chunks(self) -> tuple[Ints, Ints]:
        """(pairs,) twice. A chunk is a run of matches that are neighbours on both sides."""
        links, linked = self._links, self._links >= 0
        opens = linked.copy()
        opens[1:] &= ~(linked[:-1] & (links[1:] == links[:-1] + 1) & (self._pair[1:] == self._pair[:-1]))
        return row_sums(linked, self._lengths), row_sums(opens, self._lengths)

    def _free_words(self, forms: _Forms) -> tuple[Ints, Ints]:
        free = np.flatnonzero(self._free.take(forms.positions))
        return forms.keys.take(free), forms.positions.take(free)

    def _link(self, slots: Ints, positions: Ints) -> None:
        self._links[slots] = positions
        self._free[positions] = False
