"""The `export` command."""

import io
import re
import zipfile
from pathlib import Path

import click

from leaderboard.benchmarks.access.release_notice import LEFT_OUT
from leaderboard.cli.connection import connect
from leaderboard.cli.output import emit, format_option, note
from leaderboard.table_output import OutputTable

# An earlier export may have had such files, of hidden scores or of outputs, that this one lacks.
_MAY_BE_LEFT_OVER = re.compile(
    r"(public|private)-(overall|group-\d+|task-[^/]+)\.html"
    r"|rebuild/(benchmark\.toml|README\.txt|submissions\.(csv|jsonl))"
    r"|rebuild/[^/]+/((gold|items|sources|outputs/\d+-[^/]*)\.jsonl|scorer\.py)"
)


@click.command()
@click.argument("benchmark", metavar="BENCH")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--all/--public", "everything", help="All that you may see, or only what a stranger may.  [default: public]"
)
@click.option("--no-outputs", is_flag=True, help="Leave out the published gold and the systems' outputs.")
@click.option("--teams-agreed", is_flag=True, help="Include outputs sent before teams were told of their release.")
@format_option
def export(benchmark: str, folder: Path, everything: bool, no_outputs: bool, teams_agreed: bool, fmt: str) -> None:
    """Write the SQL tables as Parquet, and the boards as pages that need no server.

    Where the gold is published, an organiser also gets it and the systems' outputs, in DIR/rebuild.
    """
    asked = {"all": everything, "outputs": "false" if no_outputs else None, "teams_agreed": teams_agreed}
    with connect() as client:
        content = client.send("GET", "benchmarks", benchmark, "export", params=asked).content
        info = client.call("GET", "benchmarks", benchmark)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        written = [archive.extract(name, folder) for name in archive.namelist()]
        names = set(archive.namelist())
    for path in [*folder.iterdir(), *folder.glob("rebuild/**/*")]:
        name = path.relative_to(folder).as_posix()
        if _MAY_BE_LEFT_OVER.fullmatch(name) and name not in names:
            path.unlink()
            note(f"note: removed {path}, a file of an earlier export")
    if "rebuild/README.txt" in names:
        note(f"note: {folder / 'rebuild'} holds the gold and the systems' outputs; its README.txt says how to use them")
        for line in (folder / "rebuild/README.txt").read_text("utf-8").splitlines():
            if line.startswith(LEFT_OUT):
                note(f"note: {line} Ask those teams, and then give --teams-agreed.")
    secrets = (
        task["blind"] or task["private_items"] or info["anonymous"] for task in info["tasks"] if not task["revealed"]
    )
    if any(secrets) and everything:
        note("note: this copy holds hidden scores or names, so do not publish it before the reveal")
    elif any(secrets):
        note("note: this copy leaves out what is hidden until the reveal; --all includes it")
    emit(fmt, {"files": written}, OutputTable(["written"], [[path] for path in written]))
