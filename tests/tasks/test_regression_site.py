"""A regression task on a site, from its gold file to its reports."""

import random

import pytest
from scipy import stats
from sklearn.metrics import root_mean_squared_error

from tests.harness import lines

CHANCE = random.Random(3)
GOLD = [(round(CHANCE.uniform(0, 5), 2), round(CHANCE.uniform(-9, 9), 2)) for _ in range(120)]
ROWS = [("public" if at < 80 else "private", "news" if at % 2 else "chat") for at in range(120)]


def noisy(spread):
    chance = random.Random(spread)
    return [tuple(round(value + chance.gauss(0, spread), 3) for value in item) for item in GOLD]


def run(values):
    return lines(["id,arousal,valence", *(f"i{at},{item[1]},{item[0]}" for at, item in enumerate(values))])


def gold_file(values):
    rows = (f"i{at},{a},{b},{','.join(ROWS[at])}" for at, (a, b) in enumerate(values))
    return lines(["id,valence,arousal,split,domain", *rows])


@pytest.fixture
def site(site_on_duckdb):
    task = {"type": "regression", "gold": "g.csv", "gold_column": ["valence", "arousal"], "slices": ["domain"]}
    site_on_duckdb.create({"g.csv": gold_file(GOLD)}, tasks=[task | {"metrics": ["rmse", "spearman"]}])
    return site_on_duckdb


def test_boards_slices_and_the_private_split_equal_the_reference_scorers(site):
    for name, spread in (("rough", 2), ("close", 0.3)):
        site.submit(run(noisy(spread)), name, name="run.csv")
    views = [({}, slice(80)), ({"split": "private"}, slice(80, None)), ({"slice": "domain=news"}, slice(1, 80, 2))]
    for view, part in views:
        first, second = site.board(**view)["rows"]
        gold, predicted = GOLD[part], noisy(0.3)[part]
        columns = zip(zip(*gold, strict=True), zip(*predicted, strict=True), strict=True)
        spearman = sum(stats.spearmanr(*pair).statistic for pair in columns) / 2
        assert first["scores"] == pytest.approx(
            {"rmse": root_mean_squared_error(gold, predicted), "spearman": spearman}
        )
        assert (first["system"], first["rank_range"], second["rank"]) == ("close", [1, 1], 2)
    compared = site.get("benchmarks/topics/compare", first="close", second="rough", metric="spearman")
    assert compared["significant"] and compared["difference"] > 0 and compared["items"]


def test_the_plot_is_for_those_who_may_see_the_gold(site):
    token = site.team("Wasps")
    sent = site.submit(run(noisy(1)), token=token, name="run.csv")
    site.api("POST", "benchmarks/topics/reveal")
    assert [len(plot["points"]) for plot in site.get(f"submissions/{sent}/report")["plots"]] == [40, 40]
    assert "<circle" in site.request("GET", f"/submissions/{sent}").text
    assert "plots" not in site.get(f"submissions/{sent}/report", token)
    assert "<circle" not in site.request("GET", f"/submissions/{sent}", token).text


def test_constant_predictions_stand_unranked_on_a_correlation_and_keep_their_error(site):
    site.submit(run([(1, 1)] * 120), "constant", name="run.csv")
    site.submit(run(noisy(1)), "varied", name="run.csv")
    assert [rank for rank, _, _ in site.ranks()] == [1, 2]
    last = site.board(metric="spearman")["rows"][1]
    assert (last["system"], last["rank"], last["score"]) == ("constant", None, None) and "undefined" in last["note"]


@pytest.mark.parametrize("check", ["true", "false"])
@pytest.mark.parametrize("bad", ["abc", "NaN", "inf", "-Infinity", ""])
def test_what_is_no_finite_number_is_refused_with_its_line(site, bad, check):
    values = noisy(1)
    values[5] = (1.5, bad)
    assert [each["line"] for each in site.upload(run(values), status=422, name="r.csv", check=check)["errors"]] == [7]


def test_the_sample_is_a_valid_upload_and_the_downloaded_gold_a_valid_revision(site):
    sample = site.request("GET", "/api/v1/benchmarks/topics/tasks/test/sample", None).data
    assert site.get(f"submissions/{site.submit(sample, name='sample.csv')}")["status"] == "scored"
    gold = site.request("GET", "/api/v1/benchmarks/topics/tasks/test/gold").data
    revision = site.revise(gold.replace(f'"valence": {GOLD[0][0]},'.encode(), b'"valence": 77.5,', 1), name="g.jsonl")
    assert revision["changed_items"] == [{"id": "i0", "before": list(GOLD[0]), "after": [77.5, GOLD[0][1]]}]
