"""The site: what every use case is given to read a benchmark or change it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from leaderboard import times
from leaderboard.benchmarks.caches import Caches
from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.ledgers import Ledgers
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.db import Database
from leaderboard.files import Limits


class Site:
    def __init__(
        self, database: Database, *, limits: Limits | None = None, clock: Callable[[], datetime] = times.now
    ) -> None:
        self.database = database
        self.limits = limits or Limits.from_env()
        self.clock = clock
        self.wake: Callable[[str], None] = lambda queue: None
        """Called after a commit with each queue that has new jobs. Whoever runs the jobs sets it."""
        self.caches = Caches()
        self._ledgers = Ledgers(database, on_rewind=self._drop_caches)

    def _drop_caches(self) -> None:
        self.caches = Caches()

    def slugs(self) -> list[str]:
        return self._ledgers.slugs()

    def today(self, benchmark: str | int) -> Snapshot:
        """The benchmark with this slug or id, at its latest revision."""
        return self._ledgers.latest(benchmark)

    def benchmark_of(self, submission_id: int) -> int:
        return self._ledgers.benchmark_of(submission_id)

    @contextmanager
    def change(self, benchmark: str | int, kind: str) -> Iterator[Change]:
        with self.database.write() as connection:
            before = self._ledgers.latest_in(connection, benchmark)
            change = Change(self.database, connection, before, kind, self.clock())
            yield change
        for queue in change.queues:
            self.wake(queue)
