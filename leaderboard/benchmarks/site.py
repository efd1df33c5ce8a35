"""The site: one database, the benchmarks in it, and the transaction in which one of them changes."""

import json
import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, insert, select, update

from leaderboard import values
from leaderboard.accounts.audit import audit
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks import items as gold_rows
from leaderboard.benchmarks.facts import PLAIN_KINDS, EventKind, GoldFact, Ledger, Rewound
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.permissions import Permissions, sight
from leaderboard.benchmarks.rules import Task
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.cache import Cache
from leaderboard.db import Database
from leaderboard.db.models import Benchmark, Event, Revision, Setting, Submission
from leaderboard.errors import NotFound, suggestion
from leaderboard.files import Limits, Target, inputs_of

log = logging.getLogger(__name__)

LARGEST_ID = 2**31 - 1


class Change:
    """One transaction on one benchmark. `before` does not show what the transaction itself writes."""

    def __init__(self, site: "Site", connection: Connection, before: Snapshot, kind: str) -> None:
        self.site = site
        self.connection = connection
        self.before = before
        self.kind = kind
        self.now = site.clock()
        self.queues: set[str] = set()
        """The queues to wake after the commit."""

    @cached_property
    def stamp(self) -> dict[str, int]:
        """The columns that every fact has. The first use takes the next revision, so a no-op takes none."""
        stamp = {"benchmark_id": self.before.id, "revision": self.before.revision + 1}
        self.connection.execute(insert(Revision), {"recorded_at": self.now, "kind": self.kind, **stamp})
        return stamp

    def rename(self, kind: str) -> None:
        """File the revision under another kind, when it turns out to do more than it set out to."""
        this = (Revision.benchmark_id == self.before.id) & (Revision.revision == self.stamp["revision"])
        self.connection.execute(update(Revision).where(this).values(kind=kind))
        self.kind = kind

    def event(self, kind: EventKind, value: Any = None, *, task: str | None = None, of: int | None = None) -> None:
        if self.kind in PLAIN_KINDS:
            self.rename(kind)
        fields = {"happened_at": self.now, "kind": kind, "task": task, "submission_id": of, "value": json.dumps(value)}
        self.connection.execute(insert(Event).values(**fields, **self.stamp))

    def add_gold(self, task: str, items: Items, reason: str) -> int:
        version = len(self.before.golds(task)) + 1
        self.queues.add("fast")  # whose idle workers prepare it
        return gold_rows.store(
            self.site.database, self.connection, items, task=task, version=version, reason=reason, **self.stamp
        )

    def audit(self, viewer: Viewer, action: str, detail: str) -> None:
        audit(self.connection, self.before.id, self.now, viewer, action, detail)


class Site:
    def __init__(
        self, database: Database, *, limits: Limits | None = None, clock: Callable[[], datetime] = values.now
    ) -> None:
        self.database = database
        self.limits = limits or Limits.from_env()
        self.clock = clock
        self.wake: Callable[[str], None] = lambda queue: None
        """Told of each queue that has new work, after the commit. Whoever runs the jobs sets it."""
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.instance = secrets.token_hex(8)
        """Tells this site's ids from another's, in caches that could outlive it."""
        self.views = Cache(128)
        """Boards and the like, by revision, options and sight."""
        self.evidence = Cache(256 * 2**20, weight=len)
        self._gold = Cache(4_000_000, weight=lambda held: len(held.ids))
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

    def _snapshot(self, connection: Connection, benchmark: str | int) -> Snapshot:
        try:
            return self._caught_up(connection, benchmark)
        except Rewound:
            log.error("the database has gone back in time, and what was committed since is lost; reading it afresh")
            self._start_afresh()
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

    def today(self, benchmark: str | int) -> Snapshot:
        """The benchmark with this slug or id, at its latest revision."""
        if unchanged := self._unchanged(benchmark):
            return unchanged
        with self.database.read() as connection:
            return self._snapshot(connection, benchmark)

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

    @contextmanager
    def change(self, benchmark: str | int, kind: str) -> Iterator[Change]:
        with self.database.write() as connection:
            change = Change(self, connection, self._snapshot(connection, benchmark), kind)
            yield change
        for queue in change.queues:
            self.wake(queue)

    def sight(self, viewer: Viewer, today: Snapshot, task: str) -> Permissions:
        return sight(viewer, today, task, self.clock())

    def items(self, task: Task, gold: GoldFact) -> Items:
        def load() -> Items:
            with self.database.read() as connection:
                return gold_rows.load(connection, gold, task.type)

        return self._gold.get(gold.id, load)

    def target(self, task: Task, gold: GoldFact) -> Target:
        """What a file is checked against: all that an uploader may know of the task, and none of its gold."""

        def build() -> Target:
            items = self.items(task, gold)
            labels = None if task.type == "generation" else task.labels or items.labels
            inputs = inputs_of(items.sources, items.tags)
            return Target(task.type, items.ids, items.has_ids, labels, task.unknown_labels, items.dropped, inputs)

        return self._gold.get((gold.id, task.labels, task.unknown_labels), build)

    def secret_key(self) -> str:
        """The key that signs cookies, made on first use and shared by all the site's processes."""
        with self.database.write() as connection:
            key = connection.scalar(select(Setting.value).where(Setting.name == "secret_key"))
            if key is None:
                key = secrets.token_urlsafe(32)
                connection.execute(insert(Setting).values(name="secret_key", value=key))
            return key
