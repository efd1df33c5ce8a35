"""What DuckDB needs: small row groups, checkpoints, a new start after a fatal error, rewriting, and bulk loads."""

import hashlib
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

from leaderboard.db.models import PART_BYTES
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
LEAST_WASTE = 16 * 2**20
"""A file is rewritten when this much of it, and a tenth, holds nothing."""
_ROW_GROUP = 2048
"""The least that DuckDB allows. A checkpoint rewrites the last row group of every table that has changed."""
_BYTES_FOR_DELETED_ROWS = 256 * 2**10
"""DuckDB holds this much in memory for each row group that has a deleted row, until that group is rewritten."""
_TABLE_SIZES = "SELECT table_name, estimated_size FROM duckdb_tables() WHERE database_name = 'site'"
"""These count deleted rows too."""


def _attach(path: Path, name: str) -> str:
    quoted = str(path).replace("'", "''")
    return f"ATTACH IF NOT EXISTS '{quoted}' AS {name} (ROW_GROUP_SIZE {_ROW_GROUP})"


def _read_to_the_end(cursor: Any, context: Any, **_: object) -> None:
    """A result that is left half read, as by `first()`, keeps its transaction open, even back in the pool.

    A forced checkpoint would then wait for it, while letting nobody else begin one.
    """
    if not (context.is_crud or context.execution_options.get("yield_per")) and cursor.description:
        context.cursor_fetch_strategy = FullyBufferedCursorFetchStrategy(cursor)


def engine(path: Path) -> Engine:
    """The file is attached to a database in memory.

    Only so can its row groups be given a size. Also, a main database can fail to replay a log with an ALTER TABLE.
    """
    limits = {"memory_limit": f"{settings().database_memory_mb}MiB", "temp_directory": str(_spill(path))}
    made = create_engine(
        URL.create("duckdb", database=":memory:" + hashlib.sha256(bytes(path.resolve())).hexdigest()),
        connect_args={"config": _CONFIG | limits},
        poolclass=QueuePool,
        pool_size=16,
        max_overflow=-1,
        pool_use_lifo=True,
        skip_autocommit_rollback=True,
        hide_parameters=True,
    )

    @event.listens_for(made, "connect", insert=True)
    def use_the_file(driver: Any, record: Any) -> None:
        try:
            # A streamed result counts only 16 bytes for a value of 4 KB, and would read hundreds of megabytes ahead.
            driver.execute(_attach(path, "site") + "; USE site; SET streaming_buffer_size = '16KB'")
        except duckdb.Error:
            driver.close()
            raise

    event.listen(made, "after_cursor_execute", _read_to_the_end, named=True)
    return made


def _spill(path: Path) -> Path:
    """Where DuckDB puts what does not fit in its memory."""
    return path.with_name(path.name + ".tmp")


def _log(path: Path) -> Path:
    return path.with_name(path.name + ".wal")


def _has_given_up(error: BaseException) -> bool:
    return isinstance(error, duckdb.FatalException) or "database has been invalidated" in str(error)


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
        self._needs_opening = False
        self._next_checkpoint = 0.0
        self._groups_with_deletions = 0
        event.listen(self.engine, "connect", lambda driver, _: self._limit_memory(driver))

    def _limit_memory(self, driver: Any) -> None:
        limit = settings().database_memory_mb * 2**20 + self._groups_with_deletions * _BYTES_FOR_DELETED_ROWS
        driver.execute(f"SET memory_limit = '{limit}B'")

    def _make_room(self, connection: Connection, groups: int) -> None:
        self._groups_with_deletions = groups
        self._limit_memory(connection.connection.driver_connection)

    def make_room_to_delete(self, connection: Connection) -> None:
        """Until the next start, allow for a deleted row in every row group."""
        groups = sum(size // _ROW_GROUP for _, size in connection.exec_driver_sql(_TABLE_SIZES))
        self._make_room(connection, max(groups, self._groups_with_deletions))

    @contextmanager
    def connect(self, *, for_long: bool = False) -> Iterator[Connection]:
        with self._state:
            # The wait is bounded because this thread may itself hold a connection.
            if self._state.wait_for(lambda: not (self._needs_opening and self._connections), 2) and self._needs_opening:
                self.engine.dispose()
                self._needs_opening = False
            self._connections += 1
            self._long_reads += for_long
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, duckdb.Error) as error:
            self._needs_opening |= _has_given_up(driver_error(error))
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
            except duckdb.InterruptException:
                if _log(self.path).exists():
                    raise
            except duckdb.Error:
                connection.invalidate()
                raise
            finally:
                impatience.cancel()
                impatience.join()

    def make_private(self) -> None:
        """DuckDB would create these for everyone to read, and they hold the gold. It deletes them now and then."""
        if not _log(self.path).exists():
            _log(self.path).touch(mode=0o600)
        _spill(self.path).mkdir(mode=0o700, exist_ok=True)

    def remove_leftovers(self) -> None:
        with suppress(OSError):
            _spill(self.path).rmdir()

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
        """Only while no connection is in use: reading the file from its own process drops DuckDB's lock on it.

        The log is copied too and not folded in, since a file with large rows may be past any checkpoint.
        """
        with self.connect() as connection:
            connection.exec_driver_sql("PRAGMA disable_checkpoint_on_shutdown")
        self.engine.dispose()
        _log(target).unlink(missing_ok=True)
        if _log(self.path).exists():
            with _replacing(_log(target)) as draft:
                _copy(_log(self.path), draft)
        with _replacing(target) as draft:
            _copy(self.path, draft)

    def tidy(self) -> None:
        """On opening: fold a crashed run's log into the file, and give back the space of what was deleted."""
        try:
            with self.connect() as connection:
                self.make_room_to_delete(connection)  # even counting rows loads their deletions
            self.checkpoint()
            if self._waste() > max(LEAST_WASTE, self.path.stat().st_size / 10):
                self._rewrite()
            with self.connect() as connection:
                with_deletions = sum(min(groups, deleted) for groups, deleted in _deletions(connection).values())
                self._make_room(connection, with_deletions)
        except (DBAPIError, duckdb.Error, OSError) as error:
            # With no room the file stays as it is, and the site can still be read.
            log.error("the database's file could not be tidied: %s", driver_error(error))

    def _waste(self) -> int:
        """The bytes of free blocks, and of deleted rows that still lie among others in the two large tables."""
        with self.connect() as connection:
            free = connection.exec_driver_sql(
                "SELECT free_blocks * block_size FROM pragma_database_size() WHERE database_name = 'site'"
            ).scalar_one()
            deleted = [rows for table, (_, rows) in _deletions(connection).items() if table in ("blobs", "evidence")]
        return int(free) + sum(deleted) * PART_BYTES

    def _rewrite(self) -> None:
        """DuckDB never shrinks a file by much. The new one takes the old one's place only when it is whole."""
        log.info("rewriting the database's file, to give back unused space")
        with _replacing(self.path) as draft:
            try:
                with self.connect() as connection:
                    connection.execution_options(isolation_level="AUTOCOMMIT")
                    connection.exec_driver_sql(_attach(draft, "fresh"))
                    draft.chmod(0o600)
                    _log(draft).touch(mode=0o600)
                    for statement in ("COPY FROM DATABASE site TO fresh", "CHECKPOINT fresh", "DETACH fresh"):
                        connection.exec_driver_sql(statement)
            finally:
                self.engine.dispose()


def _deletions(connection: Connection) -> dict[str, tuple[int, int]]:
    """Each table that fills a row group, to its number of those, and of the deleted rows that the file still holds."""
    found = {}
    for table, size in connection.exec_driver_sql(f"{_TABLE_SIZES} AND estimated_size >= {_ROW_GROUP}").all():
        live = connection.exec_driver_sql(f'SELECT count(*) FROM "{table}"').scalar_one()
        found[table] = size // _ROW_GROUP, size - live
    return found


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    """Yields where to write a file that then becomes the target in one step. One left by a crash is removed."""
    draft = target.with_name(target.name + ".part")

    def remove_draft() -> None:
        draft.unlink(missing_ok=True)
        _log(draft).unlink(missing_ok=True)

    remove_draft()
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
        if os.name == "posix":
            folder = os.open(target.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
    finally:
        remove_draft()


def _copy(source: Path, target: Path) -> None:
    target.touch(mode=0o600)
    shutil.copyfile(source, target)


def bulk_insert(connection: Connection, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
    """Load through Arrow, since executemany costs about a millisecond a row."""
    import pyarrow

    incoming = pyarrow.table(dict(columns))
    names = ", ".join(f'"{name}"' for name in incoming.column_names)
    driver: Any = connection.connection.driver_connection
    # DuckDB keeps what is registered until the transaction ends. A reader lets go of its rows once they are read.
    driver.register("incoming", pyarrow.RecordBatchReader.from_batches(incoming.schema, incoming.to_batches()))
    try:
        connection.exec_driver_sql(f'INSERT INTO "{table}" ({names}) SELECT {names} FROM incoming')
    finally:
        # After a failed statement the transaction takes no more of them; its rollback removes the view.
        with suppress(duckdb.Error):
            driver.unregister("incoming")


def bulk_select(connection: Connection, query: str) -> list[list[Any]]:
    driver: Any = connection.connection.driver_connection
    table = driver.execute(query).to_arrow_table()
    return [[None] * len(each) if each.null_count == len(each) else each.to_numpy().tolist() for each in table.columns]
