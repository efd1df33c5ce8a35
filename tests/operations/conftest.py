from contextlib import closing

import pytest

from tests.deployment import Deployment
from tests.harness import GOLD, lines, toml
from tests.prerequisites import need
from tests.servers import Redis


@pytest.fixture
def redis():
    missing = Redis.missing()
    need(not missing, missing)
    with Redis() as server:
        yield server


class Topics(Deployment):
    """Real processes, with the benchmark that `Harness.create` makes."""

    def create_topics(self):
        self.create({"benchmark.toml": toml(), "gold.txt": lines(GOLD)})

    def send(self, system, content=None):
        return self.upload("topics", system, content or lines(GOLD))

    def statuses(self):
        return {each["system"]: each["status"] for each in self.api("GET", "benchmarks/topics/submissions")}


@pytest.fixture
def deployment(tmp_path):
    with closing(Topics(tmp_path, {"LEADERBOARD_WORKERS": "1"})) as site:
        yield site
