"""Links and the Back button keep a board's view, and its controls always show that view."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tests.browser import expect, press
from tests.harness import lines, wrong_on

LABELS = list("abc" * 20)
VIEW = {"track": "open", "slice": "domain=news"}
CONTROLS = """() => Object.fromEntries(new FormData(document.querySelector("form.filters")))"""


def cited_board(site):
    rows = (f"{label},{'news' if at % 2 else 'talk'}" for at, label in enumerate(LABELS))
    tasks = [{"slug": slug, "gold": "gold.csv", "slices": ["domain"]} for slug in ("en", "de")]
    site.create({"gold.csv": lines(["label,domain", *rows])}, tasks=tasks, tracks=["closed", "open"])
    for errors, (system, track) in enumerate([("shut", "closed"), ("tall", "open"), ("wide", "open")]):
        for task in ("en", "de"):
            site.submit(wrong_on(8 * errors, LABELS), system, task=task, track=track)
    revision = site.board()["revision"]
    for task in ("en", "de"):
        site.submit(LABELS, "newcomer", task=task, track="open")
    return VIEW | {"revision": str(revision)}


def asked(address):
    return {name: values[0] for name, values in parse_qs(urlsplit(address).query).items()}


def agree(page, view):
    """The address, the controls and what is shown are all of this view."""
    assert asked(page.url).items() >= view.items(), page.url
    if page.locator("form.filters").count():
        page.wait_for_function(f"view => Object.entries(view).every(([k, v]) => ({CONTROLS})()[k] === v)", arg=view)
    else:
        expect(page.locator("main")).to_contain_text(f"open track, domain=news, at revision {view['revision']}")
    assert not {"newcomer", "shut"} & set(page.locator("main").inner_text().split())


@pytest.mark.long
def test_every_link_of_a_cited_sliced_board_of_one_track(site_on_duckdb, visit):
    view, page = cited_board(site_on_duckdb), visit(bypass_csp=True)
    followed = set()
    for board in ("/benchmarks/topics/tasks/en", "/benchmarks/topics"):
        page.goto(f"{board}?track=open&slice=domain%3Dnews&revision={view['revision']}")
        agree(page, view)
        start = page.url
        # The heading leads to the benchmark's other pages, and the warning to today's board.
        links = page.locator("main a:not(.heading a, .notice a, [href^='/sign-in'])")
        for at in range(links.count()):
            address = links.nth(at).get_attribute("href")
            followed.add(urlsplit(address).path.rpartition("/")[2])
            if "format=" in address:
                exported = page.request.get(address).text()
                assert "tall" in exported and "newcomer" not in exported and "shut" not in exported
                continue
            page.get_by_role("combobox", name="Track").select_option("closed")
            page.get_by_label("Search").fill("typed and not sent")
            with page.expect_navigation():
                links.nth(at).click()
            agree(page, view)
            if page.url != start:  # a link to the page itself leaves nothing to go back to
                page.go_back()
            agree(page, view)
            expect(page.get_by_label("Search")).to_have_value("")
    assert followed >= {"topics", "en", "de", "pairwise", "compare", "history", "diff", "3", "5"}


@pytest.mark.long
def test_show_keeps_the_sort_and_back_resets_the_controls(site_on_duckdb, visit):
    cited_board(site_on_duckdb)
    page = visit()
    page.goto("/benchmarks/topics/tasks/en?sort=-system")
    page.get_by_role("combobox", name="Track").select_option("open")
    page.get_by_label("Search").fill("l ")
    press(page, "Show")
    expect(page.locator("tbody th a")).to_have_text(["tall"])
    assert asked(page.url) == {"track": "open", "q": "l ", "sort": "-system"}
    page.go_back()
    expect(page.locator("tbody th a")).to_have_text(["wide", "tall", "shut", "newcomer"])
    expect(page.get_by_role("combobox", name="Track")).to_have_value("")
