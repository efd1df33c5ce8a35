"""The `user` commands."""

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option
from leaderboard.table_output import OutputTable


@click.group()
def user() -> None:
    """Help a person who is locked out."""


@user.command()
@click.argument("name")
@format_option
@click.pass_obj
def reset(options: Options, name: str, fmt: str) -> None:
    """Print a one-time link with which NAME chooses a new password. On the server's machine it needs no token."""
    with connect(options) as client:
        reply = client.call("POST", "reset-links", json={"name": name})
    names = ["name", "path", "expires_at"]
    emit(fmt, reply, OutputTable(names, [[reply[name] for name in names]], "Open this path at the site's address."))
