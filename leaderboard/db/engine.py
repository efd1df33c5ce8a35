"""Open a database and run transactions on it."""

import logging
import threading
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Select, make_url
from sqlalchemy.exc import ArgumentError

# `migrate` imports Alembic, which has to be loaded before an engine is made for DuckDB's migrations to register.
from leaderboard.db import duck, migrate, outages, postgres
from leaderboard.db.models import Base
from leaderboard.errors import Invalid, Unavailable

log = logging.getLogger(__name__)
Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])


def _postgres_url(written: str) -> URL:
    try:
        url = make_url(written)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise Invalid("the database URL must look like postgresql://USER:PASSWORD@HOST/NAME")
    return url


class Database:
    """A DuckDB file or a PostgreSQL database, migrated on opening. While it is away, using it raises `Outage`."""

    def __init__(self, location: Path | str) -> None:
        self._writing: dict[int, threading.Lock] = {}
        self.path = location if isinstance(location, Path) else None
        self.writes_failed = False
        """Set by a write that met an outage. `health.check` clears it."""
        self._checked: set[Hashable] | None = None
        self._checked_here: ContextVar[set[Hashable] | None] = ContextVar("checked", default=None)
        self._file = duck.File(self.path) if self.path else None
        self.engine = self._file.engine if self._file else postgres.engine(_postgres_url(str(location)))
        try:
            self.migrate()
            if self._file:
                self._file.tidy()
        except BaseException as error:
            self.close()
            if outage := error if isinstance(error, outages.Outage) else outages.outage(error):
                raise Unavailable(f"cannot open the database: {outage.cause}") from error
            raise

    @property
    def checked(self) -> set[Hashable] | None:
        """Where readers note what they found to be up to date. It is emptied whenever that may have changed.

        On DuckDB that is at each commit. On PostgreSQL only a query can tell, so it is None outside `moment`.
        """
        return self._checked if self._file else self._checked_here.get()

    @contextmanager
    def moment(self, *, trusting: bool = True) -> Iterator[None]:
        """For a request: what it has read once stays good enough, until it writes."""
        before = self._checked_here.set(set() if trusting else None)
        try:
            yield
        finally:
            self._checked_here.reset(before)
            (self._checked_here.get() or set()).clear()

    def migrate(self) -> None:
        with self.read() as connection:
            version = migrate.stored_version(connection)
        if migrate.is_current(version):
            return
        if self._file and version:
            kept = self._file.path.with_suffix(f".schema-{version}.duckdb")
            self._file.copy(kept)
            log.warning("the database is being upgraded; a copy of it as it was is in %s", kept)
        with self.write() as connection:
            # Another process may have done it while this one waited for the lock.
            if not migrate.is_current(migrate.stored_version(connection)):
                migrate.upgrade(connection)
                log.info("database migrated", extra={"fields": {"from": version}})

    @contextmanager
    def _connect(self, *, for_long: bool = False, to_write: bool = False) -> Iterator[Connection]:
        try:
            with self._file.connect(for_long=for_long) if self._file else self.engine.connect() as connection:
                if self._file and to_write:
                    self._file.make_private()
                yield connection
        except Exception as error:
            if cancelled := outages.cancellation(error):
                raise cancelled from error
            if outage := outages.outage(error):
                self.writes_failed |= to_write
                raise outage from error
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what is committed by then. No transaction is begun, which saves two calls in three."""
        with self._connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A long read that sees every table as of one moment, and holds up no writer."""
        with self._connect(for_long=True) as connection:
            yield connection if self._file else connection.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def write(self, benchmarks: Collection[int] | None = None, *, only_jobs: bool = False) -> Iterator[Connection]:
        """A transaction that is the only writer of these benchmarks or, with None, of the site's accounts and names.

        What it counts therefore still holds when it inserts. DuckDB has one writer at a time for everything, since
        it lets two transactions on one row both commit, with one update lost. One that changes `only_jobs` leaves
        `checked` as it is.
        """
        keys = [0] if self._file or benchmarks is None else sorted(set(benchmarks))
        with self.moment(trusting=False), ExitStack() as stack:
            # Threads wait here and not in the database, where each would hold one of the few connections.
            for key in keys:
                stack.enter_context(self._writing.setdefault(key, threading.Lock()))
            if self._file:
                self._file.trim_log()
            try:
                with self._connect(to_write=True) as connection, connection.begin():
                    for key in () if self._file else keys:
                        postgres.lock(connection, key)
                    yield connection
                    if not only_jobs:
                        self._checked = None
            finally:
                if not only_jobs:
                    self._checked = set()

    def bulk_select(self, connection: Connection, query: Select[*tuple[Any, ...]]) -> list[list[Any]]:
        """The result by column, several times faster than by row. The query may have only numbers as parameters."""
        written = str(query.compile(connection, compile_kwargs={"literal_binds": True}))
        return (duck.bulk_select if self._file else postgres.bulk_select)(connection, written)

    def bulk_insert(self, connection: Connection, table: type[Base] | str, columns: Mapping[str, Any]) -> None:
        """Insert many rows, given by column. Values go in as they are: give ids, and times as naive UTC."""
        if len(next(iter(columns.values()))):
            load = duck.bulk_insert if self._file else postgres.bulk_insert
            load(connection, table if isinstance(table, str) else table.__tablename__, columns)

    def make_room_to_delete(self, connection: Connection) -> None:
        """Before deleting rows from all over a large table."""
        if self._file:
            self._file.make_room_to_delete(connection)

    def close(self) -> None:
        self.engine.dispose()
        if self._file:
            self._file.remove_leftovers()


def lock_site(connection: Connection) -> None:
    """Within a benchmark's transaction, also become the only writer of the site's accounts and names."""
    if connection.dialect.name == "postgresql":
        postgres.lock(connection)


def locking(connection: Connection, query: Query) -> Query:
    """The query, with its rows locked until the transaction ends. On DuckDB there is no other writer anyway."""
    return query.with_for_update() if connection.dialect.name == "postgresql" else query
