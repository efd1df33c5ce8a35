"""The `report` command."""

import io
import zipfile
from pathlib import Path

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.output import emit, format_option, note
from leaderboard.table_output import OutputTable


@click.command()
@click.argument("benchmark", metavar="BENCH")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@format_option
def report(benchmark: str, folder: Path, fmt: str) -> None:
    """Write what an overview paper needs: tables, figures, counts, signatures and a citation.

    \b
    leaderboard report topics paper
    cd paper && pdflatex report
    """
    with connect() as client:
        content = client.send("GET", "benchmarks", benchmark, "report").content
        info = client.call("GET", "benchmarks", benchmark)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        written = [archive.extract(name, folder) for name in archive.namelist()]
        citation = archive.read("citation.bib").decode()
    if any(
        task["blind"] or task["private_items"] or info["anonymous"] for task in info["tasks"] if not task["revealed"]
    ):
        note("note: this report holds hidden scores or names, so do not pass it on before the reveal")
    if "//localhost" in citation or "//127.0.0.1" in citation:
        note("note: its permalinks lead to this machine; set LEADERBOARD_PUBLIC_URL for the site, and write it again")
    emit(fmt, {"files": written}, OutputTable(["written"], [[path] for path in written]))
