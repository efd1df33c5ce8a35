"""One team's deadline, one late upload, edits after the deadline, practice, and a scheduled reveal."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaderboard.benchmarks.record.site import Site
from leaderboard.schedule import reveals
from tests.accounts import people
from tests.harness import GOLD, lines, wrong_on

CLOSES = "2025-03-02"
SHUFFLED = random.Random(1).choices("abc", k=200)


def extend(site, team, closes, status=None, **more):
    return site.api("PUT", "benchmarks/topics/deadline", status=status, json={"closes": closes, "team": team, **more})


def accept(site, submission, status=None, reason="our server was down"):
    return site.api("PUT", f"submissions/{submission}/on-time", status=status, json={"reason": reason})


def schedule(site, at, status=None, **more):
    return site.api("PUT", "benchmarks/topics/reveal/schedule", status=status, json={"at": at, **more})


def practice(site, per_day, status=None, **more):
    return site.api("PUT", "benchmarks/topics/practice", status=status, json={"per_day": per_day, **more})


def systems(site, **view):
    return [system for _, system, _ in site.ranks(**view)]


def audit(site):
    return people.words(site.request("GET", "/benchmarks/topics/organise/audit"))


def revealed(site):
    reveals.run_due(site.site)
    return [task["slug"] for task in site.get("benchmarks/topics", None)["tasks"] if task["revealed"]]


def test_an_extension_holds_for_one_team_and_changes_no_permalink(site):
    site.create(closes=CLOSES)
    ants, bees = site.team("Ants", "topics"), site.team("Bees", "topics")
    site.clock.advance(days=2)
    site.submit(wrong_on(2), "before", ants)
    site.submit(GOLD, "rival", bees)
    cited = site.board()
    assert "must be later" in extend(site, "Ants", "2025-03-01", 422)["detail"]
    extend(site, "Nobody", "2025-03-04", 404)
    extend(site, "Ants", "2025-03-04", reason="a flood")
    assert "test for Ants 2025-03-04 23:59 UTC: a flood" in audit(site)
    assert [site.upload(GOLD, token, check="true")[0]["late"] for token in (ants, bees)] == [False, True]
    own = [site.get("benchmarks/topics", token)["tasks"][0]["your_deadline"] for token in (ants, bees, None)]
    assert own == ["2025-03-04T23:59:59.999999Z", None, None]
    site.submit(wrong_on(1), "during", ants)
    site.clock.advance(days=2)
    site.submit(GOLD, "after", ants)
    assert systems(site) == ["during", "before"]
    assert site.board(revision=cited["revision"])["rows"] == cited["rows"] == []

    extended = site.board()
    assert "2 submissions to test would leave the board as late." in extend(site, "Ants", None)["notes"]
    assert systems(site) == [] and site.get("benchmarks/topics/extensions") == []
    assert site.board(revision=extended["revision"])["rows"] == extended["rows"]


def test_the_reveal_ends_an_extension_and_a_later_one_asks(site):
    site.create(closes="2025-04-01", blind=True)
    ants = site.team("Ants", "topics")
    extend(site, "Ants", "2025-04-05")
    site.api("PUT", "benchmarks/topics/deadline", json={"closes": "2025-04-09"})
    site.submit(wrong_on(3), "blind", ants)
    site.team("Bees", "topics")
    extend(site, "Bees", "2025-04-20")
    asked = site.request("POST", "/benchmarks/topics/organise/reveal", status=409, data={"confirmed": "true"})
    assert "The extension of Bees in test ends now." in asked.text
    assert "The extension of Ants in test ends now." in site.api("POST", "benchmarks/topics/reveal")["notes"]
    site.submit(GOLD, "informed", ants)
    assert systems(site) == ["blind"]
    assert "has seen its final scores" in extend(site, "Ants", "2025-04-05", 409)["detail"]


def test_a_team_that_still_uploads_cannot_steer_a_task_that_is_revealed(site_on_duckdb):
    site, tasks = site_on_duckdb, [{"slug": "a", "gold": "a.txt"}, {"slug": "b", "gold": "b.txt"}]
    other = SHUFFLED[::-1]
    files = {"a.txt": lines(SHUFFLED), "b.txt": lines(other)}
    site.create(files, closes=CLOSES, tasks=[task | {"private": 0.5} for task in tasks])
    ants = site.team("Ants", "topics")
    final = site.submit(wrong_on(10, SHUFFLED), "one", ants, task="a")
    site.submit(wrong_on(60, SHUFFLED), "two", ants, task="a")
    site.submit(wrong_on(190, other), "one", ants, task="b")
    extend(site, "Ants", "2025-03-09", task="b")
    site.clock.advance(days=3)
    site.api("POST", "benchmarks/topics/reveal?task=a")
    steering = site.submit(other, "two", ants, task="b")
    site.api("PUT", f"submissions/{steering}/pick", ants)
    assert [row["submissions"] for row in site.board(split="private")["rows"]] == [{"a": final, "b": steering}]


def test_a_late_upload_is_accepted_with_its_true_date(site):
    site.create(closes=CLOSES, blind=True)
    ants = site.team("Ants")
    on_time = site.submit(wrong_on(3), "early", ants)
    site.clock.advance(days=2)
    late, other = site.submit(wrong_on(1), "late", ants), site.submit(GOLD, "later", ants)
    cited = site.board()
    accept(site, on_time, 409)
    accept(site, late, 422, reason=" ")
    accepted = accept(site, late)
    assert (accepted["late"], accepted["accepted_late"], accepted["submitted_at"][:10]) == (False, True, "2025-03-03")
    assert systems(site) == ["late", "early"] and f"submission {late} of Ants: our server was down" in audit(site)
    assert site.board(revision=cited["revision"])["rows"] == cited["rows"]
    site.api("DELETE", f"submissions/{late}/on-time")
    site.api("POST", "benchmarks/topics/reveal")
    assert "changes final ranks" in accept(site, other, 409)["detail"] and systems(site) == ["early"]


def test_no_exception_ranks_what_a_twin_has_shown_unasked(site_on_duckdb):
    site = site_on_duckdb
    tasks = [{"blind": True, "closes": CLOSES}, {"slug": "twin", "opens": "2025-03-05"}]
    site.create({"gold.txt": lines(SHUFFLED)}, tasks=tasks)
    ants = site.team("Ants", "topics")
    site.team("Bees", "topics")
    assert "twin has the gold of test" in extend(site, "Bees", "2025-03-06", 409)["detail"]
    extend(site, "Bees", "2025-03-04")
    site.clock.advance(days=2)
    innocent = site.submit(wrong_on(9, SHUFFLED), "innocent", ants, task="test")
    site.clock.advance(days=3)
    informed = site.submit(SHUFFLED, "informed", ants, task="test")
    site.clock.advance(days=3)
    accept(site, innocent)
    tasks[0]["closes"] = "2025-03-07"
    for refusal in (
        accept(site, informed, 409),
        extend(site, "Ants", "2025-03-07", 409),
        extend(site, None, "2025-03-07", 409, task="test"),
        site.update({"gold.txt": lines(SHUFFLED)}, 409, tasks=tasks),
    ):
        assert "twin has the gold of test, and was open when a late upload was made" in refusal["detail"]
    assert systems(site, task="test") == ["innocent"]


def test_a_twin_is_not_revealed_or_practised_on_while_one_team_still_runs(site_on_duckdb):
    site = site_on_duckdb
    site.create({"gold.txt": lines(SHUFFLED)}, closes=CLOSES, blind=True, tasks=[{}, {"slug": "twin"}])
    site.team("Ants", "topics")
    site.api("PUT", "benchmarks/topics/deadline", json={"closes": "2025-03-04", "task": "test"})
    assert "twin has the gold of test" in schedule(site, "2025-03-03", 409, task="twin")["detail"]
    schedule(site, "2025-03-05", task="twin")
    extend(site, "Ants", "2025-03-08", task="test")
    site.clock.advance(days=5)
    assert revealed(site) == []
    assert "A reveal is due, and waits" in site.request("GET", "/benchmarks/topics/organise").text
    site.api("POST", "benchmarks/topics/reveal?task=twin", status=409)
    site.clock.advance(days=3)
    assert revealed(site) == ["twin"]
    practice(site, 5, task="twin")
    assert "Practice on twin" in extend(site, "Ants", "2025-03-20", 409, task="test")["detail"]
    practice(site, None)
    site.agreeing(extend, site, "Ants", "2025-03-20", task="test")
    assert "Practice on twin" in practice(site, 5, 409, task="twin")["detail"]


def test_a_team_edits_its_description_and_links_after_the_reveal(site):
    site.create(closes=CLOSES, blind=True)
    ants = site.team("Ants")
    path = f"submissions/{site.submit(GOLD, 'svm', ants, code_url='https://example.org/old')}"
    site.clock.advance(days=9)
    site.api("POST", "benchmarks/topics/reveal")
    cited = site.board()
    site.api("PATCH", path, site.team("Bees"), 403, json={"description": "theirs"})
    site.api("PATCH", path, ants, 422, json={"system": "renamed", "paper_url": "javascript:x"})
    edited = site.api("PATCH", path, ants, json={"description": "An SVM", "paper_url": "https://example.org/paper"})
    assert (edited["system"], edited["description"], edited["code_url"]) == ("svm", "An SVM", "https://example.org/old")
    site.api("PATCH", path, ants, json={"code_url": ""})
    [row] = site.board(None)["rows"]
    assert (row["rank"], row["paper_url"], row["code_url"]) == (1, "https://example.org/paper", "")
    assert site.board(revision=cited["revision"])["rows"] == cited["rows"]


def test_practice_has_its_own_daily_quota_and_never_touches_the_official_board(site):
    site.create({"gold.txt": lines(SHUFFLED)}, max_total=2, practice_per_day=2, tasks=[{"private": 0.5}])
    ants = site.team("Ants", "topics")
    official = wrong_on(50, SHUFFLED)
    site.submit(official, "svm", ants)
    site.api("POST", "benchmarks/topics/grants", json={"team": "Ants", "uploads": 1})
    site.api("POST", "benchmarks/topics/reveal")

    def official_record():
        boards = [
            site.board(None, split=split) | {"revision": 0, "permalink": 0, "caption": 0}
            for split in ("public", "private")
        ]
        history = site.get("benchmarks/topics/history", None)["records"]
        return boards, history, site.api("POST", "sql", json={"query": "FROM scores ORDER BY ALL"})["rows"]

    before = official_record()
    assert site.upload(SHUFFLED, ants, check="true")[0]["practice"]
    first = site.submit(SHUFFLED, "svm", ants)
    site.submit(wrong_on(1, SHUFFLED), "svm", ants)
    assert site.get(f"submissions/{first}", ants).items() >= {"practice": True, "late": True}.items()
    assert site.get(f"submissions/{first}", ants)["private_scores"]["accuracy"] == 1
    assert "2 practice uploads a day" in site.upload(wrong_on(2, SHUFFLED), ants, 429)["detail"]
    site.submit(SHUFFLED, "svm", ants)  # a repeat is free
    site.upload(official, ants, 429, system="svm")
    site.clock.advance(days=1)
    last = wrong_on(2, SHUFFLED)
    site.submit(last, "svm", ants)
    assert official_record() == before
    assert "for practice" in accept(site, first, 409)["detail"]
    site.api("PUT", f"submissions/{first}/pick", status=409)

    # Opening the task again ranks none of them, and finds the evaluation's quota as it was.
    site.agreeing(site.api, "PUT", "benchmarks/topics/deadline", json={"closes": None})
    assert official_record()[1:] == before[1:]
    assert site.get("benchmarks/topics/grants")[0]["unused"] == 1
    assert not site.upload(last, ants, system="svm")[0]["late"]
    site.upload(wrong_on(3, SHUFFLED), ants)
    site.upload(wrong_on(4, SHUFFLED), ants, 429)


@pytest.mark.both_databases
def test_a_scheduled_reveal_happens_once_and_waits_for_an_extension(site):
    site.create(closes=CLOSES, blind=True)
    site.submit(GOLD, token=site.team("Ants"))
    assert "in the past" in schedule(site, "2025-02-01", 422)["detail"]
    assert "is open until" in schedule(site, "2025-03-02T12:00", 422)["detail"]
    site.api("POST", "benchmarks/topics/reveal", status=422, json={"at": "2025-03-03"})
    schedule(site, "2025-03-02T23:59")
    schedule(site, None)
    site.clock.advance(days=2)
    assert revealed(site) == []

    schedule(site, "2025-03-04T09:00")
    assert "waits for this team" in extend(site, "Ants", "2025-03-05")["notes"][0]
    assert "until 2025-03-05" in schedule(site, "2025-03-04T09:00")["notes"][-1]
    assert site.get("benchmarks/topics", None)["tasks"][0]["reveals_at"].startswith("2025-03-04")
    assert site.get("benchmarks/topics")["tasks"][0]["reveals_at"].startswith("2025-03-05")
    site.clock.advance(days=2)
    assert revealed(site) == [] and site.ranks(None) == [(None, "run", None)]
    site.clock.advance(days=1)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(reveals.run_due, [Site(site.site.database, clock=site.clock) for _ in range(3)]))
    assert site.ranks(None) == [(1, "run", 1)] and audit(site).count("the schedule reveal test") == 1
    assert [each["text"] for each in site.get("benchmarks/topics/announcements")] == [
        "The results of test are revealed."
    ]
