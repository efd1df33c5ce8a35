"""The `export` command."""

import io
import re
import zipfile
from pathlib import Path

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.table_output import OutputTable

_EXPORTED_PAGE = re.compile(r"(public|private)-(overall|group-\d+|task-.+)\.html")


@click.command()
@click.argument("benchmark", metavar="BENCH")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--all/--public", "everything", help="All that you may see, or only what a stranger may.  [default: public]"
)
@format_option
@click.pass_obj
def export(options: Options, benchmark: str, folder: Path, everything: bool, fmt: str) -> None:
    """Write the SQL tables as Parquet, and the boards as pages that need no server."""
    with connect(options) as client:
        content = client.send("GET", "benchmarks", benchmark, "export", params={"all": everything}).content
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
    if any(secrets) and everything:
        note("note: this copy holds hidden scores or names, so do not publish it before the reveal")
    elif any(secrets):
        note("note: this copy leaves out what is hidden until the reveal; --all includes it")
    emit(fmt, {"files": written}, OutputTable(["written"], [[path] for path in written]))
