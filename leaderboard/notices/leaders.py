"""Tell the webhook of each board's new leader, as a participant sees the board.

Ranking a board is too slow for the transaction that records a score. So the leaders that were last told of are stored,
and a notice is written in the transaction that replaces one. After a crash the next look finds what was missed.
"""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import suppress

from sqlalchemy import delete, insert, select

from leaderboard.accounts.viewer import STRANGER
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db.models import Leader
from leaderboard.errors import Forbidden, Invalid, NotFound
from leaderboard.notices import outbox
from leaderboard.notices.outbox import NewNotice
from leaderboard.standings import boards, reply_tables
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import View

_REST = 9
"""After a look, the watch rests this many times as long as that took, so that in a rush uploads come first."""


class Watch:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._seen: dict[int, int] = {}
        """By benchmark, the revision that this process last looked at."""

    def look_and_rest(self, stopping: threading.Event) -> None:
        began = time.monotonic()
        self.look()
        stopping.wait(_REST * (time.monotonic() - began))

    def look(self) -> None:
        for today in self._site.every():
            if self._seen.get(today.id) != today.revision and today.status == "published":
                with suppress(NotFound):  # it was deleted just now
                    _look_at(self._site, today)
                self._seen[today.id] = today.revision


def _boards(site: Site, today: Snapshot) -> Iterator[boards.Standings]:
    tasks: list[str | None] = [task.slug for task in today.rules.live_tasks]
    for task in [None, *tasks] if len(tasks) > 1 else tasks:
        with suppress(Invalid, Forbidden):  # there is no overall board, or not yet
            yield boards.standings(site, STRANGER, today, View(task=task))


def _competitor(today: Snapshot, entry: Entry) -> Hashable:
    return entry.fact.team_id if today.rules.rows == "team" else (entry.fact.team_id, entry.system)


def _still_leads(today: Snapshot, submission_id: int, first: list[Row]) -> bool:
    """A leader who improves, is renamed or is only equalled is no news."""
    try:
        return _competitor(today, today.entry(submission_id)) in {_competitor(today, row.entry) for row in first}
    except NotFound:  # its task was replaced
        return False


def _look_at(site: Site, today: Snapshot) -> None:
    with site.database.read() as connection:
        told = {row.task: row for row in connection.execute(select(Leader).filter_by(benchmark_id=today.id))}
    for board in _boards(site, today):
        task = "" if board.aggregate else board.first.task.slug
        first = [] if board.hidden else [row for row in board.rows() if row.rank == 1]
        if first and not (task in told and _still_leads(today, told[task].submission, first)):
            _replace(site, today, task, told[task].revision if task in told else None, board, first[0])


def _replace(site: Site, today: Snapshot, task: str, told_at: int | None, board: boards.Standings, row: Row) -> None:
    key = {"benchmark_id": today.id, "task": task}
    with site.change(today.id, "leader") as change:
        connection = change.connection
        stored = connection.scalar(select(Leader.revision).filter_by(**key))
        if stored != told_at or today.revision <= (stored or 0):
            return  # another process was quicker
        connection.execute(delete(Leader).filter_by(**key))
        connection.execute(insert(Leader).values(submission=row.entry.id, revision=today.revision, **key))
        # Who led before the site had a webhook, or before it was restored, is no news.
        since = outbox.in_use(connection, change.now).get("webhook")
        if since and today.revisions(after=today.revision - 1)[0].recorded_at >= since:
            outbox.add(connection, change.now, [_notice(today, task, board, row)])


def _notice(today: Snapshot, task: str, board: boards.Standings, row: Row) -> NewNotice:
    assert row.value is not None
    credit, where = board.credit(row), board.first.task.title if task else "the overall board"
    score = f"{board.title} {reply_tables.shown(board.shown(row.value), board.scale)}"
    text = f"New leader of {where}: {credit.system}, of {credit.team}, with {score}."
    path = f"/benchmarks/{today.rules.slug}" + (f"/tasks/{task}" if task else "")
    return NewNotice("webhook", f"{today.rules.title}: a new leader of {where}", text, today.id, path=path)
