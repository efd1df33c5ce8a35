"""Record a job's outcome exactly once, and switch a board when the rescoring that it waits for is done."""

import json
from collections.abc import Sequence

from sqlalchemy import delete, insert, select

from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.rules import Task
from leaderboard.benchmarks.site import Site
from leaderboard.db.models import Evidence, Job, Result
from leaderboard.scoring_process.work import Computed
from leaderboard.submissions import jobs
from leaderboard.table_output import printable
from leaderboard.worker import queue_metrics
from leaderboard.worker.leases import Lease


def _finish(change: Change, lease: Lease, outcome: str) -> Task | None:
    """Delete the job and return its task, unless the lease ended and another worker now has it."""
    if change.connection.execute(delete(Job).where(lease.held).returning(Job.id)).first() is None:
        return None
    queue_metrics.tally(change.connection, lease.benchmark_id, lease.queue, outcome, lease.seconds)
    return change.before.rules.task(change.before.entry(lease.submission_id).fact.task)


def record_results(site: Site, lease: Lease, results: Sequence[Computed]) -> str:
    """Returns the outcome, for the log."""
    with site.change(lease.benchmark_id, "result") as change:
        if not (task := _finish(change, lease, "scored")):
            return "lease lost"
        for computed in results:
            earlier = change.before.results(lease.submission_id, lease.gold_id, computed.key)
            if all(result.signature != computed.signature for result in earlier):
                _insert(change, lease, computed)
                _follow_signature(change, task, lease, computed)
        switch_when_ready(change, task.slug)
    return "scored"


def _insert(change: Change, lease: Lease, computed: Computed) -> None:
    result = insert(Result).values(
        submission_id=lease.submission_id,
        gold_id=lease.gold_id,
        metric=computed.key,
        signature=computed.signature,
        **{split: score.value for split, score in computed.splits.items()},
        **change.stamp,
    )
    result_id = change.connection.execute(result.returning(Result.id)).scalar_one()
    for split, score in computed.splits.items():
        change.connection.execute(
            insert(Evidence).values(
                result_id=result_id,
                split=split,
                samples=score.samples,
                statistics=score.statistics,
                resampled_by=computed.resampled_by,
            )
        )


def _follow_signature(change: Change, task: Task, lease: Lease, computed: Computed) -> None:
    """Another signature (a model was updated, or rolled back) cannot be ranked with the old: score the others again.

    Rescoring never calls for a known one, or workers of two versions would keep each other busy for good.
    """
    today = change.before
    known = today.known_signatures(lease.gold_id, computed.key)
    unranked = not lease.rescoring and computed.signature != today.signature(lease.gold_id, computed.key)
    if known and (unranked or computed.signature not in known):

        def lacks_it(submission_id: int) -> bool:
            results = today.results(submission_id, lease.gold_id, computed.key)
            signatures = {result.signature for result in results if result.source is None}
            return bool(signatures) and computed.signature not in signatures

        columns = [column for column in task.columns if column.key == computed.key]
        others = [
            jobs.PendingWork(entry.id, entry.fact.team_id, lease.gold_id, columns)
            for entry in today.entries(task)
            if entry.id != lease.submission_id and lacks_it(entry.id)
        ]
        jobs.enqueue_rescoring(change, others)


def record_failure(site: Site, lease: Lease, cause: str, *, comparable: bool = True, detail: str = "") -> None:
    """A failed upload leaves the board and costs no quota. Failed rescoring leaves the submission's other results."""
    cause, detail = (printable(each.encode(errors="replace").decode())[:2000] for each in (cause, detail))
    with site.change(lease.benchmark_id, "failure") as change:
        if not (task := _finish(change, lease, "failed")):
            return
        if detail:
            change.event("fault", detail, of=lease.submission_id)
        if comparable and not lease.rescoring:
            change.event("fail", cause, of=lease.submission_id)
        else:
            unscored = {"gold": lease.gold_id, "metrics": lease.metrics, "reason": cause, "comparable": comparable}
            change.event("unscored", unscored, of=lease.submission_id)
        switch_when_ready(change, task.slug)


def switch_when_ready(change: Change, task: str) -> None:
    """Activate the coming gold version, or show the added metrics, if no job for it is left."""
    today = change.before
    coming, filling = today.coming_gold(task), today.filling(task)
    if coming and change.connection.scalar(select(Job.id).where(Job.gold_id == coming.id).limit(1)) is None:
        change.change_kind("gold")
        change.event("gold", coming.id, task=task)
    if filling:
        golds = [gold.id for gold in today.golds(task)]
        owed = change.connection.scalars(select(Job.metrics).where(Job.rescoring, Job.gold_id.in_(golds)).distinct())
        if (left := filling & {key for metrics in owed for key in json.loads(metrics)}) != filling:
            change.event("filling", sorted(left), task=task)
