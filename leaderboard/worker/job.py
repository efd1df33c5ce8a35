"""Run one job from lease to record."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.site import Site
from leaderboard.db.outages import Outage
from leaderboard.errors import NotFound
from leaderboard.scoring_process.parent import Crashed, JobLimits, PastLimit, Postponed, ScoringProcess
from leaderboard.scoring_process.work import Computed, MetricFailed
from leaderboard.submissions import storage
from leaderboard.worker import leases, results
from leaderboard.worker.leases import Lease
from leaderboard.worker.work import references_of, stored_work

log = logging.getLogger(__name__)

TRIES = 3
MOST_LEASES = 20
"""A lease also ends when a worker dies for reasons of its own, so far more of them are allowed than crashes."""
RENEWALS_PER_LEASE = 10
BATCH_SECONDS = 4
"""How long a result may wait for the rest of its batch, and a job for those before it."""
RECORDING_TRIES = 60
"""A second apart, so that results outlast a restart of the database."""

_Keep = Callable[[Sequence[results.Scored]], None]


class Flag(Protocol):
    def is_set(self) -> bool: ...


class _Stopping(Exception):
    pass


class _Batch:
    """Jobs that were leased together. Their results are recorded together, which in a rush saves most of the cost."""

    def __init__(self, site: Site, taken: Sequence[Lease], stopping: Flag, keep: _Keep | None) -> None:
        self.site, self.stopping, self._began = site, stopping, time.monotonic()
        self._keep = keep or partial(record, site, stopping=stopping)
        self.waiting = list(taken)
        self.scored: list[results.Scored] = []

    def settle_if_old(self) -> None:
        if time.monotonic() - self._began > BATCH_SECONDS:
            self.settle()

    def settle(self) -> None:
        """Record what is scored, and put back what has not begun."""
        scored, waiting, self.scored, self.waiting = self.scored, self.waiting, [], []
        if scored:
            self._keep(scored)
        if waiting:
            leases.release(self.site, *waiting, crashed=False)


def record(site: Site, scored: Sequence[results.Scored], stopping: Flag) -> None:
    """In one transaction for each benchmark."""
    for benchmark_id in dict.fromkeys(lease.benchmark_id for lease, _ in scored):
        some = [each for each in scored if each[0].benchmark_id == benchmark_id]
        try:
            held = _record_patiently(site, some, stopping)
            outcomes = ["scored" if lease.job_id in held else "lease lost" for lease, _ in some]
        except NotFound:
            outcomes = ["deleted"] * len(some)
        except Outage:
            raise
        except Exception as error:
            outcomes = [_met_error(site, lease, error) for lease, _ in some]
        for (lease, _), outcome in zip(some, outcomes, strict=True):
            _log(lease, outcome)


def _record_patiently(site: Site, scored: Sequence[results.Scored], stopping: Flag) -> Collection[int]:
    for _ in range(RECORDING_TRIES - 1):
        with suppress(Outage):
            return results.record_results(site, scored)
        if stopping.is_set():
            break
        time.sleep(1)
    return results.record_results(site, scored)


def run_next(
    site: Site,
    process: ScoringProcess,
    stopping: Flag,
    overdue: type[Exception] = PastLimit,
    *,
    most: int = 1,
    keep: _Keep | None = None,
) -> bool:
    """Run the next job of the process's queue, or under load up to `most`. False if there is none, or on stopping.

    `overdue` is raised at the time limit. With `keep`, that is given the results, and has to `record` them.
    """
    batch = _Batch(site, leases.take_some(site, process.queue_name, most), stopping, keep)
    ran = False
    while batch.waiting and (ran := _run(batch, batch.waiting.pop(0), process, overdue)):
        batch.settle_if_old()
    batch.settle()
    return ran


def _run(batch: _Batch, lease: Lease, process: ScoringProcess, overdue: type[Exception]) -> bool:
    site = batch.site
    try:
        if (computed := _score(batch, lease, process)) is not None:
            batch.scored.append((lease, computed))
            return True
        outcome = "not comparable"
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
        outcome = _met_error(site, lease, error)
    _log(lease, outcome)
    return True


def _log(lease: Lease, outcome: str) -> None:
    details = {"submission": lease.submission_id, "outcome": outcome, "seconds": round(lease.seconds, 3)}
    log.info("job finished", extra={"fields": {"queue": lease.queue, **details}})


def _met_error(site: Site, lease: Lease, error: Exception) -> str:
    log.error("a job met an error of the worker's own", exc_info=error)
    return _crashed(site, lease, f"the worker met an error of its own ({type(error).__name__})")


def _crashed(site: Site, lease: Lease, cause: str) -> str:
    if lease.crashes + 1 < TRIES:
        leases.release(site, lease, crashed=True)
        return "crashed"
    results.record_failure(site, lease, f"{cause} on each of {TRIES} tries")
    return "failed"


def _score(batch: _Batch, lease: Lease, process: ScoringProcess) -> list[Computed] | None:
    """None if the submission cannot be scored on this gold."""
    site = batch.site
    if lease.leases >= MOST_LEASES:
        raise MetricFailed(f"scoring was begun {MOST_LEASES} times and never finished; see the worker's log")
    today = site.today(lease.benchmark_id)
    task = today.rules.task(today.entry(lease.submission_id).fact.task)
    gold = next(gold for gold in today.golds(task.slug) if gold.id == lease.gold_id)
    predictions = storage.predictions(site, today, task, lease.submission_id, gold)
    if predictions is None:
        cause = f"not comparable: gold version {gold.version} has items that this file lacks"
        results.record_failure(site, lease, cause, comparable=False)
        return None
    renewed = time.monotonic()

    def waiting(progress: float | None) -> None:
        nonlocal renewed
        if batch.stopping.is_set():
            raise _Stopping
        batch.settle_if_old()
        if time.monotonic() - renewed > leases.length().total_seconds() / RENEWALS_PER_LEASE:
            # A short outage is no reason to throw away an hour of a model's work.
            with suppress(Outage):
                if not leases.renew(site, lease, progress):
                    raise _Stopping  # another worker has it now
            renewed = time.monotonic()

    columns = [column for column in task.columns if column.key in lease.metrics]
    items = items_of(site, task, gold)
    work = stored_work(site, today.rules, task, gold, predictions, columns)
    return process.compute(work, references_of(items), waiting)
