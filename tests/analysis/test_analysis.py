"""The analysis on a site: what it finds, who sees it, and how suspected gold becomes a revision."""

import csv
import random
import threading
from collections import Counter

import httpx
import pytest

from leaderboard import Client
from leaderboard.analysis import lineup, view, work
from leaderboard.benchmarks.record.site import Site
from leaderboard.standings import findings
from leaderboard.web import create_app, waiting
from tests import browser
from tests.analysis.field import analysis, bring_in, changed, honest, truth
from tests.harness import ADMIN, lines
from tests.prerequisites import shared

TRUTH = truth()
RUNS = honest(TRUTH, 5)
UNANIMOUS = [at for at, label in enumerate(TRUTH) if all(run[at] == label for run in RUNS.values())]
GOLD = changed(TRUTH, UNANIMOUS[:3], random.Random(5))
WRONG_IDS = {str(at + 1) for at in UNANIMOUS[:3]}
LISTS = ("hardest", "separating", "suspected_gold", "copies", "close_to_gold", "headroom")


def create(site, task=None, **keys):
    site.create({"gold.txt": lines(GOLD)}, tasks=[{"metrics": ["accuracy"], **(task or {})}], **keys)


def test_what_it_finds(site):
    create(site)
    copy = changed(RUNS["Team 3", "run-3"], UNANIMOUS[-2:], random.Random(0))
    original = bring_in(site, RUNS)[3]
    bring_in(site, {("Magpies", "ours"): copy})
    found = analysis(site)
    assert (found["teams"], found["independent_teams"], found["close_to_gold"]) == (6, 5, [])

    [pair] = found["copies"]
    assert (pair["first"], pair["second"], pair["first_submission"], pair["differing"]) == (
        "Team 3",
        "Magpies",
        original,
        2,
    )
    assert all(copy[int(each["id"]) - 1] == each["answer"] != each["gold"] for each in pair["examples"])

    assert {each["id"] for each in found["suspected_gold"][:3]} == WRONG_IDS
    for each in found["suspected_gold"][:3]:
        at = int(each["id"]) - 1
        assert (each["gold"], each["suggested"], each["agreeing"]) == (GOLD[at], TRUTH[at], 5)

    every = [*RUNS.values(), copy]
    right = [sum(run[at] == label for run in every) / 6 for at, label in enumerate(GOLD)]
    assert [each["score"] for each in found["hardest"]] == pytest.approx(sorted(right)[:100])
    first = found["hardest"][0]
    given = Counter(run[int(first["id"]) - 1] for run in every)
    assert {each["text"]: len(each["submissions"]) for each in first["answers"]} == given
    best = found["separating"][0]
    assert best["better_half"] - best["worse_half"] == pytest.approx(
        max(
            sum((run[at] == label) * (1 if n < 3 else -1) for n, run in enumerate(every)) / 3
            for at, label in enumerate(GOLD)
        )
    )

    votes = [Counter(answers).most_common(1)[0][0] for answers in zip(*RUNS.values(), strict=True)]
    assert found["headroom"] == [
        {
            "split": "public",
            "best_system": site.board()["rows"][0]["score"],
            "majority_vote": pytest.approx(sum(map(str.__eq__, votes, GOLD)) / len(GOLD)),
            "best_answers": pytest.approx(sum(map(bool, right)) / len(GOLD)),
        }
    ]
    assert [len(analysis(site, limit=2)[name]) for name in LISTS[:3]] == [2, 2, 2]


def test_a_teams_many_runs_are_one_voice_and_too_few_teams_list_nothing(site_on_duckdb):
    site = site_on_duckdb
    create(site)
    bring_in(site, {(f"Team {at % 2}", system): run for at, ((_, system), run) in enumerate(RUNS.items())})
    site.submit(TRUTH, "majority", baseline="true")
    found = analysis(site)
    assert found["too_few_teams"] and not any(found[name] for name in LISTS)
    page = site.request("GET", "/benchmarks/topics/analysis").text
    assert "too few teams" in page and "Item " not in page
    bring_in(site, {("Team 9", "last"): honest(TRUTH, 6)["Team 5", "run-5"]})
    assert {each["agreeing"] for each in analysis(site)["suspected_gold"]} == {3}


def test_a_copy_of_a_run_that_was_since_replaced_is_found(site_on_duckdb, monkeypatch):
    site = site_on_duckdb
    create(site)
    original = bring_in(site, RUNS)[0]
    bring_in(
        site, {("Team 0", "run-0"): honest(TRUTH, 6)["Team 5", "run-5"], ("Magpies", "ours"): RUNS["Team 0", "run-0"]}
    )
    assert [each["first_submission"] for each in analysis(site)["copies"]] == [original]
    monkeypatch.setattr(lineup, "MOST_SUBMISSIONS", 6)
    found = analysis(site)
    assert (found["teams"], found["copies"]) == (6, []) and "1 upload" in found["notes"][0]


def test_others_see_it_once_the_gold_is_published_and_no_score_is_hidden(site_on_duckdb):
    site, task = site_on_duckdb, {"metrics": ["accuracy"], "private": 0.5}
    create(site, task, anonymous=True)
    bring_in(site, RUNS)
    team = site.team("Wasps")

    def statuses():
        paths = ("/api/v1/benchmarks/topics/analysis", "/benchmarks/topics/analysis")
        asked = [(path, headers) for path in paths for headers in ({}, {"Authorization": f"Bearer {team}"})]
        return {site.app.test_client().get(path, headers=headers).status_code for path, headers in asked}

    assert analysis(site)["hardest"] and statuses() == {403}
    site.agreeing(site.update, {"gold.txt": lines(GOLD)}, tasks=[task], anonymous=True, publish_gold=True)
    assert statuses() == {403}
    site.api("POST", "benchmarks/topics/reveal")
    assert statuses() == {200}
    assert "/analysis?task=test" in site.request("GET", "/benchmarks/topics/about", None).text
    assert "Preview" not in site.request("GET", "/benchmarks/topics/analysis", None).text
    site.api("POST", "benchmarks/topics/gold", team, 403, data={"accept": min(WRONG_IDS)})


def test_hidden_names_stay_hidden_in_it(site_on_duckdb):
    create(site_on_duckdb, anonymous=True, publish_gold=True)
    bring_in(site_on_duckdb, RUNS | {("Magpies", "run-9"): RUNS["Team 0", "run-0"]})
    assert analysis(site_on_duckdb)["copies"][0]["second"] == "Magpies"
    found = analysis(site_on_duckdb, None)
    assert found["copies"] and not any(name in str(found) for name in ("Magpies", "Team 0", "run-"))


def test_it_is_worked_out_once_with_its_progress_shown(site_on_duckdb, monkeypatch):
    site, calls, may_finish = site_on_duckdb, [], threading.Event()
    create(site)
    bring_in(site, RUNS)

    def held(job, fetch, progress, analyse=work.analyse):
        calls.append(progress(0.4))
        may_finish.wait(30)
        return analyse(job, fetch, progress)

    monkeypatch.setattr(work, "analyse", held)
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(findings, "WORTH_STORING_SECONDS", 0)
    told = []
    with Client("http://localhost", ADMIN, transport=httpx.WSGITransport(app=site.app)) as client:

        def progress(share):
            if not told:
                pinned = site.request("GET", "/benchmarks/topics/analysis", status=302).location
                told.extend([share, pinned, site.submit(TRUTH, "meanwhile")])
                told.append(site.request("GET", pinned, status=202).text)
            may_finish.set()

        found = client.analyse("topics/test", progress=progress)
    share, pinned, meanwhile, waiting_page = told
    assert share == 0.4 and "40% done" in waiting_page and "See today" in site.request("GET", pinned).text
    assert set(found.to_pandas()["id"][:3]) == WRONG_IDS

    site.api("DELETE", f"submissions/{meanwhile}")
    site.app = create_app(Site(site.site.database), owner_token=ADMIN)
    assert analysis(site)["hardest"] == found.hardest and len(calls) == 1


def test_a_process_of_its_own_finds_the_same_after_items_were_dropped(site_on_duckdb, monkeypatch):
    site = site_on_duckdb
    create(site)
    bring_in(site, RUNS)
    dropped = min(WRONG_IDS, key=int)
    site.revise(drop=dropped)
    site.drain()
    here = analysis(site)
    assert {each["id"] for each in here["suspected_gold"][:2]} == WRONG_IDS - {dropped}
    monkeypatch.setattr(view, "_SMALL_ANSWERS", 0)
    monkeypatch.setattr(findings, "_RELEASE", "so that nothing stored is used")
    site.app = create_app(Site(site.site.database), owner_token=ADMIN)
    assert analysis(site) == here


@pytest.mark.long
def test_ticked_suspects_become_a_gold_revision(site_on_duckdb, visit):
    site = site_on_duckdb
    create(site)
    bring_in(site, RUNS)
    *ticked, left = sorted(WRONG_IDS)
    assert "no suggestion" in site.revise(status=409, accept=str(UNANIMOUS[-1] + 1))["detail"]
    page = visit(extra_http_headers={"Authorization": f"Bearer {ADMIN}"}, viewport={"width": 375, "height": 800})
    page.goto("/benchmarks/topics/organise")
    browser.follow(page, "Analysis")
    browser.press(page, "Preview the revision")
    browser.told(page, "No item is ticked")
    browser.follow(page, "Analysis")
    for item in ticked:
        page.get_by_label(f"Item {item}", exact=True).check()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    browser.fill(page, {"Reason": "two slips"})
    browser.press(page, "Preview the revision")
    browser.told(page, "2 changed, 0 added, 0 removed. Nothing is stored yet")
    browser.press(page, "Apply this and score again")
    browser.told(page, "Gold version 2 of test is stored")
    site.drain()
    found = analysis(site)
    assert (found["gold_version"], found["suspected_gold"][0]["id"]) == (2, left)
    assert site.get("benchmarks/topics")["tasks"][0]["gold_versions"][1]["reason"] == "two slips"


def test_dsl2015_with_changed_gold_and_a_copy(site_on_duckdb):
    site, folder, chance = site_on_duckdb, shared("data/dsl2015"), random.Random(0)

    def with_changes(path, count):
        labels = path.read_text().split()
        known, places = set(labels), chance.sample(range(len(labels)), count)
        for at in places:
            labels[at] = chance.choice(sorted(known - {labels[at]}))
        return labels, {str(at + 1) for at in places}

    gold, planted = with_changes(folder / "gold.txt", 100)
    site.create({"gold.txt": lines(gold)}, tasks=[{"metrics": ["accuracy"]}])
    rows = csv.DictReader((folder / "published.tsv").read_text().splitlines(), delimiter="\t")
    runs = {(row["team"], row["system"]): (folder / f"systems/{row['system']}.txt").read_bytes() for row in rows}
    bring_in(site, runs | {("Magpies", "ours"): with_changes(folder / "systems/suki-suki-close-run3.txt", 20)[0]})
    found = analysis(site)
    assert len(planted & {each["id"] for each in found["suspected_gold"][:100]}) >= 50
    assert (found["copies"][0]["first"], found["copies"][0]["second"]) == ("SUKI", "Magpies")
    assert len(found["copies"]) <= 3 and found["close_to_gold"] == []
