"""A whole site as real processes on loopback, in either mode, for tests and benchmarks."""

import io
import os
import re
import subprocess
import sysconfig
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from leaderboard.accounts import tokens
from leaderboard.cli.ownership import DATABASE
from leaderboard.db import Database
from leaderboard.times import now
from tests.servers import Postgres, Redis, free_port, wait_for

COMMAND = str(Path(sysconfig.get_path("scripts")) / "leaderboard")
MODES = ("embedded", "cluster")


class Service:
    """One `leaderboard` process, which can be killed and started again."""

    def __init__(self, arguments: list[str], settings: Mapping[str, str], log: Path) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LEADERBOARD_")}
        self._arguments, self._environment, self.log = arguments, inherited | dict(settings), log
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as output:
            self._log_start = output.tell()
            self.process = subprocess.Popen(
                [COMMAND, *self._arguments], env=self._environment, stdout=output, stderr=output
            )

    def said(self, pattern: str) -> list[str]:
        """Since it was last started."""
        return re.findall(pattern, self.log.read_bytes()[self._log_start :].decode(errors="replace"), re.MULTILINE)

    def wait_until_ready(self) -> Self:
        wait_for(lambda: self.said("^(?:Serving|Worker) ") or self.process.poll() is not None, "a process to start")
        if self.process.poll() is not None:
            raise RuntimeError(f"leaderboard {' '.join(self._arguments)} ended:\n{self.log.read_text()}")
        return self

    def scorers(self) -> list[psutil.Process]:
        found = []
        for each in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [each] * ("scoring_process.child" in " ".join(each.cmdline()))
        return found

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(60)


class Deployment:
    """`settings` is the environment of all its processes. With a database URL among them, it runs on PostgreSQL."""

    def __init__(self, folder: Path, settings: Mapping[str, str] | None = None) -> None:
        self.folder, self.settings = folder, dict(settings or {})
        self.services: list[Service] = []
        self.postgres: Postgres | None = None
        self.redis: Redis | None = None
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.data = folder / "data"
        self.data.mkdir(parents=True, exist_ok=True)

    @property
    def location(self) -> Path | str:
        return self.settings.get("LEADERBOARD_DATABASE_URL") or self.data / DATABASE

    def make_admin(self) -> None:
        """An admin token that outlives restarts. On DuckDB, call this while no server runs."""
        database = Database(self.location)
        with database.write() as connection:
            self.admin = tokens.issue(connection, "operator", now())
        database.close()

    def _start(self, *arguments: str) -> Service:
        log = self.folder / f"{arguments[0]}-{len(self.services)}.log"
        self.services.append(Service(["--data", str(self.data), *arguments], self.settings, log))
        return self.services[-1]

    def server(self, port: int | None = None) -> Service:
        return self._start("serve", "--port", str(port or self.port))

    def worker(self, *options: str) -> Service:
        return self._start("worker", *options)

    def request(self, method: str, path: str, token: str | None = None, **request: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token or self.admin}", **request.pop("headers", {})}
        return self.http.request(method, f"/api/v1/{path}", headers=headers, **request)

    def api(self, method: str, path: str, token: str | None = None, **request: Any) -> Any:
        response = self.request(method, path, token, **request)
        if not response.is_success:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response.json()

    def create(self, members: Mapping[str, str | bytes]) -> None:
        """A benchmark, from its benchmark.toml and the files that it names."""
        bundle = io.BytesIO()
        with zipfile.ZipFile(bundle, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        self.api("POST", "benchmarks", files={"file": ("benchmark.zip", bundle.getvalue())})

    def team(self, name: str) -> str:
        return str(self.api("POST", "teams", json={"name": name})["token"])

    def upload(self, benchmark: str, system: str, content: bytes, token: str | None = None) -> httpx.Response:
        sent = {"files": {"file": ("run.txt", content)}, "data": {"system": system}}
        return self.request("POST", f"benchmarks/{benchmark}/submissions", token, **sent)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the Prometheus samples that have this name and these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").raise_for_status().text)
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def idle(self) -> bool:
        return not self.metric("leaderboard_oldest_job_seconds")

    def processes(self) -> list[psutil.Process]:
        """All that make up the site, its database and broker included."""
        found = []
        for part in filter(None, [*self.services, self.postgres, self.redis]):
            with suppress(psutil.Error):
                found += [parent := psutil.Process(part.process.pid), *parent.children(recursive=True)]
        return found

    def close(self) -> None:
        self.http.close()
        for service in self.services:
            service.process.terminate()
        for service in self.services:
            try:
                service.process.wait(30)
            except subprocess.TimeoutExpired:
                service.kill()


def missing(mode: str) -> str | None:
    """Why a mode cannot run here."""
    return Postgres.missing() or Redis.missing() if mode == "cluster" else None


@contextmanager
def deployed(mode: str, settings: Mapping[str, str] | None = None) -> Iterator[Deployment]:
    """An empty site with an admin and no `leaderboard` process yet. PostgreSQL syncs its commits, as DuckDB does."""
    with ExitStack() as stack:
        site = Deployment(Path(stack.enter_context(TemporaryDirectory())), settings)
        if mode == "cluster":
            site.postgres, site.redis = stack.enter_context(Postgres(durable=True)), stack.enter_context(Redis())
            site.settings["LEADERBOARD_DATABASE_URL"] = site.postgres.create()
            site.settings["LEADERBOARD_BROKER_URL"] = site.redis.url
        stack.callback(site.close)
        site.make_admin()
        yield site
