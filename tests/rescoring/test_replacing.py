"""A published task that no team has submitted to is replaced or removed, and every permalink stays whole."""

import random

import pytest

from leaderboard.accounts.viewer import ADMIN
from leaderboard.errors import Conflict
from leaderboard.files import Upload
from leaderboard.submissions import accept
from leaderboard.submissions.intake import UploadRequest
from tests.accounts import people
from tests.campaign import route_walk
from tests.campaign.test_lifecycle import everything_stored
from tests.harness import GOLD, Harness, lines, wrong_on

WRONG = [label.replace("a", "oldmark") for label in GOLD[::-1]]
RIGHT = random.Random(2).choices("xyz", k=200)
PRACTICE = {"slug": "practice"}
TEST = {"slug": "test", "gold": "test.txt"}


def running(site, gold=WRONG, **test):
    site.create({"test.txt": lines(gold)}, tasks=[PRACTICE, TEST | test])
    token = site.team("Ants", "topics")
    site.submit(wrong_on(2), "svm", token, task="practice")
    return token


def replaced(site, gold=RIGHT, status=None, **test):
    return site.update({"test.txt": lines(gold)}, status, tasks=[PRACTICE, TEST | test])


def permalinks(site):
    views = [{"revision": site.board(task="practice")["revision"], "task": task} for task in ("practice", "test", "")]
    return lambda reader=site: [reader.board(None, **view) for view in views]


def test_a_task_that_has_not_opened_gets_another_gold_type_split_and_slug(site):
    token = running(site, opens="2025-04-01")
    cited = permalinks(site)
    before = cited()
    assert "replaced the task test" in replaced(site, opens="2025-04-01", private=0.5)["notes"]
    task = site.get("benchmarks/topics")["tasks"][1]
    assert (task["items"], task["private_items"], [each["version"] for each in task["gold_versions"]]) == (
        200,
        100,
        [1],
    )
    assert "has 4 items, in the place of 200" in replaced(site, RIGHT[:4], 409, opens="2025-04-01")["detail"]
    numbers = [at * 37 % 101 for at in range(100)]
    site.agreeing(replaced, site, numbers, slug="final", type="regression", metrics=["rmse"], overall=False)
    assert [task["slug"] for task in site.get("benchmarks/topics")["tasks"]] == ["practice", "final"]
    site.board(task="test", status=404)
    assert cited() == before == cited(Harness(site.site.database, {}))
    assert site.get("benchmarks/topics/announcements") == []

    site.submit(numbers, "svm", token, task="final")
    assert site.ranks(task="final") == [(1, "svm", 0)]
    assert "cannot be removed" in site.update(status=422, tasks=[PRACTICE])["detail"]
    assert "cannot change" in replaced(site, RIGHT, 422, slug="final")["detail"]
    site.api("DELETE", "benchmarks/topics?confirm=topics", status=204)
    assert not any("oldmark" in each for each in everything_stored(site))


@pytest.mark.both_databases
def test_its_baselines_and_corrections_stay_with_the_past(site):
    token = running(site, closes="2025-03-02")
    baseline = site.submit(WRONG, "baseline", task="test", baseline="true")
    site.submit(GOLD, "baseline", task="practice", baseline="true")
    site.revise(wrong_on(1, WRONG), task="test")
    site.drain()
    site.api("PUT", "benchmarks/topics/deadline", json={"team": "Ants", "closes": "2025-03-09"})
    site.upload(wrong_on(2, WRONG), system="still queued", task="test", baseline="true")
    in_flight = accept.read(site.site, ADMIN, "topics", UploadRequest(Upload("run.txt", lines(WRONG)), task="test"))
    cited = permalinks(site)
    before = cited()

    refusal = replaced(site, status=409, closes="2025-03-02")["detail"]
    assert "the 1 correction" in refusal and "2 submissions to test, by organisers, would leave" in refusal
    site.agreeing(replaced, site, closes="2025-03-02")
    assert not site.step() and site.ranks(task="test") == []
    with pytest.raises(Conflict, match="was replaced"):
        accept.store(site.site, in_flight)
    site.get(f"submissions/{baseline}", status=404)
    assert site.get("benchmarks/topics/announcements")[0]["text"].startswith("The task test is replaced.")

    site.clock.advance(days=3)
    site.submit(RIGHT, "svm", token, task="test")
    assert site.revise(wrong_on(2, RIGHT), task="test")["version"] == 2
    site.drain()
    assert site.ranks(task="test") == [(1, "svm", 0.99)] and site.ranks(task="test", gold=1) == [(1, "svm", 1)]
    assert site.ranks()[0][:2] == (1, "svm")
    assert cited() == before == cited(Harness(site.site.database, {}))


@pytest.mark.long
@pytest.mark.parametrize("removed", [False, True])
def test_no_past_page_breaks_or_shows_more_than_it_did(site_on_duckdb, removed):
    site = site_on_duckdb
    table = lines(["label,kind", *(f"{label},{'uv'[at % 2]}" for at, label in enumerate(WRONG * 8))])
    old = {"gold": "old.csv", "slices": ["kind"], "opens": "2025-04-01", "publish_gold": True}
    site.create({"old.csv": table}, tasks=[PRACTICE, TEST | old])
    site.submit(GOLD, "svm", site.team("Ants"), task="practice")
    for system, errors in (("one", 3), ("two", 9)):
        last = site.submit(wrong_on(errors, WRONG * 8), system, task="test", baseline="true")
    revision = site.board(task="practice")["revision"]
    if removed:
        site.agreeing(site.update, tasks=[PRACTICE])
    else:
        site.agreeing(replaced, site, publish_gold=True)
    site.clock.advance(days=60)
    arguments = {"benchmark": ["topics"], "task": ["practice", "test"], "submission_id": [1, last], "team_id": [1]}
    query = {"revision": revision, "first": "one", "second": f"#{last}", "start": "2025-02-01", "end": "2025-06-01"}
    rules = [rule for rule in site.app.url_map.iter_rules() if "GET" in rule.methods and rule.arguments]
    seen = {}
    for who, person in (("stranger", people.Person(site.app)), ("organiser", people.organiser(site))):
        paths = [
            path
            for rule in rules
            if rule.arguments <= arguments.keys()
            for path in route_walk.paths(site.app, rule, arguments)
        ]
        seen[who] = {path: route_walk.readable(person.client.get(path, query_string=query)) for path in paths}
        assert [path for path, reply in seen[who].items() if reply.startswith("5")] == []
        assert all(seen[who][f"/benchmarks/topics{each}"].startswith("200") for each in ("", "/tasks/test/compare"))
    assert any("oldmark" in reply for reply in seen["organiser"].values())
    assert [path for path, reply in seen["stranger"].items() if "oldmark" in reply] == []


def test_what_would_give_the_new_gold_away_asks(site_on_duckdb):
    site = site_on_duckdb
    running(site, RIGHT, publish_gold=True)
    assert "was published as that of test" in replaced(site, status=409, private=0.5)["detail"]
    assert "in the order of their gold" in replaced(site, sorted(RIGHT), 409, blind=True)["detail"]
    site.agreeing(replaced, site, sorted(RIGHT), blind=True)
    replaced(site, sorted(RIGHT, reverse=True), 409, blind=True)  # what was agreed was of other gold

    site.api("POST", "benchmarks/topics/reveal")
    other = RIGHT[::-1]
    tasks = [PRACTICE, TEST | {"blind": True, "closes": "2025-06-01"}, {"slug": "twin", "gold": "test.txt"}]
    assert "twin has the gold of test" in site.update({"test.txt": lines(other)}, 409, tasks=tasks)["detail"]
    replaced(site, other, blind=True)
    assert not site.get("benchmarks/topics")["tasks"][1]["revealed"]


def test_a_file_that_is_sent_again_replaces_nothing(site_on_duckdb):
    site = site_on_duckdb
    running(site, RIGHT, private=0.5)
    site.revise(wrong_on(3, RIGHT), task="test")
    for gold in (RIGHT, wrong_on(3, RIGHT)):
        assert "the rules are unchanged" in replaced(site, gold, private=0.5)["notes"]
    assert len(site.get("benchmarks/topics")["tasks"][1]["gold_versions"]) == 2
