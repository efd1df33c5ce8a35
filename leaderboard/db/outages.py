"""Tell a database that is away, or a disk that is full, from a fault in the code."""

import errno
import os
import sys

import duckdb
from sqlalchemy import exc

from leaderboard.errors import Unavailable

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DISK_FULL = "the server's disk is full, so this was not stored; try again once its operator has made room"
_AWAY = "the server cannot reach its database; try again shortly"
_NO_MEMORY = "the server's database ran out of memory; its operator can raise LEADERBOARD_DATABASE_MEMORY_MB"
_READ_ONLY = "the server's database takes no writes at present, so this was not stored; try again later"
# PostgreSQL's codes for a lost connection or login, a lack of resources, a shutdown, a fault of its system, and a
# session that it ended. Its driver calls many other errors operational, which concern only one statement.
_AWAY_STATES = ("08", "28", "53", "57P", "58", "25P03")
# A statement's time limit, a lock's, and a clash with another transaction.
_CANCELLED_STATES = ("57014", "55P03", "40001", "40P01")


class Outage(Unavailable):
    """Its message is for anyone. `cause` is the driver's own, which names paths and hosts, and is for operators."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


class Cancelled(Unavailable):
    """The database is there, and has stopped one statement."""


def driver_error(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, exc.DBAPIError) and error.orig else error


def outage(error: BaseException) -> Outage | None:
    kinds: tuple[type[BaseException], ...] = (exc.TimeoutError, duckdb.OperationalError, duckdb.FatalException)
    if psycopg := sys.modules.get("psycopg"):
        kinds += (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout)
    found = driver_error(error)
    cause = str(found).partition("\n")[0]
    # Hosted PostgreSQL turns read-only when its disk is nearly full, and during a failover.
    if psycopg and isinstance(found, psycopg.errors.ReadOnlySqlTransaction):
        return Outage(_READ_ONLY, cause)
    state = getattr(found, "sqlstate", None)
    if not isinstance(found, kinds) or (state and not state.startswith(_AWAY_STATES)):
        return None
    full = state == "53100" or any(os.strerror(code) in str(found) for code in NO_ROOM)
    if isinstance(found, duckdb.OutOfMemoryException):
        return Outage(_NO_MEMORY, cause)
    return Outage(DISK_FULL if full else _AWAY, cause)


def cancellation(error: BaseException) -> Cancelled | None:
    found = driver_error(error)
    if getattr(found, "sqlstate", None) not in _CANCELLED_STATES:
        return None
    cause = str(found).partition("\n")[0]
    return Cancelled(f"the database stopped this request ({cause}); try again, or tell the site's operator")
