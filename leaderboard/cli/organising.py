"""Commands that organisers use: benchmark, gold and import."""

from pathlib import Path
from typing import Any

import click

from leaderboard import files
from leaderboard.cli import waiting
from leaderboard.cli.client import connect, given, split_target
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.errors import Invalid
from leaderboard.standings import reply_tables
from leaderboard.table_output import Table

_location = click.argument("location", metavar="DIR_OR_TOML", type=click.Path(path_type=Path))
_no_wait = click.option("--no-wait", is_flag=True, help="Return without waiting for the scoring.")


def _show(fmt: str, data: Any, infos: list[dict[str, Any]]) -> None:
    for text in (text for info in infos for text in info["notes"]):
        note(f"note: {text}")
    rows = [
        [f"{info['slug']}/{task['slug']}", task["type"], task["items"], ", ".join(task["metrics"]), task["submissions"]]
        for info in infos
        for task in info["tasks"]
    ]
    emit(fmt, data, Table(["task", "type", "items", "metrics", "submissions"], rows))


@click.group()
def benchmark() -> None:
    """Create, change, list and reveal benchmarks."""


@benchmark.command()
@_location
@format_option
@click.pass_obj
def create(options: Options, location: Path, fmt: str) -> None:
    """Create a benchmark from a benchmark.toml and the files that it names."""
    from leaderboard.benchmarks import bundle

    packed = {"file": ("benchmark.zip", bundle.pack(location))}
    with connect(options, creates=True) as client:
        info = client.call("POST", "benchmarks", files=packed)
    _show(fmt, info, [info])


@benchmark.command()
@_location
@_no_wait
@format_option
@click.pass_obj
def update(options: Options, location: Path, no_wait: bool, fmt: str) -> None:
    """Change the rules, or add tasks and metrics. Gold changes only by `gold revise`."""
    from leaderboard.benchmarks import bundle

    packed = bundle.pack(location)
    slug = bundle.unpack(packed, files.Limits.from_env()).definition.slug
    with connect(options, scores=not no_wait) as client:
        info = client.call("PUT", "benchmarks", slug, files={"file": ("benchmark.zip", packed)})
        if not no_wait:
            info = waiting.for_rescoring(client, slug) | {"notes": info["notes"]}
    _show(fmt, info, [info])


@benchmark.command("list")
@format_option
@click.pass_obj
def list_benchmarks(options: Options, fmt: str) -> None:
    """List the benchmarks and their tasks."""
    with connect(options) as client:
        infos = client.call("GET", "benchmarks")
    _show(fmt, infos, infos)


@benchmark.command()
@click.argument("target", metavar="BENCH[/TASK]")
@format_option
@click.pass_obj
def reveal(options: Options, target: str, fmt: str) -> None:
    """Open blind and private scores and anonymous names to everyone. It cannot be undone."""
    slug, task = split_target(target)
    with connect(options) as client:
        info = client.call("POST", "benchmarks", slug, "reveal", params={"task": task})
    _show(fmt, info, [info])


@click.group()
def gold() -> None:
    """Correct a task's gold."""


@gold.command()
@click.argument("target", metavar="BENCH/TASK")
@click.argument("paths", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--drop", metavar="ID", multiple=True, help="Remove this item.")
@click.option("--reason", help="Why; everyone sees it.")
@click.option("--preview", is_flag=True, help="Show the items changed and the ranks that would move; change nothing.")
@_no_wait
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
            waiting.for_rescoring(client, slug)  # an earlier revision may have been left unfinished
        reply = client.call("POST", "benchmarks", slug, "gold", data=data, files=sent)
        for text in reply["notes"]:
            note(f"note: {text}")
        if waits:
            waiting.for_rescoring(client, slug)
    rows = [[item["id"], _cell(item["before"]), _cell(item["after"])] for item in reply["changed_items"]]
    rows += [[item, "", "(added)"] for item in reply["added_items"]]
    rows += [[item, "", "(removed)"] for item in reply["removed_items"]]
    state = "would have" if reply["preview"] else "is active, with" if waits else "is being scored, with"
    counts = f"{reply['changed']} items changed, {reply['added']} added and {reply['removed']} removed"
    emit(fmt, reply, Table(["item", "before", "after"], rows, f"Version {reply['version']} {state} {counts}."))
    if reply["preview"] and fmt != "json":
        moves = [("moves" if move["rank_before"] != move["rank_after"] else "", move) for move in reply["ranks"]]
        click.echo()
        emit(fmt, None, reply_tables.moves(moves, reply["metric"], reply["scale"], "Nothing was changed."))


def _cell(value: str | list[str]) -> str:
    return value if isinstance(value, str) else " | ".join(value)


@click.command("import")
@click.argument("slug", metavar="BENCH")
@click.argument("table", type=click.Path(path_type=Path))
@_no_wait
@format_option
@click.pass_obj
def import_table(options: Options, slug: str, table: Path, no_wait: bool, fmt: str) -> None:
    """Bring in old submissions and reported numbers with their real dates. Importing twice adds nothing.

    TABLE has the columns task, team, system, track and date, and in each row either a file (relative to the table)
    or a metric, value and source. A metric that the task does not compute also needs a scale ("0 to 100" or
    "unbounded") and a direction ("higher" or "lower").
    """
    from leaderboard.submissions import imports

    upload = files.Upload(table.name, table.read_bytes())
    rows = imports.read_rows(upload, files.Limits.from_env())[0]
    for line, row in rows:
        if row["file"] and not (table.parent / row["file"]).is_file():
            raise Invalid(f'{table.name}, line {line}: there is no file "{row["file"]}" in the table\'s folder')
    named = imports.named_files(rows)
    sent = [("file", (upload.name, upload.data))]
    sent += [("attached", ("attached", (table.parent / name).read_bytes())) for name in named]
    with connect(options, scores=not no_wait) as client:
        reply = client.call("POST", "benchmarks", slug, "imports", files=sent)
        finished = waiting.for_submissions(client, [] if no_wait else reply["submissions"])
    for text in reply["notes"]:
        note(f"note: {text}")
    failed = [each for each in finished.values() if each["status"] == "failed"]
    for each in failed:
        note(f"error: {each['system']}: {each['error']}")
    counts = [reply["files"], reply["reported"], reply["already_there"]]
    emit(fmt, reply, Table(["files added", "numbers added", "already there"], [counts]))
    if failed:
        raise SystemExit(1)
