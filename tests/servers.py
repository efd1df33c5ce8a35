"""Throwaway PostgreSQL and Redis servers on loopback, for tests and benchmarks."""

import importlib.util
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

T = TypeVar("T")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], T | None], what: str, seconds: float = 120) -> T:
    """The first true value of `condition`. The limit only keeps a fault from hanging the run."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return found


def _postgres_programs() -> Path | None:
    """Debian keeps the server's programs off PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


def _without_extra(module: str) -> str | None:
    return None if importlib.util.find_spec(module) else f'{module} is not installed: pip install ".[cluster]"'


class _Server:
    process: subprocess.Popen[bytes]
    _stop_signal = signal.SIGTERM

    def __init__(self) -> None:
        # Not under pytest's folder, which only the user who runs the tests can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="leaderboard-server-"))
        self.port = free_port()

    def _launch(self, command: list[Any], ready: Callable[[], bool], **popen: Any) -> None:
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output, **popen)
        wait_for(lambda: self.process.poll() is not None or ready(), f"{command[0]} to start")
        if self.process.poll() is not None:
            raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")

    def start(self) -> None:
        raise NotImplementedError

    def _answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self) -> None:
        self.process.send_signal(self._stop_signal)
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(_Server):
    _stop_signal = signal.SIGINT  # the "fast" shutdown, which does not wait for clients

    @staticmethod
    def missing() -> str | None:
        """Why it cannot run here."""
        return _without_extra("psycopg") if _postgres_programs() else "PostgreSQL's initdb was not found"

    def __init__(self, *, durable: bool = False) -> None:
        super().__init__()
        programs = _postgres_programs()
        assert programs
        self._programs, self._durable = programs, durable
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(self.folder, "nobody")
        options = ["--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync"]
        command = [str(programs / "initdb"), *options, "data"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self._user)

    def start(self) -> None:
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        settings += [] if self._durable else ["fsync=off", "full_page_writes=off"]
        command = [self._programs / "postgres", "-D", "data", *(f"--{each}" for each in settings)]
        self._launch(command, self._answers, **self._user)

    def _answers(self) -> bool:
        import psycopg

        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def url(self, name: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def execute(self, statement: str) -> None:
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement.encode())

    def create(self, template: str | None = None) -> str:
        """The URL of a new database: an empty one, or a copy of the one at another URL."""
        name = f"site{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template.rpartition('/')[2] if template else 'template0'}")
        return self.url(name)

    def drop(self, url: str) -> None:
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


class Redis(_Server):
    """Keeps nothing on disk, so a restart loses every message."""

    @staticmethod
    def missing() -> str | None:
        return _without_extra("celery") if shutil.which("redis-server") else "redis-server is not on PATH"

    def __init__(self, tls: tuple[Path, Path] | None = None) -> None:
        """`tls` is a certificate and its key."""
        super().__init__()
        self._tls = tls

    @property
    def url(self) -> str:
        return f"redis{'s' * bool(self._tls)}://127.0.0.1:{self.port}/0"

    def start(self) -> None:
        port: list[Any] = ["--port", str(self.port)]
        if self._tls:
            port = ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
            port += ["--tls-cert-file", self._tls[0], "--tls-key-file", self._tls[1]]
        self._launch(["redis-server", "--bind", "127.0.0.1", *port, "--save", ""], self._answers)


class PgBouncer(_Server):
    """In transaction mode, with fewer sessions than clients."""

    def __init__(self, program: str, postgres: Postgres) -> None:
        super().__init__()
        self._program, self._user = program, postgres._user
        self.folder.chmod(0o755)
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n"
            "[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {self.port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )

    def start(self) -> None:
        self._launch([self._program, "pgbouncer.ini"], self._answers, **self._user)
