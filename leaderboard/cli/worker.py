"""The `worker` command."""

import os
import signal
import threading

import click

from leaderboard import logs
from leaderboard.cli import local
from leaderboard.errors import Invalid
from leaderboard.settings import settings
from leaderboard.submissions.jobs import QUEUES
from leaderboard.worker import broker
from leaderboard.worker.pool import default_sizes


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice(QUEUES),
    multiple=True,
    help="Take only this queue's jobs; `slow` has the model-based metrics.  [default: both]",
)
@click.option("--concurrency", type=click.IntRange(min=1), help="How many jobs of each queue to run at once.")
def worker(queues: tuple[str, ...], concurrency: int | None) -> None:
    """Score the uploads of a site on PostgreSQL, from any machine, until Ctrl-C.

    \b
    export LEADERBOARD_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME
    export LEADERBOARD_BROKER_URL=redis://HOST:6379/0
    leaderboard worker --queue fast
    """
    if not (database := settings().database_url):
        raise Invalid("a worker needs LEADERBOARD_DATABASE_URL; on DuckDB, `leaderboard serve` does its own scoring")
    sizes = {name: concurrency or size for name, size in default_sizes().items() if name in (queues or QUEUES)}
    stopping = threading.Event()
    with logs.structured(), local.open_site(database) as site, local.pool(site, sizes, lasting=True):
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stopping.set())
        if url := settings().broker_url:
            broker.listen(url, sizes, site.wake)
        click.echo(f"Worker {os.getpid()} is scoring: " + ", ".join(f"{size} {name}" for name, size in sizes.items()))
        while not stopping.wait(0.5):
            pass
