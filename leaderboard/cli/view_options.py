"""The options that every command which reads a board takes."""

from collections.abc import Callable
from typing import Any

import click

from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.output import format_option

_VIEW = [
    click.argument("target", metavar="BENCH[/TASK]"),
    click.option("--group", metavar="NAME", help="The board of this group of tasks."),
    click.option("--metric", metavar="SPEC", help="Rank by this metric. By default the task's first."),
    click.option("--average", type=click.Choice(["micro", "macro"]), help="Rank by this average."),
    click.option("--split", type=click.Choice(["public", "private"]), help="By default private, once revealed."),
    click.option("--track", help="Only this track."),
    click.option("--slice", metavar="COLUMN=VALUE", help="Only these items."),
    click.option("--where", metavar="NAME<=VALUE", multiple=True, help="Only submissions with such a field."),
    click.option("--revision", type=int, help="As recorded at this revision, which never changes."),
    click.option("--gold", metavar="VERSION|latest", help="Under this gold version."),
    click.option("--late", is_flag=True, help="Include late submissions."),
    format_option,
]


as_of_option = click.option("--as-of", metavar="TIME", help="As it stood then. A date alone means the end of that day.")


def view_options(command: Callable[..., None]) -> Callable[..., None]:
    for decorator in reversed(_VIEW):
        command = decorator(command)
    return command


def read_view(target: str, route: str, view: dict[str, Any]) -> Any:
    split_target(target)
    with connect() as client:
        return client.view(target, route, **view)
