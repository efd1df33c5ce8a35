"""What a scorer or a plug-in may do in its process: start others, and print."""

import logging
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from leaderboard.scoring_process.parent import JobLimits, ScoringProcess
from tests.harness import Harness, lines
from tests.servers import wait_for

pytestmark = pytest.mark.parametrize("location", ["duckdb"], indirect=True)

POOLED = """
import multiprocessing, time

def distance(pair):
    return abs(pair[0] - pair[1])

def score(solution, submission, row_id_column_name):
    if not submission["target"].equals(solution["target"]) and submission["row"].is_monotonic_increasing:
        with multiprocessing.get_context("{method}").Pool({size}) as pool:
            pool.apply_async(time.sleep, [600])  # leaving the block has to end this worker
            time.sleep({seconds})
            return sum(pool.map(distance, zip(solution["target"], submission["target"])))
    return 0
"""


@pytest.mark.long
@pytest.mark.parametrize(("method", "size", "seconds"), [("fork", 12, 2.5), ("spawn", 2, 0)])
def test_a_scorer_may_use_a_pool_whose_shared_memory_counts_once(database, monkeypatch, method, size, seconds):
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    monkeypatch.setenv("LEADERBOARD_SCORER_SECONDS", "1")
    site = Harness(database, {queue: ScoringProcess(queue, JobLimits(30, 500)) for queue in ("fast", "slow")})
    files = {"g.csv": b"row,target\n1,1\n2,2\n", "score.py": POOLED.format(method=method, size=size, seconds=seconds)}
    task = {"type": "custom", "gold": "g.csv", "id_column": "row", "scorer": "score.py", "metrics": ["error"]}
    site.create(files, tasks=[task])
    sent = site.get(f"submissions/{site.submit(lines(['row,target', '1,2', '2,4']), name='run.csv')}")
    assert (sent["error"], sent["scores"]) == (None, {"error": 3})


def test_stopping_every_process_of_the_service_fails_no_job(odd, tmp_path):
    site = odd()
    [sent] = site.upload([f"delegate {tmp_path}/begun", "two"])
    with ThreadPoolExecutor(1) as thread:
        thread.submit(site.step)
        wait_for((tmp_path / "begun").exists, "the plug-in's program")
        scorer = psutil.Process(site.processes["fast"]._child.pid)
        for each in (scorer, *scorer.children()):
            each.send_signal(signal.SIGTERM)
    waiting = site.get(f"submissions/{sent['id']}")
    assert (waiting["status"], waiting["delay"]) == ("queued", "the scoring process was told to stop")


def test_each_job_may_print_a_little_to_the_log(odd, caplog, capfd, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")  # as in many containers; a line must still be logged whole
    site = odd()
    site.processes["fast"].stop()  # its successor inherits what `capfd` watches
    with caplog.at_level(logging.WARNING):
        site.submit(["chatter 50000", "two"])
        wait_for(lambda: "left out" in caplog.text, "the notice", 10)
        assert "line 0 éé" in caplog.text
        assert len("".join(caplog.messages)) < 5000
        assert "line" not in capfd.readouterr().err
        caplog.clear()
        site.submit(["chatter 2", "two"])
        wait_for(lambda: "line 1 éé" in caplog.text, "the next job's lines", 10)
