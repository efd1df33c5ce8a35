"""A group of tasks has a column on the overall board, and a board of its own."""

import csv
import io
import zipfile

import pytest

from leaderboard.client import Client
from tests.browser import expect, follow, served
from tests.commands import Commands
from tests.harness import ADMIN, GOLD, lines, wrong_on

TASKS = [
    {"slug": "algebra", "group": "maths & logic", "weight": 3},
    {"slug": "geometry", "group": "maths & logic", "gold": "long.txt"},
    {"slug": "law", "group": "law"},
    {"slug": "trivia"},
]
GROUP = "maths & logic"


@pytest.fixture
def site(site_on_duckdb):
    site_on_duckdb.create({"long.txt": lines(GOLD * 2)}, tasks=TASKS)
    for system, errors in {"broad": (4, 4, 0, 0), "narrow": (0, 8, 9, 9), "partial": (1, 2)}.items():
        for task, count in zip(TASKS, errors, strict=False):
            site_on_duckdb.submit(wrong_on(count, GOLD * (2 if "gold" in task else 1)), system, task=task["slug"])
    return site_on_duckdb


def test_its_column_is_its_boards_score(site):
    for average, scores in {"macro": (0.65, 0.9, 0.9), "micro": (22 / 30, 22 / 30, 0.9)}.items():
        wanted = pytest.approx(dict(zip(("broad", "narrow", "partial"), scores, strict=True)))
        assert {row["system"]: row["groups"][GROUP] for row in site.board(average=average)["rows"]} == wanted
        own = site.board(group=GROUP, average=average)
        assert {row["system"]: row["score"] for row in own["rows"]} == wanted
        assert all(row["rank_range"] and row["interval"] for row in own["rows"])
    assert own["formula"][0] == "Macro average = (3 × algebra + geometry) / 4."
    assert 'did you mean "law"' in site.board(group="laws", status=404)["detail"]
    assert "only one" in site.board(group="law", task="trivia", status=422)["detail"]

    def exported(fmt):
        return site.request("GET", f"/api/v1/benchmarks/topics/board?format={fmt}").text

    assert {GROUP, "law (group)", "law", "algebra"} <= set(next(csv.reader(io.StringIO(exported("csv")))))
    heads = exported("markdown").splitlines()[0]
    assert "law (group)" in heads and "trivia" in heads and "algebra" not in heads
    with zipfile.ZipFile(io.BytesIO(site.request("GET", "/api/v1/benchmarks/topics/export").data)) as archive:
        assert b"geometry" in archive.read("public-group-1.html")
    with served(site.app) as url, Client(url, ADMIN) as client:
        assert client.board("topics").to_pandas()[GROUP].tolist() == pytest.approx([0.65, 0.9, 0.9])
        printed = Commands("--url", url).run("board", "topics", "--group", GROUP).stdout
        assert f"topics, group {GROUP}, public split" in printed and "geometry" in printed and "trivia" not in printed


@pytest.mark.long
def test_its_pages(site, visit):
    page = visit()
    page.goto("/benchmarks/topics")
    heads = page.locator("table.board thead")
    expect(heads).to_contain_text(GROUP)
    expect(heads).not_to_contain_text("algebra")
    heads.get_by_role("link", name=GROUP).click()
    expect(page.locator("tbody th a")).to_have_text(["narrow", "partial", "broad"])
    page.get_by_label("Search").fill("r")
    page.get_by_label("Search").press("Enter")
    expect(heads).not_to_contain_text("trivia")
    follow(page, "Compare")
    expect(page.locator(".card h2")).to_contain_text("partial")
    page.get_by_role("navigation", name="Tasks of the group").get_by_role("link", name="geometry").click()
    expect(page.locator("th.ranking")).to_have_text("Accuracy")
    follow(page, "Overall")
    expect(page.locator("tbody th a").first).to_have_text("broad")
