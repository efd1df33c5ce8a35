"""One system in detail, and one system across the whole site."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

import scoring
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.permissions import Resource
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Entry
from leaderboard.standings import boards, evidence, selection
from leaderboard.standings.view import Scope, View, slices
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


class SliceScores(BaseModel):
    slice: str
    items: int
    scores: dict[str, float]


class Report(BaseModel):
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


def report(site: Site, viewer: Viewer, submission_id: int, view: View) -> Report:
    today = site.today(site.benchmark_of(submission_id))
    entry = today.entry(submission_id)
    view = View(task=entry.fact.task, split=view.split, gold=view.gold)
    scope = boards.standings(site, viewer, today.rules.slug, view).first
    found = Report(
        submission=entry.id, split=scope.split, gold_version=scope.gold.version, items=scope.items, hidden=scope.hidden
    )
    if scope.hidden or entry.failure is not None:
        return found
    visible = dict(list(slices(site, scope.permissions, scope.task, scope.gold, scope.split).items())[:MOST_SLICES])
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
        score.interval = bootstrap.interval(evidence.samples(scope, column, [result])[result.id])
        metric, statistics = column.metric(), evidence.statistics(scope, result)
        if scope.task.type == "generation":
            score.details = metric.details(statistics)
        for name, members in visible.items():
            by_slice[name].scores[column.spec] = metric.reduce(statistics.take(members))
    found.slices = [each for each in by_slice.values() if each.scores]
    if classes := _classes(scope, entry):
        found.classes, found.confusion = classes.classes, classes.confusion
    return found


def _classes(scope: Scope, entry: Entry) -> scoring.ClassReport | None:
    fact = entry.fact
    if (
        scope.task.type == "generation"
        or not fact.upload_id
        or not scope.permissions.sees(Resource.CLASS_SCORES, fact.team_id)
    ):
        return None
    predictions = storage.predictions(scope.site, scope.today, scope.task, entry.id, scope.gold)
    if predictions is None:
        return None
    gold = items_of(scope.site, scope.task, scope.gold)
    places = gold.positions[scope.split]
    return scoring.class_report([gold.references[at] for at in places], [predictions[at] for at in places])


def appearances(site: Site, viewer: Viewer, system: str, team: str | None) -> list[Appearance]:
    """A system's place on every task's board where the viewer may know its name."""
    found = []
    for slug in site.slugs():
        today = site.today(slug)
        for task in today.rules.tasks:
            if not any(entry.system == system for entry in today.entries(task)):
                continue
            board = boards.standings(site, viewer, slug, View(task=task.slug))
            on_board = {selection.system_of(row.entry): row for row in board.rows()}
            for entry in selection.latest_of_each_system(board.first, board.view):
                credit = board.first.names.of(entry)
                if not (credit.named and credit.system == system and team in (None, credit.team)):
                    continue
                row = on_board.get(selection.system_of(entry)) or board.scored([[entry]])[0]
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
                    )
                )
    return found
