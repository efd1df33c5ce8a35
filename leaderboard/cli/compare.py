"""The `compare` command."""

from typing import Any

import click

from leaderboard.cli.options import Options
from leaderboard.cli.output import emit
from leaderboard.cli.view_options import as_of_option, read_view, view_options
from leaderboard.standings import reply_tables
from leaderboard.table_output import OutputTable


@click.command()
@view_options
@as_of_option
@click.argument("first", metavar="[TEAM/]SYSTEM")
@click.argument("second", metavar="[TEAM/]SYSTEM")
@click.option("--items", "limit", type=click.IntRange(0, 200), default=5, help="How many differing items to show.")
@click.pass_obj
def compare(options: Options, /, target: str, fmt: str, **view: Any) -> None:
    """Test whether two systems differ, and show where.

    \b
    leaderboard compare wmt22/de-en Online-W Online-A --metric chrf
    """
    reply = read_view(options, target, "compare", view)
    emit(fmt, reply, reply_tables.comparison(reply))
    if fmt == "table" and reply["items"]:
        rows = [
            row
            for item in reply["items"]
            for row in (
                [item["id"], "gold", item["references"][0]],
                *(["", reply[side]["system"], item[side]["text"]] for side in ("first", "second")),
            )
        ]
        click.echo()
        emit(fmt, None, OutputTable(["item", "by", "output"], rows, f"{reply['differing']} items have unlike outputs."))
