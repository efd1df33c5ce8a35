"""The `team` commands."""

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.options import Options
from leaderboard.cli.output import SHOWN_ONCE, emit, format_option
from leaderboard.table_output import OutputTable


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
        emit(fmt, reply, OutputTable(["team", "token"], [[reply["team"], reply["token"]]], SHOWN_ONCE))


_team_command("create", "Create a team, and print its token.", "teams")


_team_command("token", "Give a team another token.", "teams", "tokens")
