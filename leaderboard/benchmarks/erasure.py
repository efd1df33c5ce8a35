"""Remove facts for good: a draft's task that is replaced, or a whole benchmark."""

from collections.abc import Collection

from sqlalchemy import delete, select, update

from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.facts import ERASURE
from leaderboard.db import models
from leaderboard.db.models import Event, Gold, Result, Submission


def erase_tasks(change: Change, tasks: Collection[str]) -> None:
    """Their gold, their submissions, and all that was made from either."""
    change.change_kind(ERASURE)
    benchmark_id, run = change.before.id, change.connection.execute
    golds = select(Gold.id).where(Gold.benchmark_id == benchmark_id, Gold.task.in_(tasks))
    doomed = (Submission.benchmark_id == benchmark_id) & Submission.task.in_(tasks)
    submissions = select(Submission.id).where(doomed)
    uploads = set(change.connection.scalars(select(Submission.upload_id).where(doomed)))
    uploads -= set(change.connection.scalars(select(Submission.upload_id).where(~doomed)))
    # In an order that PostgreSQL's foreign keys allow.
    run(
        delete(models.Evidence).where(models.Evidence.result_id.in_(select(Result.id).where(Result.gold_id.in_(golds))))
    )
    for table in (Result, models.Job, models.Prediction, Event):
        run(delete(table).where(table.submission_id.in_(submissions)))
    run(delete(Event).where(Event.benchmark_id == benchmark_id, Event.task.in_(tasks)))
    run(delete(Submission).where(doomed))
    run(delete(models.Upload).where(models.Upload.id.in_(uploads - {None})))
    for rows in (models.GoldReference, models.GoldItem):
        run(delete(rows).where(rows.gold_id.in_(golds)))
    run(delete(Gold).where(Gold.id.in_(golds)))


def erase_benchmark(change: Change) -> None:
    """Its revisions stay, and hold no content. The last one tells other processes that nothing was lost by accident."""
    benchmark_id, run = change.before.id, change.connection.execute
    erase_tasks(change, [task.slug for task in change.before.rules.tasks])
    for table in (
        Event,
        models.FilePart,
        models.Audit,
        models.Token,
        models.Link,
        models.Organiser,
        models.Registration,
    ):
        run(delete(table).where(table.benchmark_id == benchmark_id))
    run(update(models.Benchmark).where(models.Benchmark.id == benchmark_id).values(slug=f"deleted/{benchmark_id}"))
