"""The `history` command."""

from typing import Any

import click

from leaderboard.cli.output import emit
from leaderboard.cli.view_options import as_of_option, read_view, view_options
from leaderboard.standings import reply_tables


@click.command()
@view_options
@as_of_option
@click.option("--team", help="List this team's submissions instead.")
@click.option("--system", multiple=True, help="List this system's submissions instead. Repeat it for more.")
@click.option("--every", is_flag=True, help="List every submission that counts instead.")
def history(target: str, fmt: str, **view: Any) -> None:
    """List the record holders over time, or one team's or system's progress."""
    reply = read_view(target, "history", view)
    points = "progress" if view["team"] or view["system"] else "submissions" if view["every"] else "records"
    emit(fmt, reply, reply_tables.history(reply, points))
