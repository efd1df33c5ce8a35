"""The database: its tables, and every difference between DuckDB and PostgreSQL."""

from leaderboard.db.engine import Database

__all__ = ["Database"]
