"""Averages across tasks: macro counts every task the same, and micro every item."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from leaderboard.benchmarks.snapshot import Entry
from leaderboard.errors import Invalid
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import Scope, View


class Aggregate:
    """How tasks' scores become one. Unlike scales or directions are first put on 0-100, higher better."""

    def __init__(self, scopes: Sequence[Scope], view: View) -> None:
        self.scopes = scopes
        columns = [scope.column for scope in scopes]
        kinds = {(column.scale or column.spec, column.higher_is_better) for column in columns}
        self.rescaled = len(kinds) > 1
        if self.rescaled and (unbounded := [scope for scope in scopes if scope.column.scale is None]):
            raise Invalid(
                f"there is no overall board: {unbounded[0].column.spec} in {unbounded[0].task.slug} is unbounded, so "
                "it cannot be averaged with other metrics. Name a task, or set overall = false on that one"
            )
        self.higher_is_better = self.rescaled or columns[0].higher_is_better
        self.scale = (0.0, 100.0) if self.rescaled else columns[0].scale
        named = view.metric if view.metric in ("micro", "macro") else None
        self.average: str = view.average or named or scopes[0].facts.rules.average

    def mean(self, scores: Sequence[Any], average: str | None = None) -> Any:
        """One number, or one array of samples, for each task."""
        weights = [scope.items if (average or self.average) == "micro" else 1 for scope in self.scopes]
        terms = zip(self.scopes, scores, weights, strict=True)
        return sum(self._common(scope, score) * weight for scope, score, weight in terms) / sum(weights)

    def merit(self, scores: Sequence[float]) -> float:
        """The average, turned so that higher is better."""
        return float(self.mean(scores) * (1 if self.higher_is_better else -1))

    def _common(self, scope: Scope, score: Any) -> Any:
        if not (self.rescaled and scope.column.scale):
            return score
        low, high = scope.column.scale
        return 100 * (score - low if scope.column.higher_is_better else high - score) / (high - low)

    def join(self, tasks: Sequence[Sequence[Row]], key: Callable[[Entry], Hashable]) -> list[Row]:
        """One row for each system, from each task's rows."""
        joined: dict[Hashable, dict[str, Row]] = {}
        for scope, rows in zip(self.scopes, tasks, strict=True):
            for row in rows:
                joined.setdefault(key(row.entry), {})[scope.task.slug] = row
        return [self._row(parts) for parts in joined.values()]

    def _row(self, parts: dict[str, Row]) -> Row:
        row = Row({slug: part.entry for slug, part in parts.items()})
        for scope in self.scopes:
            part = parts.get(scope.task.slug)
            row.scores[scope.task.slug] = part.value if part else None
            if part and scope.column.spec in part.reported:
                row.reported[scope.task.slug] = part.reported[scope.column.spec]
        if lacking := [slug for slug, score in row.scores.items() if score is None]:
            if any(scope.hidden for scope in self.scopes):
                row.note = "hidden"
            else:
                row.pending = all(slug in parts and parts[slug].pending for slug in lacking)
                row.note = "pending" if row.pending else f"lacks {', '.join(lacking)}"
            return row
        row.averages = {average: self.mean(list(row.scores.values()), average) for average in ("micro", "macro")}
        row.value = row.averages[self.average]
        if not row.reported:
            row.samples = self.mean([np.asarray(parts[slug].samples, np.float64) for slug in row.scores])
        return row
