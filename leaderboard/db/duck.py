"""What DuckDB needs: recovery before use and after a fatal error, checkpoints, and bulk loads."""

import logging
import os
import shutil
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
from sqlalchemy import URL, Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.engine.cursor import FullyBufferedCursorFetchStrategy
from sqlalchemy.exc import DBAPIError

from leaderboard.db.outages import driver_error
from leaderboard.settings import settings

log = logging.getLogger(__name__)

_CONFIG: dict[str, Any] = {
    # An extension that is not built in would otherwise be downloaded.
    "autoinstall_known_extensions": False,
    # Scans here are short, and threads only add to their cost and memory.
    "threads": 1,
    # With it, reading the first few rows in some order is a join, and takes twice as long on small tables.
    "late_materialization_max_rows": 0,
    # Checkpoints run between transactions. One that failed inside a commit would leave that commit's fate unknown.
    "wal_autocheckpoint": "1TB",
}
LARGEST_LOG = 16 * 2**20
_CHECKPOINT_RETRY_SECONDS = 30
CHECKPOINT_WAIT_SECONDS = 5.0


def recover(path: Path) -> None:
    """Fold a crashed run's log into the file.

    Replaying the log as the main database can fail after an ALTER TABLE; as an attached one it does not.
    """
    if not _log(path).exists():
        return
    with duckdb.connect(config=_CONFIG) as memory:
        memory.execute("ATTACH '{}' AS stored".format(str(path).replace("'", "''")))
        # With no room for the checkpoint the log stays as it is, and the site can still be read.
        with suppress(duckdb.FatalException, duckdb.IOException):
            memory.execute("CHECKPOINT stored")


def _read_to_the_end(cursor: Any, context: Any, **_: object) -> None:
    """A result that is left half read, as by `first()`, keeps its transaction open, even back in the pool.

    A forced checkpoint would then wait for it, while letting nobody else begin one.
    """
    if not (context.is_crud or context.execution_options.get("yield_per")) and cursor.description:
        context.cursor_fetch_strategy = FullyBufferedCursorFetchStrategy(cursor)


def engine(path: Path) -> Engine:
    made = create_engine(
        URL.create("duckdb", database=str(path)),
        connect_args={"config": _CONFIG | {"memory_limit": f"{settings().database_memory_mb}MiB"}},
        poolclass=QueuePool,
        pool_size=16,
        max_overflow=-1,
        pool_use_lifo=True,
        skip_autocommit_rollback=True,
        hide_parameters=True,
    )
    event.listen(made, "after_cursor_execute", _read_to_the_end, named=True)
    return made


def _log(path: Path) -> Path:
    return path.with_name(path.name + ".wal")


class File:
    """Hands out connections to a file, and opens it afresh when DuckDB has given up on it.

    After a failed checkpoint, as on a full disk, DuckDB refuses every statement until its last connection is closed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.engine = engine(path)
        self._state = threading.Condition()
        self._connections = 0
        self._long_reads = 0
        self._needs_opening = True
        self._next_checkpoint = 0.0

    @contextmanager
    def connect(self, *, for_long: bool = False) -> Iterator[Connection]:
        with self._state:
            # The wait is bounded because this thread may itself hold a connection.
            if self._state.wait_for(lambda: not (self._needs_opening and self._connections), 2) and self._needs_opening:
                self.engine.dispose()
                recover(self.path)
                self._needs_opening = False
            self._connections += 1
            self._long_reads += for_long
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, duckdb.Error) as error:
            self._needs_opening |= isinstance(driver_error(error), duckdb.FatalException)
            raise
        finally:
            with self._state:
                self._connections -= 1
                self._long_reads -= for_long
                self._state.notify_all()

    def checkpoint(self, patience: float = threading.TIMEOUT_MAX) -> None:
        """With readers about, a plain CHECKPOINT mostly fails and the log grows; a forced one waits for them.

        No transaction can begin meanwhile, so it gives up waiting after `patience` seconds. Once begun, it finishes.
        """
        with self.connect() as connection:
            driver: Any = connection.connection.driver_connection
            (impatience := threading.Timer(patience, driver.interrupt)).start()
            try:
                driver.execute("FORCE CHECKPOINT").fetchall()
            except duckdb.FatalException:
                connection.invalidate()
                raise
            except duckdb.InterruptException:
                if _log(self.path).exists():
                    raise
            finally:
                impatience.cancel()
                impatience.join()

    def trim_log(self) -> None:
        """Checkpoint if the log is large, unless that would make the caller wait for a backup to end."""
        try:
            due = _log(self.path).stat().st_size > LARGEST_LOG and time.monotonic() >= self._next_checkpoint
        except FileNotFoundError:
            return
        if due and not self._long_reads:
            try:
                self.checkpoint(CHECKPOINT_WAIT_SECONDS)
            except duckdb.Error as error:
                # Nothing is lost, and the caller's write may still fit in the log.
                log.error("a checkpoint failed: %s", error)
                self._next_checkpoint = time.monotonic() + _CHECKPOINT_RETRY_SECONDS

    def copy(self, target: Path) -> None:
        """Only while no connection is in use: reading the file from its own process drops DuckDB's lock on it."""
        self.checkpoint()
        self.engine.dispose()
        draft = target.with_name(target.name + ".part")
        try:
            draft.touch(mode=0o600)
            shutil.copyfile(self.path, draft)
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def bulk_insert(connection: Connection, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
    """Load through Arrow, since executemany costs about a millisecond a row."""
    import pyarrow

    driver: Any = connection.connection.driver_connection
    driver.register("incoming", pyarrow.table(dict(columns)))
    try:
        names = ", ".join(f'"{name}"' for name in columns)
        connection.exec_driver_sql(f'INSERT INTO "{table}" ({names}) SELECT {names} FROM incoming')
    finally:
        # After a failed statement the transaction takes no more of them; its rollback removes the view.
        with suppress(duckdb.Error):
            driver.unregister("incoming")


def bulk_select(connection: Connection, query: str) -> list[list[Any]]:
    driver: Any = connection.connection.driver_connection
    table = driver.execute(query).to_arrow_table()
    return [[None] * len(each) if each.null_count == len(each) else each.to_numpy().tolist() for each in table.columns]
