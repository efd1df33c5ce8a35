"""The `submissions` command, and those that act on one submission."""

import click

from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.standings import reply_tables


@click.command()
@click.argument("target", metavar="BENCH[/TASK]")
@click.option("--mine", is_flag=True, help="Only your team's.")
@format_option
@click.pass_obj
def submissions(options: Options, target: str, mine: bool, fmt: str) -> None:
    """List a benchmark's submissions, with their status and scores."""
    benchmark, task = split_target(target)
    with connect(options) as client:
        replies = client.call("GET", "benchmarks", benchmark, "submissions", params={"task": task, "mine": mine})
    for reply in replies:
        if reply["error"]:
            note(f"submission {reply['id']} failed: {reply['error']}")
    emit(fmt, replies, reply_tables.submissions(replies))


def _action(name: str, summary: str, method: str, *path: str) -> click.Command:
    @click.command(name, help=summary)
    @click.argument("submission", metavar="ID", type=click.IntRange(min=0))
    @format_option
    @click.pass_obj
    def command(options: Options, submission: int, fmt: str) -> None:
        with connect(options) as client:
            reply = client.call(method, "submissions", submission, *path)
        emit(fmt, reply, reply_tables.submissions([reply]))

    return command


withdraw = _action("withdraw", "Take a submission off today's board. Past boards keep it.", "DELETE")


pick = _action("pick", "Make a submission one of its team's finals.", "PUT", "pick")


unpick = _action("unpick", "Undo a pick.", "DELETE", "pick")
