"""The ledgers of all a site's benchmarks, kept up to date with the database."""

import logging
from collections.abc import Callable

from sqlalchemy import Connection, select

from leaderboard.benchmarks.ledger import Ledger, Rewound
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.db import Database
from leaderboard.db.models import LARGEST_ID, Benchmark, Submission
from leaderboard.errors import NotFound, suggestion

log = logging.getLogger(__name__)


class Ledgers:
    def __init__(self, database: Database, on_rewind: Callable[[], None]) -> None:
        """`on_rewind` is called when the database has lost facts that were read from it."""
        self.database = database
        self._on_rewind = on_rewind
        self._forget()

    def _forget(self) -> None:
        self._ids: dict[str, int] = {}
        self._latest: dict[int, Snapshot] = {}
        self._checked: dict[int | None, tuple[object, Snapshot | None]] = {}

    def slugs(self) -> list[str]:
        with self.database.read() as connection:
            return list(self._read_ids(connection))

    def _read_ids(self, connection: Connection) -> dict[str, int]:
        self._ids = dict(connection.execute(select(Benchmark.slug, Benchmark.id).order_by(Benchmark.id)).all())
        return self._ids

    def _unchanged(self, benchmark: str | int) -> Snapshot | None:
        """The latest snapshot, if the database can tell without a query that it still is."""
        benchmark_id = self._ids.get(benchmark) if isinstance(benchmark, str) else benchmark
        mark, latest = self._checked.get(benchmark_id, (None, None))
        return latest if mark is not None and mark is self.database.mark else None

    def latest_in(self, connection: Connection, benchmark: str | int) -> Snapshot:
        try:
            return self._caught_up(connection, benchmark)
        except Rewound:
            log.error("the database has gone back in time, and what was committed since is lost; reading it afresh")
            self._forget()
            self._on_rewind()
            return self._caught_up(connection, benchmark)

    def _caught_up(self, connection: Connection, benchmark: str | int) -> Snapshot:
        if unchanged := self._unchanged(benchmark):
            return unchanged
        mark = self.database.mark
        if isinstance(benchmark, str):
            ids = self._ids if benchmark in self._ids else self._read_ids(connection)
            if benchmark not in ids:
                raise NotFound(f'there is no benchmark "{benchmark}"; {suggestion(benchmark, ids)}')
            benchmark = ids[benchmark]
        latest = self._latest.get(benchmark) or self._latest.setdefault(benchmark, Snapshot(Ledger(benchmark), 0))
        if (revision := latest.ledger.catch_up(connection)) != latest.revision:
            latest = self._latest[benchmark] = Snapshot(latest.ledger, revision)
        self._checked[benchmark] = mark, latest
        return latest

    def latest(self, benchmark: str | int) -> Snapshot:
        if unchanged := self._unchanged(benchmark):
            return unchanged
        with self.database.read() as connection:
            return self.latest_in(connection, benchmark)

    def benchmark_of(self, submission_id: int) -> int:
        for benchmark_id, known in list(self._latest.items()):
            if submission_id in known.ledger.submissions:
                return benchmark_id
        with self.database.read() as connection:
            query = select(Submission.benchmark_id).where(Submission.id == submission_id)
            found = connection.scalar(query) if 0 < submission_id <= LARGEST_ID else None
        if found is None:
            raise NotFound(f"there is no submission {submission_id}")
        return found
