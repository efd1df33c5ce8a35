"""Exact match and token F1 of short answers, equal to SQuAD's. An item's statistic is its best over its references."""

import re
import string
from abc import abstractmethod
from collections import Counter

from scoring.metrics.tokenized import References
from scoring.options import Option, choice
from scoring.protocol import Progress, TextMetric

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


class AnswerMetric(TextMetric):
    options = (
        Option("normalize", "squad", "squad ignores case, punctuation and articles; or none", choice("squad", "none")),
    )

    def normal(self, text: str) -> str:
        if self.settings["normalize"] == "none":
            return text
        return " ".join(_ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split())

    def index(self, references: References) -> list[set[str]]:
        """An answer of which nothing is left is dropped. With none left, the right answer is the empty one."""
        return [set(map(self.normal, answers)) - {""} or {""} for answers in references]

    def measure(self, index: list[set[str]], predictions: list[str], progress: Progress) -> list[float]:
        pairs = zip(map(self.normal, predictions), index, strict=True)
        return [1.0 if ours in answers else self.partial(ours, answers) for ours, answers in pairs]

    @abstractmethod
    def partial(self, prediction: str, answers: set[str]) -> float:
        """The credit for a prediction that is none of the answers."""


class ExactMatch(AnswerMetric):
    name = "exact_match"
    title = "Exact match"
    summary = "The share of outputs that equal one of their references; equals SQuAD's script."

    def partial(self, prediction: str, answers: set[str]) -> float:
        return 0.0


class TokenF1(AnswerMetric):
    name = "token_f1"
    title = "Token F1"
    summary = "The F1 of the words that an output shares with its best reference; equals SQuAD's script."

    def partial(self, prediction: str, answers: set[str]) -> float:
        ours = Counter(prediction.split())
        return max(
            2 * (ours & theirs).total() / (ours.total() + theirs.total()) if ours or theirs else 1.0
            for theirs in (Counter(answer.split()) for answer in answers)
        )
