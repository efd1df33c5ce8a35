"""Have an idle scoring process prepare the newest references, so that a task's first upload is as quick as the rest."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import select

from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.site import Site
from leaderboard.db.models import Gold
from leaderboard.errors import NotFound
from leaderboard.scoring_process.parent import Crashed, ScoringProcess
from leaderboard.scoring_process.work import MetricFailed
from leaderboard.worker.work import references_of, stored_work

log = logging.getLogger(__name__)

NEWEST_GOLDS = 4
PATIENCE_SECONDS = 5
"""How long a rehearsal may keep a job waiting. That job probably needs the same preparation."""


class _GivingWay(Exception):
    pass


class Warmer:
    """Rehearses each of the newest text tasks once, by scoring its references against themselves. Nothing is stored."""

    def __init__(self, site: Site, process: ScoringProcess, wanted: Callable[[], bool], stopping: Callable[[], bool]):
        self._site, self._process, self._wanted, self._stopping = site, process, wanted, stopping
        self._seen: set[int] = set()

    def step(self) -> bool:
        """Take one gold version. False if none is left."""
        newest = select(Gold.id, Gold.benchmark_id).order_by(Gold.id.desc()).limit(NEWEST_GOLDS)
        with self._site.database.read() as connection:
            found = next((row for row in connection.execute(newest).all() if row.id not in self._seen), None)
        if found is None:
            return False
        self._seen.add(found.id)
        # Whatever is wrong with a metric will be told on the submission that meets it.
        with suppress(MetricFailed, Crashed, NotFound, _GivingWay):
            self._rehearse(found.benchmark_id, found.id)
        return True

    def _rehearse(self, benchmark_id: int, gold_id: int) -> None:
        site, today, began = self._site, self._site.today(benchmark_id), time.monotonic()

        def waiting(progress: float | None) -> None:
            if self._stopping() or (time.monotonic() - began > PATIENCE_SECONDS and self._wanted()):
                raise _GivingWay

        for task in today.rules.tasks:
            gold, columns = today.golds(task.slug)[-1], [column for column in task.columns if not column.slow]
            rehearsal = task.task_type().rehearsal
            if gold.id == gold_id and columns and rehearsal and not task.is_late(site.clock()):
                items = items_of(site, task, gold)
                work = stored_work(site, today.rules, task, gold, list(map(rehearsal, items.references)), columns)
                self._process.compute(work, references_of(items), waiting)
                log.info("references prepared", extra={"fields": {"seconds": round(time.monotonic() - began, 3)}})
