"""What PostgreSQL needs: a write lock shared by all processes, and bulk loads."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine

from leaderboard.errors import Invalid

_WRITE_LOCK = 0x6C6561646572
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


def lock(connection: Connection) -> None:
    """Wait to be the only writer until this transaction ends. A holder that freezes is cut off after a minute."""
    connection.exec_driver_sql(
        f"SELECT set_config('idle_in_transaction_session_timeout', '60s', true), pg_advisory_xact_lock({_WRITE_LOCK})"
    )


def bulk_insert(connection: Connection, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
    driver: Any = connection.connection.driver_connection
    names = ", ".join(f'"{name}"' for name in columns)
    with driver.cursor() as cursor, cursor.copy(f'COPY "{table}" ({names}) FROM STDIN') as copy:
        for row in zip(*columns.values(), strict=True):
            copy.write_row(row)
