import httpx
import pytest

from leaderboard.worker import broker
from tests import deployment as deployments
from tests.commands import Commands
from tests.harness import GOLD, lines, wrong_on
from tests.operations import fault_run
from tests.prerequisites import need
from tests.servers import free_port, wait_for


@pytest.mark.long
def test_two_web_processes_and_two_celery_workers(deployment, postgres, redis, tmp_path, monkeypatch):
    site, other_port = deployment, free_port()
    cluster = {"LEADERBOARD_DATABASE_URL": postgres.create(), "LEADERBOARD_BROKER_URL": redis.url}
    # With no sweep to speak of, only Celery's messages can start a job.
    site.settings |= cluster | {"LEADERBOARD_SWEEP_SECONDS": "3600"}
    servers, workers = [site.server(), site.server(other_port)], [site.worker(), site.worker("--queue", "fast")]
    for service in site.services:
        service.wait_until_ready()
    assert sum(len(service.said("database migrated")) for service in site.services) == 1
    site.make_admin()
    site.create_topics()

    def upload_until(condition):
        def met():
            assert site.send(f"run-{len(site.statuses())}", lines(wrong_on(2))).status_code == 202
            return condition()

        wait_for(met, "the workers")

    upload_until(lambda: all(worker.said("job finished") for worker in workers))
    wait_for(site.idle, "the queue to drain")
    assert not any(server.scorers() for server in servers)
    # A worker also looks for jobs on reconnecting, which would hide a message that it cannot handle.
    wait_for(lambda: len(workers[0].said("Connected to redis")) > 1, "the slow queue's worker")
    assert [len(worker.said("Connected to redis")) for worker in workers] == [2, 1]
    control = broker.new_app(redis.url).control
    wait_for(lambda: len(control.ping(timeout=1, limit=3)) == 3, "every worker to answer")
    queues = control.inspect(timeout=60, limit=3).active_queues().values()
    assert sorted(each["name"] for listed in queues for each in listed) == ["fast", "fast", "slow"]
    totals = [
        each["total"].get("leaderboard.score_fast", 0) for each in control.inspect(timeout=60, limit=3).stats().values()
    ]
    assert sum(totals) >= len(site.statuses())

    redis.stop()
    assert site.send("while-down").status_code == 202
    wait_for(lambda: servers[0].said("the broker cannot be reached"), "the outage to be logged")
    assert site.statuses()["while-down"] == "queued"
    redis.start()
    wait_for(site.idle, "the workers to look for what they missed")
    assert site.statuses()["while-down"] == "scored"
    assert site.send("after").status_code == 202

    # A command with no server announces its upload too.
    wait_for(site.idle, "the queue to drain")
    for name, value in cluster.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "by-command.txt").write_bytes(lines(GOLD))
    assert Commands().json("submit", "topics", tmp_path / "by-command.txt")[0]["scores"]["accuracy"] == 1

    board = httpx.get(f"http://127.0.0.1:{other_port}/api/v1/benchmarks/topics/board", trust_env=False).json()
    assert board == site.api("GET", "benchmarks/topics/board")
    assert {row["score"] for row in board["rows"]} == {1.0, 0.8}
    assert site.metric("leaderboard_scoring_seconds_count") == board["total"] == len(site.statuses())
    assert [service.stop() for service in site.services] == [0, 0, 0, 0]


@pytest.mark.parametrize("mode", deployments.MODES)
@pytest.mark.long
def test_no_accepted_upload_is_lost_to_kills(mode):
    missing = deployments.missing(mode)
    need(not missing, missing)
    outcome = fault_run.run(mode, 3, {"LEADERBOARD_LEASE_SECONDS": "3", "LEADERBOARD_SWEEP_SECONDS": "1"})
    assert outcome.problems == []
    assert outcome.stored >= len(outcome.accepted) >= 3


def test_settings_that_cannot_work_are_explained(tmp_path, monkeypatch):
    commands = Commands("--data", tmp_path)
    assert "needs LEADERBOARD_DATABASE_URL" in commands.run("worker", status=1).stderr
    monkeypatch.setenv("LEADERBOARD_BROKER_URL", f"redis://127.0.0.1:{free_port()}")
    assert "workers cannot share a DuckDB file" in commands.run("serve", status=1).stderr
