"""Celery runs one job at a time. While more jobs wait, their results are kept a moment and recorded together."""

import logging
import threading
from collections.abc import Sequence

from leaderboard.benchmarks.site import Site
from leaderboard.db.outages import Outage
from leaderboard.worker import job, leases
from leaderboard.worker.results import Scored

log = logging.getLogger(__name__)

MOST_SECONDS = 1.0


class Backlog:
    """A kept result's job is still leased. If this process is killed, the lease ends and the job is run again."""

    def __init__(self, site: Site, stopping: job.Flag) -> None:
        self._site, self._stopping = site, stopping
        self._kept: list[Scored] = []
        self._lock = threading.Lock()

    def add(self, scored: Sequence[Scored]) -> None:
        with self._lock:
            is_first = not self._kept
            self._kept += scored
        try:
            is_rush = not self._stopping.is_set() and leases.waiting(self._site, scored[0][0].queue)
        except Outage:
            is_rush = False
        if not is_rush:
            self.record()
        elif is_first:
            timer = threading.Timer(min(MOST_SECONDS, leases.length().total_seconds() / 4), self.record)
            timer.daemon = True
            timer.start()

    def record(self) -> None:
        # The lock is held throughout, so that a process which is stopping waits for the timer's transaction.
        with self._lock:
            kept, self._kept = self._kept, []
            try:
                job.record(self._site, kept, self._stopping)
            except Outage as outage:
                log.error("the database is unavailable: %s", outage.cause)
