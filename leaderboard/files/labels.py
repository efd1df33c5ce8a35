"""Matching what a file says to a task's labels."""

import csv
import difflib
import json
import re
import unicodedata
from collections.abc import Sequence

from leaderboard.formats.normalise import fold, number, trim, unambiguous
from leaderboard.formats.refusal import listing, quote

_TRUTH = {"false": "0", "true": "1"}
_BRACKETS = ("[]", "()", "{}")
# numpy prints ['joy' 'fear'] and [1 3], and within a list np.str_('joy').
_ELEMENT = r"""'[^']*+'|"[^"]*+"|-?\d++\.?"""
_NUMPY_ARRAY = re.compile(rf"\[\s*+(?:{_ELEMENT})(?:\s++(?:{_ELEMENT}))++\s*+\]")
_NUMPY_SCALAR = re.compile(rf"np\.\w{{1,12}}\(({_ELEMENT})\)")


class LabelSet:
    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self._exact = frozenset(labels)
        self._composed = unambiguous(self._exact, lambda label: unicodedata.normalize("NFC", label))
        self._folded = unambiguous(self.labels, fold)
        self._numbers = unambiguous(self._exact, number)

    def find(self, value: str) -> str | None:
        """The label that `value` spells, if there is exactly one."""
        if value in self._exact:
            return value
        value = trim(value)
        return self._find(value) or (self._find(_unquoted(value)) if value.endswith(("'", '"')) else None)

    def _find(self, value: str) -> str | None:
        if value in self._exact:
            return value
        if label := self._composed.get(unicodedata.normalize("NFC", value)):
            return label
        folded = fold(value)
        if folded in self._folded:
            return self._folded[folded]
        if folded in _TRUTH:
            return self._find(_TRUTH[folded]) if self._numbers and self._numbers.keys() <= {0, 1} else None
        parsed = number(value)
        if parsed is None:
            return None
        if parsed in (0, 1) and self._folded.keys() <= _TRUTH.keys():
            return self._folded.get("true" if parsed else "false")
        if parsed and value[-4:-3] in (",", ".") and parsed * 1000 in self._numbers:
            # 1,000 and 1.000 are each one in some countries and a thousand in others.
            return None
        return self._numbers.get(parsed)

    def split(self, value: str) -> list[str]:
        """The parts of a multi-label value. Other separators than commas count if every part is then a label."""
        parts = split_labels(value)
        if all(map(self.find, parts)):
            return parts
        if self.find(value):
            return [value]
        inner = value.strip().strip("[]")
        for separator in (";", "|", None):
            others = [part for part in inner.split(separator) if part.strip()]
            if others and all(map(self.find, others)):
                return others
        return parts

    def advice(self, value: str) -> str:
        folded = fold(value[:200])
        if folded in self._folded:
            return f"it could mean any of {listing([label for label in self.labels if fold(label) == folded])}"
        if number(value) is None:
            for near in difflib.get_close_matches(folded, list(self._folded)[:5000], n=1):
                return f"did you mean {quote(next(label for label in self.labels if fold(label) == near))}?"
        return f"use one of {listing(self.labels)}"


def split_labels(value: str) -> list[str]:
    """A JSON list, a list as Python or numpy prints it, or labels between commas."""
    value = trim(value)
    parts = value.split(",")
    if value == "set()":
        return []
    if value[:1] + value[-1:] in _BRACKETS:
        parts = _listed(value)
    return [part for part in map(trim, parts) if part]


def _listed(value: str) -> list[str]:
    if "np." in value:
        value = _NUMPY_SCALAR.sub(r"\1", value)
    if _NUMPY_ARRAY.fullmatch(value):
        return list(map(_unquoted, re.findall(_ELEMENT, value)))
    try:
        parsed = json.loads(value, parse_int=str, parse_float=str)
        if isinstance(parsed, list) and all(isinstance(part, str) and part.isprintable() for part in parsed):
            return parsed
    except (ValueError, RecursionError):
        pass
    try:
        return list(map(_unquoted, next(csv.reader([value[1:-1]], quotechar="'", skipinitialspace=True))))
    except csv.Error:
        return [value]


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def are_indicator_vectors(lists: Sequence[Sequence[str]]) -> bool:
    """Whether these are rows like [0, 1, 0], which would otherwise pass for the labels 0 and 1."""
    return (
        len(set(map(len, lists))) == 1
        and any(len(set(parts)) < len(parts) for parts in lists)
        and all(number(part) in (0, 1) for parts in lists for part in parts)
    )
