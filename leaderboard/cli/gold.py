"""The `gold` commands."""

from pathlib import Path
from typing import Any

import click

from leaderboard.cli import progress
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.progress import no_wait_option
from leaderboard.client import given
from leaderboard.standings import reply_tables
from leaderboard.table_output import OutputTable


@click.group()
def gold() -> None:
    """Correct a task's gold."""


@gold.command()
@click.argument("target", metavar="BENCH/TASK")
@click.argument("paths", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--drop", metavar="ID", multiple=True, help="Remove this item.")
@click.option("--reason", help="Why; everyone sees it.")
@click.option("--preview", is_flag=True, help="Show the items changed and the ranks that would move; change nothing.")
@no_wait_option
@format_option
@click.pass_obj
def revise(options: Options, /, target: str, paths: tuple[Path, ...], no_wait: bool, fmt: str, **fields: Any) -> None:
    """Make a new gold version, score every submission on it, then switch the board.

    \b
    leaderboard gold revise topics/test gold.fixed.csv --reason "22 wrong labels" --preview
    leaderboard gold revise topics/test --drop 117 --drop 540 --reason "duplicates"
    """
    slug, task = split_target(target)
    sent = [("file", (path.name, path.read_bytes())) for path in paths]
    data = given({**fields, "task": task, "drop": list(fields["drop"])})
    waits = not (no_wait or fields["preview"])
    with connect(options, scores=waits) as client:
        if waits:
            progress.for_rescoring(client, slug)  # an earlier revision may have been left unfinished
        reply = client.call("POST", "benchmarks", slug, "gold", data=data, files=sent)
        for text in reply["notes"]:
            note(f"note: {text}")
        if waits:
            progress.for_rescoring(client, slug)
    rows = [[item["id"], _cell(item["before"]), _cell(item["after"])] for item in reply["changed_items"]]
    rows += [[item, "", "(added)"] for item in reply["added_items"]]
    rows += [[item, "", "(removed)"] for item in reply["removed_items"]]
    state = "would have" if reply["preview"] else "is active, with" if waits else "is being scored, with"
    counts = f"{reply['changed']} items changed, {reply['added']} added and {reply['removed']} removed"
    emit(fmt, reply, OutputTable(["item", "before", "after"], rows, f"Version {reply['version']} {state} {counts}."))
    if reply["preview"] and fmt != "json":
        moves = [("moves" if move["rank_before"] != move["rank_after"] else "", move) for move in reply["ranks"]]
        click.echo()
        emit(fmt, None, reply_tables.moves(moves, reply["metric"], reply["scale"], "Nothing was changed."))


def _cell(value: object) -> str:
    return " | ".join(map(str, value)) if isinstance(value, list) else str(value)
