"""Scored rows, and their ranks, rank ranges and clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from leaderboard.benchmarks.snapshot import Entry
from leaderboard.standings import evidence
from leaderboard.standings.evidence import Samples
from leaderboard.standings.view import Scope
from scoring import bootstrap


@dataclass(slots=True)
class Row:
    """A row before any name is put to it, so that all who see the same scores share one."""

    entries: dict[str, Entry]
    """By task."""
    value: float | None = None
    samples: Samples | None = None
    scores: dict[str, float | None] = field(default_factory=dict)
    reported: dict[str, str] = field(default_factory=dict)
    averages: dict[str, float] = field(default_factory=dict)
    note: str | None = None
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    cluster: int | None = None

    @property
    def entry(self) -> Entry:
        """The latest."""
        return max(self.entries.values(), key=lambda entry: entry.order)


def task_rows(scope: Scope, entries: Sequence[Entry], *, every_column: bool = True) -> list[Row]:
    rows = [Row({scope.task.slug: entry}) for entry in entries]
    for column in scope.columns if every_column else [scope.column]:
        results = [scope.result(entry, column) for entry in entries]
        found = [result for result in results if result]
        values = evidence.values(scope, column, found)
        samples = evidence.samples(scope, column, found) if column == scope.column else None
        for row, result in zip(rows, results, strict=True):
            row.scores[column.spec] = values[result.id] if result else None
            if result and result.source is not None:
                row.reported[column.spec] = result.source
            if result and samples is not None:
                row.value, row.samples = values[result.id], samples.get(result.id)
    for row, entry in zip(rows, entries, strict=True):
        if row.value is None:
            row.note = _why_unscored(scope, entry)
    return rows


PENDING = "pending"


def _why_unscored(scope: Scope, entry: Entry) -> str:
    facts, gold, column = scope.facts, scope.gold, scope.column
    if scope.hidden:
        return "hidden"
    if reason := entry.unscored.get((gold.id, column.key)):
        return "not comparable" if reason.startswith("not comparable") else "could not be scored"
    others = (each for each in facts.golds(scope.task.slug) if each != gold)
    if entry.fact.upload_id is None or column.reported:
        elsewhere = any(facts.results(entry.id, each.id, column.spec) for each in others)
        return "not comparable: reported on other gold" if elsewhere else "not reported"
    if gold not in facts.golds_since(scope.task.slug, entry.fact.submitted_at):
        return "not comparable: made for later gold"
    return PENDING


def rank(rows: Sequence[Row], *, higher_is_better: bool) -> list[Row]:
    """Order the rows and fill in their ranks. Baselines stand in place with none, and unscored rows come last."""

    def merit(row: Row) -> float:
        # Equal scores can differ in their last bits when their terms were summed in another order.
        return float(f"{row.value:.13g}") * (1 if higher_is_better else -1)

    by_time = sorted(rows, key=lambda row: row.entry.order)
    scored = sorted((row for row in by_time if row.value is not None), key=merit, reverse=True)
    ranked = [row for row in scored if not row.entry.fact.baseline]
    first_with: dict[float, int] = {}
    for place, row in enumerate(ranked, 1):
        row.rank = first_with.setdefault(merit(row), place)
    if tested := [row for row in ranked if row.samples is not None]:
        samples = np.array([row.samples for row in tested])
        # A reported number cannot be tested, so it is neither a win nor a loss for the others.
        untested = len(ranked) - len(tested)
        ranges = bootstrap.rank_ranges([merit(row) for row in tested], samples, True)
        for row, (best, worst) in zip(tested, ranges, strict=True):
            row.rank_range = best, worst + untested
    clusters = bootstrap.clusters([row.rank_range or (1, len(ranked)) for row in ranked])
    for row, cluster in zip(ranked, clusters, strict=True):
        row.cluster = cluster
    return scored + [row for row in by_time if row.value is None]
