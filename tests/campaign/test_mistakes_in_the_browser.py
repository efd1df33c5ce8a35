"""A new organiser makes every set-up mistake in Chromium, and mends each by clicks alone."""

import csv
import io
import re

import pytest

from tests.accounts import people
from tests.accounts.people import first_admin_link
from tests.browser import chosen, create_account, expect, fill, follow, press, told
from tests.harness import lines

LABELS = ["ham", "spam"] * 20
PUBLIC_ITEMS = 20


def gold(labels=LABELS):
    rows = (f"m{at},{label},{'public' if at < PUBLIC_ITEMS else 'private'}" for at, label in enumerate(labels))
    return lines(["id,label,split", *rows])


def run(public_errors, private_errors):
    wrong = {*range(public_errors), *range(PUBLIC_ITEMS, PUBLIC_ITEMS + private_errors)}
    return lines(["id,label", *(f"m{at},{LABELS[(at + (at in wrong)) % 2]}" for at in range(len(LABELS)))])


def set_up_wrongly(page):
    """A slip in the slug, the training file as gold, the wrong type, and a task too many."""
    follow(page, "New benchmark")
    fill(page.locator("form.long > section"), {"Short name": "sapm", "Title": "Spam"})
    page.get_by_text("Add task 2").click()
    for number, slug in enumerate(["test", "extra"], 1):
        task = page.locator(f"#task-{number}")
        fill(task, {"Short name": slug})
        training = lines(["id,label", *(f"t{at},{LABELS[at % 2]}" for at in range(6))])
        task.get_by_label("Gold", exact=True).set_input_files(chosen(training, "train.csv"))
    press(page, "Create the benchmark")
    told(page, "Type")
    for number in (1, 2):
        page.locator(f"#task-{number}").get_by_role("combobox", name="Type").select_option("multilabel")
    press(page, "Create the benchmark")
    told(page, "created as a draft")
    expect(page.locator("#review-test")).to_contain_text(re.compile(r"multilabel, 6 items.*ham \(3\).*t0", re.S))


def mend(page):
    follow(page, "Change something")
    fill(page.locator("form.long > section"), {"Short name": "spam"})
    task = page.locator("#task-1")
    task.get_by_role("combobox", name="Type").select_option("classification")
    task.get_by_label("Gold", exact=True).set_input_files(chosen(gold(), "test.csv"))
    fill(task, {"Metrics": "accuracy"})
    page.locator("#task-2").get_by_label("Remove this task").check()
    press(page, "Save the rules")
    told(page, "Saved")
    assert page.url.endswith("/benchmarks/spam/organise/review")
    expect(page.locator("details.task")).to_contain_text(
        [re.compile(r"classification, 40 items.*20 public, 20 private.*None of the gold", re.S)]
    )
    expect(page.locator("details.task")).to_have_count(1)


def try_an_upload(page):
    both = lines(["id,first,second", *(f"m{at},{label},ham" for at, label in enumerate(LABELS))])
    page.get_by_label("File", exact=True).set_input_files(chosen(both))
    press(page, "Try it")
    page.get_by_role("combobox", name="Prediction column").select_option("second")
    press(page, "Try it")
    told(page, re.compile(r"Nothing was stored.*accuracy 0\.50* public", re.S))


def cut_the_gold_and_restore_it(page, site):
    follow(page, "Revise gold")
    page.get_by_label("Corrected gold").set_input_files(chosen(b"".join(gold().splitlines(True)[:31])))
    expect(page.get_by_role("button", name="Apply this and score again")).to_have_count(0)
    press(page, "Preview")
    told(page, "0 changed, 0 added, 10 removed")
    for split in ("public", "private"):
        expect(page.get_by_role("columnheader", name=f"On the {split} split")).to_be_visible()
    assert site.get("benchmarks/spam")["tasks"][0]["items"] == 40
    press(page, "Apply this and score again")
    expect(page.locator("#versions")).to_contain_text("Scoring again")
    site.drain()
    assert site.ranks(benchmark="spam", split="private") == [(1, "steady", 0.6), (2, "overfit", 0.1)]

    page.reload()
    press(page, "Restore… version 1 of test")
    told(page, "0 changed, 10 added, 0 removed")
    press(page, "Apply this and score again")
    expect(page.locator("#versions")).to_contain_text("Scoring again")
    site.drain()


@pytest.mark.long
def test_from_a_wrong_draft_to_the_final_results(site_on_duckdb, visit):
    site, olga, stranger = site_on_duckdb, visit(), visit()
    olga.goto(first_admin_link(site))
    create_account(olga, "olga")
    set_up_wrongly(olga)
    assert stranger.goto("/benchmarks/sapm").status == 404
    mend(olga)
    try_an_upload(olga)
    assert stranger.goto("/benchmarks/spam").status == 404
    press(olga, "Publish")
    told(olga, "The benchmark is published")
    assert [stranger.goto(f"/benchmarks/{slug}").status for slug in ("sapm", "spam")] == [404, 200]

    for name, affiliation, system, errors in (("ann", "Tartu", "overfit", (0, 9)), ("bob", "Łódź", "steady", (4, 4))):
        person = people.signed_up(site, name, name.title(), "spam")
        site.api("PATCH", "me", token := person.token(), json={"affiliation": affiliation})
        site.submit(run(*errors), system, token, benchmark="spam")
    cut_the_gold_and_restore_it(olga, site)

    follow(olga, "Schedule")
    fill(olga, {"New deadline (UTC)": "2024-03-01T12:00"})
    press(olga, "Set the deadline")
    told(olga, "is in the past. 2 submissions would leave the board")
    assert site.get("benchmarks/spam")["tasks"][0]["closes"] is None
    olga.get_by_label("I understand").check()
    press(olga, "Reveal")
    told(olga, "Revealed")

    follow(olga, "Participants")
    with olga.expect_download() as download:
        follow(olga, "CSV")
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert [(row["rank"], row["team"], row["affiliation"], float(row["score"])) for row in rows] == [
        ("1", "Bob", "Łódź", 0.8),
        ("2", "Ann", "Tartu", 0.55),
    ]
