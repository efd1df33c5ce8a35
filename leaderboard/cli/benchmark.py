"""The `benchmark` commands."""

from pathlib import Path
from typing import Any

import click

from leaderboard import files
from leaderboard.cli import asking, progress, review_output
from leaderboard.cli.asking import yes_option
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.progress import no_wait_option
from leaderboard.client import Refusal
from leaderboard.table_output import OutputTable, printable

_location = click.argument("location", metavar="DIR_OR_TOML", type=click.Path(path_type=Path))
_slug = click.argument("slug", metavar="BENCH")
_target = click.argument("target", metavar="BENCH[/TASK]")


def _show(fmt: str, data: Any, infos: list[dict[str, Any]]) -> None:
    for text in (text for info in infos for text in info["notes"]):
        note(f"note: {text}")
    rows = [
        [
            f"{info['slug']}/{task['slug']}",
            task["type"],
            task["items"],
            ", ".join(task["metrics"]),
            task["submissions"],
            task["closes"],
        ]
        for info in infos
        for task in info["tasks"]
        if not task["archived"]
    ]
    states = {"draft": "a draft, which only its organisers see", "archived": "archived"}
    caption = "\n".join(f"{info['slug']} is {states[info['status']]}." for info in infos if info["status"] in states)
    emit(fmt, data, OutputTable(["task", "type", "items", "metrics", "submissions", "deadline"], rows, caption))


def change(fmt: str, method: str, *path: str, yes: bool = False, **request: Any) -> None:
    """Call a route that answers with its benchmark, and show that."""
    with connect() as client:
        info = asking.call(client, yes, method, "benchmarks", *path, **request)
    _show(fmt, info, [info])


@click.group()
def benchmark() -> None:
    """Create, publish, change and remove benchmarks."""


@benchmark.command()
@_location
@click.option(
    "--dry-run", is_flag=True, help="Show how the files are read and what a stranger will see; store nothing."
)
@yes_option
@format_option
@click.pass_obj
def create(options: Options, location: Path, dry_run: bool, yes: bool, fmt: str) -> None:
    """Create a benchmark from a benchmark.toml and the files that it names."""
    from leaderboard.benchmarks.changes import review
    from leaderboard.benchmarks.definitions import bundle

    packed = {"file": ("benchmark.zip", bundle.pack(location))}
    if dry_run and not options.url:
        limits = files.Limits.from_env()
        reviewed = review.of_bundle(bundle.unpack(packed["file"][1], limits), limits)
        return review_output.show(fmt, reviewed.model_dump(mode="json"))
    with connect(creates=True) as client:
        reply = asking.call(client, yes, "POST", "benchmarks", files=packed, params={"dry_run": dry_run})
    return review_output.show(fmt, reply) if dry_run else _show(fmt, reply, [reply])


@benchmark.command()
@_location
@no_wait_option
@yes_option
@format_option
def update(location: Path, no_wait: bool, yes: bool, fmt: str) -> None:
    """Change the rules, or add tasks and metrics. Once a team has submitted, gold changes only by `gold revise`."""
    from leaderboard.benchmarks.definitions import bundle

    packed = bundle.pack(location)
    slug = bundle.unpack(packed, files.Limits.from_env()).definition.slug
    with connect(scores=not no_wait) as client:
        info = asking.call(client, yes, "PUT", "benchmarks", slug, files={"file": ("benchmark.zip", packed)})
        if not no_wait:
            info = progress.for_rescoring(client, slug) | {"notes": info["notes"]}
    _show(fmt, info, [info])


@benchmark.command("list")
@click.option("--archived", is_flag=True, help="List the archived ones instead.")
@format_option
def list_benchmarks(archived: bool, fmt: str) -> None:
    """List the benchmarks and their tasks."""
    with connect() as client:
        infos = client.call("GET", "benchmarks", params={"archived": archived})
    _show(fmt, infos, infos)


@benchmark.command("review")
@_slug
@format_option
def review_benchmark(slug: str, fmt: str) -> None:
    """Show how each gold file was read, and what a stranger will see."""
    with connect() as client:
        review_output.show(fmt, client.call("GET", "benchmarks", slug, "review"))


@benchmark.command()
@_slug
@yes_option
@format_option
def publish(slug: str, yes: bool, fmt: str) -> None:
    """Publish a draft, or bring a benchmark back from the archive."""
    change(fmt, "POST", slug, "publish", yes=yes)


@benchmark.command()
@_slug
@format_option
def unpublish(slug: str, fmt: str) -> None:
    """Make a benchmark a draft again, while no team has submitted."""
    change(fmt, "POST", slug, "unpublish")


@benchmark.command()
@_target
@click.option("--undo", is_flag=True, help="Bring it back from the archive.")
@yes_option
@format_option
def archive(target: str, undo: bool, yes: bool, fmt: str) -> None:
    """Take a benchmark or a task off the lists and close it to uploads. Its addresses still answer."""
    slug, task = split_target(target)
    change(fmt, "DELETE" if undo else "POST", slug, "archive", yes=yes, params={"task": task})


@benchmark.command()
@click.argument("old")
@click.argument("new")
@format_option
def rename(old: str, new: str, fmt: str) -> None:
    """Give a benchmark another slug. Its old addresses keep working."""
    change(fmt, "PATCH", old, json={"slug": new})


@benchmark.command("rename-track")
@_slug
@click.argument("old")
@click.argument("new")
@format_option
def rename_track(slug: str, old: str, new: str, fmt: str) -> None:
    """Give a track another name."""
    change(fmt, "PATCH", slug, "tracks", json={"track": old, "name": new})


@benchmark.command()
@_target
@click.argument("closes", metavar="TIME|none")
@click.option("--team", metavar="NAME", help="Extend it for this team alone. `none` takes that back.")
@click.option("--reason", default="", help="Why the team gets longer, for the audit log.")
@yes_option
@format_option
def deadline(target: str, closes: str, team: str | None, reason: str, yes: bool, fmt: str) -> None:
    """Move or remove a deadline. A time with no offset is in the benchmark's time zone."""
    if reason and team is None:
        raise click.UsageError("--reason is for one team's extension; give --team too")
    slug, task = split_target(target)
    body = {"task": task, "closes": None if closes == "none" else closes, "team": team, "reason": reason}
    change(fmt, "PUT", slug, "deadline", yes=yes, json=body)


@benchmark.command()
@_target
@click.option("--at", metavar="TIME|none", help="Reveal then, not now. `none` cancels that.")
@yes_option
@format_option
def reveal(target: str, at: str | None, yes: bool, fmt: str) -> None:
    """Open blind and private scores and anonymous names to everyone. It cannot be undone."""
    slug, task = split_target(target)
    if at is None:
        change(fmt, "POST", slug, "reveal", yes=yes, params={"task": task})
    else:
        body = {"task": task, "at": None if at == "none" else at}
        change(fmt, "PUT", slug, "reveal", "schedule", yes=yes, json=body)


@benchmark.command()
@_target
@click.argument("per_day", metavar="UPLOADS|none")
@yes_option
@format_option
def practice(target: str, per_day: str, yes: bool, fmt: str) -> None:
    """Allow each team this many uploads a day after the reveal. They are scored, and never ranked."""
    slug, task = split_target(target)
    body = {"task": task, "per_day": None if per_day == "none" else per_day}
    change(fmt, "PUT", slug, "practice", yes=yes, json=body)


@benchmark.command()
@_slug
@yes_option
def delete(slug: str, yes: bool) -> None:
    """Delete a benchmark with its gold and uploads, for good (admins)."""
    with connect() as client:
        info = client.call("GET", "benchmarks", slug)
        lost = f"the gold of {info['slug']} and {sum(task['submissions'] for task in info['tasks']):,} submissions"
        if not (yes or (asking.at_terminal() and click.confirm(f"Delete {lost} for good?", err=True))):
            raise Refusal(f"nothing was deleted; this removes {lost} for good, so confirm it with --yes")
        client.send("DELETE", "benchmarks", slug, params={"confirm": slug})
    note(f"deleted {lost}")


@benchmark.command()
@_slug
@click.option("--accept", is_flag=True, help="Accept them. Who did, and when, is recorded.")
def terms(slug: str, accept: bool) -> None:
    """Show a benchmark's terms."""
    with connect() as client:
        info = client.call("POST", "benchmarks", slug, "terms") if accept else client.call("GET", "benchmarks", slug)
    click.echo("\n".join(map(printable, info["terms"].splitlines())))
    note("there are none" if not info["terms"] else "accepted" if info["terms_accepted"] else "not accepted yet")
    note(info["release_notice"])


@benchmark.command("files")
@_slug
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@format_option
def list_files(slug: str, folder: Path | None, fmt: str) -> None:
    """List the files that the organisers hand out and, given a folder, download them into it."""
    with connect() as client:
        offered = client.call("GET", "benchmarks", slug)["files"]
        for name in (each["name"] for each in offered if folder):
            assert folder
            content = client.send("GET", "benchmarks", slug, "files", name).content
            folder.mkdir(parents=True, exist_ok=True)
            (folder / Path(name).name).write_bytes(content)
    emit(fmt, offered, OutputTable(["file", "bytes"], [[each["name"], each["size"]] for each in offered]))
