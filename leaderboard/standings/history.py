"""How a board came to be: its records, each row's progress, and what changed between two times."""

from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, Field

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.site import Site
from leaderboard.errors import Invalid
from leaderboard.standings import captions, ranking, selection
from leaderboard.standings.boards import Standings, standings
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import Scope, View

_ABSENT = (
    '"{}" has no submission that counts in this view. Those that are withdrawn, disqualified, late, failed or in '
    "another track are left out, as are baselines."
)


class Point(BaseModel):
    submitted_at: datetime
    system: str
    team: str
    score: float
    submission: int
    reported: bool


class History(BaseModel):
    benchmark: str
    task: str | None
    caption: str = Field(description="The view in words.")
    metric: str
    split: str
    scale: tuple[float, float] | None
    timezone: str = Field(description="The benchmark's, in which dates are shown.")
    records: list[Point] = Field(description="Each submission that beat all before it, oldest first.")
    progress: list[Point] = Field(description="Every submission of the team or system that was asked for.")
    title: str = Field(description="The metric's, as on the board.")
    submissions: list[Point] = Field(description="With `every`, all that count.")
    notes: list[str]


class Move(BaseModel):
    system: str
    team: str
    rank_before: int | None
    rank_after: int | None
    score_before: float | None
    score_after: float | None
    reported_before: bool
    reported_after: bool


class Diff(BaseModel):
    benchmark: str
    task: str | None
    caption: str = Field(description="The later board's view in words.")
    metric: str
    title: str
    scale: tuple[float, float] | None
    start: datetime
    end: datetime
    entered: list[Move] = []
    left: list[Move] = []
    rose: list[Move] = []
    fell: list[Move] = []
    rescored: list[Move] = Field(default=[], description="The same rank with another score.")
    notes: list[str] = []


class _Step(NamedTuple):
    entry: Entry
    scope: Scope
    value: float
    source: str | None


def _steps(board: Standings, scope: Scope) -> list[_Step]:
    """A task's scored submissions, oldest first. Under `counts = "mean"`, each has its system's mean so far."""
    entries = [each for each in selection.eligible(scope, board.view) if not each.fact.baseline and scope.admits(each)]
    runs: dict[Hashable, dict[Hashable, float]] = {}
    steps = []
    for row in ranking.task_rows(scope, entries, every_column=False, sampled=False):
        if row.value is None:
            continue
        system, source = selection.system_of(scope, row.entry), next(iter(row.reported.values()), None)
        if source is None:
            own = runs.setdefault(system, {})
            own[row.entry.predictions] = row.value
            value = fmean(own.values()) if scope.facts.rules.counts == "mean" else row.value
            steps.append(_Step(row.entry, scope, value, None))
        elif system not in runs:
            steps.append(_Step(row.entry, scope, row.value, source))
    return steps


def _timeline(board: Standings) -> list[Row]:
    """A row for each standing submission, oldest first, all on the board's one gold version.

    On the overall board a row is the system's average once that submission was in.
    """
    rules = board.first.facts.rules
    keeps_best = board.aggregate and rules.rows == "team" and rules.counts != "last"
    steps = sorted((step for scope in board.scopes for step in _steps(board, scope)), key=lambda step: step.entry.order)
    rivals: dict[Hashable, dict[Hashable, _Step]] = {}
    current: dict[Hashable, Row] = {}
    timeline: dict[Hashable, Row] = {}
    for latest in steps:
        entry, scope, value, source = latest
        slug, held = scope.task.slug, current.setdefault(selection.row_of(scope, entry), Row({}))
        before = held.scores.get(slug)
        if keeps_best and rules.counts == "mean":
            # A mean can fall, and another of the team's systems then takes its place.
            systems = rivals.setdefault((selection.row_of(scope, entry), slug), {})
            systems[entry.system] = latest
            choose = max if scope.measure.higher_is_better else min
            entry, _, value, source = choose(systems.values(), key=lambda step: step.value)
            if entry is held.entries.get(slug):
                continue
        elif keeps_best and before is not None and not _better(value, before, scope.measure.higher_is_better):
            continue
        held.entries[slug], held.scores[slug] = entry, value
        held.reported = {key: each for key, each in (held.reported | {slug: source or ""}).items() if each}
        if len(held.scores) == len(board.scopes):
            scores = [held.scores[each.task.slug] for each in board.scopes]
            total = board.aggregate.mean(scores) if board.aggregate else value
            # The tasks of one upload are one step, not a step each.
            step = (selection.row_of(scope, entry), latest.entry.fact.submitted_at) if board.aggregate else entry.id
            timeline[step] = Row(dict(held.entries), total, reported=held.reported)
    return list(timeline.values())


def _better(value: float, than: float, higher_is_better: bool) -> bool:
    return (value - than) * (1 if higher_is_better else -1) > 1e-12


def history(board: Standings, team: str | None = None, systems: Sequence[str] = (), *, every: bool = False) -> History:
    timeline = board.first.site.caches.views.get(("timeline", *board.key), lambda: _timeline(board))

    def point(row: Row) -> Point:
        credit, entry = board.credit(row), row.entry
        return Point(
            submitted_at=entry.fact.submitted_at,
            system=credit.system,
            team=credit.team,
            score=board.shown(row.value or 0),
            submission=entry.id,
            reported=bool(row.reported),
        )

    records: list[Point] = []
    for row in timeline:
        if not records or _better(board.shown(row.value or 0), records[-1].score, board.higher_is_better):
            records.append(point(row))
    points = list(map(point, timeline if team or systems or every else []))
    progress = [
        each
        for each in points
        if (team or systems) and team in (None, each.team) and (not systems or each.system in systems)
    ]
    absent = [name for name in systems if all(each.system != name for each in progress)]
    if not (absent or progress):
        absent = [team or ""]
    return History(
        benchmark=board.first.facts.rules.slug,
        task=None if board.aggregate else board.first.task.slug,
        caption=captions.in_full(board),
        metric=board.metric,
        title=board.title,
        split=board.split,
        scale=board.scale,
        timezone=board.first.facts.rules.timezone,
        records=records,
        progress=progress,
        submissions=points if every else [],
        notes=[_ABSENT.format(name) for name in absent if name],
    )


def moves(before: Standings, old: list[Row], after: Standings, new: list[Row]) -> list[Move]:
    """Each row that is ranked on either of two boards, in the later one's order."""

    def keyed(rows: list[Row]) -> dict[Hashable, Row]:
        """A system that has two finals has two rows, which are matched in the order of their ranks."""
        seen: Counter[Hashable] = Counter()
        found: dict[Hashable, Row] = {}
        for row in (row for row in rows if row.rank):
            seen[key := selection.row_of(after.first, row.entry)] += 1
            found[key, seen[key]] = row
        return found

    was, now = keyed(old), keyed(new)
    found = []
    for key in now | was:
        credit = after.credit(now[key]) if key in now else before.credit(was[key])
        earlier, later = was.get(key, Row({})), now.get(key, Row({}))
        found.append(
            Move(
                system=credit.system,
                team=credit.team,
                rank_before=earlier.rank,
                rank_after=later.rank,
                score_before=before.shown(earlier.value),
                score_after=after.shown(later.value),
                reported_before=before.is_reported(earlier),
                reported_after=after.is_reported(later),
            )
        )
    return found


def diff(site: Site, viewer: Viewer, slug: str, view: View, start: str, end: str) -> Diff:
    before, after = (standings(site, viewer, slug, view.but(as_of=time)) for time in (start, end))
    since, until = before.first.facts.as_of, after.first.facts.as_of
    if not (since and until and since <= until):
        raise Invalid("give two times, the earlier first")
    changes = Diff(
        benchmark=slug,
        task=None if after.aggregate else after.first.task.slug,
        caption=captions.in_full(after),
        metric=after.metric,
        title=after.title,
        scale=after.scale,
        start=since,
        end=until,
    )
    for move in moves(before, before.rows(), after, after.rows()):
        if move.rank_before is None or move.rank_after is None:
            (changes.left if move.rank_before else changes.entered).append(move)
        elif move.rank_before != move.rank_after:
            (changes.rose if move.rank_after < move.rank_before else changes.fell).append(move)
        elif move.score_before != move.score_after:
            changes.rescored.append(move)
    earlier = {scope.task.slug: scope for scope in before.scopes}
    for new in after.scopes:
        if (old := earlier.get(new.task.slug)) is None:
            changes.notes.append(f"The task {new.task.slug} was added in between.")
        elif old.gold != new.gold:
            changes.notes.append(
                f"The gold of {new.task.slug} went from version {old.gold.version} to {new.gold.version}."
            )
    if before.hidden or after.hidden:
        changes.notes.append("Scores are hidden until the organisers reveal them, and so are changes of rank.")
    if before.split != after.split:
        changes.notes.append("The private split was revealed in between, and ranks the later board.")
    return changes
