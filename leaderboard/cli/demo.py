"""The `demo` command."""

from pathlib import Path

import click

from leaderboard import demo as samples
from leaderboard.cli import local, serve
from leaderboard.cli.options import Options
from leaderboard.cli.output import note
from leaderboard.cli.ownership import DATABASE
from leaderboard.errors import Conflict


def _populate(database: Path) -> None:
    """Under another name until it is whole, so that an interrupted start leaves no half-made demo."""
    note("Scoring the sample data ...")
    for left_over in database.parent.glob("unfinished.duckdb*"):
        left_over.unlink()
    draft = database.with_name("unfinished.duckdb")
    with local.open_site(draft) as site:
        samples.populate(site)
    draft.replace(database)


@click.command()
@serve.address_options
@click.pass_obj
def demo(options: Options, host: str, port: int) -> None:
    """Serve a site filled with sample data, from the folder leaderboard-demo or that of --data."""
    folder = options.data or Path("leaderboard-demo")
    database = folder.resolve() / DATABASE
    with serve.owning(folder):
        listener = serve.listen(host, port)
        if not database.exists():
            _populate(database)
        with local.open_site(database) as site:
            if not samples.SLUGS.issubset(site.slugs()):
                raise Conflict(f"{folder} holds a site that is not the demo; give the demo a new folder with --data")
        serve.run_server(folder, database, listener)
