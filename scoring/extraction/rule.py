"""The rule by which a task finds its answers: the default one, or a pattern."""

import math
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from scoring.errors import ScoringError
from scoring.extraction.kinds import CHOICE, KINDS, NUMBER, Kind
from scoring.extraction.statements import after_thinking, before_new_question, statements, unwrapped

POSITIONS = ("last", "first")
SECONDS_FOR_ONE = 2.0
"""What a pattern may take on one text. On all of a run it may take that, and a second for each million characters."""
_LONGEST_PATTERN = 1000
_MOST_REPEATS = 100_000
_WORKED_OUT = re.compile(r"\n|(?:\b[^\W\d]{2,}\b.*?){4}")

Answer = str | None
"""As it was written. None where there is none."""
Texts = Sequence[Sequence[str]]
"""For each item: its samples, or the gold answers that are each accepted."""


class NoGoldAnswer(ScoringError):
    """The rule finds no answer in some items' gold."""

    def __init__(self, kind: str, places: list[int]) -> None:
        super().__init__(f"item {places[0] + 1}: the rule finds no answer of the kind {kind} in its gold")
        self.places = places


def checked_pattern(pattern: str) -> str:
    """Raises ValueError with the cause."""
    import regex

    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(f"a pattern may have {_LONGEST_PATTERN:,} characters at most")
    # Compiling writes out every repeat that is required.
    if math.prod(max(1, int(least)) for least in re.findall(r"\{(\d+)[,}]", pattern)) > _MOST_REPEATS:
        raise ValueError("the counts in the pattern's braces are too large")
    try:
        groups = regex.compile(pattern).groups
    except (regex.error, RecursionError) as error:
        raise ValueError(f"it is no regular expression: {error}") from None
    if not groups:
        raise ValueError(r"the pattern needs a group in brackets for the answer, as in answer is (\w+)")
    return pattern


@dataclass(frozen=True)
class Rule:
    answer: str | None = None
    """The kind. None until `fitted` has worked it out."""
    pattern: str | None = None
    position: str = "last"
    gold_pattern: str | None = None

    @property
    def kind(self) -> Kind:
        return KINDS[self.answer or "text"]

    def fitted(self, references: Texts) -> "Rule":
        """With the kind that the gold has, if none was given. A few items of another are taken for faults."""
        if self.answer:
            return self
        some = references[:: len(references) // 300 + 1]
        if self.gold_pattern:
            texts = [each[0] or "" for each in _matches(self.gold_pattern, some, first=False)]
        else:
            texts = [_last_stated(each[0]) for each in some]
        for name, fits in (("choice", CHOICE.is_all), ("number", _is_a_number)):
            if sum(map(fits, texts)) > 0.9 * len(texts):
                return replace(self, answer=name)
        return replace(self, answer="text")

    def in_outputs(self, outputs: Texts) -> list[list[Answer]]:
        return self._find(outputs, self.pattern, first=self.position == "first")

    def in_gold(self, references: Texts) -> list[list[str]]:
        golds = list(map(tuple, references))
        distinct = golds if self.gold_pattern else list(dict.fromkeys(golds))  # a slow pattern's error counts the items
        found = dict(zip(distinct, self._find(distinct, self.gold_pattern, first=False), strict=True))
        answers: list[Any] = list(map(found.__getitem__, golds))
        if any(None in each for each in found.values()):
            raise NoGoldAnswer(self.answer or "text", [at for at, each in enumerate(answers) if None in each])
        return answers

    def _find(self, texts: Texts, pattern: str | None, *, first: bool) -> list[list[Answer]]:
        kind = self.kind
        stated = lru_cache(maxsize=1000)(kind.stated)  # most outputs end in one of a few statements
        if pattern is None:
            return [[_by_default(text, kind, stated, first) for text in each] for each in texts]
        return [[stated(text) if text else None for text in each] for each in _matches(pattern, texts, first)]


def _by_default(text: str, kind: Kind, stated: Callable[[str], Answer], first: bool) -> Answer:
    text = before_new_question(after_thinking(text))
    without_answer = []
    for statement in statements(text, first=first):
        if statement.may_be_heading and kind.is_heading(statement.text):
            continue
        if (answer := stated(statement.text)) is not None:
            return answer
        without_answer.append(statement)
    return kind.after(text, without_answer[0]) if without_answer else kind.unstated(text)


def _last_stated(text: str) -> str:
    return next((statement.text for statement in statements(text, first=False)), text)


def _is_a_number(text: str) -> bool:
    """A number alone, or a worked solution that ends in one. A date or a name with a number in it is neither."""
    last_word = unwrapped(text).split()[-1:]
    return NUMBER.is_all(text) or (bool(_WORKED_OUT.search(text.strip()[:300])) and any(map(NUMBER.is_all, last_word)))


def _matches(pattern: str, texts: Texts, first: bool) -> list[list[Answer]]:
    """The pattern's group in each text. The `regex` package is used because it can be stopped."""
    import regex

    compiled = regex.compile(pattern)
    allowed = SECONDS_FOR_ONE + sum(len(text) + 100 for each in texts for text in each) / 1e6
    found: list[list[Answer]] = []
    began = time.thread_time()
    try:
        for each in texts:
            found.append([_group(compiled, text, first) for text in each])
            # The clock that leaves out waiting is slow to read, so it is read only now and then.
            if len(found) % 8 == 0 and time.thread_time() - began > allowed:
                raise ScoringError(f"the pattern {pattern} is too slow: it took {allowed:.0f} seconds; simplify it")
    except TimeoutError:
        raise ScoringError(
            f"the pattern {pattern} is too slow: it took {SECONDS_FOR_ONE:g} seconds on item {len(found) + 1}; "
            "simplify it, for example so that no repeat lies inside another"
        ) from None
    return found


def _group(compiled: Any, text: str, first: bool) -> Answer:
    if first:
        match = compiled.search(text, timeout=SECONDS_FOR_ONE)
    else:
        match = next(iter(deque(compiled.finditer(text, timeout=SECONDS_FOR_ONE), maxlen=1)), None)
    # Of alternatives that each have a group, the one that matched.
    return next((group for group in match.groups() if group is not None), None) if match else None
