"""Scored rows, and their ranks, rank ranges and clusters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Column
from leaderboard.standings import evidence, means
from leaderboard.standings.evidence import Drawn, Samples
from leaderboard.standings.view import Scope
from scoring import bootstrap
from scoring.arrays import Bools
from scoring.intervals import Interval, Scale
from scoring.spread import Spread, mean_of_runs

_MOST_TRIES = 1e200
"""A product over hundreds of tasks could pass what a float holds."""


@dataclass(slots=True)
class Row:
    """A row of a board. It holds no names, so viewers who may see the same scores can share it."""

    entries: dict[str, Entry]
    """By task."""
    value: float | None = None
    samples: Samples | None = None
    interval: Interval | None = None
    """Before any allowance for `tries`."""
    at_edge: bool = False
    scores: dict[str, float | None] = field(default_factory=dict)
    reported: dict[str, str] = field(default_factory=dict)
    averages: dict[str, float] = field(default_factory=dict)
    average_intervals: dict[str, Interval] = field(default_factory=dict)
    groups: dict[str, float | None] = field(default_factory=dict)
    """On the overall board, the average of each group of tasks."""
    runs: Sequence[float] = ()
    """If it is the mean of several uploads to one task, their scores."""
    spread: Spread = Spread()  # noqa: RUF009 (it is immutable)
    """What its samples and its interval include for the differences between those uploads."""
    best_of: list[int] = field(default_factory=lambda: [1])
    """For each task, how many uploads it was chosen from. See `tries`."""
    note: str | None = None
    """Why the row has no score, or a computed one has no interval."""
    pending: bool = False
    """Whether that is only because it has not been scored yet."""
    awaited: list[str] = field(default_factory=list)
    """The keys of `scores` that are still being computed."""
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    cluster: int | None = None
    beats: Bools | None = None
    """Whether it beats each of the rows that have a range, in their order."""

    @property
    def weight(self) -> int:
        """About how many bytes it keeps in memory."""
        arrays = [each for each in (self.samples, self.beats) if each is not None]
        return 1000 + 500 * len(self.entries) + sum(each.nbytes for each in arrays)

    @property
    def tries(self) -> float:
        """How many rows its team's uploads could have made."""
        return min(math.prod(map(float, self.best_of)), _MOST_TRIES)

    @property
    def key(self) -> str:
        """What names this row alone, whatever its system is called."""
        return "#" + "+".join(str(entry.id) for entry in self.entries.values())

    @property
    def entry(self) -> Entry:
        """The latest."""
        return max(self.entries.values(), key=lambda entry: entry.order)

    @property
    def uploads(self) -> list[Entry]:
        """All that it is made of."""
        return means.every_upload(self.entries.values())

    def include(self, spread: Spread, scale: Scale, higher_is_better: bool) -> None:
        if spread.error and self.value is not None and self.samples is not None and self.interval:
            self.spread = spread
            self.samples = spread.added_to(self.samples, seed=min(each.id for each in self.uploads))
            self.interval = spread.widened(self.value, self.interval, scale, higher_is_better)


def task_rows(scope: Scope, entries: Sequence[Entry], *, every_column: bool = True, sampled: bool = True) -> list[Row]:
    """Their samples and intervals allow only for the items. `Row.include` adds the spread of a mean's uploads."""
    scored = _upload_rows(scope, means.every_upload(entries), every_column=every_column, sampled=sampled)
    if scope.facts.rules.counts != "mean":
        return scored
    by_id = {row.entry.id: row for row in scored}
    return [_mean_row(scope, entry, [by_id[each.id] for each in means.uploads_of(entry)]) for entry in entries]


def _mean_row(scope: Scope, entry: Entry, runs: Sequence[Row]) -> Row:
    if len(runs) == 1:
        return replace(runs[0], entries={scope.task.slug: entry})
    row = Row({scope.task.slug: entry})
    for spec in runs[0].scores:
        # A number that was reported for some of the uploads is the mean of those. A computed one needs them all.
        reported = [run for run in runs if spec in run.reported]
        is_computed = any(run.scores[spec] is not None and spec not in run.reported for run in runs)
        counted = runs if is_computed or not reported else reported
        scores = [score for run in counted if (score := run.scores[spec]) is not None]
        row.scores[spec] = fmean(scores) if len(scores) == len(counted) else None
        if reported:
            row.reported[spec] = reported[-1].reported[spec]
        if any(spec in run.awaited for run in counted):
            row.awaited.append(spec)
    row.value = scope.measure.value([row.scores[each.spec] for each in scope.measure.columns])
    row.note, row.pending = next(((run.note, run.pending) for run in runs if run.note), (None, False))
    if row.value is None or any(run.samples is None for run in runs):
        return row
    row.runs = [run.value or 0 for run in runs]
    row.at_edge = any(run.at_edge for run in runs)
    samples = np.array([run.samples for run in runs], np.float64)
    edges = [run.interval for run in runs if run.interval] if row.at_edge else []
    row.samples, row.interval = mean_of_runs(row.value, samples, edges, scope.units, scope.measure.scale)
    return row


def _upload_rows(scope: Scope, entries: Sequence[Entry], *, every_column: bool, sampled: bool) -> list[Row]:
    rows, measure = [Row({scope.task.slug: entry}) for entry in entries], scope.measure
    samples: list[list[Drawn | None]] = [[] for _ in rows]
    for column in scope.columns if every_column else measure.columns:
        results = [scope.result(entry, column) for entry in entries]
        found, ranks = [result for result in results if result], column in measure.columns
        values = evidence.values(scope, column, found)
        defined = [result for result in found if values[result.id] is not None]
        drawn = evidence.samples(scope, column, defined) if ranks and sampled else {}
        for row, result, own in zip(rows, results, samples, strict=True):
            row.scores[column.spec] = value = values[result.id] if result else None
            why = column.undefined if result else _why_unscored(scope, row.entry, column)
            if not result and why is None:
                row.awaited.append(column.spec)
            if result and result.source is not None:
                row.reported[column.spec] = result.source
            if ranks:
                own.append(drawn.get(result.id) if result else None)
                if value is None and not row.note:
                    row.note, row.pending = why or "pending", why is None
                elif sampled and result and result.source is None and result.id not in drawn and not row.note:
                    row.note = evidence.NO_INTERVAL
    for row, own in zip(rows, samples, strict=True):
        row.value = measure.value([row.scores[each.spec] for each in measure.columns])
        if len(parts := [each for each in own if each]) == len(own):
            row.samples = measure.value([each.samples for each in parts])
            row.interval = measure.interval([each.interval for each in parts])
            row.at_edge = any(each.at_edge for each in parts)
    return rows


def _why_unscored(scope: Scope, entry: Entry, column: Column) -> str | None:
    """None if a score is still to come."""
    facts, gold = scope.facts, scope.gold
    if scope.hidden:
        return "hidden"
    if unscored := entry.unscored.get((gold.id, column.key)):
        return "could not be scored" if unscored.comparable else "not comparable"
    others = (each for each in facts.golds(scope.task.slug) if each != gold)
    if entry.fact.upload_id is None or column.reported:
        elsewhere = any(facts.results(entry.id, each.id, column.spec) for each in others)
        return "not comparable: reported on other gold" if elsewhere else "not reported"
    if gold not in facts.golds_since(scope.task.slug, entry.fact.submitted_at):
        return "not comparable: made for later gold"
    return None


def rank(rows: Sequence[Row], judge: Callable[[Sequence[Row]], Bools], *, higher_is_better: bool) -> list[Row]:
    """Order the rows and fill in their ranks. Baselines stand in place with none, and unscored rows come last.

    `judge` says which of some rows beat which.
    """
    by_time = sorted(rows, key=lambda row: row.entry.order)
    scored = [row for row in by_time if row.value is not None]
    scored.sort(key=lambda row: -bootstrap.merit(row.value or 0, higher_is_better))
    ranked = [row for row in scored if not row.entry.fact.baseline]
    tested = [at for at, row in enumerate(ranked) if row.samples is not None]
    wins = judge([ranked[at] for at in tested])
    for at, beats in zip(tested, wins, strict=True):
        ranked[at].beats = beats
    merits = [bootstrap.merit(row.value or 0, higher_is_better) for row in ranked]
    for row, placing in zip(ranked, bootstrap.placings_from(merits, tested, wins), strict=True):
        row.rank, row.rank_range, row.cluster = placing
    return scored + [row for row in by_time if row.value is None]
