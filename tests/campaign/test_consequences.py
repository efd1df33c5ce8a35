"""What an organiser's change does beyond the obvious is said first, or does not happen."""

import pytest

from tests.harness import GOLD, lines, wrong_on

TASKS = [{"slug": "en", "blind": True}, {"slug": "de", "blind": True}]
ASK = {"ask": "true"}


@pytest.fixture
def site(site_on_duckdb):
    return site_on_duckdb


@pytest.mark.parametrize("place", ["json", "data", "query_string"])
def test_one_task_is_revealed_or_archived_wherever_it_is_named(site, place):
    site.create(tasks=TASKS)
    site.api("POST", "benchmarks/topics/reveal", **{place: {"task": "en"}})
    info = site.api("POST", "benchmarks/topics/archive", **{place: {"task": "en"}})
    assert info["status"] == "published"
    assert [(task["revealed"], task["archived"]) for task in info["tasks"]] == [(True, True), (False, False)]


def test_a_reveal_can_ask_first(site):
    site.create(tasks=TASKS)
    assert "cannot be undone" in site.api("POST", "benchmarks/topics/reveal", status=409, query_string=ASK)["detail"]
    assert not any(task["revealed"] for task in site.get("benchmarks/topics")["tasks"])


@pytest.mark.parametrize("apart", [{"archived": True}, {"overall": False}])
def test_a_task_that_comes_to_count_overall_asks_first(site, apart):
    site.create(tasks=[TASKS[0], TASKS[1] | apart])
    site.submit(GOLD, task="en")
    assert "loses its rank" in site.update(tasks=TASKS, status=409, query=ASK)["detail"]
    if "archived" in apart:
        site.api("DELETE", "benchmarks/topics/archive", status=409, query_string=ASK | {"task": "de"})


def test_a_renamed_fact_says_that_its_values_leave_the_board(site):
    before, after = ([{"name": name, "type": "number"}] for name in ("params", "size"))
    site.create(fields=before)
    site.submit(GOLD, params="7")
    assert 'gave as "params" leaves' in site.update(fields=after, status=409, query=ASK)["detail"]
    assert any('gave as "params" leaves' in note for note in site.update(fields=after)["notes"])
    site.update(fields=before)
    assert site.board()["rows"][0]["metadata"] == {"params": 7}


def test_replacing_gold_that_was_published_warns_of_cited_links(site):
    site.create(draft=True)
    site.submit(GOLD)
    for step in ("publish", "unpublish"):
        site.api("POST", f"benchmarks/topics/{step}")
    assert "cite" in site.update({"gold.txt": lines(wrong_on(1))}, status=409, query=ASK)["detail"]


def test_a_disqualified_team_gets_no_rank_by_way_of_an_organiser(site):
    site.create()
    clean, barred = (site.submit(GOLD, name, site.team(name)) for name in ("Ants", "Bees"))
    site.api("PUT", "benchmarks/topics/teams/disqualification", json={"team": "Bees", "reason": "two accounts"})
    site.api("PATCH", f"submissions/{clean}", status=409, json={"team": "Bees"})
    site.upload(wrong_on(1), status=409, team="Bees")
    site.api("PATCH", f"submissions/{barred}", json={"team": "Ants"})
    assert [row["team"] for row in site.board()["rows"]] == ["Ants", "Ants"]


def test_history_as_of_the_last_date_there_is(site):
    site.create()
    site.submit(GOLD)
    assert "The record" in site.request("GET", "/benchmarks/topics/tasks/test/history?as_of=9999-12-31").text


def test_a_revision_takes_a_further_reference_and_names_what_it_ignores(site):
    task = {"type": "generation", "gold": "g.csv", "metrics": ["exact_match"]}
    site.create({"g.csv": b"id,ref1,ref2\n1,one,uno\n2,two,dos\n"}, tasks=[task])
    site.submit(["eins", "two"])
    revised = site.revise(b"id,ref1,ref2,ref3,fixed\n1,one,uno,eins,x\n2,two,dos,zwei,y\n", name="g.csv", reason="more")
    site.drain()
    assert site.ranks() == [(1, "run", 1)]
    assert any('ignored "fixed"' in note for note in revised["notes"])
