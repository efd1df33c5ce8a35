"""What PostgreSQL needs: a write lock shared by all processes, and bulk loads."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine

from leaderboard.errors import Invalid

_WRITE_LOCK = 0x6C6561646572


def engine(url: URL) -> Engine:
    try:
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 5},
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=8,
            hide_parameters=True,
        )
    except ModuleNotFoundError:
        raise Invalid('PostgreSQL needs the cluster extra: run pip install ".[cluster]" in a clone') from None


def lock(connection: Connection) -> None:
    """Wait to be the only writer until this transaction ends."""
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")


def bulk_insert(connection: Connection, table: Table, columns: Mapping[str, Sequence[Any]]) -> None:
    driver: Any = connection.connection.driver_connection
    names = ", ".join(f'"{name}"' for name in columns)
    with driver.cursor() as cursor, cursor.copy(f'COPY "{table.name}" ({names}) FROM STDIN') as copy:
        for row in zip(*columns.values(), strict=True):
            copy.write_row(row)
