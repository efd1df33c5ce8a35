"""The `compare` command."""

from typing import Any

import click

from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.output import emit, note
from leaderboard.cli.view_options import as_of_option, read_view, view_options
from leaderboard.standings import gate_table, reply_tables
from leaderboard.table_output import OutputTable


@click.command()
@view_options
@as_of_option
@click.argument("first", metavar="[TEAM/]SYSTEM")
@click.argument("second", metavar="[[TEAM/]SYSTEM]", required=False)
@click.option("--fail-if-worse", is_flag=True, help="Test every task, and exit with 1 if one is significantly worse.")
@click.option("--tolerance", metavar="X", type=click.FloatRange(min=0), help="A drop of up to X in a task passes.")
@click.option("--accept-drop", is_flag=True, help="Let this run pass, so that later ones are compared with it.")
@click.option("--items", "limit", type=click.IntRange(0, 200), default=5, help="How many differing items to show.")
def compare(target: str, fmt: str, fail_if_worse: bool, accept_drop: bool, **view: Any) -> None:
    """Test whether two systems differ, and show where. One system alone is compared with its previous upload.

    With --fail-if-worse it is a gate for CI: one system alone is then compared with its last run that passed.

    \b
    leaderboard compare wmt22/de-en Online-W Online-A --metric chrf
    leaderboard compare topics our-model --fail-if-worse --tolerance 0.01 --format markdown
    """
    tolerance = view.pop("tolerance")
    if fail_if_worse or accept_drop:
        return _gate(target, fmt, accept_drop, view | {"tolerance": tolerance or 0})
    if tolerance is not None:
        raise click.UsageError("--tolerance is for the gate; give --fail-if-worse with it")
    reply = read_view(target, "compare", view)
    emit(fmt, reply, reply_tables.comparison(reply))
    _show_items(fmt, reply)


def _gate(target: str, fmt: str, accept_drop: bool, view: dict[str, Any]) -> None:
    split_target(target)
    with connect() as client:
        gate = (client.accept_drop if accept_drop else client.gate)(target, **view)
    reply = gate.model_dump(mode="json")
    compared = reply.pop("comparison") or {}
    emit(fmt, compared | reply | {"worse": not gate.passed}, gate_table.table(reply))
    if compared:
        _show_items(fmt, compared)
    if not gate.passed:
        note("note: if this drop is meant, run the same command once with --accept-drop")
        raise SystemExit(1)


def _show_items(fmt: str, reply: dict[str, Any]) -> None:
    if fmt != "table" or not reply["items"]:
        return
    names = reply_tables.distinct_names([reply["first"], reply["second"]])
    rows = []
    for item in reply["items"]:
        rows.append([item["id"], "gold", item["references"][0]])
        rows += [["", name, item[side]["text"]] for side, name in zip(("first", "second"), names, strict=True)]
    click.echo()
    emit(fmt, None, OutputTable(["item", "by", "output"], rows, f"{reply['differing']} items have unlike outputs."))
