import os
import shutil
from contextlib import closing

import pytest

from leaderboard.db import Database
from leaderboard.submissions.jobs import QUEUES
from leaderboard.worker.process import ScoringProcess
from tests.harness import Harness


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    """A developer's own site must never be what a test talks to."""
    for name in [name for name in os.environ if name.startswith("LEADERBOARD_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def empty_duckdb(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "empty.duckdb"
    Database(path).close()
    return path


@pytest.fixture
def database(tmp_path, empty_duckdb):
    with closing(Database(shutil.copy(empty_duckdb, tmp_path / "site.duckdb"))) as opened:
        yield opened


@pytest.fixture(scope="session")
def processes():
    started = {queue: ScoringProcess(queue) for queue in QUEUES}
    yield started
    for process in started.values():
        process.stop()


@pytest.fixture
def site(database, processes):
    return Harness(database, processes)
