"""The demo's pages in Chromium."""

import httpx
import pytest

from tests.browser import served, visitor
from tests.commands import serving
from tests.harness import GOLD, lines

PAGES = [
    "/",
    *(f"/benchmarks/digits{view}" for view in ("", "/about", "/submissions", "/tasks/clean", "/tasks/clean/compare")),
    *(f"/benchmarks/translation/{view}" for view in ("pairwise", "compare", "history?team=Amber", "diff")),
    "/submissions/9",
    "/submissions/30",
    "/systems?system=rbf-svm",
]


def systems(page):
    return page.locator("table.board tbody th a bdi").all_inner_texts()


def check_history(url):
    with httpx.Client(base_url=f"{url}/api/v1/benchmarks/", trust_env=False) as http:
        for benchmark in ("digits", "translation", "captions"):
            rows = http.get(f"{benchmark}/board").json()["rows"]
            assert sum(row["rank_range"] is not None for row in rows) >= 8
            assert len({row["submitted_at"][:7] for row in rows}) >= 5
        assert len(http.get("digits").json()["tasks"][0]["gold_versions"]) == 2


def check_flow_without_scripts(page):
    page.goto("/")
    page.get_by_role("link", name="Clean").click()
    today = systems(page)
    assert today[0] == "rbf-svm"
    assert page.locator("tr.parted").count() >= 1
    page.get_by_role("link", name="MCC").click()
    assert page.locator("th.ranking").inner_text() == "MCC"
    page.get_by_label("Search").fill("trees")
    page.get_by_label("Slice").select_option("ink=heavy")
    page.get_by_role("button", name="Show").click()
    assert systems(page) == ["extra-trees", "random-forest", "decision-tree"]
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 4
    page.get_by_role("link", name="Cite this board").click()
    assert "revision=" in page.url

    page.get_by_role("link", name="Pairwise").click()
    page.locator("table.matrix td.win a").first.click()
    assert "significantly better" in page.locator(".card h2").inner_text()
    assert page.locator("td.loss").count() > 0

    page.goto("/benchmarks/digits/tasks/clean/history")
    assert page.locator(".plot > svg").bounding_box()["height"] > 200
    page.get_by_title("The board at that moment").last.click()
    assert systems(page) == ["decision-tree", "most-frequent"]
    page.get_by_role("link", name="decision-tree").click()
    assert page.locator("table.confusion tbody tr").count() == 10


@pytest.mark.long
def test_the_demo_in_a_browser(tmp_path, chromium):
    with serving(tmp_path, "demo") as server:
        check_history(server.url)
        with visitor(chromium, server.url, java_script_enabled=False) as page:
            check_flow_without_scripts(page)
        with visitor(chromium, server.url, viewport={"width": 375, "height": 700}, color_scheme="dark") as page:
            for path in PAGES:
                assert page.goto(path).ok
                assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
            page.goto("/docs")
            page.get_by_text("Upload a system's output").wait_for()


@pytest.mark.parametrize("location", ["duckdb"], indirect=True)
def test_users_text_stays_text(site, chromium):
    text = '<img src=x id="planted">'
    gold = [text if label == "a" else label for label in GOLD]
    description = f"{text} [link](javascript:void(0)) **bold**"
    site.create({"gold.txt": lines(gold)}, title=text, description=description, tracks=[text], publish_gold=True)
    site.submit(gold, text, description=description)
    site.submit(gold[::-1], "other")
    views = ["", "/about", "/submissions", "/pairwise", "/compare", "/history", "/diff"]
    with served(site.app) as url, visitor(chromium, url) as page:
        for path in [
            "/",
            "/submissions/1",
            f"/systems?system={text}",
            *(f"/benchmarks/topics{view}" for view in views),
        ]:
            page.goto(path)
            assert text in page.locator("main").inner_text()
            assert page.locator("#planted, a[href^='javascript']").count() == 0


@pytest.mark.parametrize("location", ["duckdb"], indirect=True)
def test_the_page_that_strangers_share_holds_nothing_of_another_visitors(site):
    site.create()
    site.submit(GOLD, "perfect")
    told = site.app.test_client()
    with told.session_transaction() as session:
        session["_flashes"] = [("success", "Only for you.")]
    assert "Only for you." in told.get("/benchmarks/topics").text
    assert "Organise" in site.request("GET", "/benchmarks/topics").text
    assert (
        "http://other.example/" in site.request("GET", "/benchmarks/topics", None, base_url="http://other.example").text
    )
    page = site.request("GET", "/benchmarks/topics", None).text
    assert "perfect" in page and "Sign in" in page
    assert not any(text in page for text in ("Only for you.", "Organise", "other.example"))
