"""The `token` commands."""

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.output import SHOWN_ONCE, emit, format_option
from leaderboard.table_output import OutputTable


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


@token.command()
@click.argument("name")
@format_option
def create(name: str, fmt: str) -> None:
    """Create a token that acts as you. On the server's own machine, that is an admin."""
    with connect(creates=True) as client:
        reply = client.call("POST", "tokens", json={"name": name})
    emit(fmt, reply, OutputTable(["name", "token"], [[reply["name"], reply["token"]]], SHOWN_ONCE))


@token.command("list")
@format_option
def list_tokens(fmt: str) -> None:
    """List the tokens that you may revoke."""
    with connect() as client:
        replies = client.call("GET", "tokens")
    names = ["id", "name", "team", "created_at"]
    emit(fmt, replies, OutputTable(names, [[reply[name] for name in names] for reply in replies]))


@token.command()
@click.argument("token_id", metavar="ID", type=click.IntRange(min=0))
def revoke(token_id: int) -> None:
    """Revoke a token, by its id in `token list`."""
    with connect() as client:
        client.send("DELETE", "tokens", token_id)
