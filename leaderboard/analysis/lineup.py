"""Which submissions are analysed, and where their stored values are."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from leaderboard.analysis.runs import Job, Run
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.facts import GoldFact, ResultFact
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.rules import Column
from leaderboard.standings import evidence, selection
from leaderboard.standings.view import Scope, View
from leaderboard.submissions import storage
from scoring.arrays import Ints

MOST_SUBMISSIONS, MOST_ANSWERS = 2000, 400_000_000
"""Every pair of submissions is compared, and every answer takes four bytes."""


@dataclass(frozen=True)
class Lineup:
    scope: Scope
    column: Column
    systems: list[Entry]
    """The board's rows and the teams' finals, best first."""
    others: list[Entry]
    """Other uploads, newest first."""
    results: dict[int, ResultFact]
    """By submission."""
    left_out: int

    @classmethod
    def of(cls, scope: Scope) -> "Lineup":
        """Those that count on the board, have a file and are scored. A baseline is no team's work."""
        column = scope.task.columns[0] if scope.column.reported else scope.column
        entries = [each for each in selection.eligible(scope, View()) if not each.fact.baseline]
        found = ((entry, scope.result(entry, column)) for entry in entries)
        results = {entry.id: result for entry, result in found if result and result.source is None}
        entries = [entry for entry in entries if entry.id in results]

        def badness(entry: Entry) -> tuple[bool, float]:
            value = results[entry.id].public
            return value is None, (value or 0) * (-1 if column.higher_is_better else 1)

        shown = {entry.id for entry in selection.rows_among(scope, entries)}
        if scope.gold.private_items:
            shown |= {entry.id for entry in selection.finals(scope, entries)}
        systems = sorted((entry for entry in entries if entry.id in shown), key=badness)
        others = [entry for entry in reversed(entries) if entry.id not in shown]
        # Where there is no room for all, each team's best goes before any team's second.
        best = list({entry.fact.team_id: entry for entry in reversed(systems)}.values())
        by_need = dict.fromkeys(entry.id for entry in [*sorted(best, key=badness), *systems, *others])
        kept = set(list(by_need)[: min(MOST_SUBMISSIONS, MOST_ANSWERS // scope.gold.items())])
        systems, others = ([entry for entry in some if entry.id in kept] for some in (systems, others))
        return cls(scope, column, systems, others, results, len(entries) - len(kept))

    @property
    def entries(self) -> list[Entry]:
        return self.systems + self.others

    @property
    def teams(self) -> int:
        return len({entry.fact.team_id for entry in self.systems})

    @property
    def key(self) -> Hashable:
        """With the gold, all that decides the analysis. A revision that changes none of it needs no new one."""
        results = tuple((self.results[entry.id].id, entry.fact.team_id) for entry in self.entries)
        return "analysis", len(self.systems), results, self.scope.task.labels, self._best_score()

    def job(self) -> Job:
        scope, site, task = self.scope, self.scope.site, self.scope.task
        items = items_of(site, task, scope.gold)

        @cache
        def order_in(made_for: GoldFact) -> Ints | None:
            theirs = items_of(site, task, made_for)
            return None if theirs.ids == items.ids else np.array(items.align(range(len(theirs.ids)), theirs))

        results = [self.results[entry.id] for entry in self.entries]
        stored = storage.locate(site, scope.latest, task, [entry.id for entry in self.entries])
        statistics = {split: evidence.statistics_of(replace(scope, split=split), results) for split in items.positions}
        runs = []
        for at, entry in enumerate(self.entries):
            blob_id, made_for = stored[entry.id]
            sources = {split: each[at] for split, each in statistics.items()}
            runs.append(Run(entry.id, entry.fact.team_id, blob_id, order_in(made_for), sources))
        task_type = task.task_type(layout=items.layout, labels=task.labels or items.labels, metrics=task.specs)
        splits = {split: np.array(places) for split, places in items.positions.items()}
        return Job(task_type, self.column, items.references, splits, runs, len(self.systems), self._best_score())

    def _best_score(self) -> float | None:
        """Only of the task's first metric. By another, such as a count of empty outputs, the best need not be right."""
        column = self.column
        if column != self.scope.task.columns[0]:
            return None
        if column.scale:
            return max(column.scale) if column.higher_is_better else min(column.scale)
        return None if column.higher_is_better else 0
