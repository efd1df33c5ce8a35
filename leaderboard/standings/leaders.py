"""Who leads each board of a benchmark, for the home page. It is small, so it is kept for every benchmark at once."""

from contextlib import suppress
from typing import NamedTuple

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import viewer_key
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Forbidden, Invalid
from leaderboard.standings import boards
from leaderboard.standings.view import View
from leaderboard.submissions.names import Credit

MOST_TASKS = 8


class Leaders(NamedTuple):
    task: str | None
    title: str
    metric: str
    scale: tuple[float, float] | None
    hidden: bool
    credits: list[Credit]
    """All that share the first rank or, if no row is ranked, the best baseline."""
    score: float | None = None
    is_baseline: bool = False
    reported: bool = False


def of_benchmark(site: Site, viewer: Viewer, today: Snapshot) -> list[Leaders]:
    def find() -> list[Leaders]:
        tasks, found = today.rules.live_tasks, []
        overall = [None] if len(tasks) > 1 else []
        for task in [*overall, *tasks[:MOST_TASKS]]:
            with suppress(Invalid, Forbidden):  # there is no overall board, or not yet
                board = boards.standings(site, viewer, today, View(task=task.slug if task else None))
                found.append(_leaders(board, task.title if task else "Overall"))
        return found

    return site.caches.leaders.get(viewer_key(viewer, today), find)


def _leaders(board: boards.Standings, title: str) -> Leaders:
    rows = [row for row in board.rows() if row.rank == 1] or [row for row in board.rows() if row.value is not None][:1]
    task = None if board.aggregate else board.first.task.slug
    found = Leaders(task, title, board.title, board.scale, board.hidden, list(map(board.credit, rows)))
    if not rows:
        return found
    reported = board.is_reported(rows[0])
    return found._replace(score=board.shown(rows[0].value), is_baseline=rows[0].rank is None, reported=reported)
