"""The `sql` command."""

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.output import emit, format_option
from leaderboard.standings import reply_tables


@click.command()
@click.argument("query")
@format_option
def sql(query: str, fmt: str) -> None:
    """Run one SELECT over submissions, scores, score_history, gold_versions and revisions.

    \b
    leaderboard sql "SELECT task, team, count(*) FROM submissions GROUP BY ALL"
    """
    with connect() as client:
        rows = client.sql(query)
    emit(fmt, rows, reply_tables.answer({"columns": rows.columns, "rows": [row.values() for row in rows]}))
