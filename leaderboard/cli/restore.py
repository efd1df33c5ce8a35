"""The `restore` command."""

from contextlib import ExitStack
from pathlib import Path

import click

from leaderboard.cli import ownership
from leaderboard.cli.options import Options
from leaderboard.cli.output import note
from leaderboard.client import Refusal


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def restore(options: Options, file: Path) -> None:
    """Fill an empty database from a backup. This also moves a site between DuckDB and PostgreSQL.

    \b
    leaderboard --data new-folder restore site.zip
    LEADERBOARD_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME leaderboard restore site.zip
    """
    # Imported late: `backup` through a server needs none of this.
    from leaderboard.cli import local
    from leaderboard.db import backups

    if options.url:
        raise click.UsageError("restore opens the database itself; give --data or LEADERBOARD_DATABASE_URL, not --url")
    backups.check(file)
    where = local.location(options.folder)
    with ExitStack() as stack:
        if isinstance(where, Path) and (server := stack.enter_context(ownership.own(options.folder))):
            raise Refusal(f"{options.folder} is being served at {server.url}; stop that server, or use a new folder")
        site = stack.enter_context(local.open_site(where))
        backups.restore(site.database, file)
        note(f"restored {file}; its benchmarks: {', '.join(site.slugs()) or 'none'}")
