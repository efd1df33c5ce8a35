"""After an upgrade, a benchmark that is still running ranks its best team, and every cited board is as it was."""

import gzip
import json
from pathlib import Path

import pytest

from leaderboard import times
from leaderboard.db import backups
from tests.harness import Harness, lines
from tests.releases.running import LABELS, TASKS
from tests.releases.test_releases import assert_kept

HERE = Path(__file__).parent


def ranks(site, slug, **view):
    return [(row["rank"], row["team"]) for row in site.board(benchmark=slug, **view)["rows"]]


@pytest.mark.parametrize("release", [HERE / "0.1.0", HERE / "0.2.0"], ids=lambda path: path.name)
def test_only_tasks_that_are_not_revealed_move_to_the_right_rule(release, database, processes):
    backups.restore(database, release / "running.zip")
    site, cited = Harness(database, processes), json.loads(gzip.decompress((release / "running.json.gz").read_bytes()))
    for view, board in cited:
        assert_kept(board, site.board(**view))
    for view, board in cited:
        if view["benchmark"] == "over" or (view["benchmark"], view.get("task")) == ("halfway", "en"):
            today = site.board(**{name: value for name, value in view.items() if name != "revision"})
            assert_kept(board["rows"], today["rows"])
    assert ranks(site, "over")[0] == (1, "Cicadas")
    # Those who upload to a revealed task have seen its final scores, so they are no longer ranked.
    site.clock.now = times.now()
    latecomer = site.team("Dragonflies")
    for task in ("en", "de"):
        assert site.get(f"submissions/{site.submit(LABELS, 'copy', latecomer, benchmark='over', task=task)}")["late"]
    assert [team for _, team in ranks(site, "over")] == ["Cicadas", "Ants", "Bees", "Ants", "Bees"]
    for slug in ("running", "halfway"):
        site.api("POST", f"benchmarks/{slug}/reveal")
        assert ranks(site, slug) == [(1, "Ants"), (2, "Bees"), (3, "Cicadas")]

    # A change of rules moves no revealed task, and a task that is added gets the right rule.
    site.update({"gold.txt": lines(LABELS)}, slug="over", tasks=[*TASKS, {"slug": "fr", "overall": False}])
    assert ranks(site, "over")[0] == (1, "Cicadas")
    assert [task.row_rules for task in site.site.today("over").rules.tasks] == [1, 1, 3]
    assert [task.range_rules for task in site.site.today("over").rules.tasks] == [1, 1, 2]


@pytest.mark.parametrize("release", [HERE / "0.1.0", HERE / "0.2.0"], ids=lambda path: path.name)
def test_stored_results_of_a_live_task_get_the_intervals_of_new_ones(release, database, processes):
    backups.restore(database, release / "running.zip")
    site, view = Harness(database, processes), {"task": "en", "split": "public"}
    cited = site.board(benchmark="running", revision=site.site.today("running").revision - 1, **view)
    live, over = (site.board(benchmark=slug, **view) for slug in ("running", "over"))
    assert "keeps the method" in cited["method"] == over["method"] != live["method"]
    assert not site.get("benchmarks/over/pairwise", **view)["corrected"]

    # The Ants picked a perfect run, which is their final.
    view["split"] = "private"
    cited = site.board(benchmark="running", revision=site.site.today("running").revision - 1, **view)
    assert cited["rows"][0]["interval"] == [1, 1]
    assert site.board(benchmark="running", **view)["rows"][0]["interval"] == pytest.approx([30 / 33.8415, 1], rel=1e-5)
