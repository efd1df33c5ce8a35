"""The part of a confusion matrix that fits on a page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scoring import ClassScores

MOST_CLASSES = 24


@dataclass(frozen=True)
class ConfusionGrid:
    """With more than MOST_CLASSES, it keeps those that are most often confused, or confused with one chosen class."""

    labels: list[str]
    counts: dict[tuple[str, str], int]
    support: dict[str, int]
    mistakes: list[tuple[str, str, int]]
    partial: bool

    @classmethod
    def of(
        cls, classes: Sequence[ClassScores], cells: Sequence[tuple[str, str, int]], focus: str | None
    ) -> "ConfusionGrid":
        """Each cell is a gold label, a predicted label and a count."""
        focus = focus if any(each.label == focus for each in classes) else None
        mistakes = [cell for cell in cells if cell[0] != cell[1] and (focus is None or focus in cell[:2])]
        mistakes.sort(key=lambda cell: -cell[2])
        labels = [each.label for each in classes]
        if partial := len(labels) > MOST_CLASSES:
            involved = dict.fromkeys([label for cell in mistakes for label in cell[:2]] + labels)
            kept = set(list(involved)[:MOST_CLASSES])
            labels = [label for label in labels if label in kept]
        counts = Counter({(gold, predicted): count for gold, predicted, count in cells})
        return cls(labels, counts, {each.label: each.support for each in classes}, mistakes[:12], partial)
