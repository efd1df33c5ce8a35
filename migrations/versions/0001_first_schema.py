"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _column(name: str, kind: Any, *, null: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=null, autoincrement=False)


def _table(name: str, *parts: Any, links: dict[str, str] | None = None) -> None:
    if op.create_table(name, *parts).columns.get("id") is not None:
        op.execute(sa.schema.CreateSequence(sa.Sequence(f"{name}_id_seq")))
    if op.get_bind().dialect.name == "postgresql":
        for column, target in (links or {}).items():
            op.create_foreign_key(f"{name}_{column}_fkey", name, target, [column], ["id"])


def upgrade() -> None:
    _table(
        "benchmarks",
        _column("id", sa.Integer),
        _column("slug", sa.String),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("slug"),
    )
    _table(
        "receipts",
        _column("key", sa.String),
        _column("fingerprint", sa.String),
        _column("submissions", sa.String),
        sa.PrimaryKeyConstraint("key"),
    )
    _table(
        "settings",
        _column("name", sa.String),
        _column("value", sa.String),
        sa.PrimaryKeyConstraint("name"),
    )
    _table(
        "teams",
        _column("id", sa.Integer),
        _column("name", sa.String),
        _column("name_key", sa.String),
        _column("created_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name_key"),
    )
    _table(
        "uploads",
        _column("id", sa.Integer),
        _column("name", sa.String),
        _column("content", sa.LargeBinary),
        sa.PrimaryKeyConstraint("id"),
    )
    _table(
        "users",
        _column("id", sa.Integer),
        _column("name", sa.String),
        _column("name_key", sa.String),
        _column("password_hash", sa.String),
        _column("session_key", sa.String),
        _column("admin", sa.Boolean),
        _column("created_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name_key"),
    )
    _table(
        "audit",
        _column("id", sa.Integer),
        _column("benchmark_id", sa.Integer, null=True),
        _column("recorded_at", sa.DateTime),
        _column("actor", sa.String),
        _column("action", sa.String),
        _column("detail", sa.String),
        sa.PrimaryKeyConstraint("id"),
        links={"benchmark_id": "benchmarks"},
    )
    _table(
        "gold_versions",
        _column("id", sa.Integer),
        _column("benchmark_id", sa.Integer),
        _column("revision", sa.Integer),
        _column("task", sa.String),
        _column("version", sa.Integer),
        _column("reason", sa.String),
        _column("has_ids", sa.Boolean),
        _column("public_items", sa.Integer),
        _column("private_items", sa.Integer),
        _column("dropped", sa.String),
        _column("seed", sa.Integer),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("benchmark_id", "task", "version"),
        links={"benchmark_id": "benchmarks"},
    )
    _table(
        "links",
        _column("digest", sa.String),
        _column("kind", sa.String),
        _column("user_id", sa.Integer, null=True),
        _column("team_id", sa.Integer, null=True),
        _column("benchmark_id", sa.Integer, null=True),
        _column("expires_at", sa.DateTime),
        sa.PrimaryKeyConstraint("digest"),
        links={"user_id": "users", "team_id": "teams", "benchmark_id": "benchmarks"},
    )
    _table(
        "members",
        _column("team_id", sa.Integer),
        _column("user_id", sa.Integer),
        sa.PrimaryKeyConstraint("team_id", "user_id"),
        links={"team_id": "teams", "user_id": "users"},
    )
    _table(
        "organisers",
        _column("benchmark_id", sa.Integer),
        _column("user_id", sa.Integer),
        sa.PrimaryKeyConstraint("benchmark_id", "user_id"),
        links={"benchmark_id": "benchmarks", "user_id": "users"},
    )
    _table(
        "registrations",
        _column("benchmark_id", sa.Integer),
        _column("team_id", sa.Integer),
        sa.PrimaryKeyConstraint("benchmark_id", "team_id"),
        links={"benchmark_id": "benchmarks", "team_id": "teams"},
    )
    _table(
        "revisions",
        _column("benchmark_id", sa.Integer),
        _column("revision", sa.Integer),
        _column("recorded_at", sa.DateTime),
        _column("kind", sa.String),
        sa.PrimaryKeyConstraint("benchmark_id", "revision"),
        links={"benchmark_id": "benchmarks"},
    )
    _table(
        "submissions",
        _column("id", sa.Integer),
        _column("benchmark_id", sa.Integer),
        _column("revision", sa.Integer),
        _column("task", sa.String),
        _column("track", sa.String, null=True),
        _column("team_id", sa.Integer),
        _column("system", sa.String),
        _column("baseline", sa.Boolean),
        _column("submitted_at", sa.DateTime),
        _column("charge", sa.String),
        _column("upload_id", sa.Integer, null=True),
        _column("digest", sa.String),
        _column("description", sa.String),
        _column("paper_url", sa.String),
        _column("code_url", sa.String),
        _column("notes", sa.String),
        sa.PrimaryKeyConstraint("id"),
        links={"benchmark_id": "benchmarks", "team_id": "teams", "upload_id": "uploads"},
    )
    _table(
        "tokens",
        _column("id", sa.Integer),
        _column("digest", sa.String),
        _column("name", sa.String),
        _column("user_id", sa.Integer, null=True),
        _column("team_id", sa.Integer, null=True),
        _column("benchmark_id", sa.Integer, null=True),
        _column("created_at", sa.DateTime),
        _column("revoked_at", sa.DateTime, null=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
        links={"user_id": "users", "team_id": "teams", "benchmark_id": "benchmarks"},
    )
    _table(
        "events",
        _column("id", sa.Integer),
        _column("benchmark_id", sa.Integer),
        _column("revision", sa.Integer),
        _column("happened_at", sa.DateTime),
        _column("kind", sa.String),
        _column("task", sa.String, null=True),
        _column("submission_id", sa.Integer, null=True),
        _column("value", sa.String),
        sa.PrimaryKeyConstraint("id"),
        links={"benchmark_id": "benchmarks", "submission_id": "submissions"},
    )
    _table(
        "gold_items",
        _column("gold_id", sa.Integer),
        _column("position", sa.Integer),
        _column("item", sa.String),
        _column("split", sa.String),
        _column("tags", sa.String, null=True),
        _column("source", sa.String, null=True),
        sa.PrimaryKeyConstraint("gold_id", "position"),
        links={"gold_id": "gold_versions"},
    )
    _table(
        "gold_references",
        _column("gold_id", sa.Integer),
        _column("position", sa.Integer),
        _column("number", sa.Integer),
        _column("value", sa.String),
        sa.PrimaryKeyConstraint("gold_id", "position", "number"),
        links={"gold_id": "gold_versions"},
    )
    _table(
        "jobs",
        _column("id", sa.Integer),
        _column("benchmark_id", sa.Integer),
        _column("submission_id", sa.Integer),
        _column("gold_id", sa.Integer),
        _column("team_id", sa.Integer),
        _column("metrics", sa.String),
        _column("queue", sa.String),
        _column("rescoring", sa.Boolean),
        _column("turn", sa.Integer),
        _column("created_at", sa.DateTime),
        _column("lease", sa.String, null=True),
        _column("leased_until", sa.DateTime, null=True),
        _column("leases", sa.Integer),
        _column("crashes", sa.Integer),
        _column("progress", sa.Double, null=True),
        sa.PrimaryKeyConstraint("id"),
        links={
            "benchmark_id": "benchmarks",
            "submission_id": "submissions",
            "gold_id": "gold_versions",
            "team_id": "teams",
        },
    )
    _table(
        "predictions",
        _column("submission_id", sa.Integer),
        _column("gold_id", sa.Integer),
        _column("content", sa.LargeBinary),
        sa.PrimaryKeyConstraint("submission_id"),
        links={"submission_id": "submissions", "gold_id": "gold_versions"},
    )
    _table(
        "results",
        _column("id", sa.Integer),
        _column("benchmark_id", sa.Integer),
        _column("revision", sa.Integer),
        _column("submission_id", sa.Integer),
        _column("gold_id", sa.Integer),
        _column("metric", sa.String),
        _column("signature", sa.String),
        _column("public", sa.Double, null=True),
        _column("private", sa.Double, null=True),
        _column("source", sa.String, null=True),
        _column("reported_at", sa.DateTime, null=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("submission_id", "gold_id", "metric", "signature"),
        links={"benchmark_id": "benchmarks", "submission_id": "submissions", "gold_id": "gold_versions"},
    )
    _table(
        "evidence",
        _column("result_id", sa.Integer),
        _column("split", sa.String),
        _column("samples", sa.LargeBinary),
        _column("statistics", sa.LargeBinary),
        sa.PrimaryKeyConstraint("result_id", "split"),
        links={"result_id": "results"},
    )
    _table(
        "timings",
        _column("queue", sa.String),
        _column("outcome", sa.String),
        _column("within_ms", sa.Integer),
        _column("jobs", sa.Integer),
        _column("seconds", sa.Double),
        sa.PrimaryKeyConstraint("queue", "outcome", "within_ms"),
    )
