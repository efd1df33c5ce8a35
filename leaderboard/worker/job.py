"""Run one job from lease to record."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

from leaderboard.benchmarks import scorers
from leaderboard.benchmarks.facts import GoldFact
from leaderboard.benchmarks.gold import items_of, resampling_column
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.rules import Column, Rules, Task
from leaderboard.benchmarks.site import Site
from leaderboard.db.outages import Outage
from leaderboard.errors import NotFound
from leaderboard.scoring_process.parent import Crashed, JobLimits, PastLimit, Postponed, ScoringProcess
from leaderboard.scoring_process.work import MetricFailed, Part, Split, Wanted, Work
from leaderboard.submissions import storage
from leaderboard.worker import leases, results
from leaderboard.worker.leases import Lease

log = logging.getLogger(__name__)

TRIES = 3
MOST_LEASES = 20
"""A lease also ends when a worker dies for reasons of its own, so far more of them are allowed than crashes."""
RENEWALS_PER_LEASE = 10
RECORDING_TRIES = 60
"""A second apart, so that results outlast a restart of the database."""


class Flag(Protocol):
    def is_set(self) -> bool: ...


class _Stopping(Exception):
    pass


def work_for(name: str, items: Items, predictions: Sequence[Any], columns: Sequence[Column]) -> Work:
    """Scores alone, with no samples."""
    splits = [Split(split, None, [predictions[at] for at in places]) for split, places in items.positions.items()]
    wanted = [Wanted(each.key, each.spec, each.language, each.metric_origin, each.labels) for each in columns]
    return Work(name, wanted, splits, program=scorers.program_of(items))


def stored_work(
    site: Site, rules: Rules, task: Task, gold: GoldFact, predictions: Sequence[Any], columns: Sequence[Column]
) -> Work:
    items, unit = items_of(site, task, gold), resampling_column(site, task, gold)
    work = work_for(f"{site.caches.instance}/{gold.id}", items, predictions, columns)

    def sampled(split: Split) -> Split:
        sliced = items.named_slices(split.name, rules.sliced(task.slug) if work.program else ())
        parts = [
            Part(members, gold.seed_for(split.name, name), items.groups(split.name, unit, members))
            for name, members in sliced.items()
        ]
        return split._replace(seed=gold.seed_for(split.name), groups=items.groups(split.name, unit), slices=parts)

    splits = list(map(sampled, work.splits))
    return work._replace(splits=splits, resampled_by=unit)


def references_of(items: Items) -> Callable[[str], Sequence[Any]]:
    return lambda split: [items.references[at] for at in items.positions[split]]


def run_next(site: Site, process: ScoringProcess, stopping: Flag, overdue: type[Exception] = PastLimit) -> bool:
    """Run the next job of the process's queue. False if there is none. `overdue` is raised at the time limit."""
    if not (lease := leases.take(site, process.queue_name)):
        return False
    try:
        outcome = _score(site, lease, process, stopping)
    except _Stopping:
        leases.release(site, lease, crashed=False)
        return False
    except NotFound:
        outcome = "deleted"  # with its benchmark, or with a draft's task
    except Outage:
        raise  # no fault of the job's; it comes back when its lease ends
    except MetricFailed as failure:
        outcome = "failed"
        results.record_failure(site, lease, str(failure), detail=failure.detail)
    except overdue:
        outcome = "failed"
        results.record_failure(site, lease, str(PastLimit.of_time(JobLimits.from_env(lease.queue))))
    except Postponed as cause:
        outcome = "postponed"
        log.error("a job has to wait: %s", cause)
        leases.postpone(site, lease, str(cause))
    except Crashed as crash:
        outcome = _crashed(site, lease, str(crash))
    except Exception as error:
        log.exception("a job met an error of the worker's own")
        outcome = _crashed(site, lease, f"the worker met an error of its own ({type(error).__name__})")
    details = {"submission": lease.submission_id, "outcome": outcome, "seconds": round(lease.seconds, 3)}
    log.info("job finished", extra={"fields": {"queue": process.queue_name, **details}})
    return True


def _crashed(site: Site, lease: Lease, cause: str) -> str:
    if lease.crashes + 1 < TRIES:
        leases.release(site, lease, crashed=True)
        return "crashed"
    results.record_failure(site, lease, f"{cause} on each of {TRIES} tries")
    return "failed"


def _score(site: Site, lease: Lease, process: ScoringProcess, stopping: Flag) -> str:
    if lease.leases >= MOST_LEASES:
        raise MetricFailed(f"scoring was begun {MOST_LEASES} times and never finished; see the worker's log")
    today = site.today(lease.benchmark_id)
    task = today.rules.task(today.entry(lease.submission_id).fact.task)
    gold = next(gold for gold in today.golds(task.slug) if gold.id == lease.gold_id)
    predictions = storage.predictions(site, today, task, lease.submission_id, gold)
    if predictions is None:
        cause = f"not comparable: gold version {gold.version} has items that this file lacks"
        results.record_failure(site, lease, cause, comparable=False)
        return "not comparable"
    renewed = time.monotonic()

    def waiting(progress: float | None) -> None:
        nonlocal renewed
        if stopping.is_set():
            raise _Stopping
        if time.monotonic() - renewed > leases.length().total_seconds() / RENEWALS_PER_LEASE:
            # A short outage is no reason to throw away an hour of a model's work.
            with suppress(Outage):
                if not leases.renew(site, lease, progress):
                    raise _Stopping  # another worker has it now
            renewed = time.monotonic()

    columns = [column for column in task.columns if column.key in lease.metrics]
    items = items_of(site, task, gold)
    work = stored_work(site, today.rules, task, gold, predictions, columns)
    computed = process.compute(work, references_of(items), waiting)
    for _ in range(RECORDING_TRIES - 1):
        with suppress(Outage):
            return results.record_results(site, lease, computed)
        if stopping.is_set():
            break
        time.sleep(1)
    return results.record_results(site, lease, computed)
