"""Whether the database can be read and written."""

import os
import threading
import time
from concurrent.futures import Future, wait

from sqlalchemy import func, insert, select, update

from leaderboard.db import blobs
from leaderboard.db.engine import Database
from leaderboard.db.models import Setting
from leaderboard.packing import pack

TRUSTED_SECONDS = 2
"""How long a trial write that succeeded stands for the next ones."""
_PATIENCE_SECONDS = 0.5
_UPLOAD_BYTES = 8 * 2**20
_TRIAL = "last trial write"


class Health:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._trial: Future[None] | None = None
        self._passed_at = -float("inf")

    def check(self) -> None:
        """Raises `Outage`. A trial that waits behind a long transaction does not count as a failure."""
        with self._database.read() as connection:
            connection.execute(select(func.count(Setting.name)))
        with self._lock:
            is_due = self._database.writes_failed or time.monotonic() - self._passed_at > TRUSTED_SECONDS
            if is_due and (self._trial is None or self._trial.done()):
                self._trial = Future()
                threading.Thread(target=self._try_to_write, args=(self._trial,), daemon=True).start()
            trial = self._trial
        assert trial
        wait([trial], None if self._database.writes_failed else _PATIENCE_SECONDS)
        if trial.done():
            trial.result()

    def _try_to_write(self, outcome: Future[None]) -> None:
        """After a failure the trial is as large as an upload, since a small write may fit where those do not."""
        database = self._database
        try:
            if database.writes_failed:
                with database.write([], only_jobs=True) as connection:
                    ids = blobs.store(database, connection, [pack(os.urandom(_UPLOAD_BYTES))])
                with database.write([], only_jobs=True) as connection:
                    blobs.remove(database, connection, ids)
            # One row is changed in place. On DuckDB, deleted rows would cost memory all over the table of blobs.
            with database.write(only_jobs=True) as connection:
                if not connection.scalar(select(Setting.name).filter_by(name=_TRIAL)):
                    connection.execute(insert(Setting).values(name=_TRIAL, value=""))
                connection.execute(update(Setting).filter_by(name=_TRIAL).values(value=str(time.time())))
        except Exception as error:
            outcome.set_exception(error)
        else:
            database.writes_failed, self._passed_at = False, time.monotonic()
            outcome.set_result(None)
