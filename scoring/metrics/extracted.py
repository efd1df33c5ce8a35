"""Metrics of a language model's raw outputs. An item's prediction is one output, or a list of samples."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np

from scoring.errors import ScoringError
from scoring.extraction import KINDS, POSITIONS, Answer, NoGoldAnswer, Rule, checked_pattern
from scoring.options import Option, choice
from scoring.protocol import Column, Metric, Progress, as_list

Texts = tuple[tuple[str, ...], ...]

RULE_OPTIONS = (
    Option("answer", None, "number, choice, text or math; by default what fits the gold", choice(*KINDS)),
    Option("pattern", None, "a regular expression whose first group is an output's answer", checked_pattern),
    Option("position", "last", "which of an output's answers counts: last or first", choice(*POSITIONS)),
    Option("gold_pattern", None, "a regular expression whose first group is the gold's answer", checked_pattern),
)


class Judged(NamedTuple):
    """For each item, something of each of its samples."""

    answers: list[list[Answer]]
    values: list[list[Any]]
    """What is compared. None where there is no answer."""
    right: list[list[bool]]


@lru_cache(maxsize=2)
def judged(rule: Rule, references: Texts, outputs: Texts) -> Judged:
    """The last two are kept, since each of a task's metrics needs the same of its two splits."""
    kind, answers = rule.kind, rule.in_outputs(outputs)

    @cache
    def judge(golds: tuple[str, ...], found: tuple[Answer, ...]) -> tuple[list[Any], list[bool]] | None:
        """Many items have the same gold and the same answers. None if the gold means nothing."""
        accepted = list(map(kind.value, golds))
        if any(gold is None for gold in accepted):
            return None
        values = [None if answer is None else kind.value(answer) for answer in found]
        return values, [value is not None and any(kind.same(gold, value) for gold in accepted) for value in values]

    verdicts: list[Any] = list(map(judge, map(tuple, rule.in_gold(references)), map(tuple, answers)))
    if None in verdicts:
        raise NoGoldAnswer(str(rule.answer), [at for at, each in enumerate(verdicts) if each is None])
    return Judged(answers, [values for values, _ in verdicts], [right for _, right in verdicts])


def as_texts(column: Column, what: str) -> Texts:
    """A text, or several, for each item."""
    values = as_list(column)
    if set(map(type, values)) <= {list, tuple} and all(values) and set(map(type, chain.from_iterable(values))) == {str}:
        return tuple(map(tuple, values))
    items = []
    for number, value in enumerate(values, 1):
        texts = tuple(value) if isinstance(value, list | tuple | np.ndarray) else (value,)
        if not texts or not all(isinstance(text, str) for text in texts):
            raise ScoringError(f"item {number}: {what} must be a text, or a list of texts")
        items.append(texts)
    return tuple(items)


class RuleMetric(Metric):
    """An item's statistic is its score, so its samples are resampled together."""

    task_types: ClassVar[tuple[str, ...]] = ("answers",)
    options: ClassVar[tuple[Option, ...]] = RULE_OPTIONS

    @property
    def rule(self) -> Rule:
        return Rule(**{option.name: self.settings[option.name] for option in RULE_OPTIONS})

    def check_installed(self) -> None:
        self.rule.kind.check_installed()

    def read_references(self, references: Column) -> Any:
        values = [str(each) if type(each) in (int, float) else each for each in as_list(references)]
        return as_texts(values, "a reference")

    def index(self, references: Texts) -> Any:
        rule = self.rule.fitted(references)
        rule.in_gold(references)  # so that gold with no answer is refused before there is a run
        return rule, references

    def signed(self, references: Texts, index: Any) -> dict[str, object]:
        return {**self.settings, "answer": index[0].answer}

    def judged(self, index: Any, predictions: Column) -> Judged:
        return judged(*index, as_texts(predictions, "a prediction"))


class AnswerMatch(RuleMetric):
    name = "answer_match"
    title = "Answer match"
    summary = "The share of outputs whose answer is the gold's; of an item's several samples, the mean."

    def measure(self, index: Any, predictions: Column, progress: Progress) -> list[float]:
        return [sum(right) / len(right) for right in self.judged(index, predictions).right]


class Unparsed(RuleMetric):
    name = "unparsed"
    title = "Unparsed"
    summary = "The share of outputs in which no answer was found. Those count as wrong."
    higher_is_better = False

    def measure(self, index: Any, predictions: Column, progress: Progress) -> list[float]:
        return [values.count(None) / len(values) for values in self.judged(index, predictions).values]


class MajorityVote(RuleMetric):
    name = "majority_vote"
    title = "Majority vote"
    summary = "The share of items whose commonest answer is right; of a tie, the first."

    def measure(self, index: Any, predictions: Column, progress: Progress) -> list[float]:
        found, scores = self.judged(index, predictions), []
        for values, right in zip(found.values, found.right, strict=True):
            winner = _commonest(values, index[0].kind.same)
            scores.append(float(winner is not None and right[winner]))
        return scores


def _commonest(values: Sequence[Any], same: Callable[[Any, Any], bool]) -> int | None:
    """The place of the first sample that gives it."""
    votes: dict[int, int] = {}
    for at, value in enumerate(values):
        if value is not None:
            first = next((place for place in votes if values[place] is value or same(values[place], value)), at)
            votes[first] = votes.get(first, 0) + 1
    return max(votes, key=votes.__getitem__, default=None)
