"""Write the job rows for scoring that is owed."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select

from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Column, Task
from leaderboard.db import locking
from leaderboard.db.models import Job

QUEUES = ("fast", "slow")
SERVING_ORDER = (Job.rescoring, Job.turn, Job.id)
"""New uploads before rescoring, and within each, teams in turn."""

_TURNS = (
    select(Job.queue, Job.team_id, func.min(Job.turn), func.max(Job.turn))
    .where(Job.rescoring == bindparam("rescoring"))
    .group_by(Job.queue, Job.team_id)
)
_NEW_JOBS = insert(Job).returning(Job.id)


class PendingWork(NamedTuple):
    submission_id: int
    team_id: int
    gold_id: int
    columns: Sequence[Column]


def _rows(change: Change, work: Iterable[PendingWork], *, rescoring: bool) -> list[dict[str, Any]]:
    """Model-based metrics get a job of their own, so that they never hold up the rest."""
    rows: list[dict[str, Any]] = []
    for pending in work:
        for queue in QUEUES:
            if keys := [column.key for column in pending.columns if column.slow == (queue == "slow")]:
                change.queues.append(queue)
                rows.append(
                    {
                        "benchmark_id": change.before.id,
                        "submission_id": pending.submission_id,
                        "gold_id": pending.gold_id,
                        "team_id": pending.team_id,
                        "metrics": json.dumps(keys),
                        "queue": queue,
                        "rescoring": rescoring,
                        "turn": 0,
                        "created_at": change.now,
                        "leases": 0,
                        "crashes": 0,
                    }
                )
    return rows


def enqueue(change: Change, work: Iterable[PendingWork], *, rescoring: bool = False) -> None:
    """A team's job goes one turn after its own last, or into the current turn, so a flood delays only its sender."""
    if not (rows := _rows(change, work, rescoring=rescoring)):
        return
    queued = change.connection.execute(_TURNS, {"rescoring": rescoring}).all()
    current = {queue: min((first for own, _, first, _ in queued if own == queue), default=0) for queue in QUEUES}
    last = {(queue, team_id): turn for queue, team_id, _, turn in queued}
    for row in rows:
        line = row["queue"], row["team_id"]
        row["turn"] = last[line] = last[line] + 1 if line in last else current[row["queue"]]
    change.connection.execute(_NEW_JOBS, rows).all()


def enqueue_rescoring(change: Change, work: Iterable[PendingWork]) -> int:
    """Enqueue what no waiting job covers already, and return how many submissions that concerns.

    A job that has begun covers nothing: it goes by the rules as they were then.
    """
    query = select(Job.submission_id, Job.gold_id, Job.metrics).filter_by(benchmark_id=change.before.id, lease=None)
    waiting = change.connection.execute(locking(change.connection, query)).all()
    covered = {(job.submission_id, job.gold_id, key) for job in waiting for key in json.loads(job.metrics)}
    uncovered = (
        pending._replace(
            columns=[each for each in pending.columns if (pending[0], pending.gold_id, each.key) not in covered]
        )
        for pending in work
    )
    if rows := _rows(change, uncovered, rescoring=True):
        change.insert_all(Job, rows)
    return len({row["submission_id"] for row in rows})


def missing_work(change: Change, task: Task, entries: Iterable[Entry]) -> list[PendingWork]:
    """Every result that these submissions lack under this task's rules."""
    return [
        PendingWork(entry.id, entry.fact.team_id, gold.id, columns)
        for entry in entries
        for gold in change.before.golds_since(task.slug, entry.fact.submitted_at)
        if (columns := change.before.lacking(entry, gold, task))
    ]


class QueuePlace(NamedTuple):
    position: int
    """1 is next in line; 0 is being scored."""
    progress: float | None
    delay: str | None = None


_QUEUED = select(*SERVING_ORDER, Job.submission_id, Job.queue, Job.lease, Job.progress, Job.delay)


def places(connection: Connection) -> dict[int, QueuePlace]:
    """Where each waiting submission stands in its queue."""
    found: dict[int, QueuePlace] = {}
    ahead = dict.fromkeys(QUEUES, 0)
    for _, _, _, submission_id, queue, lease, progress, delay in sorted(connection.execute(_QUEUED).all(), key=tuple):
        ahead[queue] += lease is None
        place = QueuePlace(0 if lease else ahead[queue], progress, delay)
        if submission_id not in found or place.position < found[submission_id].position:
            found[submission_id] = place
    return found
