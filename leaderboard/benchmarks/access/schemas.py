"""A benchmark's rules and state, as anyone may see them."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import Resource, has_accepted, permissions_of
from leaderboard.benchmarks.access.release_notice import RELEASE_NOTICE
from leaderboard.benchmarks.record import rules
from leaderboard.benchmarks.record.gold import outline_of
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot


class GoldVersion(BaseModel):
    version: int
    activated_at: datetime
    reason: str
    items: int


class Rescoring(BaseModel):
    gold_version: int | None = Field(description="The version that the board switches to when all is done.")
    done: int
    total: int


class TaskInfo(BaseModel):
    slug: str
    title: str
    type: str
    language: str | None
    metrics: list[str]
    items: int
    private_items: int
    labels: list[str] | None = Field(description="Null until the task opens, or if they would give items away.")
    overall: bool
    opens: datetime | None
    closes: datetime | None
    max_per_day: int | None
    max_total: int | None
    practice_per_day: int | None
    your_deadline: datetime | None = Field(description="Your team's, if it has an extension.")
    reveals_at: datetime | None = Field(description="When a scheduled reveal is due, at the earliest.")
    blind: bool
    publish_gold: bool
    revealed: bool
    shows_names: bool
    submissions: int
    gold_versions: list[GoldVersion]
    rescoring: Rescoring | None
    archived: bool
    overall_metrics: list[str]
    group: str | None
    weight: float
    rank_by: str | None


class FileInfo(BaseModel):
    name: str
    size: int = Field(description="In bytes.")


class BenchmarkInfo(BaseModel):
    slug: str
    title: str
    description: str
    revision: int
    average: str
    rows: str
    counts: str
    tracks: list[str]
    timezone: str
    anonymous: bool
    registration: str
    final_picks: int
    tasks: list[TaskInfo]
    status: str = Field(description="`draft`, `published` or `archived`.")
    visibility: str
    fields: list[rules.Field]
    rescale: bool
    max_team_size: int | None
    files: list[FileInfo]
    images: list[str] = Field(description="Those of the description.")
    terms: str
    terms_version: str
    terms_accepted: bool = Field(description="By you. True if there are none.")
    release_notice: str = Field(default=RELEASE_NOTICE, description="What teams are told before they upload.")
    notes: list[str] = Field(default=[], description="In the reply to a change: what was noticed or done.")

    @property
    def live_tasks(self) -> list[TaskInfo]:
        return [task for task in self.tasks if not task.archived]


def gold_versions(today: Snapshot, task: Task) -> list[GoldVersion]:
    return [
        GoldVersion(version=gold.version, activated_at=since, reason=gold.reason, items=gold.items())
        for gold, since in today.activations(task.slug)
    ]


def _rescoring(today: Snapshot, task: Task) -> Rescoring | None:
    coming = today.coming_gold(task.slug)
    if not (coming or today.filling(task.slug)):
        return None
    entries = [entry for entry in today.entries(task) if entry.fact.upload_id and entry.failure is None]
    done = sum(not today.lacking(entry, coming or today.gold(task.slug), task) for entry in entries)
    return Rescoring(gold_version=coming and coming.version, done=done, total=len(entries))


def _labels(site: Site, viewer: Viewer, today: Snapshot, task: Task) -> Sequence[str] | None:
    permissions = permissions_of(viewer, today, task.slug, site.clock())
    if "labels" not in task.task_type().keys or not permissions.sees(Resource.MATERIALS):
        return None
    gold = outline_of(site, task, today.gold(task.slug))
    return None if gold.labels_give_items_away and not permissions.sees(Resource.GOLD) else task.labels or gold.labels


def _task(site: Site, viewer: Viewer, today: Snapshot, task: Task, *, labels: bool) -> TaskInfo:
    gold = today.gold(task.slug)
    state = {
        "metrics": [column.spec for column in today.columns(task)],
        "items": gold.items(),
        "private_items": gold.private_items,
        "labels": _labels(site, viewer, today, task) if labels else None,
        "your_deadline": today.extensions(task).get(viewer.entered.get(today.id, 0)),
        "reveals_at": today.reveal_time(task, with_extensions=viewer.organises(today.id)),
        "revealed": today.revealed(task.slug),
        "shows_names": today.shows_names(task.slug),
        "submissions": len(today.entries(task)),
        "gold_versions": gold_versions(today, task),
        "rescoring": _rescoring(today, task),
    }
    return TaskInfo.model_validate(dict(task) | state)


def describe(site: Site, viewer: Viewer, today: Snapshot, *, labels: bool = True) -> BenchmarkInfo:
    """`labels=False` leaves out the label lists, which take reading the gold."""
    tasks = [_task(site, viewer, today, task, labels=labels) for task in today.rules.tasks]
    state = {
        "tasks": tasks,
        "revision": today.revision,
        "status": today.status,
        "files": list(map(dict, today.rules.files)),
        "images": [each.name for each in today.rules.images],
        "terms_version": today.terms_hash,
        "terms_accepted": has_accepted(viewer, today),
    }
    return BenchmarkInfo.model_validate(dict(today.rules) | state)
