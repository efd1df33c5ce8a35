"""What one process keeps in memory of a site. A key names a value that never changes, so nothing is invalidated."""

import secrets
from collections.abc import Hashable

from leaderboard.cache import Cache, SlowCache


class Caches:
    def __init__(self) -> None:
        self.instance = secrets.token_hex(8)
        """Part of the keys of caches elsewhere, such as a scoring process's, since two sites can use the same ids."""
        self.views = Cache(128 * 2**20, weight=lambda rows: 20_000 + sum(getattr(each, "weight", 0) for each in rows))
        """Boards and histories, by revision, options and permissions, weighed in bytes."""
        self.tables = Cache(128 * 2**20, weight=lambda tables: 20_000 + sum(each.nbytes for each in tables.values()))
        """Each benchmark's rows of the SQL tables."""
        self.outlines = Cache(1_000_000, weight=lambda outline: 10 + len(outline.labels or ()))
        """What every page needs of a gold version, so that its items need not be loaded."""
        self.leaders = Cache(10_000)
        """Each benchmark's lines on the home page."""
        self.samples = Cache(128 * 2**20, weight=lambda stored: 300 + len(stored or b""))
        """Results' stored bootstrap samples, as bytes."""
        self.verdicts = Cache(64 * 2**20, weight=lambda wins: 300 + wins.nbytes)
        """Which of a board's rows beat which, by a hash of all that decides it."""
        self.findings = SlowCache(128 * 2**20)
        """What was worked out from single items: slices' scores and samples, reports and comparisons."""
        self.progress: dict[Hashable, float] = {}
        """How far each analysis that is under way has come."""
        self.gold = Cache(4_000_000, weight=lambda held: len(held.ids))
        """Gold versions' items, weighed by their number."""
