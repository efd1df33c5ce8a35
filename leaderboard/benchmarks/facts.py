"""A benchmark's facts, mirrored in memory.

Facts are only ever appended, each with its revision, so the mirror catches up by reading what is newer than its own
revision and is right in any number of processes. A query costs DuckDB milliseconds; this keeps boards to one.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Executable, bindparam, select

from leaderboard.db.models import Event, Gold, Result, Revision, Submission, Team

EventKind = Literal[
    # Of the benchmark. The value is its `Rules`.
    "rules",
    # Of a task.
    "gold",  # the id of the gold version that becomes active
    "reveal",
    "column",  # a reported `Column`
    "filling",  # the keys of metrics that older submissions are still being scored on
    "grant",  # {"team": id, "uploads": count}
    # Of a submission.
    "withdraw",
    "disqualify",  # the reason; null reinstates
    "pick",  # true or false
    "track",
    "rename",
    "fail",  # the cause; null when it is tried again
    "unscored",  # {"gold": id, "metrics": keys, "reason": text}: rescoring that could not be done
]


class SubmissionFact(NamedTuple):
    id: int
    revision: int
    task: str
    track: str | None
    team_id: int
    system: str
    baseline: bool
    submitted_at: datetime
    charge: str
    upload_id: int | None
    digest: str
    description: str
    paper_url: str
    code_url: str
    notes: str
    team: str


class ResultFact(NamedTuple):
    id: int
    revision: int
    submission_id: int
    gold_id: int
    metric: str
    signature: str
    public: float | None
    private: float | None
    source: str | None
    reported_at: datetime | None

    def value(self, split: str) -> float | None:
        return self.private if split == "private" else self.public


class GoldFact(NamedTuple):
    id: int
    revision: int
    task: str
    version: int
    reason: str
    has_ids: bool
    public_items: int
    private_items: int
    dropped: str
    seed: int

    def items(self, split: str | None = None) -> int:
        return (split != "private") * self.public_items + (split != "public") * self.private_items

    def seed_for(self, split: str) -> int:
        """Every system shares a split's resamples, which makes comparisons paired."""
        return self.seed + (split == "private")


class EventFact(NamedTuple):
    revision: int
    happened_at: datetime
    kind: str
    task: str | None
    submission_id: int | None
    value: Any


class RevisionFact(NamedTuple):
    revision: int
    recorded_at: datetime
    kind: str


PLAIN_KINDS: dict[str, type] = {"submission": Submission, "result": Result}
"""Revisions of these kinds, nearly all in a rush, add facts to one table only. `Change.event` keeps that true."""

# These run for every revision, and building a query costs as much as running it.
_NEWER = (
    select(Revision.revision, Revision.recorded_at, Revision.kind)
    .where(Revision.benchmark_id == bindparam("benchmark"), Revision.revision >= bindparam("known"))
    .order_by(Revision.revision)
)


@cache
def _between(model: Any, fields: tuple[str, ...]) -> Executable:
    query = select(*(Team.name if name == "team" else getattr(model, name) for name in fields))
    if "team" in fields:
        query = query.join_from(model, Team, Team.id == model.team_id)
    span = model.revision.between(bindparam("first"), bindparam("last"))
    return query.where(model.benchmark_id == bindparam("benchmark"), span).order_by(model.revision, model.id)


class Rewound(Exception):
    """The database no longer holds what was read from it, as after a failover to a replica that lagged."""


class Ledger:
    """Every list is in order of revision and only grows, so readers need no lock: they stop at their own revision."""

    def __init__(self, benchmark_id: int) -> None:
        self.benchmark_id = benchmark_id
        self.revision = 0
        self.revisions: list[RevisionFact] = []
        self.golds: dict[str, list[GoldFact]] = defaultdict(list)
        self.submissions: dict[int, SubmissionFact] = {}
        self.by_task: dict[str, list[SubmissionFact]] = defaultdict(list)
        self.task_events: dict[tuple[str, str | None], list[EventFact]] = defaultdict(list)
        """By kind and task."""
        self.submission_events: dict[int, list[EventFact]] = defaultdict(list)
        self.results: dict[tuple[int, int, str], list[ResultFact]] = defaultdict(list)
        """By submission, gold version and metric."""
        self.submission_results: dict[int, list[ResultFact]] = defaultdict(list)
        self.signatures: dict[tuple[int, str], dict[str, list[int]]] = defaultdict(dict)
        """By gold version and metric: each signature, to the revisions of the results that have it."""
        self._lock = threading.Lock()

    def catch_up(self, connection: Connection) -> int:
        """Read what has been committed since, and return the revision. The connection must have written nothing."""
        known = self.revision
        newer = connection.execute(_NEWER, {"benchmark": self.benchmark_id, "known": known}).all()
        if known and [tuple(row) for row in newer[:1]] != [self.revisions[known - 1]]:
            raise Rewound
        with self._lock:
            if newer and newer[-1].revision > self.revision:
                self._load(connection, [RevisionFact(*row) for row in newer if row.revision > self.revision])
            return self.revision

    def _load(self, connection: Connection, revisions: list[RevisionFact]) -> None:
        tables = {PLAIN_KINDS.get(each.kind) for each in revisions}

        def read(model: Any, fields: tuple[str, ...]) -> Sequence[Any]:
            if not tables & {model, None}:
                return []
            span = {"benchmark": self.benchmark_id, "first": revisions[0].revision, "last": revisions[-1].revision}
            return connection.execute(_between(model, fields), span).all()

        # Everything is read before anything is kept, so a lost connection leaves the mirror whole.
        golds = [GoldFact(*row) for row in read(Gold, GoldFact._fields)]
        submissions = [SubmissionFact(*row) for row in read(Submission, SubmissionFact._fields)]
        results = [ResultFact(*row) for row in read(Result, ResultFact._fields)]
        events = [EventFact(*row)._replace(value=json.loads(row.value)) for row in read(Event, EventFact._fields)]

        for gold in golds:
            self.golds[gold.task].append(gold)
        for submission in submissions:
            self.submissions[submission.id] = submission
            self.by_task[submission.task].append(submission)
        for result in results:
            self.results[result.submission_id, result.gold_id, result.metric].append(result)
            self.submission_results[result.submission_id].append(result)
            if result.source is None:
                self.signatures[result.gold_id, result.metric].setdefault(result.signature, []).append(result.revision)
        for event in events:
            if event.submission_id is None:
                self.task_events[event.kind, event.task].append(event)
            else:
                self.submission_events[event.submission_id].append(event)
        self.revisions += revisions
        self.revision = revisions[-1].revision
