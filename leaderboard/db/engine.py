"""Open a database and run transactions on it."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, make_url
from sqlalchemy.exc import ArgumentError

# `migrate` imports Alembic, which has to be loaded before an engine is made for DuckDB's migrations to register.
from leaderboard.db import duck, migrate, postgres
from leaderboard.db.models import Base
from leaderboard.errors import Invalid


class Database:
    """A DuckDB file or a PostgreSQL database, migrated on opening."""

    def __init__(self, location: Path | str) -> None:
        self._writing = threading.Lock()
        if isinstance(location, Path):
            self.path: Path | None = location
            duck.recover(location)
            self.engine = duck.engine(location)
        else:
            try:
                url = make_url(location)
            except ArgumentError:
                url = None
            if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
                raise Invalid("the database URL must look like postgresql://USER:PASSWORD@HOST/NAME")
            self.path = None
            self.engine = postgres.engine(url)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _migrate(self) -> None:
        with self.write() as connection:
            if migrate.is_current(migrate.stored_version(connection)):
                return
            migrate.upgrade(connection)
        if self.path:
            duck.checkpoint(self.engine)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is the site's only writer, so that what it counts still holds when it inserts.

        DuckDB lets two transactions on one row both commit, with one update lost. Writes are short, so one lock
        serves PostgreSQL too and both databases behave alike.
        """
        with self._writing:
            if self.path and duck.log_is_large(self.path):
                duck.checkpoint(self.engine)
            with self.engine.begin() as connection:
                if not self.path:
                    postgres.lock(connection)
                yield connection

    def bulk_insert(self, connection: Connection, model: type[Base], columns: Mapping[str, Sequence[Any]]) -> None:
        """Insert many rows, given by column. Values go in as they are: give ids, and times as naive UTC."""
        if len(next(iter(columns.values()))):
            load = duck.bulk_insert if self.path else postgres.bulk_insert
            load(connection, Base.metadata.tables[model.__tablename__], columns)

    def close(self) -> None:
        self.engine.dispose()
