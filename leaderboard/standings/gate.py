"""The gate for CI: whether a system's latest run is worse, in any task, than its last run that passed.

No verdict is stored. The system's runs are judged again in their order, and each one that passes becomes the baseline.
"""

import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import scores_of
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.site import Site
from leaderboard.errors import Conflict, Forbidden, Invalid, NotFound, suggestion
from leaderboard.standings import boards, comparison, ranking, selection
from leaderboard.standings.boards import Standings
from leaderboard.standings.comparison import Comparison
from leaderboard.standings.overall import Lineup
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import View, cut, is_overall, task_views
from scoring import bootstrap

Verdict = Literal["worse", "accepted", "within tolerance", "no clear change", "better", "unchanged", "first"]


class Check(BaseModel):
    task: str | None = Field(description="Null for the overall average.")
    metric: str
    title: str
    scale: tuple[float, float] | None
    higher_is_better: bool
    verdict: Verdict = Field(description="Only `worse` fails the gate.")
    submission: int | None = Field(description="Null for the overall average, as is `baseline`.")
    baseline: int | None
    score: float
    baseline_score: float | None = None
    difference: float | None = None
    interval: tuple[float, float] | None = Field(default=None, description="Of the difference, with no correction.")
    p_value: float | None = Field(default=None, description="Two-sided, and corrected for the number of tests.")


class Gate(BaseModel):
    passed: bool
    system: str
    team: str
    against: str | None = Field(description="The second system. Null for the system's own last run that passed.")
    tolerance: float
    checks: list[Check]
    untested: dict[str, str] = Field(description="Each task that was left out, to the reason.")
    comparison: Comparison | None = Field(description="The same two runs, on the board that was named.")


@dataclass
class _Test:
    board: Standings
    now: Row
    before: Row | None
    verdict: Verdict = "first"
    p_value: float | None = None

    @property
    def loss(self) -> float:
        """From the scores as the viewer sees them, or trying tolerances would spell out their hidden digits."""
        assert self.before
        now, before = (self.board.shown(row.value or 0) for row in (self.now, self.before))
        return before - now if self.board.higher_is_better else now - before

    def plain_p_value(self) -> float:
        """1,000 resamples give none below 0.002, which no correction for 25 tasks leaves significant.

        So where no resample goes the other way, the gap in standard deviations decides, as in `scoring.ranks`.
        """
        assert self.before
        now, before = (np.asarray(row.samples, np.float64) for row in (self.now, self.before))
        resampled, gap = bootstrap.p_value(now, before), abs((self.now.value or 0) - (self.before.value or 0))
        if not gap:
            return 1
        if resampled > 2 / len(now):
            return resampled
        units = self.board.aggregate.units() if self.board.aggregate else self.board.first.units
        score = gap / math.hypot(np.std(now - before), gap / math.sqrt(units))
        return min(resampled, math.erfc(score / math.sqrt(2)))

    def allowance(self, tolerance: float) -> float:
        """For the overall average, what it would lose if every task lost the tolerance."""
        if not (aggregate := self.board.aggregate):
            return tolerance
        losses = [tolerance if scope.measure.higher_is_better else -tolerance for scope in aggregate.scopes]
        return float(abs(aggregate.mean(losses) - aggregate.mean([0] * len(losses))))

    def decide(self, p_value: float, tolerance: float) -> None:
        self.p_value, allowance = p_value, self.allowance(tolerance)
        if p_value >= bootstrap.SIGNIFICANCE:
            self.verdict = "no clear change"
        elif self.loss < 0:
            self.verdict = "better"
        elif tolerance and (self.loss <= allowance or math.isclose(self.loss, allowance)):
            self.verdict = "within tolerance"
        else:
            self.verdict = "worse"


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, highest = [1.0] * len(p_values), 0.0
    for place, at in enumerate(np.argsort(p_values, kind="stable")):
        highest = max(highest, min(1, p_values[at] * (len(p_values) - place)))
        corrected[at] = highest
    return corrected


def _file_of(entry: Entry) -> Hashable:
    return entry.fact.upload_id, entry.fact.submitted_at


def _runs(entries: Sequence[Entry]) -> list[Lineup]:
    """A run ends where one of its tasks is sent again. What came in one file is never parted."""
    runs: list[Lineup] = []
    in_order = sorted(entries, key=lambda entry: entry.order)
    for together in selection.grouped(in_order, _file_of):
        sent = {entry.fact.task: entry for entry in together}
        if runs and runs[-1].keys().isdisjoint(sent):
            runs[-1] |= sent
        else:
            runs.append(sent)
    return runs


@dataclass
class _Judge:
    tasks: dict[str, Standings]
    overall: Standings | None
    rows: dict[int, Row]
    """By submission."""
    tolerance: float

    def tests(self, run: Lineup, baseline: Lineup) -> list[_Test]:
        tests, changed = [], []
        for slug in (slug for slug in self.tasks if slug in run):
            before = self.rows[baseline[slug].id] if slug in baseline else None
            tests.append(test := _Test(self.tasks[slug], self.rows[run[slug].id], before))
            if before is test.now:
                test.verdict = "unchanged"
            elif before:
                changed.append(test)
        if average := self._of_average(run, baseline):
            tests.append(average)
            changed.append(average)
        for test, p_value in zip(changed, holm([each.plain_p_value() for each in changed]), strict=True):
            test.decide(p_value, self.tolerance)
            is_accepted = all(entry.drop_accepted for entry in _new_in(test))
            if test.verdict == "worse" and is_accepted:
                test.verdict = "accepted"
        return tests

    def _of_average(self, run: Lineup, baseline: Lineup) -> _Test | None:
        """Small drops in many tasks may show only in their average."""
        slugs = [scope.task.slug for scope in self.overall.scopes] if self.overall else []
        if not self.overall or not all(slug in run and slug in baseline for slug in slugs):
            return None
        if sum(run[slug].id != baseline[slug].id for slug in slugs) < 2:
            return None
        now, before = self.overall.scored([{slug: each[slug] for slug in slugs} for each in (run, baseline)])
        return None if now.samples is None or before.samples is None else _Test(self.overall, now, before)

    def last_passed(self, runs: Sequence[Lineup]) -> Lineup:
        """What the run after these is compared with. A task that a run leaves out keeps its latest upload."""
        baseline: Lineup = {}
        state: Lineup = {}
        for run in runs:
            state = state | run
            has_failed = any(test.verdict == "worse" for test in self.tests(state, baseline))
            # A task's first upload, and one whose drop was accepted, are the baseline even if their run failed.
            accepted = {slug: entry for slug, entry in state.items() if entry.drop_accepted}
            baseline = state | baseline | accepted if has_failed else state
        return baseline


def _new_in(test: _Test) -> list[Entry]:
    assert test.before
    return [entry for slug, entry in test.now.entries.items() if entry.id != test.before.entries[slug].id]


def _boards(site: Site, viewer: Viewer, slug: str, view: View) -> tuple[dict[str, Standings], Standings | None]:
    """Each task's board, and the overall one if the view is of several tasks that have one."""
    today = site.today(slug)
    facts, view = cut(today, view), view.but(late=True)
    if not is_overall(facts, view):
        board = boards.standings(site, viewer, today, view)
        return {board.first.task.slug: board}, None
    tasks = {task: boards.standings(site, viewer, today, each) for task, each in task_views(facts, view).items()}
    with suppress(Invalid, Forbidden):
        return tasks, boards.standings(site, viewer, today, view)
    return tasks, None


def _uploads(tasks: dict[str, Standings], name: str) -> list[Entry]:
    """Those of SYSTEM or TEAM/SYSTEM, failed ones too. For #SUBMISSION, its system's up to that one's file."""
    credited = [
        (entry, credit)
        for board in tasks.values()
        for entry in board.first.facts.entries(board.first.task)
        if entry.fact.upload_id and entry.withdrawn_at is None and entry.disqualified is None
        if board.view.track in (None, entry.track) and board.first.admits(entry)
        if (credit := board.first.names.of(entry)).named
    ]
    numbers = name.removeprefix("#").split("+") if name.startswith("#") else []
    named = [
        (entry, credit)
        for entry, credit in credited
        if name in (credit.system, f"{credit.team}/{credit.system}") or str(entry.id) in numbers
    ]
    if not named:
        known = (credit.system for _, credit in credited)
        raise NotFound(f'there is no upload of a system "{name}" here; {suggestion(name, known)}')
    if len(teams := dict.fromkeys(f"{credit.team}/{credit.system}" for _, credit in named)) > 1:
        raise Invalid(f'several systems are named "{name}"; write {" or ".join(teams)}')
    if len(tracks := {str(entry.track) for entry, _ in named}) > 1:
        raise Invalid(f'"{name}" is in several tracks; choose {" or ".join(sorted(tracks))}')
    one = max((entry for entry, _ in named), key=lambda entry: entry.order)
    own = [
        entry
        for entry, _ in credited
        if (entry.fact.team_id, entry.system, entry.track) == (one.fact.team_id, one.system, one.track)
    ]
    return [entry for entry in own if entry.order <= one.order or _file_of(entry) == _file_of(one)]


def _latest(entries: Sequence[Entry]) -> Lineup:
    return {entry.fact.task: entry for entry in sorted(entries, key=lambda entry: entry.order)}


def _require_testable(row: Row) -> None:
    """An older upload must never pass in the place of the latest."""
    what = f"submission {row.entry.id}, the latest to {row.entry.fact.task},"
    if row.entry.failure is not None:
        raise Conflict(f"{what} could not be scored; send it again, or withdraw it")
    if row.pending:
        raise Conflict(f"{what} is not scored yet; ask again once it is")
    if row.samples is None:
        raise Invalid(f"{what} cannot be tested: {row.note or 'it has no interval'}")


def _check(test: _Test) -> Check:
    board, is_average = test.board, bool(test.board.aggregate)
    check = Check(
        task=None if is_average else board.first.task.slug,
        metric=board.metric,
        title=board.title,
        scale=board.scale,
        higher_is_better=board.higher_is_better,
        verdict=test.verdict,
        submission=None if is_average else test.now.entry.id,
        baseline=test.before.entry.id if test.before and not is_average else None,
        score=board.shown(test.now.value or 0),
    )
    if test.before:
        check.baseline_score = board.shown(test.before.value)
    if test.before and test.p_value is not None:
        difference = comparison.difference_of(board, test.now, test.before)
        check.difference, check.interval = difference.difference, difference.interval
        check.p_value = float(f"{test.p_value:.3g}")  # more digits would tell of those that a score hides
    return check


def _compared(board: Standings | None, run: Lineup, baseline: Lineup, limit: int) -> Comparison | None:
    slugs = [scope.task.slug for scope in board.scopes] if board else []
    if not board or not all(slug in run and slug in baseline for slug in slugs):
        return None
    now, before = board.scored([{slug: each[slug] for slug in slugs} for each in (run, baseline)])
    if now.samples is None or before.samples is None:  # the overall board may count other metrics than the tasks' own
        return None
    return comparison.of_pair(board, (now, before), limit)


def gate(
    site: Site, viewer: Viewer, slug: str, view: View, first: str, second: str | None, tolerance: float, limit: int
) -> Gate:
    """With a second system, that one's latest run is the baseline. `limit` is for the comparison's items."""
    tasks, overall = _boards(site, viewer, slug, view)
    named = overall if overall or len(tasks) > 1 else next(iter(tasks.values()))
    own, others = _uploads(tasks, first), _uploads(tasks, second) if second else []
    credit = tasks[own[0].fact.task].first.names.of(own[0])
    untested = {task: "nothing was sent" for task in tasks if task not in _latest(own)}
    for task, board in tasks.items():
        if board.hidden and task not in untested:
            if board.first.task.overall or len(untested) == len(tasks) - 1:
                board.first.permissions.require(scores_of(board.split))
            untested[task] = "its scores are hidden"
    own, others = ([entry for entry in each if entry.fact.task not in untested] for each in (own, others))
    run, baseline = _latest(own), _latest(others)
    rows: dict[int, Row] = {}
    for task, board in tasks.items():
        needed = [*run.values(), *baseline.values()] if second else own
        entries = [entry for entry in needed if entry.fact.task == task]
        rows |= {row.entry.id: row for row in ranking.task_rows(board.first, entries, every_column=False)}
    for entry in (*run.values(), *baseline.values()):
        _require_testable(rows[entry.id])
    judge = _Judge(tasks, overall, rows, tolerance)
    if not second:
        testable = [entry for entry in own if entry.failure is None and rows[entry.id].samples is not None]
        baseline = judge.last_passed(_runs(testable)[:-1])
    elif run.keys().isdisjoint(baseline):
        raise Invalid(f"{first} and {second} share no task")
    tests = judge.tests(run, baseline)
    return Gate(
        passed=all(test.verdict != "worse" for test in tests),
        system=credit.system,
        team=credit.team,
        against=second,
        tolerance=tolerance,
        checks=list(map(_check, tests)),
        untested=untested,
        comparison=_compared(named, run, baseline, limit),
    )
