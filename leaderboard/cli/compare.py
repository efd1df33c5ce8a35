"""The `compare` command."""

from typing import Any

import click

from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, note
from leaderboard.cli.view_options import as_of_option, read_view, view_options
from leaderboard.client import Refusal
from leaderboard.errors import NoEarlierUpload
from leaderboard.standings import reply_tables
from leaderboard.table_output import OutputTable


@click.command()
@view_options
@as_of_option
@click.argument("first", metavar="[TEAM/]SYSTEM")
@click.argument("second", metavar="[[TEAM/]SYSTEM]", required=False)
@click.option("--fail-if-worse", is_flag=True, help="Exit with 1 if the first system is significantly the worse.")
@click.option("--items", "limit", type=click.IntRange(0, 200), default=5, help="How many differing items to show.")
@click.pass_obj
def compare(options: Options, /, target: str, fmt: str, fail_if_worse: bool, **view: Any) -> None:
    """Test whether two systems differ, and show where. One system alone is compared with its previous upload.

    \b
    leaderboard compare wmt22/de-en Online-W Online-A --metric chrf
    leaderboard compare topics/test our-model --fail-if-worse --format markdown
    """
    try:
        reply = read_view(options, target, "compare", view)
    except Refusal as refusal:
        if fail_if_worse and refusal.document.get("type") == NoEarlierUpload.problem_type:
            return note(f"note: {refusal}")
        raise
    emit(fmt, reply, reply_tables.comparison(reply))
    if fmt == "table" and reply["items"]:
        names = reply_tables.distinct_names([reply["first"], reply["second"]])
        rows = [
            row
            for item in reply["items"]
            for row in (
                [item["id"], "gold", item["references"][0]],
                *(["", name, item[side]["text"]] for side, name in zip(("first", "second"), names, strict=True)),
            )
        ]
        click.echo()
        emit(fmt, None, OutputTable(["item", "by", "output"], rows, f"{reply['differing']} items have unlike outputs."))
    if fail_if_worse and reply["worse"]:
        raise SystemExit(1)
