"""The `serve` command."""

import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from leaderboard import logs
from leaderboard.accounts import users
from leaderboard.accounts.tokens import new_secret
from leaderboard.cli import local, ownership
from leaderboard.cli.options import Options
from leaderboard.errors import Conflict
from leaderboard.settings import public_address, settings
from leaderboard.web import create_app, server


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 serves other machines too.")
    port = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any.")
    return host(port(command))


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ownership.own(folder) as running:
        if running:
            raise Conflict(f"{folder} is already being served at {running.url}")
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OSError(f"cannot listen on {host} port {port} ({error.strerror}); try another --port") from None


def run_server(folder: Path | None, database: Path | str, listener: socket.socket) -> None:
    """`folder` is one that this process owns, where commands will look for its address."""
    server.share_memory_among_threads()
    with listener, local.open_site(database) as site, local.scoring(site):
        token = new_secret()
        app = create_app(site, owner_token=token)
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if folder:
            marker = folder / ownership.ON_POSTGRES
            if site.database.path:
                marker.unlink(missing_ok=True)
            else:
                marker.touch()
            ownership.announce(folder, ownership.Server(url, token))
        serving = folder if site.database.path else "PostgreSQL"
        with site.database.write() as connection:
            link = users.first_admin_link(connection, site.clock())
        # A provider sends the browser back to the public address, so a sign-in through one must begin there.
        home = public_address("") if settings().oidc_issuer and settings().public_url else url
        welcome = f"\nThere is no admin yet. To become one, open within a day: {home}{link.path}" if link else ""
        with local.attending(site):
            server.run(app, listener, lambda: click.echo(f"Serving {serving} at {url}{welcome}"))


@click.command()
@address_options
@click.pass_obj
def serve(options: Options, host: str, port: int) -> None:
    """Serve the site and score its uploads, until Ctrl-C.

    With LEADERBOARD_DATABASE_URL the site is in PostgreSQL. With LEADERBOARD_BROKER_URL as well,
    scoring is left to `leaderboard worker`.
    """
    database = local.location(options.folder)
    with logs.structured():
        if isinstance(database, Path):
            with owning(options.folder):
                run_server(options.folder, database, listen(host, port))
        else:
            # Web processes on PostgreSQL may share a folder. The first is the one that commands find there.
            with ownership.own_if_free(options.folder) as first:
                run_server(options.folder if first else None, database, listen(host, port))
