"""The `sql` command."""

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option
from leaderboard.standings import reply_tables


@click.command()
@click.argument("query")
@format_option
@click.pass_obj
def sql(options: Options, query: str, fmt: str) -> None:
    """Run one SELECT over submissions, scores, score_history, gold_versions and revisions.

    \b
    leaderboard sql "SELECT task, metric, max(value) FROM scores GROUP BY ALL"
    """
    with connect(options) as client:
        reply = client.call("POST", "sql", json={"query": query})
    emit(fmt, [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]], reply_tables.answer(reply))
