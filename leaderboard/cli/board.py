"""The `board` command."""

from typing import Any

import click

from leaderboard.cli.output import emit
from leaderboard.cli.view_options import as_of_option, read_view, view_options
from leaderboard.standings import reply_tables


@click.command()
@view_options
@as_of_option
@click.option("--search", "q", help="Only rows whose system or team holds this text.")
@click.option("--sort", help="Order the rows by system, team, date or a metric; - first reverses.")
@click.option("--limit", type=click.IntRange(min=0), help="At most this many rows.")
@click.option("--offset", type=click.IntRange(min=0), help="Skip this many rows.")
def board(target: str, fmt: str, **view: Any) -> None:
    """Show a task's board, a group's, or the overall one.

    \b
    leaderboard board wmt22/de-en --metric chrf --slice domain=news
    leaderboard board glue --group mnli
    leaderboard board tweeteval --average micro --as-of 2024-05-31 --format latex
    """
    reply = read_view(target, "board", view)
    emit(fmt, reply, reply_tables.board(reply))
