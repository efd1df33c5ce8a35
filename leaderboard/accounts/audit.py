"""The audit log: who did what, in one benchmark or, with none, on the site."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from leaderboard.accounts.viewer import Viewer
from leaderboard.db.models import Audit


class Line(NamedTuple):
    recorded_at: datetime
    actor: str
    action: str
    detail: str


def audit(
    connection: Connection, benchmark_id: int | None, now: datetime, viewer: Viewer, action: str, detail: str
) -> None:
    entry = {"benchmark_id": benchmark_id, "recorded_at": now, "actor": viewer.name, "action": action, "detail": detail}
    connection.execute(insert(Audit), entry)


def read_log(
    connection: Connection, viewer: Viewer, benchmark_id: int | None, limit: int, offset: int
) -> tuple[list[Line], int]:
    """A page of the log, newest first, and its whole length."""
    if benchmark_id is None:
        viewer.require_admin()
    else:
        viewer.require_organiser(benchmark_id)
    here = Audit.benchmark_id == benchmark_id
    total = connection.execute(select(func.count()).where(here)).scalar_one()
    query = select(Audit.recorded_at, Audit.actor, Audit.action, Audit.detail).where(here).order_by(Audit.id.desc())
    return [Line(*row) for row in connection.execute(query.limit(limit).offset(min(offset, total)))], total
