"""The `team` commands."""

import click

from leaderboard.cli.asking import yes_option
from leaderboard.cli.benchmark import change
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.output import SHOWN_ONCE, emit, format_option
from leaderboard.table_output import OutputTable


@click.group()
def team() -> None:
    """Create teams and their tokens; grant them uploads; remove or disqualify them."""


def _team_command(name: str, summary: str, *path: str) -> None:
    @team.command(name, help=summary)
    @click.argument("name")
    @click.option("--benchmark", metavar="BENCH", help="Register the team there. The token then counts only there.")
    @format_option
    def command(name: str, benchmark: str | None, fmt: str) -> None:
        with connect(creates=True) as client:
            reply = client.call("POST", *path, json={"name": name, "benchmark": benchmark})
        emit(fmt, reply, OutputTable(["team", "token"], [[reply["team"], reply["token"]]], SHOWN_ONCE))


_team_command("create", "Create a team, and print its token.", "teams")


_team_command("token", "Give a team another token.", "teams", "tokens")
_slug, _team = click.argument("slug", metavar="BENCH"), click.argument("name", metavar="TEAM")


@team.command()
@_slug
@_team
@yes_option
@format_option
def remove(slug: str, name: str, yes: bool, fmt: str) -> None:
    """Unregister a team from a benchmark, and withdraw its submissions."""
    change(fmt, "DELETE", slug, "teams", yes=yes, params={"team": name})


@team.command()
@_slug
@_team
@click.option("--reason", required=True, help="The team sees it.")
@format_option
def disqualify(slug: str, name: str, reason: str, fmt: str) -> None:
    """Take all a team's submissions off the board, and refuse any more."""
    change(fmt, "PUT", slug, "teams", "disqualification", json={"team": name, "reason": reason})


@team.command()
@_slug
@_team
@format_option
def reinstate(slug: str, name: str, fmt: str) -> None:
    """Undo a team's disqualification."""
    change(fmt, "DELETE", slug, "teams", "disqualification", params={"team": name})


@team.command()
@click.argument("target", metavar="BENCH[/TASK]")
@click.option("--give", type=(str, int), metavar="TEAM COUNT", help="Give a team this many more uploads.")
@click.option("--take-back", metavar="TEAM", help="Take back those that a team has not used.")
@format_option
def grants(target: str, give: tuple[str, int] | None, take_back: str | None, fmt: str) -> None:
    """List, give or take back uploads beyond the quota."""
    slug, task = split_target(target)
    path = "benchmarks", slug, "grants"
    with connect() as client:
        if give:
            client.send("POST", *path, json={"task": task, "team": give[0], "uploads": give[1]})
        if take_back:
            client.send("DELETE", *path, params={"task": task, "team": take_back})
        replies = [each for each in client.call("GET", *path) if task in (None, each["task"])]
    names = ["team", "task", "uploads", "unused"]
    emit(fmt, replies, OutputTable(names, [[reply[name] for name in names] for reply in replies]))
