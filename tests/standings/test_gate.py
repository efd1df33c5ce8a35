"""The gate for CI: every task, against the last run that passed."""

import random
import re

import pytest

from leaderboard import Client
from leaderboard.standings import gate
from tests.browser import served
from tests.commands import Commands
from tests.harness import ADMIN, lines, wrong_on, zipped

LABELS = list("abcd") * 25


def create(site, tasks=("algebra", "biology"), **keys):
    site.create({"gold.txt": lines(LABELS)}, tasks=[{"slug": slug, "metrics": ["accuracy"]} for slug in tasks], **keys)
    return site.team("Wasps")


def send(site, token, system="main", **errors):
    """One zip, with so many wrong items in each task."""
    files = {f"{task}.txt": lines(wrong_on(count, LABELS)) for task, count in errors.items()}
    site.upload(zipped(files), token, name="run.zip", system=system)
    site.drain()


def verdicts(site, token=ADMIN, **options):
    reply = site.get("benchmarks/topics/gate", token, **{"first": "main"} | options)
    assert reply["passed"] == all(check["verdict"] != "worse" for check in reply["checks"])
    return {check["task"]: check["verdict"] for check in reply["checks"]}


@pytest.mark.long
def test_one_task_of_many_fails_it_until_it_is_mended_or_accepted(site_on_duckdb):
    site, tasks = site_on_duckdb, [f"task{number}" for number in range(30)]
    token = create(site, tasks)
    with served(site.app) as url:
        run = Commands("--url", url, "--token", token)

        def markdown(*options, status):
            arguments = ("compare", "topics", "main", "--fail-if-worse", "--format", "markdown", *options)
            return run.run(*arguments, status=status).stdout

        send(site, token, **dict.fromkeys(tasks, 23))
        assert markdown(status=0).startswith("**Passed: main has no earlier upload")
        # The other tasks gain more than this one loses.
        send(site, token, **dict.fromkeys(tasks, 21) | {"task7": 76})
        failed = markdown(status=1)
        assert failed.startswith("**Failed: main is significantly worse than its last run that passed in task7.**")
        assert re.search(r"-\|\n\| task7 +\| Accuracy +\| +0.7700 \| 0.2400 \| +\*\*-0.5300\*\* \|.* worse", failed)
        assert "corrected for 31 tests" in failed
        assert "1+2+3" not in run.run("compare", "topics", "main", "--format", "markdown").stdout

        send(site, token, **dict.fromkeys(tasks, 22) | {"task7": 75})
        assert "0.7700 | 0.2500" in markdown(status=1)
        reply = run.json("compare", "topics", "main", "--fail-if-worse", status=1)
        assert (reply["worse"], reply["passed"], reply["second"]["score"]) == (True, False, pytest.approx(0.77))
        assert "accepted" in markdown("--accept-drop", status=0)
        assert "accepted" in markdown(status=0)
        send(site, token, task7=74)
        assert "0.2500 | 0.2600" in markdown(status=0)
        assert "give --fail-if-worse" in run.run("compare", "topics", "main", "--tolerance", "1", status=2).stderr


def test_a_failed_run_is_no_baseline_in_any_task_and_a_tolerance_lets_a_drop_pass(site_on_duckdb):
    site = site_on_duckdb
    token = create(site)
    send(site, token, algebra=50, biology=20)
    send(site, token, algebra=10, biology=40)
    assert verdicts(site) == {"algebra": "better", "biology": "worse", None: "better"}
    assert verdicts(site, tolerance=0.19)["biology"] == "worse"
    assert verdicts(site, tolerance=0.2)["biology"] == "within tolerance"
    assert verdicts(site, task="algebra") == {"algebra": "better"}
    for task, errors in (("algebra", 51), ("biology", 21)):
        site.submit(wrong_on(errors, LABELS), "main", token, task=task)
    assert set(verdicts(site).values()) == {"no clear change"}
    assert verdicts(site, first="#4")["biology"] == "worse"

    send(site, token, "branch", algebra=51, biology=60)
    with served(site.app) as url:
        client = Client(url, token=token)
        found = client.gate("topics", "branch", "main")
        assert not found.passed and "worse than main in biology" in found.to_markdown()
        assert found.to_pandas()["difference"].tolist() == pytest.approx([0, -0.39, -0.195])
        assert client.gate("topics", "branch", "main", tolerance=0.4).passed
        assert client.accept_drop("topics", "branch", "main").passed
    site.api("DELETE", f"submissions/{found.checks[1].submission}/accepted-drop", token)
    assert verdicts(site, first="branch", second="main")["biology"] == "worse"
    site.get("benchmarks/topics/gate", status=422, first="main", tolerance="nan")


def test_small_drops_in_many_tasks_fail_it_together(site_on_duckdb):
    site, tasks = site_on_duckdb, list("abcdef")
    token = create(site, tasks)
    for errors in (20, 23):
        send(site, token, **dict.fromkeys(tasks, errors))
    assert verdicts(site) == dict.fromkeys(tasks, "no clear change") | {None: "worse"}
    assert verdicts(site, tolerance=0.03)[None] == "within tolerance"


def test_lower_is_better_with_no_overall_board_and_nothing_passes_untested(site_on_duckdb):
    site, chance = site_on_duckdb, random.Random(0)
    gold = [chance.random() for _ in range(50)]
    tasks = [{"slug": "price", "type": "regression", "gold": "numbers.txt", "metrics": ["rmse"]}, {"slug": "topic"}]
    tasks.append({"slug": "secret", "gold": "other.txt", "blind": True, "overall": False})
    site.create({"numbers.txt": lines(gold), "other.txt": lines("xyxy")}, tasks=tasks)
    token = site.team("Wasps")
    site.submit("xyyy", "main", token, task="secret")
    site.submit([each + 0.1 for each in gold], "main", token, task="price")
    site.upload([each + chance.random() for each in gold], token, system="main", task="price")
    assert "is not scored yet" in site.get("benchmarks/topics/gate", token, 409, first="main")["detail"]
    site.drain()
    assert verdicts(site, token) == {"price": "worse"}
    reply = site.get("benchmarks/topics/gate", token, first="main")
    assert reply["untested"] == {"topic": "nothing was sent", "secret": "its scores are hidden"}
    assert reply["checks"][0]["score"] == float(f"{reply['checks'][0]['score']:.5g}")
    site.get("benchmarks/topics/gate", token, 403, first="main", task="secret")


def test_a_group_is_gated_alone_and_by_single_runs_where_a_row_is_a_mean(site_on_duckdb):
    site, tasks = site_on_duckdb, [{"slug": "algebra", "group": "maths"}, {"slug": "biology"}]
    site.create({"gold.txt": lines(LABELS)}, tasks=tasks, counts="mean")
    token = site.team("Wasps")
    for errors in (20, 60):
        send(site, token, algebra=errors // 40, biology=errors)
    assert verdicts(site, group="maths") == {"algebra": "no clear change"}
    reply = site.get("benchmarks/topics/gate", first="main", task="biology")
    assert (reply["passed"], reply["checks"][0]["difference"]) == (False, pytest.approx(-0.4))
    assert reply["comparison"]["difference"] == pytest.approx(-0.4)


def test_the_correction_is_holms():
    assert gate.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
