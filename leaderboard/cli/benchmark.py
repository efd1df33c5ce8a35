"""The `benchmark` commands."""

from pathlib import Path
from typing import Any

import click

from leaderboard import files
from leaderboard.cli import progress
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.progress import no_wait_option
from leaderboard.table_output import OutputTable

_location = click.argument("location", metavar="DIR_OR_TOML", type=click.Path(path_type=Path))


def _show(fmt: str, data: Any, infos: list[dict[str, Any]]) -> None:
    for text in (text for info in infos for text in info["notes"]):
        note(f"note: {text}")
    rows = [
        [f"{info['slug']}/{task['slug']}", task["type"], task["items"], ", ".join(task["metrics"]), task["submissions"]]
        for info in infos
        for task in info["tasks"]
    ]
    emit(fmt, data, OutputTable(["task", "type", "items", "metrics", "submissions"], rows))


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
@no_wait_option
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
            info = progress.for_rescoring(client, slug) | {"notes": info["notes"]}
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
