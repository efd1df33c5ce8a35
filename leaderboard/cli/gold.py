"""The `gold` commands."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from leaderboard.cli import asking, progress
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.progress import no_wait_option
from leaderboard.client.connection import given
from leaderboard.reading.refusal import count
from leaderboard.standings import reply_tables
from leaderboard.table_output import OutputTable

_OPTIONS = [
    click.option("--reason", help="Why; everyone sees it."),
    click.option("--preview", is_flag=True, help="Show the items, ranks and finals that would change; change nothing."),
    click.option("--previewed", metavar="FINGERPRINT", help="Apply only if this is exactly what that preview showed."),
    asking.yes_option,
    no_wait_option,
    format_option,
]


def _options(command: Callable[..., None]) -> Callable[..., None]:
    for decorator in reversed(_OPTIONS):
        command = decorator(command)
    return command


@click.group()
def gold() -> None:
    """Correct a task's gold or its rule for answers, or bring back an earlier version."""


@gold.command()
@click.argument("target", metavar="BENCH/TASK")
@click.argument("paths", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--drop", metavar="ID", multiple=True, help="Remove this item.")
@click.option("--accept", metavar="ID", multiple=True, help="Give this item the gold that `analyse` suggests.")
@click.option("--metric", metavar="SPEC", help="With --accept: the one that `analyse` was given.")
@_options
def revise(paths: tuple[Path, ...], drop: tuple[str, ...], accept: tuple[str, ...], **common: Any) -> None:
    """Make a new gold version, score every submission on it, then switch the board.

    \b
    leaderboard gold revise topics/test gold.fixed.csv --reason "22 wrong labels" --preview
    leaderboard gold revise topics/test --drop 117 --drop 540 --reason "duplicates"
    """
    sent = [("file", (path.name, path.read_bytes())) for path in paths]
    items = {"drop": list(drop), "accept": list(accept)}
    _change(["gold"], lambda fields: {"data": fields | items, "files": sent}, **common)


@gold.command()
@click.argument("target", metavar="BENCH/TASK")
@click.argument("version", type=click.IntRange(min=1))
@_options
def restore(version: int, **common: Any) -> None:
    """Make a new gold version that equals an earlier one, removed items included."""
    _change(["gold", "restore"], lambda fields: {"json": fields | {"version": version}}, **common)


@gold.command()
@click.argument("target", metavar="BENCH/TASK")
@click.option("--answer", metavar="KIND", help="number, choice, text or math.")
@click.option("--answer-pattern", metavar="RE", help="Its first group is an output's answer. '' is the usual rule.")
@click.option("--answer-position", metavar="P", help="Which of several answers counts: last or first.")
@click.option("--gold-pattern", metavar="RE", help="Its first group is the gold's answer. '' is the usual rule.")
@_options
def rule(**common: Any) -> None:
    """Find the answers in the stored outputs by another rule, as a new gold version.

    \b
    leaderboard gold rule mmlu-pro/test --answer-pattern 'answer is \\(?([A-J])' --answer-position first --preview
    """
    _change(["gold", "rule"], lambda fields: {"json": fields}, **common)


def _change(
    route: list[str],
    body: Callable[[dict[str, Any]], dict[str, Any]],
    *,
    target: str,
    yes: bool,
    no_wait: bool,
    fmt: str,
    **fields: Any,
) -> None:
    slug, task = split_target(target)
    waits = not (no_wait or fields["preview"])
    with connect(scores=waits) as client:
        if waits:
            progress.for_rescoring(client, slug)  # an earlier revision may have been left unfinished
        reply = asking.call(client, yes, "POST", "benchmarks", slug, *route, **body(given(fields | {"task": task})))
        for text in reply["notes"]:
            note(f"note: {text}")
        if waits:
            progress.for_rescoring(client, slug)
    rows = [[item["id"], _cell(item["before"]), _cell(item["after"])] for item in reply["changed_items"]]
    rows += [[item, "", "(added)"] for item in reply["added_items"]]
    rows += [[item, "", "(removed)"] for item in reply["removed_items"]]
    state = "would have" if reply["preview"] else "is active, with" if waits else "is being scored, with"
    counts = f"{count(reply['changed'], 'item')} changed, {reply['added']} added and {reply['removed']} removed"
    if route[-1] == "rule" and fmt != "json":
        note(f"Version {reply['version']} {state} the new rule.")
    else:
        caption = f"Version {reply['version']} {state} {counts}."
        emit(fmt, reply, OutputTable(["item", "before", "after"], rows, caption))
    if reply["preview"] and fmt != "json":
        _show_preview(fmt, reply)


def _show_preview(fmt: str, reply: dict[str, Any]) -> None:
    for split, ranks in reply["splits"].items():
        moves = [("moves" if move["rank_before"] != move["rank_after"] else "", move) for move in ranks]
        click.echo()
        emit(fmt, None, reply_tables.moves(moves, reply["metric"], reply["scale"], f"On the {split} split."))
    for each in reply["finals"]:
        note(f"the final of {each['team']} would change from {', '.join(each['before'])} to {', '.join(each['after'])}")
    note(f"Nothing was changed. To apply exactly this, give --previewed {reply['fingerprint']} in place of --preview.")


def _cell(value: object) -> str:
    return " | ".join(map(str, value)) if isinstance(value, list) else str(value)
