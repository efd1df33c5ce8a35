"""The `serve` command."""

import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from waitress.server import create_server

from leaderboard.accounts.tokens import new_secret
from leaderboard.cli import local, ownership
from leaderboard.cli.options import Options
from leaderboard.errors import Conflict
from leaderboard.web import create_app

# Uploads that wait for the write lock each hold a thread, and readers must still find one.
_THREADS = 80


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


def run_server(folder: Path, database: Path | str, listener: socket.socket) -> None:
    with listener, local.open_site(database) as site, local.scoring(site):
        token = new_secret()
        app = create_app(site, owner_token=token)
        # Up to twice the limit the app explains its refusal; past that, waitress stops reading.
        largest = 2 * app.config["MAX_CONTENT_LENGTH"]
        server: Any = create_server(
            app, sockets=[listener], threads=_THREADS, connection_limit=500, max_request_body_size=largest
        )
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        ownership.announce(folder, ownership.Server(url, token))
        click.echo(f"Serving {folder} at {url}")
        server.run()


@click.command()
@address_options
@click.pass_obj
def serve(options: Options, host: str, port: int) -> None:
    """Serve the site and score its uploads, until Ctrl-C."""
    with owning(options.folder):
        run_server(options.folder, local.location(options.folder), listen(host, port))
