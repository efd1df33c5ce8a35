"""The demo's sample data: five benchmarks with months of history, scored by the real worker."""

from leaderboard.demo.story import SLUGS, populate

__all__ = ["SLUGS", "populate"]
