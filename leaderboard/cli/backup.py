"""The `backup` command."""

import os
import tempfile
import zipfile
from pathlib import Path

import click

from leaderboard.cli import ownership
from leaderboard.cli.connection import connect
from leaderboard.cli.options import Options
from leaderboard.cli.output import note
from leaderboard.client import Refusal
from leaderboard.settings import settings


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
    if not (options.url or settings().database_url or any(map(Path.exists, traces))):
        raise Refusal(f"there is no site in {options.folder} to back up; give --data or --url")
    handle, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(handle, "wb") as output, connect() as client:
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
