"""Open the site in this process, for `serve` and for commands that find no server."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from leaderboard.benchmarks.site import Site
from leaderboard.cli.ownership import DATABASE
from leaderboard.db import Database
from leaderboard.worker import leases
from leaderboard.worker.pool import Pool


def location(folder: Path) -> Path | str:
    return os.environ.get("LEADERBOARD_DATABASE_URL") or folder.resolve() / DATABASE


@contextmanager
def open_site(where: Path | str) -> Iterator[Site]:
    """A DuckDB file's folder must be owned first."""
    with closing(Database(where)) as database:
        if database.path:
            database.path.chmod(0o600)
        yield Site(database)


@contextmanager
def scoring(site: Site) -> Iterator[None]:
    """Score the site's jobs meanwhile."""
    if site.database.path:
        leases.release_all(site)
    pool = Pool(site)
    site.wake = pool.wake
    pool.start()
    try:
        yield
    finally:
        pool.stop()
