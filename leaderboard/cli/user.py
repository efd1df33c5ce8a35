"""The `user` commands."""

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.output import emit, format_option
from leaderboard.client.connection import given
from leaderboard.table_output import OutputTable


@click.group()
def user() -> None:
    """Set your own details, or help a person who is locked out."""


@user.command()
@click.argument("name")
@format_option
def reset(name: str, fmt: str) -> None:
    """Print a one-time link with which NAME chooses a new password. On the server's machine it needs no token."""
    with connect() as client:
        reply = client.call("POST", "reset-links", json={"name": name})
    names = ["name", "path", "expires_at"]
    emit(fmt, reply, OutputTable(names, [[reply[name] for name in names]], "Open this path at the site's address."))


@user.command()
@click.option("--name", "full_name", help="Your real name.")
@click.option("--affiliation", help="Your university, institute or company.")
@click.option("--email", help="Where organisers can reach you.")
@format_option
def profile(fmt: str, **fields: str | None) -> None:
    """Show or set what the organisers of your benchmarks know of you. An empty text removes a detail."""
    with connect() as client:
        reply = client.call("PATCH", "me", json=given(fields))
    emit(fmt, reply, OutputTable(list(reply), [list(reply.values())]))
