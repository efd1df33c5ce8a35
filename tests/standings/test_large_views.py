"""Reports, comparisons and slices of large tasks: worked out once, apart from the web process, and the same."""

import random
import threading

import pytest
from sklearn.metrics import mean_absolute_error

from leaderboard.standings import findings
from leaderboard.web import waiting
from tests.browser import expect
from tests.harness import Harness
from tests.tasks.test_every_type import KINDS, records

CHANCE = random.Random(0)
GOLD = [{"target": CHANCE.random(), "domain": "ab"[at % 2]} for at in range(60)]
RUNS = {name: [each["target"] + CHANCE.gauss(0, noise) for each in GOLD] for name, noise in (("a", 0.1), ("b", 0.3))}


def regression(site):
    task = {"type": "regression", "gold": "gold.jsonl", "metrics": ["mae"], "slices": ["domain"]}
    site.create({"gold.jsonl": records(GOLD)}, tasks=[task])
    first, _ = (site.submit(run, name) for name, run in RUNS.items())
    return first


def views(site, submission):
    return (
        site.board(slice="domain=a"),
        site.get("benchmarks/topics/compare", first="a", second="b", slice="domain=b", limit=5, offset=3),
        site.request("GET", f"/submissions/{submission}?format=json").json,
    )


def restarted(site):
    return Harness(site.site.database, site.processes)


def never(*arguments, **options):
    raise AssertionError("this was worked out again")


@pytest.mark.long
def test_large_work_runs_in_another_process_and_finds_the_same(site_on_duckdb, monkeypatch):
    site, (keys, make_gold, predict) = site_on_duckdb, KINDS["binary"]
    gold = [make_gold(CHANCE) | {"domain": "ab"[at % 2]} for at in range(60)]
    site.create({"gold.jsonl": records(gold)}, tasks=[keys | {"gold": "gold.jsonl", "slices": ["domain"]}])
    for system, skill in (("b", 0.2), ("a", 0.6)):
        submission = site.submit(records(predict(each, skill, CHANCE) for each in gold), system, name="run.jsonl")
    monkeypatch.setattr(findings, "WORTH_STORING_SECONDS", 3600)
    here = views(site, submission)
    monkeypatch.setattr(findings, "LARGE_ITEMS", 10)
    monkeypatch.setattr("leaderboard.standings.item_work.unpack_predictions", never)
    assert views(restarted(site), submission) == here


def test_what_took_long_is_not_worked_out_again_even_after_a_restart(site, monkeypatch):
    submission = regression(site)
    monkeypatch.setattr(findings, "WORTH_STORING_SECONDS", 0)
    first = views(site, submission)
    expected = mean_absolute_error([each["target"] for each in GOLD[::2]], RUNS["a"][::2])
    assert first[0]["rows"][0]["score"] == pytest.approx(expected)
    monkeypatch.setattr(findings, "run", never)
    assert views(site, submission) == first
    assert views(restarted(site), submission) == first
    site.api("DELETE", "benchmarks/topics", query_string={"confirm": "topics"})


def test_a_stranger_gets_nothing_of_what_was_worked_out_for_an_organiser(site_on_duckdb):
    site, submission = site_on_duckdb, regression(site_on_duckdb)
    assert site.request("GET", f"/submissions/{submission}?format=json").json["plots"]
    assert site.get("benchmarks/topics/compare", first="a", second="b")["items"]
    assert "plots" not in site.request("GET", f"/submissions/{submission}?format=json", None).json
    assert site.get("benchmarks/topics/compare", None, first="a", second="b")["items"] == []


def test_a_page_that_must_wait_says_so_holds_nobody_up_and_then_shows_itself(site_on_duckdb, visit, monkeypatch):
    site, go_on, calls, run = site_on_duckdb, threading.Event(), [], findings.run
    regression(site)

    def slowly(*arguments, **options):
        calls.append(arguments[1])
        go_on.wait()
        return run(*arguments, **options)

    monkeypatch.setattr(findings, "run", slowly)
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0.2)
    page = visit()
    try:
        assert page.goto("/benchmarks/topics?slice=domain%3Da").status == 202
        expect(page.get_by_role("heading", name="This page is being worked out")).to_be_visible()
        site.request("GET", "/benchmarks/topics?slice=domain%3Da", status=202)
        site.request("GET", "/benchmarks/topics", status=200)
    finally:
        go_on.set()
    expect(page.get_by_role("link", name="a", exact=True).first).to_be_visible()
    assert len(calls) == len(set(calls))


def test_work_that_failed_is_tried_again(site_on_duckdb, monkeypatch):
    regression(site_on_duckdb)
    with monkeypatch.context() as patch:
        patch.setattr(findings, "run", never)
        site_on_duckdb.board(slice="domain=a", status=500)
    assert len(site_on_duckdb.board(slice="domain=a")["rows"]) == 2
