"""Mark each benchmark's uploads so far as sent before teams were told that outputs are released."""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    # It changes no board, so it joins the latest revision of the benchmark.
    op.execute(
        "INSERT INTO events (id, benchmark_id, revision, happened_at, kind, value) "
        "SELECT nextval('events_id_seq'), benchmark_id, max(revision), max(recorded_at), 'untold', 'null' "
        "FROM revisions WHERE benchmark_id IN (SELECT benchmark_id FROM submissions) GROUP BY benchmark_id"
    )
