"""Commands that copy a whole site: backup and restore."""

import os
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

import click

from leaderboard.cli import ownership
from leaderboard.cli.client import Refusal, connect
from leaderboard.cli.options import Options
from leaderboard.cli.output import note


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def backup(options: Options, file: Path) -> None:
    """Save the whole site to a file, even while it is being served (admins).

    The file holds gold and password hashes, so only its owner can read it.
    An older backup of the same name is replaced once the new one is whole.
    """
    if file.exists() and not (file.is_file() and (file.stat().st_size == 0 or _is_backup(file))):
        raise Refusal(f"{file} exists and is not a backup; choose another name")
    if not file.parent.is_dir():
        raise Refusal(f"there is no folder {file.parent}")
    traces = (options.folder / name for name in (ownership.DATABASE, ownership.ON_POSTGRES))
    if not (options.url or ownership.database_url() or any(map(Path.exists, traces))):
        raise Refusal(f"there is no site in {options.folder} to back up; give --data or --url")
    handle, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(handle, "wb") as output, connect(options) as client:
            client.download(output, "backup")
            output.flush()
            os.fsync(handle)
        if not _is_backup(Path(draft)):
            raise Refusal("the server did not send a whole backup, so nothing was saved; its log has the details")
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
    note(f"saved {file} ({file.stat().st_size:,} bytes)")


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return b"eval-leaderboard backup" in archive.read("manifest.json")
    except (zipfile.BadZipFile, KeyError):
        return False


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
