"""The schema of release 0.2.0."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _refer(table: str, column: str, target: str) -> None:
    if op.get_context().dialect.name == "postgresql":
        op.create_foreign_key(f"{table}_{column}_fkey", table, target, [column], ["id"])


def _drop_key(table: str) -> None:
    """DuckDB never uses these keys to read, and keeping them costs seconds and memory for each million items."""
    columns = sa.Table(table, sa.MetaData(), autoload_with=op.get_bind()).columns
    op.create_table("rebuilt", *(sa.Column(each.name, each.type, nullable=each.nullable) for each in columns))
    op.execute(f"INSERT INTO rebuilt SELECT * FROM {table}")
    op.drop_table(table)
    op.rename_table("rebuilt", table)


def upgrade() -> None:
    op.add_column("gold_versions", sa.Column("layout", sa.String, nullable=True))
    op.drop_column("users", "session_key")
    op.create_table(
        "sessions",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("user_id", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )
    _refer("sessions", "user_id", "users")
    for column in ("full_name", "affiliation", "email"):
        op.add_column("users", sa.Column(column, sa.String, nullable=True))
    op.create_table(
        "file_parts",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("benchmark_id", sa.Integer, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.execute(sa.schema.CreateSequence(sa.Sequence("file_parts_id_seq")))
    _refer("file_parts", "benchmark_id", "benchmarks")
    op.add_column("evidence", sa.Column("resampled_by", sa.String, nullable=True))
    op.add_column("submissions", sa.Column("facts", sa.String, nullable=True))
    op.add_column("jobs", sa.Column("delay", sa.String, nullable=True))
    op.create_table(
        "job_timings",
        sa.Column("benchmark_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("queue", sa.String, primary_key=True),
        sa.Column("outcome", sa.String, primary_key=True),
        sa.Column("within_ms", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("jobs", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
    )
    op.execute("INSERT INTO job_timings SELECT 0, queue, outcome, within_ms, jobs, seconds FROM timings")
    op.drop_table("timings")
    if op.get_context().dialect.name == "duckdb":
        for table in ("gold_items", "gold_references"):
            _drop_key(table)
