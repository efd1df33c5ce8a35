"""The `participants` command."""

from typing import Any

import click

from leaderboard.cli.output import emit
from leaderboard.cli.view_options import as_of_option, read_view, view_options
from leaderboard.standings import reply_tables


@click.command()
@view_options
@as_of_option
def participants(target: str, fmt: str, **view: Any) -> None:
    """List each team's members, with its final rank and its best system (organisers).

    \b
    leaderboard participants topics --format csv > grades.csv
    """
    reply = read_view(target, "participants", view)
    emit(fmt, reply, reply_tables.participants(reply))
