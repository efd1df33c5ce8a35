"""Commands that hand out access: team, token and user."""

import click

from leaderboard.cli.client import connect
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option
from leaderboard.table_output import Table

_ONCE = "Keep the token now: only its hash is stored."


@click.group()
def team() -> None:
    """Create teams and their tokens."""


def _team_command(name: str, summary: str, *path: str) -> None:
    @team.command(name, help=summary)
    @click.argument("name")
    @click.option("--benchmark", metavar="BENCH", help="Register the team there. The token then counts only there.")
    @format_option
    @click.pass_obj
    def command(options: Options, name: str, benchmark: str | None, fmt: str) -> None:
        with connect(options, creates=True) as client:
            reply = client.call("POST", *path, json={"name": name, "benchmark": benchmark})
        emit(fmt, reply, Table(["team", "token"], [[reply["team"], reply["token"]]], _ONCE))


_team_command("create", "Create a team, and print its token.", "teams")
_team_command("token", "Give a team another token.", "teams", "tokens")


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


@token.command()
@click.argument("name")
@format_option
@click.pass_obj
def create(options: Options, name: str, fmt: str) -> None:
    """Create a token that acts as you. On the server's own machine, that is an admin."""
    with connect(options, creates=True) as client:
        reply = client.call("POST", "tokens", json={"name": name})
    emit(fmt, reply, Table(["name", "token"], [[reply["name"], reply["token"]]], _ONCE))


@token.command("list")
@format_option
@click.pass_obj
def list_tokens(options: Options, fmt: str) -> None:
    """List the tokens that you may revoke."""
    with connect(options) as client:
        replies = client.call("GET", "tokens")
    names = ["id", "name", "team", "created_at"]
    emit(fmt, replies, Table(names, [[reply[name] for name in names] for reply in replies]))


@token.command()
@click.argument("token_id", metavar="ID", type=click.IntRange(min=0))
@click.pass_obj
def revoke(options: Options, token_id: int) -> None:
    """Revoke a token, by its id in `token list`."""
    with connect(options) as client:
        client.send("DELETE", "tokens", token_id)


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
    emit(fmt, reply, Table(names, [[reply[name] for name in names]], "Open this path at the site's address."))
