"""One system in detail, and one system across the whole site."""

import json
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

import scoring
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access import directory
from leaderboard.benchmarks.access.permissions import Resource
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.facts import ResultFact
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.site import Site
from leaderboard.standings import boards, evidence, findings, item_work, selection
from leaderboard.standings.view import Scope, View

MOST_SLICES = 200


class MetricScore(BaseModel):
    spec: str
    title: str
    scale: tuple[float, float] | None
    value: float | None = None
    interval: tuple[float, float] | None = None
    signature: str | None = None
    details: dict[str, Any] = Field(
        default={}, description="Of text metrics: n-gram precisions, length ratio and so on."
    )
    source: str | None = Field(default=None, description="Where the value comes from, if it is a reported one.")
    note: str | None = Field(default=None, description="Why a computed metric has no value, or no interval.")


class SliceScores(BaseModel):
    slice: str
    items: int
    scores: dict[str, float | None]


class Report(BaseModel):
    """A type of task may add keys of its own, for those who may see them."""

    model_config = ConfigDict(extra="allow")

    submission: int
    split: str
    gold_version: int
    items: int
    hidden: bool
    metrics: list[MetricScore] = []
    slices: list[SliceScores] = []
    classes: list[scoring.ClassScores] | None = Field(default=None, description="Null where hidden from you.")
    confusion: list[tuple[str, str, int]] | None = Field(default=None, description="Gold, predicted, count.")


class Appearance(BaseModel):
    benchmark: str
    task: str
    team: str
    system: str
    metric: str
    scale: tuple[float, float] | None
    score: float | None
    reported: bool
    rank: int | None
    ranked: int = Field(description="How many rows of that board have a rank.")
    submission: int
    submitted_at: datetime
    track: str | None
    timezone: str = Field(description="The benchmark's, in which dates are shown.")


def report(site: Site, viewer: Viewer, submission_id: int, view: View) -> Report:
    today = site.today(site.benchmark_of(submission_id))
    entry = today.entry(submission_id)
    view = View(task=entry.fact.task, **view.model_dump(include={"split", "gold", "revision", "as_of"}))
    scope = boards.standings(site, viewer, today.rules.slug, view).first
    found = Report(
        submission=entry.id, split=scope.split, gold_version=scope.gold.version, items=scope.items, hidden=scope.hidden
    )
    if scope.hidden or entry.failure is not None:
        return found
    computed: dict[str, ResultFact] = {}
    for column in scope.columns:
        result = scope.result(entry, column)
        if not result and (column.reported or entry.fact.upload_id is None):
            continue
        score = MetricScore(spec=column.spec, title=column.title, scale=column.scale)
        found.metrics.append(score)
        if not result:
            continue
        score.value = scope.permissions.shown(result.value(scope.split))
        if result.source is not None:
            score.source = result.source if scope.names.of(entry).named else "reported"
            continue
        score.signature = result.signature
        if score.value is None:
            score.note = column.undefined
        else:
            drawn = evidence.samples(scope, column, [result]).get(result.id)
            if drawn:
                low, high = map(scope.permissions.shown, drawn.interval)
                score.interval = low, high
            else:
                score.note = evidence.NO_INTERVAL
        computed[column.spec] = result
    _add_figures(found, scope, computed)
    return Report.model_validate(dict(found) | _own_keys(scope, entry))


def _add_figures(report: Report, scope: Scope, results: dict[str, ResultFact]) -> None:
    """The scores on the slices that the viewer may see, and the figures behind each score. `results` are by spec."""
    slices = dict(list(scope.slices().items())[:MOST_SLICES])
    details = scope.task.task_type().shows_details
    if not (results and (slices or details)):
        return

    def compute() -> bytes:
        columns = [column for column in scope.columns if column.spec in results]
        sources = evidence.statistics_of(scope, [results[column.spec] for column in columns])
        return findings.run(scope, item_work.figures, sources, columns, slices, details=details)

    key = ("figures", tuple((spec, result.id) for spec, result in results.items()), tuple(slices))
    found = json.loads(findings.one(scope, key, compute))
    for score in report.metrics:
        if score.spec in found:
            score.details = found[score.spec]["details"]
    report.slices = [
        SliceScores(
            slice=name,
            items=len(members),
            scores={spec: scope.permissions.shown(found[spec]["slices"][name]) for spec in results},
        )
        for name, members in slices.items()
    ]


def _own_keys(scope: Scope, entry: Entry) -> dict[str, Any]:
    """What the task's type adds to the report, if the viewer may see it."""
    if not (entry.fact.upload_id and scope.permissions.sees(Resource.CLASS_SCORES, entry.fact.team_id)):
        return {}
    sees_gold = scope.permissions.sees(Resource.GOLD)

    def compute() -> bytes:
        if not (sources := list(evidence.predictions_of(scope, [entry.id]).values())):
            return b"{}"
        gold = items_of(scope.site, scope.task, scope.gold)
        places = gold.positions[scope.split]
        ids = [gold.ids[at] for at in places] if sees_gold else None
        inputs = [gold.sources[at] for at in places] if gold.sources else []
        return findings.run(
            scope,
            item_work.type_report,
            sources,
            gold.task_type,
            ids,
            inputs,
            apart=sees_gold and gold.task_type.reports_apart,
        )

    return dict(json.loads(findings.one(scope, ("report", entry.id, sees_gold), compute)))


def appearances(site: Site, viewer: Viewer, system: str, team: str | None) -> list[Appearance]:
    """A system's place on every task's board where the viewer may know its name."""
    found = []
    for today in directory.listed(site, viewer):
        slug = today.rules.slug
        for task in today.rules.live_tasks:
            if not any(entry.system == system for entry in today.entries(task)):
                continue
            board = boards.standings(site, viewer, slug, View(task=task.slug))
            on_board = {selection.system_of(board.first, row.entry): row for row in board.rows()[::-1]}
            for entry in selection.latest_of_each_system(board.first, board.view):
                credit = board.first.names.of(entry)
                if not (credit.named and credit.system == system and team in (None, credit.team)):
                    continue
                row = on_board.get(selection.system_of(board.first, entry)) or board.scored([{task.slug: entry}])[0]
                found.append(
                    Appearance(
                        benchmark=slug,
                        task=task.slug,
                        team=credit.team,
                        system=system,
                        metric=board.metric,
                        scale=board.scale,
                        score=board.shown(row.value),
                        reported=board.metric in row.reported,
                        rank=row.rank,
                        ranked=sum(each.rank is not None for each in board.rows()),
                        submission=row.entry.id,
                        submitted_at=row.entry.fact.submitted_at,
                        track=row.entry.track,
                        timezone=today.rules.timezone,
                    )
                )
    return found
