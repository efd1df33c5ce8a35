"""The one source of a board page's links and hidden fields, so that none of them drops a part of its view."""

from collections.abc import Mapping
from typing import Any

from flask import request, url_for
from pydantic import ValidationError

from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import LeaderboardError
from leaderboard.standings import boards, schemas
from leaderboard.standings.aggregates import AVERAGES
from leaderboard.standings.view import View
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.filters import with_query

Options = dict[str, Any]

OVERALL_AVERAGE = "overall_average"
"""On a task's pages, the average to go back to. There `average` would mean one across classes."""
# What one task may have and another lack. The time and the track hold for every task.
_OF_A_TASK = ("split", "gold", "slice", "metric", "where")
# What says which board is meant, in the order in which it is given up.
_OF_THE_BOARD = ("as_of", "revision", "group")


def _board(today: Snapshot, options: Mapping[str, Any]) -> boards.Standings | None:
    try:
        return boards.standings(site(), viewer(), today, View.model_validate(options))
    except (LeaderboardError, ValidationError):
        return None


def nearest(today: Snapshot, options: Mapping[str, Any]) -> boards.Standings | None:
    """The board with as many of these options as it can show. None if there is no such task, or no overall board."""
    if found := _board(today, options):
        return found
    kept = {name: options[name] for name in ("task", *_OF_THE_BOARD) if name in options}
    for name in _OF_THE_BOARD:
        if _board(today, kept):
            break
        kept.pop(name, None)
    for name in View.model_fields:
        if name in options and _board(today, wider := kept | {name: options[name]}):
            kept = wider
    return _board(today, kept)


def _options_of(view: View) -> Options:
    return view.model_dump(exclude_defaults=True)


class Addresses:
    def __init__(self, standings: boards.Standings, asked: View | None = None) -> None:
        """`asked` is the reader's view, on a page that shows another unasked, as History does the public split."""
        self.standings, self.view = standings, asked or standings.view
        self.task = None if standings.aggregate else standings.first.task.slug
        self._slug = standings.first.facts.rules.slug
        self._carried: dict[tuple[str | None, str | None], Options] = {}

    @property
    def options(self) -> Options:
        """This view, as its own pages carry it."""
        return self._options(self.task, self.view.group)

    def _options(self, task: str | None, group: str | None = None) -> Options:
        """As much of this view as another board can show."""
        if (task, group) not in self._carried:
            is_own = (task, group) == (self.task, self.view.group)
            view = self.view.but(task=task, group=group)
            if not is_own and any(getattr(view, name) for name in _OF_A_TASK):
                found = nearest(self.standings.first.today, _options_of(view))
                view = view.but(**{name: getattr(found.view if found else View(), name) for name in _OF_A_TASK})
            self._carried[task, group] = _options_of(view.but(task=None)) | self._averages(task)
        return self._carried[task, group]

    def _averages(self, task: str | None) -> Options:
        if self.task is None:
            chosen = self.standings.metric if self.view.average or self.view.metric in AVERAGES else None
            return {"average": None, OVERALL_AVERAGE: chosen} if task else {}
        remembered = request.args.get(OVERALL_AVERAGE)
        return {OVERALL_AVERAGE if task else "average": remembered} if remembered in AVERAGES else {}

    def _path(self, task: str | None, page: str = "board") -> str:
        return url_for(f"boards.{page}", benchmark=self._slug, task=task)

    def of_task(self, task: str | None) -> str:
        """With None, the overall board."""
        return with_query(self._path(task), self._options(task))

    def of_group(self, group: str) -> str:
        return with_query(self._path(None), self._options(None, group))

    def page(self, name: str, **changes: Any) -> str:
        return with_query(self._path(self.task, name), self.options, **changes)

    def shared(self, name: str, **changes: Any) -> str:
        """The whole address of this view's badge or embedded table."""
        address = url_for(f"sharing.{name}", benchmark=self._slug, _external=True)
        return with_query(address, _options_of(self.view), **changes)

    def submission(self, submission_id: int) -> str:
        """On the split that this page shows, so that it has the same score."""
        first = self.standings.first
        task = self.task or first.facts.entry(submission_id).fact.task
        options = self._options(task)
        if self.view.split != self.standings.view.split:
            options = options | {"split": self.standings.view.split}
        return with_query(url_for("submissions.detail", submission_id=submission_id), options)

    def at_the_time(self, as_of: str) -> str:
        """The board at a moment, on this page's gold and split, so that it shows the score that this page shows."""
        board, view = self.standings, self.view
        versions = {str(scope.gold.version) for scope in board.scopes}
        gold = view.gold or (versions.pop() if len(versions) == 1 else None if view.as_of else "latest")
        return self.page("board", as_of=as_of, gold=gold, split=board.split)

    def today(self, page: str) -> str:
        """This page of today's board, without what the rules no longer have."""
        undated = self.view.but(as_of=None, revision=None, gold=None)
        if not (board := nearest(self.standings.first.today, _options_of(undated))):
            return self._path(None)
        own = {name: request.args.getlist(name) for name in request.args if name not in (*View.model_fields, "offset")}
        for name in ("sort", "x"):
            if request.args.get(name, "").removeprefix("-") not in schemas.sort_keys(board):
                own.pop(name, None)
        return with_query(self._path(board.view.task, page), _options_of(board.view.but(task=None)), own)
