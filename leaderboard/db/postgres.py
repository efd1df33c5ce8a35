"""What PostgreSQL needs: a write lock shared by all processes, and bulk loads."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import URL, Connection, Engine, RootTransaction, create_engine, text
from sqlalchemy.exc import OperationalError

from leaderboard.errors import Invalid

_WRITE_LOCK = 0x6C6561646572
FROZEN_SECONDS = 50
_LOCK_NOT_AVAILABLE = "55P03"
# PostgreSQL's own time limits do not reach a session that is stuck in the middle of sending or receiving.
_CUT_OFF_FROZEN_HOLDER = text(f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = {_WRITE_LOCK}
      AND datname = current_database() AND usename = session_user AND wait_event_type = 'Client'
      AND clock_timestamp() - state_change > make_interval(secs => :seconds)
""")
_ROWS_AT_ONCE = 50_000
# A server that stops answering is given up on in seconds, where TCP alone would take many minutes.
_DEFAULTS = {"connect_timeout": "5", "keepalives_idle": "10", "keepalives_interval": "5", "tcp_user_timeout": "20000"}


def engine(url: URL) -> Engine:
    try:
        return create_engine(
            url.set(drivername="postgresql+psycopg", query={**_DEFAULTS, **url.query, "client_encoding": "utf8"}),
            # Whatever the server's default: a writer must see all that was committed while it waited for the lock.
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            pool_size=12,
            max_overflow=4,
            pool_use_lifo=True,
            skip_autocommit_rollback=True,
            hide_parameters=True,
        )
    except ImportError:
        raise Invalid('PostgreSQL needs the cluster extra: run pip install ".[cluster]" in a clone') from None


def begin_as_only_writer(connection: Connection) -> RootTransaction:
    """Wait for the write lock, which lasts until the transaction ends. A holder that freezes is cut off."""
    while True:
        transaction = connection.begin()
        try:
            # Left to right: the limit applies to this lock alone.
            connection.exec_driver_sql(
                f"SELECT set_config('lock_timeout', '{FROZEN_SECONDS * 100}ms', true), "
                f"pg_advisory_xact_lock({_WRITE_LOCK}), set_config('lock_timeout', '0', true)"
            )
            return transaction
        except OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                raise
        transaction.rollback()
        connection.execute(_CUT_OFF_FROZEN_HOLDER, {"seconds": FROZEN_SECONDS})
        connection.commit()


def bulk_insert(connection: Connection, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
    """In short statements, since one that waits long for its client is taken for frozen."""
    driver: Any = connection.connection.driver_connection
    names, rows = ", ".join(f'"{name}"' for name in columns), zip(*columns.values(), strict=True)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        with driver.cursor() as cursor, cursor.copy(f'COPY "{table}" ({names}) FROM STDIN') as copy:
            for row in some:
                copy.write_row(row)
