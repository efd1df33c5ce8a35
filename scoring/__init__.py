"""Exact, fast evaluation metrics, with per-item statistics for slices, intervals and paired tests.

>>> score("accuracy", predictions=["a", "b"], references=["a", "a"]).value
0.5
"""

from collections.abc import Sequence

from scoring import bootstrap
from scoring.errors import ScoringError, TemporarilyUnavailable, UndefinedScore
from scoring.metrics.class_report import ClassReport, ClassScores, class_report
from scoring.options import Option
from scoring.protocol import Column, Metric, Score, Scorer, TextMetric, WeightedMetric
from scoring.registry import MetricInfo, catalogue, metric
from scoring.statistics import Statistics
from scoring.text.checks import text_warnings

__all__ = [
    "ClassReport",
    "ClassScores",
    "Metric",
    "MetricInfo",
    "Option",
    "Score",
    "Scorer",
    "ScoringError",
    "Statistics",
    "TemporarilyUnavailable",
    "TextMetric",
    "UndefinedScore",
    "WeightedMetric",
    "bootstrap",
    "catalogue",
    "class_report",
    "metric",
    "prepare",
    "score",
    "text_warnings",
]


def prepare(
    spec: str, *, references: Column, labels: Sequence[object] | None = None, language: str | None = None
) -> Scorer:
    """Index the references once, to score many systems."""
    return metric(spec, labels=labels, language=language).prepare(references)


def score(
    spec: str,
    *,
    predictions: Column,
    references: Column,
    labels: Sequence[object] | None = None,
    language: str | None = None,
) -> Score:
    """Score one system. `references[i]` is item i's gold. `labels` are the classes in order, where that matters.

    `language` is that of the texts. Without it, the references' script chooses the tokenizer.
    """
    return Scorer(metric(spec, labels=labels, language=language), references, once=True).score(predictions)


def __getattr__(name: str) -> str:
    """`__version__` is looked up on use, since reading a package's metadata would slow every import."""
    if name != "__version__":
        raise AttributeError(f"module 'scoring' has no attribute '{name}'")
    from importlib.metadata import version

    return version("eval-leaderboard")
