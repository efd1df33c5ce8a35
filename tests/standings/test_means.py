"""Under `counts = "mean"` a row is the mean of a system's uploads, and allows for their spread."""

import csv
import io
import json
import math

import pytest
from scipy import stats

from scoring import normal
from tests.accounts import people
from tests.commands import Commands
from tests.harness import lines, toml, wrong_on
from tests.scoring import mean_calibration
from tests.scoring.board_calibration import LEAST_COVERED, MOST_WRONG

GOLD = list("ab" * 500)
SPLIT = lines(["id,split", *(f"{at},{'public' if at <= 500 else 'private'}" for at in range(1, 1001))])


def create(site, **rules):
    return site.create({"gold.txt": lines(GOLD), "items.csv": SPLIT}, counts="mean", **rules)


def send(site, system, *errors, **fields):
    """One upload for each number of errors."""
    return [site.submit(wrong_on(count, GOLD), system, **fields) for count in errors]


def rows(site, **view):
    return {row["system"]: row for row in site.board(**view)["rows"]}


def half_width(row):
    return (row["interval"][1] - row["interval"][0]) / 2


def test_a_row_is_the_mean_and_its_interval_range_and_test_include_the_spread(site_on_duckdb):
    site = site_on_duckdb
    create(site)
    uneven = send(site, "uneven", 150, 250, 200)
    send(site, "steady", 199, 200, 201)
    send(site, "behind", 299, 300, 301)
    found = rows(site)
    assert [row["score"] for row in found.values()] == pytest.approx([0.8, 0.8, 0.7])
    assert (found["uneven"]["mean_of"], found["uneven"]["uploads"]) == (3, {"test": uneven})
    assert send(site, "uneven", 150, 250, 200) == uneven, "sending the seeds again adds nothing"
    of_runs = [site.get(f"submissions/{each}")["scores"]["f1_macro"] for each in uneven]
    assert found["uneven"]["scores"]["f1_macro"] == pytest.approx(sum(of_runs) / 3)
    of_seeds, of_items = stats.t.ppf(0.975, 2) * 0.05 / math.sqrt(3), 1.96 * math.sqrt(0.8 * 0.2 / 1000)
    assert half_width(found["uneven"]) == pytest.approx(math.hypot(of_seeds, of_items), abs=0.003)
    assert half_width(found["steady"]) == pytest.approx(of_items, abs=0.003)
    assert [row["rank_range"] for row in found.values()] == [[1, 3], [1, 2], [2, 3]]
    tests = [site.get("benchmarks/topics/compare", first=name, second="behind") for name in ("uneven", "steady")]
    assert [each["significant"] for each in tests] == [False, True]
    exported = site.request("GET", "/api/v1/benchmarks/topics/board?format=csv").text
    assert [row["uploads"] for row in csv.DictReader(io.StringIO(exported))] == ["3", "3", "3"]
    progress = site.get("benchmarks/topics/history", system="uneven")["progress"]
    assert [point["score"] for point in progress] == pytest.approx([0.85, 0.8, 0.8])


def test_what_counts_in_a_mean(site_on_duckdb):
    site = site_on_duckdb
    create(site, fields=[{"name": "seed", "type": "number"}])
    token = site.team("Ants")
    ids = [
        send(site, "run", errors, token=token, metadata=json.dumps({"seed": seed}))[0]
        for seed, errors in [(1, 100), (2, 200), (3, 600), (0, 100)]
    ]
    cited, row = site.board()["revision"], rows(site)["run"]
    assert (row["score"], row["mean_of"]) == (pytest.approx(0.7), 3), "the same predictions count once"
    assert row["mixed_metadata"] == {"seed": [0, 2, 3]}
    assert rows(site, where="seed>1")["run"]["score"] == pytest.approx(0.6)
    site.api("DELETE", f"submissions/{ids[2]}", token)
    after = rows(site)["run"]
    assert (after["score"], after["mean_of"], after["best_of"]) == (pytest.approx(0.85), 2, 2)
    assert rows(site, revision=cited)["run"] == row


@pytest.mark.parametrize("kind", ["system", "team"])
def test_a_final_is_a_system_with_all_its_uploads(site_on_duckdb, kind):
    site = site_on_duckdb
    create(site, rows=kind, tasks=[{"items": "items.csv"}])
    token = site.team("Ants")
    runs = [("lucky", 0, 0), ("lucky", 200, 0), ("sound", 40, 50), ("sound", 60, 150)]
    ids = [
        site.submit(wrong_on(public + private, GOLD, start=500 - public), system, token)
        for system, public, private in runs
    ]
    assert site.ranks(split="private") == [(1, "sound", pytest.approx(0.8))]
    counted = site.api("POST", "sql", json={"query": "select distinct submission from scores where split = 'private'"})
    assert sorted(counted["rows"]) == [[ids[2]], [ids[3]]]
    site.api("PUT", f"submissions/{ids[0]}/pick", token)
    [row] = site.board(split="private")["rows"]
    assert (row["system"], row["mean_of"]) == ("lucky", 2)


def test_a_seed_that_is_good_in_every_task_widens_the_overall_interval(site_on_duckdb):
    site = site_on_duckdb
    create(site, tasks=[{"slug": "one"}, {"slug": "two"}])
    for system, second in (("alike", (150, 200, 250)), ("opposed", (250, 200, 150))):
        send(site, system, 150, 200, 250, task="one")
        send(site, system, *second, task="two")
    found = rows(site)
    assert half_width(found["alike"]) == pytest.approx(0.125, abs=0.005)
    assert half_width(found["opposed"]) < 0.02
    assert found["alike"]["micro_interval"] == pytest.approx(found["alike"]["interval"])


def test_a_preview_of_new_gold_moves_the_means(site_on_duckdb):
    create(site_on_duckdb)
    send(site_on_duckdb, "run", 100, 300)
    [move] = site_on_duckdb.revise(wrong_on(100, GOLD), reason="corrected", preview="true")["ranks"]
    assert (move["score_before"], move["score_after"]) == pytest.approx((0.8, 0.9))


def test_the_interval_of_a_mean_error_ends_at_zero(site_on_duckdb):
    site_on_duckdb.create(
        {"gold.txt": lines(range(60))}, counts="mean", tasks=[{"type": "regression", "metrics": ["rmse"]}]
    )
    for error in (1, 2, 3):
        site_on_duckdb.submit(range(error, 60 + error))
    assert rows(site_on_duckdb)["run"]["interval"] == pytest.approx([0, 2 + 4.303 / math.sqrt(3)])


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 99])
def test_students_t_is_scipys(freedom):
    assert normal.student(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.006)


def test_intervals_and_ranges_hold_where_seeds_differ_more_than_test_sets():
    without, today = mean_calibration.simulate(mean_calibration.seeds(10, 3, 6), 60)
    assert without.wrong > 0.9 and without.covered < 0.6
    assert today.wrong <= MOST_WRONG and today.covered >= LEAST_COVERED


@pytest.mark.long
def test_seeds_from_the_command_line(tmp_path):
    (tmp_path / "gold.txt").write_bytes(lines(GOLD))
    (tmp_path / "benchmark.toml").write_text(toml(counts="mean"))
    for errors in (100, 200, 300):
        (tmp_path / f"seed-{errors}.txt").write_bytes(lines(wrong_on(errors, GOLD)))
    run = Commands("--data", tmp_path / "site")
    run.run("benchmark", "create", tmp_path / "benchmark.toml")
    run.run("submit", "topics/test", *sorted(tmp_path.glob("seed-*")), "--system", "tuned")
    [row] = run.json("board", "topics")["rows"]
    assert (row["system"], row["score"], row["mean_of"]) == ("tuned", pytest.approx(0.8), 3)


@pytest.mark.parametrize("kind", ["system", "team"])
@pytest.mark.long
def test_every_view_of_a_split_overall_board_of_means(site_on_duckdb, kind):
    site = site_on_duckdb
    site.agreeing(create, site, rows=kind, tasks=[{"slug": slug, "items": "items.csv"} for slug in ("one", "two")])
    ann = people.signed_up(site, "ann", "Ants")
    token = ann.token()
    for task in ("one", "two"):
        send(site, "falls", 50, token=token, task=task)
    send(site, "falls", 450, token=token, task="one")
    for task in ("one", "two"):
        send(site, "holds", 100, 101, token=token, task=task)
    records = site.get("benchmarks/topics/history", every=True)["submissions"]
    assert [point["score"] for point in records[:2]] == pytest.approx([0.9, 0.7])
    assert records[-1]["score"] == pytest.approx(site.board()["rows"][0]["score"])
    assert "the mean of a system's uploads" in people.words(ann.get("/benchmarks/topics/submit"))
    site.api("POST", "benchmarks/topics/reveal")
    [row] = site.board(None)["rows"]
    assert row["uploads"] == {"one": [4, 5], "two": [6, 7] if kind == "system" else [2]}
    for page in ("", "/pairwise", "/compare", "/history", "/diff", "/about", "/embed", "?q=falls&format=latex"):
        site.request("GET", f"/benchmarks/topics{page}", None)
