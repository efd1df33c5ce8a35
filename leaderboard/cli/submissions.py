"""The `submissions` command, and those that act on one submission."""

from typing import Any

import click

from leaderboard.cli import asking
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.submit import meta_option, metadata_of
from leaderboard.standings import reply_tables


@click.command()
@click.argument("target", metavar="BENCH[/TASK]")
@click.option("--mine", is_flag=True, help="Only your team's.")
@format_option
def submissions(target: str, mine: bool, fmt: str) -> None:
    """List a benchmark's submissions, with their status and scores."""
    benchmark, task = split_target(target)
    with connect() as client:
        replies = client.call("GET", "benchmarks", benchmark, "submissions", params={"task": task, "mine": mine})
    for reply in replies:
        if reply["error"]:
            note(f"submission {reply['id']} failed: {reply['error']}")
    emit(fmt, replies, reply_tables.submissions(replies))


_id = click.argument("submission", metavar="ID", type=click.IntRange(min=0))


def _act(fmt: str, method: str, *path: str | int, yes: bool = False, **request: Any) -> None:
    with connect() as client:
        reply = asking.call(client, yes, method, "submissions", *path, **request)
    emit(fmt, reply, reply_tables.submissions([reply]))


@click.command()
@_id
@click.option("--undo", is_flag=True, help="Put it back (organisers).")
@asking.yes_option
@format_option
def withdraw(submission: int, undo: bool, yes: bool, fmt: str) -> None:
    """Take a submission off today's board. Past boards keep it."""
    path = ["withdrawal"] if undo else []
    _act(fmt, "DELETE", submission, *path, yes=yes)


@click.command()
@_id
@format_option
def pick(submission: int, fmt: str) -> None:
    """Make a submission one of its team's finals."""
    _act(fmt, "PUT", submission, "pick")


@click.command()
@_id
@format_option
def unpick(submission: int, fmt: str) -> None:
    """Undo a pick."""
    _act(fmt, "DELETE", submission, "pick")


@click.command()
@_id
@click.option("--system", help="Rename its system throughout the benchmark, or join it with another.")
@meta_option
@click.option("--only-this", is_flag=True, help="Correct those facts here, and not in the system's other tasks.")
@click.option("--description", help="Replace its description, also after the deadline.")
@click.option("--paper-url", help="Replace the link to its paper. An empty text removes it.")
@click.option("--code-url", help="Replace the link to its code.")
@click.option("--track", help="Correct its track (organisers).")
@click.option("--team", help="Move it to this team (organisers).")
@format_option
def edit(submission: int, meta: tuple[str, ...], fmt: str, **change: Any) -> None:
    """Correct one thing about a submission."""
    _act(fmt, "PATCH", submission, json=change | {"metadata": metadata_of(meta) or None})


@click.command()
@_id
@click.option("--reason", default="", help="Why it counts, for the audit log.")
@click.option("--undo", is_flag=True, help="Count it as late again.")
@asking.yes_option
@format_option
def accept(submission: int, reason: str, undo: bool, yes: bool, fmt: str) -> None:
    """Accept a late upload as on time (organisers). It keeps its true date."""
    if undo:
        _act(fmt, "DELETE", submission, "on-time")
    else:
        _act(fmt, "PUT", submission, "on-time", yes=yes, json={"reason": reason})
