"""One transaction that adds facts to a benchmark."""

import json
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, insert, update

from leaderboard.accounts.audit import audit
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks import items as item_rows
from leaderboard.benchmarks.facts import SINGLE_TABLE_KINDS, EventKind
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.db import Database
from leaderboard.db.models import Event, Revision


class Change:
    """`before` is the benchmark when the transaction began. It does not show what the transaction itself writes."""

    def __init__(self, database: Database, connection: Connection, before: Snapshot, kind: str, now: datetime) -> None:
        self.database = database
        self.connection = connection
        self.before = before
        self.kind = kind
        self.now = now
        self.queues: set[str] = set()
        """The queues to wake after the commit."""

    @cached_property
    def stamp(self) -> dict[str, int]:
        """The columns that every fact has. The first use takes the next revision, so a no-op takes none."""
        stamp = {"benchmark_id": self.before.id, "revision": self.before.revision + 1}
        self.connection.execute(insert(Revision), {"recorded_at": self.now, "kind": self.kind, **stamp})
        return stamp

    def change_kind(self, kind: str) -> None:
        """File the revision under another kind, when it turns out to do more than it set out to."""
        this = (Revision.benchmark_id == self.before.id) & (Revision.revision == self.stamp["revision"])
        self.connection.execute(update(Revision).where(this).values(kind=kind))
        self.kind = kind

    def event(self, kind: EventKind, value: Any = None, *, task: str | None = None, of: int | None = None) -> None:
        if self.kind in SINGLE_TABLE_KINDS:
            self.change_kind(kind)
        fields = {"happened_at": self.now, "kind": kind, "task": task, "submission_id": of, "value": json.dumps(value)}
        self.connection.execute(insert(Event).values(**fields, **self.stamp))

    def add_gold(self, task: str, items: Items, reason: str) -> int:
        version = len(self.before.golds(task)) + 1
        self.queues.add("fast")  # so that idle workers prepare the new references
        return item_rows.store(
            self.database, self.connection, items, task=task, version=version, reason=reason, **self.stamp
        )

    def audit(self, viewer: Viewer, action: str, detail: str) -> None:
        audit(self.connection, self.before.id, self.now, viewer, action, detail)
