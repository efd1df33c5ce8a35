"""Finding the answer in a language model's raw output, and comparing it with the gold's."""

from scoring.extraction.kinds import KINDS
from scoring.extraction.rule import POSITIONS, Answer, NoGoldAnswer, Rule, checked_pattern

__all__ = ["KINDS", "POSITIONS", "Answer", "NoGoldAnswer", "Rule", "checked_pattern"]
