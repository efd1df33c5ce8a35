"""The `diff` command."""

from typing import Any

import click

from leaderboard.cli.output import emit
from leaderboard.cli.view_options import read_view, view_options
from leaderboard.standings import reply_tables


@click.command()
@view_options
@click.argument("start", metavar="TIME")
@click.argument("end", metavar="TIME")
def diff(target: str, fmt: str, **view: Any) -> None:
    """Show who entered, left, rose and fell between two times.

    \b
    leaderboard diff wmt22/de-en 2024-01-01 2024-06-30
    """
    reply = read_view(target, "diff", view)
    emit(fmt, reply, reply_tables.diff(reply))
