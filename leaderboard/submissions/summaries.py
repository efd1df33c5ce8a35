"""Submissions as one viewer may see them."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import Permissions, Resource, permissions_of
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.reading.notes import from_stored, warnings_in
from leaderboard.submissions import jobs
from leaderboard.submissions.names import Names
from leaderboard.submissions.storage import NewSubmission

Status = Literal["queued", "scoring", "scored", "failed", "checked"]


class Submission(BaseModel):
    id: int | None = Field(description="Null for a file that was only checked.")
    benchmark: str
    task: str
    track: str | None
    team: str | None
    system: str
    submitted_at: datetime
    late: bool
    status: Status
    error: str | None = None
    scores: dict[str, float | None] = Field(default={}, description="The public split's, where visible.")
    notes: list[str] = []
    warnings: list[str] = Field(default=[], description="Those of the notes that say the file looks like a mistake.")
    private_scores: dict[str, float | None] = Field(default={}, description="Where there are any, and visible.")
    signatures: dict[str, str] = {}
    reported: dict[str, str] = Field(default={}, description="Each score that was imported, to its source.")
    baseline: bool = False
    practice: bool = Field(default=False, description="Sent for practice after the reveal. It is also late.")
    accepted_late: bool = Field(default=False, description="An organiser accepted it as on time.")
    withdrawn_at: datetime | None = None
    disqualified: str | None = None
    picked: bool | None = Field(default=None, description="Whether it counts as a pick. For its team and organisers.")
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    metadata: dict[str, Any] = Field(default={}, description="The benchmark's fields. Hidden with the names.")
    queue_position: int | None = None
    progress: float | None = Field(default=None, description="From 0 to 1, while a slow metric runs.")
    delay: str | None = Field(default=None, description="Why scoring cannot begin. For its team and the organisers.")


def pending(today: Snapshot, task: Task, entry: Entry) -> bool:
    """Whether some results have yet to be computed. Those on a gold version that is not yet active do not count."""
    coming = today.coming_gold(task.slug)
    golds = (gold for gold in today.golds_since(task.slug, entry.fact.submitted_at) if gold != coming)
    return any(today.lacking(entry, gold, task) for gold in golds)


def describe(
    site: Site,
    viewer: Viewer,
    today: Snapshot,
    entries: Iterable[Entry],
    places: dict[int, jobs.QueuePlace] | None = None,
) -> list[Submission]:
    """`places` saves a query, for a caller that has just read them."""
    seen: dict[str, tuple[Permissions, Names]] = {}
    places = places or None
    described = []
    for entry in entries:
        task = today.rules.task(entry.fact.task)
        if task.slug not in seen:
            permissions = permissions_of(viewer, today, task.slug, site.clock())
            seen[task.slug] = permissions, Names(today, task.slug, permissions)
        submission = _describe(today, task, entry, *seen[task.slug])
        if pending(today, task, entry):
            if places is None:
                with site.database.read() as connection:
                    places = jobs.places(connection)
            place = places.get(entry.id, jobs.QueuePlace(0, None))
            if place.delay and seen[task.slug][0].sees(Resource.FILE, entry.fact.team_id):
                submission.delay = place.delay
                submission.notes.append(f"it waits, and is tried again, because {place.delay}")
            begun = not (place.position or place.delay) or bool(today.results_of(entry.id))
            submission.status = "scoring" if begun else "queued"
            submission.queue_position, submission.progress = place.position or None, place.progress
        described.append(submission)
    return described


def _describe(today: Snapshot, task: Task, entry: Entry, permissions: Permissions, names: Names) -> Submission:
    fact, credit, gold = entry.fact, names.of(entry), today.gold(task.slug)
    own = permissions.sees(Resource.FILE, fact.team_id)
    submission = Submission(
        id=fact.id,
        benchmark=today.rules.slug,
        task=task.slug,
        track=entry.track,
        team=credit.team,
        system=credit.system,
        submitted_at=fact.submitted_at,
        late=entry.late,
        status="scored" if entry.failure is None else "failed",
        baseline=fact.baseline,
        practice=entry.practice,
        accepted_late=entry.excused,
        withdrawn_at=entry.withdrawn_at,
        disqualified=entry.disqualified and (entry.disqualified if own else "by the organisers"),
        description=credit.description,
        paper_url=credit.paper_url,
        code_url=credit.code_url,
        metadata=dict(credit.metadata),
    )
    if own:
        submission.error, submission.picked = entry.failure, entry.picked and entry.may_rank
        unscored = (why.reason for (gold_id, _), why in entry.unscored.items() if gold_id == gold.id)
        stored = list(map(from_stored, json.loads(fact.notes)))
        submission.notes = [*map(str, stored), *dict.fromkeys(unscored)]
        submission.warnings = warnings_in(stored)
    if entry.fault and permissions.sees(Resource.FILE):
        if entry.failure:
            submission.error = f"{entry.failure}: {entry.fault}"
        else:
            submission.notes.append(entry.fault)
    if entry.failure is not None or not permissions.sees(Resource.PUBLIC_SCORES):
        return submission
    for column in today.columns(task):
        result = today.result(fact.id, gold.id, column)
        if result or not column.reported:
            submission.scores[column.spec] = result and permissions.shown(result.public)
        if result and result.source is None:
            submission.signatures[column.spec] = result.signature
            if result.public is None:
                submission.notes.append(f"{column.spec} is {column.undefined}")
        elif result:
            submission.reported[column.spec] = str(result.source) if credit.named else "reported"
        if gold.private_items and permissions.sees(Resource.PRIVATE_SCORES):
            private = today.result(fact.id, gold.id, column, "private")
            submission.private_scores[column.spec] = private and private.private
    return submission


def checked(today: Snapshot, submissions: Iterable[NewSubmission]) -> list[Submission]:
    """What an upload would become."""
    return [
        Submission(
            id=None,
            benchmark=today.rules.slug,
            task=new.task,
            track=new.track,
            team=None,
            system=new.system,
            submitted_at=new.submitted_at,
            late=today.is_late(today.rules.task(new.task), new.team_id, new.submitted_at) and not new.baseline,
            practice=today.is_practice(today.rules.task(new.task), new.team_id, new.submitted_at) and not new.baseline,
            status="checked",
            notes=list(new.notes),
            warnings=warnings_in(new.notes),
            metadata=new.metadata,
        )
        for new in submissions
    ]


def get(site: Site, viewer: Viewer, submission_id: int) -> Submission:
    today = site.today(site.benchmark_of(submission_id))
    return describe(site, viewer, today, [today.entry(submission_id)])[0]


def is_own(site: Site, viewer: Viewer, submission_id: int) -> bool:
    """Whether the viewer is in its team, or an organiser."""
    today = site.today(site.benchmark_of(submission_id))
    fact = today.entry(submission_id).fact
    return permissions_of(viewer, today, fact.task, site.clock()).sees(Resource.FILE, fact.team_id)


def systems_of(today: Snapshot, team_id: int) -> list[str]:
    return sorted({entry.system for task in today.rules.tasks for entry in today.team_entries(task, team_id)})


def select(today: Snapshot, task: str | None = None, teams: frozenset[int] | None = None) -> list[Entry]:
    """A benchmark's submissions in the order in which they were stored, perhaps of one task or of some teams."""
    tasks = [today.rules.task(task)] if task else today.rules.tasks
    entries = (entry for each in tasks for entry in today.entries(each))
    return sorted(
        (entry for entry in entries if teams is None or entry.fact.team_id in teams), key=lambda each: each.id
    )
