"""What DuckDB needs: recovery before use, checkpoints, and bulk loads."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
from sqlalchemy import URL, Connection, Engine, QueuePool, Table, create_engine

# An extension that is not built in would otherwise be downloaded. Scans here are short, and threads only add to
# their cost and memory.
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 2}
_LARGEST_LOG = 16 * 2**20


def recover(path: Path) -> None:
    """Fold a crashed run's log into the file.

    Replaying the log as the main database can fail after an ALTER TABLE; as an attached one it does not.
    """
    if not _log(path).exists():
        return
    with duckdb.connect(config=_CONFIG) as memory:
        memory.execute("ATTACH '{}' AS stored".format(str(path).replace("'", "''")))
        memory.execute("CHECKPOINT stored")


def engine(path: Path) -> Engine:
    return create_engine(
        URL.create("duckdb", database=str(path)),
        connect_args={"config": dict(_CONFIG)},
        poolclass=QueuePool,
        pool_size=8,
        max_overflow=-1,
        hide_parameters=True,
    )


def _log(path: Path) -> Path:
    return path.with_name(path.name + ".wal")


def log_is_large(path: Path) -> bool:
    try:
        return _log(path).stat().st_size > _LARGEST_LOG
    except FileNotFoundError:
        return False


def checkpoint(engine: Engine) -> None:
    """With readers about, a plain CHECKPOINT mostly fails and the log grows; a forced one waits for them."""
    connection = engine.raw_connection()
    try:
        connection.cursor().execute("FORCE CHECKPOINT")
    finally:
        connection.close()


def bulk_insert(connection: Connection, table: Table, columns: Mapping[str, Sequence[Any]]) -> None:
    """Load through Arrow, since executemany costs about a millisecond a row."""
    import pyarrow

    driver: Any = connection.connection.driver_connection
    driver.register("incoming", pyarrow.table(dict(columns)))
    try:
        names = ", ".join(f'"{name}"' for name in columns)
        connection.exec_driver_sql(f'INSERT INTO "{table.name}" ({names}) SELECT {names} FROM incoming')
    finally:
        # After a failed statement the transaction takes no more of them; its rollback removes the view.
        with suppress(duckdb.Error):
            driver.unregister("incoming")
