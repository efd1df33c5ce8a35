"""The database: its tables, and every difference between DuckDB and PostgreSQL."""

from leaderboard.db.engine import Database, lock_site, locking

__all__ = ["Database", "lock_site", "locking"]
