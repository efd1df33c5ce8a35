"""Boards as they are served, kept so that many readers share the work of one.

In a rush a benchmark takes several revisions a second, more than a large board can be ranked. Readers then get the
board of a moment ago, which names its revision, while one thread makes the next. That happens only while uploads wait
to be scored, only across revisions that added uploads and scores, and never when one of those is the reader's own.
"""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from cachetools import LRUCache
from flask import Flask, copy_current_request_context, current_app, request

from leaderboard.benchmarks.facts import SINGLE_TABLE_KINDS
from leaderboard.benchmarks.permissions import Resource
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.cache import Cache
from leaderboard.standings import boards
from leaderboard.standings.boards import Standings
from leaderboard.web.context import site, viewer

log = logging.getLogger(__name__)

T = TypeVar("T")

FEWEST_SUBMISSIONS = 50
"""A smaller benchmark is ranked afresh for every revision."""
REFRESH_SECONDS = 2
MOST_SECONDS_BEHIND = 5


@dataclass
class _Held:
    revision: int
    current_at: float
    """When this revision was last seen to be the latest."""
    served: Any


class _BoardCache:
    def __init__(self) -> None:
        self.made = Cache(32)
        self._held: LRUCache[Hashable, _Held] = LRUCache(64)
        self._steps: dict[tuple[str, int], tuple[Snapshot, float]] = {}
        self._refreshing: set[Hashable] = set()
        self._lock = threading.Lock()
        self._one_at_a_time = threading.Lock()

    def held(self, key: Hashable) -> _Held | None:
        with self._lock:
            return self._held.get(key)

    def hold(self, key: Hashable, new: _Held) -> None:
        with self._lock:
            if key not in self._held or self._held[key].revision <= new.revision:
                self._held[key] = new

    def step(self, today: Snapshot, now: float) -> tuple[Snapshot, float]:
        """The revision that lagging boards move to. They all take the same one, and so share its ranking."""
        with self._lock:
            last = self._steps.get(key := (site().caches.instance, today.id))
            if last is None or now - last[1] >= REFRESH_SECONDS:
                self._steps[key] = today, now
            return self._steps[key]

    def refresh(self, key: Hashable, make: Callable[[], _Held]) -> None:
        def run() -> None:
            try:
                with self._one_at_a_time:
                    self.hold(key, make())
            except Exception:
                log.exception("a board could not be refreshed")
            finally:
                self._refreshing.discard(key)

        with self._lock:
            if key not in self._refreshing:
                self._refreshing.add(key)
                threading.Thread(target=run, daemon=True).start()


def _may_lag(today: Snapshot, revision: int) -> bool:
    return (
        today.submission_count() >= FEWEST_SUBMISSIONS
        and all(each.kind in SINGLE_TABLE_KINDS for each in today.revisions(after=revision))
        and today.is_scoring_uploads()
        and viewer().teams_in(today.id).isdisjoint(today.teams_scored_since(revision))
    )


def served(board: Standings, make: Callable[[Standings], T]) -> T:
    """What `make` gives for this request's board. It may depend on the request's address, but not on who is asking."""
    cache: _BoardCache = current_app.extensions["board_cache"]
    today, now, who = board.first.today, time.monotonic(), viewer()
    # Where names are hidden, a team still sees its own.
    permitted = tuple(
        each.permissions.of_all if each.permissions.sees(Resource.NAMES) else each.permissions for each in board.scopes
    )
    key = (site().caches.instance, request.script_root, request.full_path, permitted)
    held = cache.held(key)
    behind = held and held.revision < today.revision and now - held.current_at < MOST_SECONDS_BEHIND
    if held and behind and _may_lag(today, held.revision):
        step, since = cache.step(today, now)
        if step.revision > held.revision:

            @copy_current_request_context
            def next_one() -> _Held:
                return _Held(step.revision, since, make(boards.standings(site(), who, step, board.view)))

            cache.refresh(key, next_one)
    else:
        same = held and held.revision == today.revision
        made = held.served if held and same else cache.made.get((key, today.revision), lambda: make(board))
        cache.hold(key, held := _Held(today.revision, now, made))
    found: T = held.served
    return found


def install(app: Flask) -> None:
    app.extensions["board_cache"] = _BoardCache()
