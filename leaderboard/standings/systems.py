"""One system in detail, and one system across the whole site."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

import scoring
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks import directory
from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.permissions import Resource
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Entry
from leaderboard.standings import boards, evidence, selection
from leaderboard.standings.view import Scope, View
from leaderboard.submissions import storage
from scoring import bootstrap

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
    visible = dict(list(scope.slices().items())[:MOST_SLICES])
    by_slice = {name: SliceScores(slice=name, items=len(members), scores={}) for name, members in visible.items()}
    for column in scope.columns:
        result = scope.result(entry, column)
        if not result and (column.reported or entry.fact.upload_id is None):
            continue
        score = MetricScore(spec=column.spec, title=column.title, scale=column.scale)
        found.metrics.append(score)
        if not result:
            continue
        score.value = result.value(scope.split)
        if result.source is not None:
            score.source = result.source if scope.names.of(entry).named else "reported"
            continue
        score.signature = result.signature
        if score.value is None:
            score.note = column.undefined
        else:
            drawn = evidence.samples(scope, column, [result]).get(result.id)
            score.interval, score.note = (
                (None, evidence.NO_INTERVAL) if drawn is None else (bootstrap.interval(drawn), None)
            )
        metric, statistics = column.metric(), evidence.statistics(scope, result)
        if scope.task.task_type().shows_details:
            score.details = metric.details(statistics)
        for name, members in visible.items():
            by_slice[name].scores[column.spec] = evidence.value_of(metric, statistics.take(members))
    found.slices = [each for each in by_slice.values() if each.scores]
    return found.model_copy(update=_own_keys(scope, entry))


def _own_keys(scope: Scope, entry: Entry) -> dict[str, Any]:
    """What the task's type adds to the report, if the viewer may see it."""
    fact = entry.fact
    if not (fact.upload_id and scope.permissions.sees(Resource.CLASS_SCORES, fact.team_id)):
        return {}
    predictions = storage.predictions(scope.site, scope.today, scope.task, entry.id, scope.gold)
    if predictions is None:
        return {}
    gold = items_of(scope.site, scope.task, scope.gold)
    ids, references, outputs, sources = (
        [each[at] for at in gold.positions[scope.split] if each]
        for each in (gold.ids, gold.references, predictions, gold.sources or ())
    )
    task_type = replace(gold.task_type, sources=sources)
    of_items = task_type.item_report(ids, references, outputs) if scope.permissions.sees(Resource.GOLD) else {}
    return task_type.report(references, outputs) | of_items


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
                        score=row.value,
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
