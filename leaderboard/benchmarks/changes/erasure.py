"""Remove facts for good: a draft's task that is replaced, or a whole benchmark."""

from collections.abc import Collection

from sqlalchemy import delete, exists, select, update

from leaderboard.benchmarks.record import attachments
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.facts import ERASURE
from leaderboard.db import blobs, models
from leaderboard.db.models import Event, Evidence, Finding, Gold, Prediction, Result, Submission, Upload


def erase_tasks(change: Change, tasks: Collection[str]) -> None:
    """Their gold, their submissions, and all that was made from either."""
    change.change_kind(ERASURE)
    benchmark_id, run = change.before.id, change.connection.execute
    golds = select(Gold.id).where(Gold.benchmark_id == benchmark_id, Gold.task.in_(tasks))
    doomed = (Submission.benchmark_id == benchmark_id) & Submission.task.in_(tasks)
    submissions = select(Submission.id).where(doomed)
    # In an order that PostgreSQL's foreign keys allow.
    for holder, chosen in (
        (Evidence, Evidence.result_id.in_(select(Result.id).where(Result.gold_id.in_(golds)))),
        (Prediction, Prediction.submission_id.in_(submissions)),
        (Finding, Finding.gold_id.in_(golds)),
    ):
        blobs.remove(change.database, change.connection, select(holder.blob_id).where(chosen))
        run(delete(holder).where(chosen))
    for table in (Result, models.Job, Event):
        run(delete(table).where(table.submission_id.in_(submissions)))
    run(delete(Event).where(Event.benchmark_id == benchmark_id, Event.task.in_(tasks)))
    run(delete(Submission).where(doomed))
    # An upload that also holds another task stays.
    unused = ~exists().where(Submission.upload_id == Upload.id)
    blobs.remove(change.database, change.connection, select(Upload.blob_id).where(unused))
    run(delete(Upload).where(unused))
    for rows in (models.GoldReference, models.GoldItem):
        run(delete(rows).where(rows.gold_id.in_(golds)))
    run(delete(Gold).where(Gold.id.in_(golds)))


def erase_benchmark(change: Change) -> None:
    """Its revisions stay, and hold no content. The last one tells other processes that nothing was lost by accident."""
    benchmark_id, run = change.before.id, change.connection.execute
    erase_tasks(change, list(change.before.ledger.golds))  # those that were removed too
    attachments.keep_only(change, [])
    for table in (
        Event,
        models.Audit,
        models.Token,
        models.Notice,
        models.Leader,
        models.Unsubscribed,
        models.Link,
        models.Organiser,
        models.Entrant,
        models.Registration,
    ):
        run(delete(table).where(table.benchmark_id == benchmark_id))
    run(update(models.Benchmark).where(models.Benchmark.id == benchmark_id).values(slug=f"deleted/{benchmark_id}"))
