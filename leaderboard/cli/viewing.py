"""Commands that read the standings: board, compare, history, diff, system, sql and export."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from leaderboard.cli.client import connect, split_target
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.standings import reply_tables
from leaderboard.table_output import Table

_VIEW = [
    click.argument("target", metavar="BENCH[/TASK]"),
    click.option("--metric", metavar="SPEC", help="Rank by this metric. By default the task's first."),
    click.option("--average", type=click.Choice(["micro", "macro"]), help="Rank by this average."),
    click.option("--split", type=click.Choice(["public", "private"]), help="By default private, once revealed."),
    click.option("--track", help="Only this track."),
    click.option("--slice", metavar="COLUMN=VALUE", help="Only these items."),
    click.option("--revision", type=int, help="As recorded at this revision, which never changes."),
    click.option("--gold", metavar="VERSION|latest", help="Under this gold version."),
    click.option("--late", is_flag=True, help="Include late submissions."),
    format_option,
]
_as_of = click.option("--as-of", metavar="TIME", help="As it stood then. A date alone means the end of that day.")

_EXPORTED_PAGE = re.compile(r"(public|private)-(overall|task-.+)\.html")


def _view_options(command: Callable[..., None]) -> Callable[..., None]:
    for decorator in reversed(_VIEW):
        command = decorator(command)
    return command


def _read(options: Options, target: str, route: str, view: dict[str, Any]) -> Any:
    benchmark, task = split_target(target)
    with connect(options) as client:
        return client.call("GET", "benchmarks", benchmark, route, params={"task": task, **view})


@click.command()
@_view_options
@_as_of
@click.option("--search", "q", help="Only rows whose system or team holds this text.")
@click.option("--sort", help="Order the rows by system, team, date or a metric; - first reverses.")
@click.option("--limit", type=click.IntRange(min=0), help="At most this many rows.")
@click.option("--offset", type=click.IntRange(min=0), help="Skip this many rows.")
@click.pass_obj
def board(options: Options, /, target: str, fmt: str, **view: Any) -> None:
    """Show a task's board, or the overall one.

    \b
    leaderboard board wmt22/de-en --metric chrf --slice domain=news
    leaderboard board tweeteval --average micro --as-of 2024-05-31 --format latex
    """
    reply = _read(options, target, "board", view)
    emit(fmt, reply, reply_tables.board(reply))


@click.command()
@_view_options
@_as_of
@click.argument("first", metavar="[TEAM/]SYSTEM")
@click.argument("second", metavar="[TEAM/]SYSTEM")
@click.option("--items", "limit", type=click.IntRange(0, 200), default=5, help="How many differing items to show.")
@click.pass_obj
def compare(options: Options, /, target: str, fmt: str, **view: Any) -> None:
    """Test whether two systems differ, and show where.

    \b
    leaderboard compare wmt22/de-en Online-W Online-A --metric chrf
    """
    reply = _read(options, target, "compare", view)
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
        emit(fmt, None, Table(["item", "by", "output"], rows, f"{reply['differing']} items have unlike outputs."))


@click.command()
@_view_options
@_as_of
@click.option("--team", help="List this team's submissions instead.")
@click.option("--system", help="List this system's submissions instead.")
@click.pass_obj
def history(options: Options, /, target: str, fmt: str, **view: Any) -> None:
    """List the record holders over time, or one team's or system's progress."""
    reply = _read(options, target, "history", view)
    emit(fmt, reply, reply_tables.history(reply, "progress" if view["team"] or view["system"] else "records"))


@click.command()
@_view_options
@click.argument("start", metavar="TIME")
@click.argument("end", metavar="TIME")
@click.pass_obj
def diff(options: Options, /, target: str, fmt: str, **view: Any) -> None:
    """Show who entered, left, rose and fell between two times.

    \b
    leaderboard diff wmt22/de-en 2024-01-01 2024-06-30
    """
    reply = _read(options, target, "diff", view)
    emit(fmt, reply, reply_tables.diff(reply))


@click.command()
@click.argument("name")
@click.option("--team", help="Only this team's system of that name.")
@format_option
@click.pass_obj
def system(options: Options, name: str, team: str | None, fmt: str) -> None:
    """Show one system on every benchmark of the site."""
    with connect(options) as client:
        replies = client.call("GET", "systems", params={"system": name, "team": team})
    emit(fmt, replies, reply_tables.appearances(replies))


@click.command()
@click.argument("query")
@format_option
@click.pass_obj
def sql(options: Options, query: str, fmt: str) -> None:
    """Run one SELECT over submissions, scores, score_history, gold_versions and revisions.

    \b
    leaderboard sql "SELECT task, metric, max(value) FROM scores GROUP BY ALL"
    """
    with connect(options) as client:
        reply = client.call("POST", "sql", json={"query": query})
    emit(fmt, [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]], reply_tables.answer(reply))


@click.command()
@click.argument("benchmark", metavar="BENCH")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--public", is_flag=True, help="Only what a stranger may see, for a copy that you will publish.")
@format_option
@click.pass_obj
def export(options: Options, benchmark: str, folder: Path, public: bool, fmt: str) -> None:
    """Write the SQL views as Parquet, and the boards as pages that need no server."""
    with connect(options) as client:
        content = client.send("GET", "benchmarks", benchmark, "export", params={"public": public}).content
        info = client.call("GET", "benchmarks", benchmark)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        written = [archive.extract(name, folder) for name in archive.namelist()]
        # An earlier export may have had pages, of hidden scores, that this one lacks.
        for page in folder.iterdir():
            if _EXPORTED_PAGE.fullmatch(page.name) and page.name not in archive.namelist():
                page.unlink()
                note(f"note: removed {page}, a page of an earlier export")
    secrets = (
        task["blind"] or task["private_items"] or info["anonymous"] for task in info["tasks"] if not task["revealed"]
    )
    if any(secrets) and not public:
        note("note: this copy holds all that you may see, hidden scores and names included; --public leaves them out")
    emit(fmt, {"files": written}, Table(["written"], [[path] for path in written]))
