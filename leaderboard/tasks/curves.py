"""The ROC curves and the calibration of predicted probabilities."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from leaderboard.plots import Axis, Dot, Line, Plot, diagonal

MOST_CLASSES, MOST_POINTS, BINS = 6, 200, 10


def of(classes: Sequence[str], gold: Sequence[Sequence[str]], predictions: Sequence[Any]) -> list[dict[str, Any]]:
    """For the commonest classes that some items have and some lack."""
    table, uses = np.array(predictions, np.float64).reshape(len(gold), -1), Counter(c for each in gold for c in each)
    varied = sorted((label for label in classes if 0 < uses[label] < len(gold)), key=lambda label: -uses[label])
    sides = ((c, np.array([c in each for each in gold]), table[:, classes.index(c)]) for c in varied[:MOST_CLASSES])
    return [{"label": label, "roc": _roc(*side), "calibration": _calibration(*side)} for label, *side in sides]


def _roc(marks: Any, scores: Any) -> Any:
    """The shares of negative and of positive items from each threshold."""
    levels = np.unique(-scores, return_inverse=True)[1]
    totals = np.column_stack([np.bincount(levels, side).cumsum() for side in (~marks, marks)])
    kept = np.unique(np.linspace(0, len(totals) - 1, MOST_POINTS).round().astype(int))
    return [[0.0, 0.0], *(totals[kept] / totals[-1]).tolist()]


def _calibration(marks: Any, scores: Any) -> list[tuple[float, float, int]]:
    """For each tenth that has items: their mean probability, the share that is positive, and their number."""
    if scores.min() < 0 or scores.max() > 1:
        return []
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    parts = (bins == each for each in np.unique(bins))
    return [(float(scores[part].mean()), float(marks[part].mean()), int(part.sum())) for part in parts]


def plots(report: Any) -> list[Plot]:
    def axis(title: str) -> Axis:
        return Axis.spanning(title, [0, 1])

    styled = [(each, f"series-{at}" if at else "") for at, each in enumerate(getattr(report, "curves", ()))]
    roc = [
        diagonal(axis(""), "Chance"),
        *(Line(each["roc"], style, f"Class {each['label']}") for each, style in styled),
    ]
    calibrated = [
        Line([point[:2] for point in each["calibration"]], style, f"Class {each['label']}") for each, style in styled
    ]
    dots = [
        Dot(x, y, f"{each['label']}: {items:,} items at about {x:.2f}, of which {y:.0%} have it", style)
        for each, style in styled
        for x, y, items in each["calibration"]
    ]
    lines = [diagonal(axis(""), "Well calibrated"), *calibrated]
    found = [
        Plot("ROC curve", axis("False positive rate"), axis("True positive rate"), roc, square=True),
        Plot("Calibration", axis("Predicted probability"), axis("Share that has the class"), lines, dots, square=True),
    ]
    return found[: bool(styled) + bool(dots)]
