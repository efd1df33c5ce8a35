"""The `system` command."""

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.output import emit, format_option
from leaderboard.standings import reply_tables


@click.command()
@click.argument("name")
@click.option("--team", help="Only this team's system of that name.")
@format_option
def system(name: str, team: str | None, fmt: str) -> None:
    """Show one system on every benchmark of the site."""
    with connect() as client:
        replies = client.call("GET", "systems", params={"system": name, "team": team})
    emit(fmt, replies, reply_tables.appearances(replies))
