"""In a browser: a board keeps its view, says what it shows, and answers ordinary input with its form."""

import json
import re

import pytest

from tests.accounts import people
from tests.browser import expect, fill, follow, press, told
from tests.harness import GOLD, lines, wrong_on

SIZE = [{"name": "params", "type": "number"}]
TWO_TASKS = [{"slug": "one"}, {"slug": "two"}]
NUMBERS = {"type": "regression", "gold": "numbers.txt", "metrics": ["rmse"]}
BOARD = "/benchmarks/topics"


def sized(params):
    return {"metadata": json.dumps({"params": params})}


def systems(page):
    return expect(page.locator("table.board tbody th a"))


def choose(page, label, value):
    page.get_by_role("combobox", name=label).select_option(value)
    press(page, "Show")


def tab(page, name):
    page.get_by_role("navigation", name="Tasks").get_by_role("link", name=name).click()


def exported(page):
    return page.request.get(page.get_by_role("link", name="Markdown").get_attribute("href")).text()


def badge(page, query):
    reply = page.goto(f"{BOARD}/badge.svg?{query}")
    assert (reply.status, reply.headers["content-type"]) == (200, "image/svg+xml; charset=utf-8")
    return page.locator("svg").get_attribute("aria-label")


def teams_of_several_systems(site):
    """The row of Ants is made of big in one task and small in the other. Its third system has no row."""
    site.create(tasks=TWO_TASKS, fields=SIZE, rows="team")
    ants, bees = site.team("Ants"), site.team("Bees")
    runs = [
        (ants, "big", "70B", 0, 5),
        (ants, "small", "1B", 5, 0),
        (ants, "spare", "2B", 4, 4),
        (bees, "mid", "7B", 2, 2),
    ]
    for token, system, params, *errors in runs:
        for task, count in zip(("one", "two"), errors, strict=True):
            site.submit(wrong_on(count), system, token, task=task, **sized(params))


@pytest.mark.long
def test_a_teams_row_of_several_systems(site_on_duckdb, visit):
    teams_of_several_systems(site_on_duckdb)
    page = visit()
    page.goto(BOARD)
    expect(page.locator("tbody tr").first).to_contain_text("70B / 1B")
    assert site_on_duckdb.board()["rows"][0]["metadata"] == {"params": 70e9}
    follow(page, "Trade-offs")
    expect(page.locator("tbody th")).to_have_text(["mid", "big / small"])
    assert "big / small (Ants): 1.0000, params 70B" in page.locator("circle title").all_text_contents()

    follow(page, "Ranking")
    fill(page, {"Search": "spare"})
    press(page, "Show")
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"spare\s*not ranked.*0\.6000", re.DOTALL)])
    follow(page, "Compare")
    choose(page, "First", "spare (Ants)")
    expect(page.locator(".tiles")).to_contain_text("0.6000 against 0.8000")

    assert badge(page, "system=small").endswith("1.0000 · rank 1 of 2, in the row of Ants")
    assert badge(page, "team=Bees").endswith("0.8000 · rank 2 of 2")
    assert badge(page, "system=spare").endswith("0.6000 · not ranked")
    assert badge(page, "team=Wasps").endswith('no team "Wasps" on this board')
    assert "is no condition" in badge(page, "where=8B")
    unknown = page.request.get("/benchmarks/nothing/badge.svg")
    assert (unknown.status, unknown.headers["content-type"]) == (404, "image/svg+xml; charset=utf-8")


@pytest.mark.long
def test_a_corrected_size_holds_in_every_task(site_on_duckdb, visit):
    site = site_on_duckdb
    site.create(tasks=TWO_TASKS, fields=SIZE)
    token = people.signed_up(site, "ann", "Ants").token()
    first, second = (site.submit(GOLD, "net", token, task=task, **sized("70B")) for task in ("one", "two"))
    page = visit()
    page.goto("/sign-in")
    fill(page, {"User name": "ann", "Password": people.PASSWORD})
    press(page, "Sign in")

    def correct(params, *, only_here):
        page.goto(f"/submissions/{first}")
        page.get_by_text("Manage this submission").click()
        page.locator("[name=field-params]").fill(params)
        page.get_by_label("Only here").set_checked(only_here)
        press(page, "Correct the facts")
        told(page, "has the facts")

    correct("7B", only_here=False)
    page.goto(f"{BOARD}?where=params<=8B")
    expect(page.locator("td.rank")).to_have_text("1")
    correct("6B", only_here=True)
    assert site.get(f"submissions/{second}")["metadata"] == {"params": 7e9}


@pytest.mark.long
def test_a_permalink_keeps_its_fields_zone_and_tracks_and_leads_on_to_todays(site_on_duckdb, visit):
    site = site_on_duckdb
    site.create(fields=SIZE, tracks=["closed", "open"])
    for errors, (system, params) in enumerate([("large", "70B"), ("small", "7B")]):
        site.submit(wrong_on(errors), system, track="open", **sized(params))
    page = visit()
    page.goto(f"{BOARD}?track=open&metric=f1_macro&sort=params&where=params>1B")
    page.get_by_role("link", name="Cite this board").click()
    cited, table = page.url, page.locator("table.board").inner_text()
    assert all(text in table for text in ("70B", "2025-03-01")) and table.index("small") < table.index("large")

    site.api("PATCH", "benchmarks/topics/tracks", json={"track": "open", "name": "free"})
    renamed = {"fields": [{"name": "size", "type": "number"}], "tracks": ["closed", "free"]}
    site.update(timezone="Pacific/Kiritimati", tasks=[{"metrics": ["accuracy"]}], **renamed)
    page.goto(cited)
    assert page.locator("table.board").inner_text() == table
    expect(page.get_by_role("combobox", name="Track")).to_have_value("open")
    follow(page, "History")
    expect(page.locator("tbody time").first).to_have_text("2025-03-01")
    follow(page, "Trade-offs")
    expect(page.locator("tbody th")).to_have_text(["small", "large"])

    page.goto(cited)
    follow(page, "See today's")
    systems(page).to_have_text(["large", "small"])
    expect(page.locator("tbody time").first).to_have_text("2025-03-02")
    assert page.url.endswith("?split=public&track=free")
    page.goto(f"{BOARD}?track=open")
    expect(page.get_by_role("combobox", name="Track")).to_have_value("free")


def test_history_does_not_change_the_split_of_a_revealed_board(site_on_duckdb, visit):
    site = site_on_duckdb
    items = lines(["id,split", *(f"{at},{'public' if at <= 5 else 'private'}" for at in range(1, 11))])
    site.create({"items.csv": items}, tasks=[{"items": "items.csv"}])
    site.submit(wrong_on(3, start=5), "overfit", site.team("Ants"))
    site.submit(wrong_on(1), "winner", site.team("Bees"))
    site.api("POST", "benchmarks/topics/reveal")
    page = visit()
    page.goto(BOARD)
    follow(page, "History")
    expect(page.locator(".toolbar")).to_contain_text("public split")
    choose(page, "Follow a team", "Bees")
    follow(page, "Ranking")
    systems(page).to_have_text(["winner", "overfit"])


@pytest.mark.long
def test_the_view_is_kept_and_said(site_on_duckdb, visit):
    site = site_on_duckdb
    tasks = [task | {"metrics": ["f1_macro", "f1_micro"]} for task in TWO_TASKS]
    site.create(tasks=tasks, tracks=["closed", "open"], fields=SIZE)
    runs = [("shut", "closed", "1B"), ("huge", "open", "70B"), ("tall", "open", "7B"), ("wide", "open", "3B")]
    for errors, (system, track, params) in enumerate(runs):
        for task in ("one", "two"):
            site.submit(wrong_on(errors), system, task=task, track=track, **sized(params))
    page = visit()
    ranking = expect(page.locator("th.ranking"))
    page.goto(f"{BOARD}/tasks/one?average=micro")
    fill(page, {"Search": "tall"})
    press(page, "Show")
    assert "average=micro" in page.url
    ranking.to_contain_text(re.compile("micro", re.IGNORECASE))

    page.goto(BOARD)
    choose(page, "Average", "micro")
    tab(page, "one")
    ranking.to_contain_text(re.compile("macro", re.IGNORECASE))  # the score of its column on the overall board
    choose(page, "Track", "open")
    tab(page, "two")
    tab(page, "Overall")
    ranking.to_have_text("Micro average")

    page.goto(f"{BOARD}/compare")
    choose(page, "Track", "open")
    told(page, '"shut" is not in this view: open track')
    fill(page, {"Only": "Params ≤ 8B"})
    press(page, "Show")
    expect(page.locator(".card h2 bdi")).to_have_text([re.compile("tall"), re.compile("wide")])

    view = "open track, only Params ≤ 8B"
    for name in ("Compare", "Pairwise", "History", "Changes", "Ranking"):
        follow(page, name)
        assert view in exported(page)
    fill(page, {"Search": "wide"})
    press(page, "Show")
    assert "holds “wide”" in exported(page) and "**" not in exported(page)
    snippets = page.locator("details pre").all_text_contents()
    assert view in badge(page, re.search(r"\?(.*)\)", snippets[0])[1])
    page.goto(re.search('src="(.*?)"', snippets[1])[1])
    told(page, f"{view}, only rows that hold “wide”")


@pytest.mark.long
def test_a_mistake_keeps_the_form_and_says_what_to_type(site_on_duckdb, visit):
    site = site_on_duckdb
    tasks = [{"slug": "one"}, NUMBERS | {"slug": "two"}]
    site.create({"numbers.txt": lines(range(10))}, tasks=tasks, tracks=["closed", "open"], fields=SIZE)
    site.submit(GOLD, "net", task="one", track="open", **sized("7B"))
    page = visit()
    page.goto(f"{BOARD}/tasks/one?track=open&q=net")
    for typed in ("8B", "size<=8B"):
        fill(page, {"Only": typed})
        press(page, "Show")
        told(page, "as in params<=8B")
        expect(page.get_by_label("Only")).to_have_value(typed)
    fill(page, {"Only": "params≤8B"})
    press(page, "Show")
    systems(page).to_have_text(["net"])
    expect(page.get_by_label("Search")).to_have_value("net")

    tab(page, "Overall")
    expect(page.locator("main")).to_contain_text("There is no overall board")
    follow(page, "one")
    expect(page.get_by_role("combobox", name="Track")).to_have_value("open")
    for query in ("track=gone", "metric=gone", "sort=gone", "as_of=yesterday", "revision=999", "limit=-1", "group=x"):
        assert page.goto(f"{BOARD}/tasks/one?{query}").status in (404, 422)
        expect(page.get_by_role("alert")).to_be_visible()
        fill(page, {"As of": ""})
        press(page, "Show")
        systems(page).to_have_text(["net"])

    site.create(slug="masked", anonymous=True, fields=SIZE)
    page.goto("/benchmarks/masked")
    expect(page.get_by_label("Search")).to_be_visible()
    assert page.get_by_label("Only").count() == page.get_by_role("link", name="Trade-offs").count() == 0


@pytest.mark.long
def test_errors_reported_scores_and_many_systems(site_on_duckdb, visit):
    site = site_on_duckdb
    site.create({"numbers.txt": lines(range(10))}, tasks=[NUMBERS], fields=SIZE, publish_gold=True)
    for at in range(1, 14):
        site.upload([value + at / 4 for value in range(10)], system=f"off-{at}", **sized(at))
    site.drain()
    site.import_table("team,system,metric,value,source\nAnts,paper,rmse,0.1,Table 3\n")
    site.api("PATCH", "submissions/14", json={"metadata": {"params": 20}})
    page = visit()
    page.goto(f"{BOARD}/plot")
    expect(page.locator("tbody tr", has_text="paper")).to_contain_text("0.1000†")

    follow(page, "Pairwise")
    expect(page.locator(".pager")).to_contain_text("1 to 10 of 13 systems")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("tbody th bdi")).to_have_text([re.compile(f"off-{at}") for at in (11, 12, 13)])
    choose(page, "Systems at once", "20")
    expect(page.locator("tbody tr")).to_have_count(13)
    whole, last = (site.get("benchmarks/topics/pairwise", **query)["cells"] for query in ({"top": 20}, {"offset": 10}))
    assert last == [cells[10:] for cells in whole[10:]]

    follow(page, "Compare")
    expect(page.locator(".tiles")).to_contain_text("RMSE (lower is better)")
    expect(page.locator("tbody tr").first.locator("td")).to_have_text(["0", "0.25", "+0.25", "0.5", "+0.5"])


@pytest.mark.long
def test_a_mean_shows_how_many_uploads_it_is_of(site_on_duckdb, visit):
    site, page = site_on_duckdb, visit()
    site.create(counts="mean")
    first, *_ = (site.submit(wrong_on(errors), "seeded") for errors in (1, 2, 3))
    site.submit(wrong_on(4), "once")
    page.goto(BOARD)
    expect(page.locator("tbody th .badge")).to_have_text(["mean of 3", "1 upload"])
    follow(page, "Compare")
    expect(page.locator("main")).to_contain_text("means of 3 and 1 uploads")
    page.goto(f"/submissions/{first}")
    expect(page.locator("dl.facts")).to_contain_text("0.8000 as the mean of 3 uploads")
