"""Who owns a data folder: whoever holds its lock. DuckDB lets only one process open the file."""

import itertools
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
from filelock import FileLock, Timeout

from leaderboard.cli.output import note

DATABASE = "leaderboard.duckdb"
ON_POSTGRES = "on-postgresql"
"""Left in a folder whose site was last served from PostgreSQL, so that no command takes it for a DuckDB site."""
_LOCK = "owner.lock"
_ADDRESS = "server.json"


class Server(NamedTuple):
    url: str
    token: str


def started(folder: Path) -> bool:
    return (folder / DATABASE).exists() or (folder / _LOCK).exists()


def _answering_server(folder: Path) -> Server | None:
    """The address file can be left from a crash, so it counts only if the server there knows its token."""
    try:
        server = Server(**json.loads((folder / _ADDRESS).read_text()))
        headers = {"Authorization": f"Bearer {server.token}"}
        return server if httpx.get(f"{server.url}/api/v1/me", headers=headers, trust_env=False).is_success else None
    except (FileNotFoundError, ValueError, TypeError, httpx.HTTPError):
        return None


@contextmanager
def own_if_free(folder: Path) -> Iterator[bool]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, mode=0o600)
    with suppress(Timeout):
        lock.acquire(blocking=False)
    if not lock.is_locked:
        yield False
        return
    try:
        (folder / _ADDRESS).unlink(missing_ok=True)
        yield True
    finally:
        (folder / _ADDRESS).unlink(missing_ok=True)
        lock.release()


@contextmanager
def own(folder: Path) -> Iterator[Server | None]:
    """Own the folder and yield None, or else yield the server that owns it. Waits for another command to end."""
    for attempt in itertools.count():
        with own_if_free(folder) as owned:
            server = None if owned else _answering_server(folder)
            if owned or server:
                yield server
                return
        if not attempt:
            note(f"another leaderboard command is using {folder}; waiting for it")
        time.sleep(0.1)


def announce(folder: Path, server: Server) -> None:
    """Tell commands where the owner listens. Only the folder's user can read the token."""
    draft = folder / f"{_ADDRESS}.new"
    draft.unlink(missing_ok=True)
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        json.dump(server._asdict(), file)
    draft.replace(folder / _ADDRESS)
