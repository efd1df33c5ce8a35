"""A form that is sent as it came gives what benchmark.toml does by default, or changes nothing."""

import pytest

from tests.accounts.people import first_admin_link
from tests.browser import chosen, create_account, fill, follow, press, told
from tests.harness import GOLD, lines, wrong_on

# Wherever there is a choice, this has another one than the first.
UNUSUAL = {
    "tracks": ["closed", "open"],
    "rows": "team",
    "counts": "last",
    "average": "micro",
    "registration": "invite",
    "visibility": "participants",
    "timezone": "Asia/Tokyo",
    "rescale": False,
    "anonymous": True,
    "final_picks": 2,
    "fields": [{"name": "params", "type": "number"}, {"name": "open", "type": "flag"}],
    "tasks": [
        {"slug": "first", "closes": "2025-06-01T10:20:30+09:00", "blind": True},
        {"slug": "second", "type": "multilabel", "unknown_labels": "wrong", "overall": False, "max_per_day": 3},
    ],
}


def as_admin(site, visit, **options):
    page = visit(**options)
    page.goto(first_admin_link(site))
    create_account(page, "olga")
    return page


def test_new_forms_give_the_defaults_of_the_toml_and_the_api(site_on_duckdb, visit):
    site, page = site_on_duckdb, as_admin(site_on_duckdb, visit)
    follow(page, "New benchmark")
    fill(page.locator("form.long > section"), {"Short name": "typed"})
    task = page.locator("#task-1")
    fill(task, {"Short name": "test"})
    task.get_by_role("combobox", name="Type").select_option("classification")
    task.get_by_label("Gold", exact=True).set_input_files(chosen(lines(GOLD), "gold.txt"))
    press(page, "Create the benchmark")
    told(page, "created as a draft")
    minimal = 'slug = "written"\n[[tasks]]\nslug = "test"\ntype = "classification"\ngold = "gold.txt"\n'
    # The form shows these two already filled in.
    site.create({"benchmark.toml": minimal + "private = 0.5\nmax_per_day = 5\n"})
    typed, written = (
        site.site.today(slug).rules.model_dump(exclude={"slug", "title"}) for slug in ("typed", "written")
    )
    assert typed == written

    site.create(slug="tracked", tracks=["closed", "open"])
    site.team("Ants", "tracked")
    page.goto("/benchmarks/tracked/submit")
    page.locator("input[type=file]").set_input_files(chosen(lines(GOLD), "typed.txt"))
    fill(page, {"System name": "Ants"})
    press(page, "Upload")
    told(page, "is stored")
    site.upload(GOLD, benchmark="tracked", name="sent.txt")
    typed, sent = (each.fact for each in site.site.today("tracked").entries(site.site.today("tracked").rules.tasks[0]))
    for name in ("task", "track", "baseline", "charge", "description", "facts"):
        assert getattr(typed, name) == getattr(sent, name)


@pytest.mark.long
def test_no_form_changes_anything_when_it_is_sent_untouched(site_on_duckdb, visit):
    site, page = site_on_duckdb, as_admin(site_on_duckdb, visit, java_script_enabled=False)
    site.create(**UNUSUAL)
    site.submit(GOLD, "a", site.team("Ants", "topics"), task="first")
    sent = {"task": "first", "track": "open", "params": "1500000001", "open": "no"}
    submission = site.submit(wrong_on(2), "b", site.team("Bees", "topics"), **sent)

    def state():
        today = site.site.today("topics")
        return today.rules, today.status, today.revealed("first"), site.get("benchmarks/topics/submissions")

    page.goto("/benchmarks/topics/organise")
    organising = page.locator("main a[href*='/organise']").evaluate_all("links => links.map(each => each.pathname)")
    before, tried = state(), 0
    for address in [*sorted(set(organising)), f"/submissions/{submission}"]:
        page.goto(address)
        # A form with no field is a button, and pressing that is meant to do something. So is "Archive".
        with_fields = ":has(select, textarea, input:not([type=hidden]))"
        forms = page.locator(f"main form[method=post]{with_fields}:not([action$='/archive'])")
        for number in range(forms.count()):
            page.goto(address)
            if forms.nth(number).evaluate("form => form.checkValidity()"):
                with page.expect_navigation():
                    forms.nth(number).evaluate("form => form.requestSubmit()")
                assert state() == before, f"form {number} of {address}"
                tried += 1
    assert tried >= 6

    page.goto("/benchmarks/topics/tasks/first")
    board = page.locator("main table").first.inner_text()
    with page.expect_navigation():
        press(page, "Show")
    assert page.locator("main table").first.inner_text() == board
