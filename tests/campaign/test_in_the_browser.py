"""Whole campaigns in Chromium, by clicks alone. The test only moves the clock and runs the worker."""

import re

import pytest

from tests.accounts.people import first_admin_link
from tests.browser import chosen, create_account, expect, fill, follow, press, told
from tests.harness import GOLD, lines

# Items 0 to 19 are public, and 20 to 39 private.
LABELS = ["ham", "spam"] * 20


@pytest.fixture
def site(site_on_duckdb):
    """One database is enough here: test_pages.py runs the same routes on both."""
    return site_on_duckdb


def run(public_errors, private_errors):
    wrong = {*range(public_errors), *range(20, 20 + private_errors)}
    return lines(["id,label", *(f"m{at},{LABELS[(at + (at in wrong)) % 2]}" for at in range(40))])


def register(page, name, team):
    page.goto("/")
    follow(page, "Spam 2025")
    follow(page, "Submit")
    follow(page, "Create an account")
    create_account(page, name)
    fill(page, {"Team name": team})
    press(page, "Register")
    told(page, "Your team is registered")


def upload(page, task, system, content, outcome):
    page.get_by_role("combobox", name="Task").select_option(label=task)
    page.get_by_label("File", exact=True).set_input_files(chosen(content))
    fill(page, {"System name": system})
    press(page, "Upload")
    told(page, outcome)


def board(page, task):
    page.goto(f"/benchmarks/spam/tasks/{task}")
    return re.findall(r"steady|overfit|latecomer", " ".join(page.locator("tbody tr").all_inner_texts()))


def set_up(page):
    follow(page, "New benchmark")
    about = {"Short name": "spam", "Title": "Spam 2025", "Time zone": "Europe/Prague", "Tracks": "closed, open"}
    fill(page.locator("form.long > section"), about)
    practice, test = page.locator("#task-1"), page.locator("#task-2")
    fill(practice, {"Short name": "practice", "Title": "Practice"})
    fill(practice, {"Private share": "", "Uploads a day": ""})
    practice.get_by_label("Gold", exact=True).set_input_files(chosen(run(0, 0), "practice.csv"))
    practice.get_by_role("combobox", name="Type").select_option(label="Classification")
    practice.get_by_label("Counts on the overall board").uncheck()
    page.get_by_text("Add task 2").click()
    gold = ["id,label,split", *(f"m{at},{LABELS[at]},{'public' if at < 20 else 'private'}" for at in range(40))]
    fill(test, {"Short name": "test", "Title": "Test", "Deadline": "2025-03-02T18:00", "Uploads a day": "2"})
    test.get_by_label("Gold", exact=True).set_input_files(chosen(lines(gold), "test.csv"))
    test.get_by_role("combobox", name="Type").select_option(label="Classification")
    test.get_by_label("Blind").check()
    fill(test, {"Metrics": "acuracy"})
    press(page, "Create the benchmark")
    told(page, "accuracy")  # the refusal suggests it, and the files stay chosen
    fill(test, {"Metrics": "accuracy, f1_macro"})
    press(page, "Create the benchmark")
    told(page, "The benchmark is created")
    press(page, "Publish")
    told(page, "practice has the gold of test")
    press(page, "Go ahead")
    expect(page.get_by_text("2025-03-02 18:00 CET")).to_be_visible()


@pytest.mark.long
def test_a_campaign_from_set_up_to_reveal(site, visit):
    olga, ann, bob, stranger = visit(), visit(), visit(viewport={"width": 375, "height": 700}), visit()
    olga.goto(first_admin_link(site))
    create_account(olga, "olga")
    set_up(olga)
    register(ann, "ann", "Alpha")
    register(bob, "bob", "Beta")

    ann.get_by_label("File", exact=True).set_input_files(chosen(run(1, 1).replace(b"m7,spam", b"m7,spm")))
    press(ann, "Check the file")
    told(ann, re.compile('line 9.*"spm".*"spam"'))
    ann.get_by_label("File", exact=True).set_input_files(chosen(run(1, 1)))
    fill(ann, {"System name": "overfit"})
    press(ann, "Check the file")
    told(ann, "The file is in order for practice")
    press(ann, "Upload")
    told(ann, "Submission 1 is stored")
    upload(bob, "Practice", "steady", run(4, 4), "Submission 2 is stored")
    expect(bob.locator("#own")).to_contain_text("queued, number 2 in line")
    site.step()
    expect(bob.locator("#own")).to_contain_text("queued, number 1 in line")
    site.step()
    expect(bob.locator("#own tbody tr")).to_contain_text(re.compile(r"scored.*0\.8", re.S))
    assert board(stranger, "practice") == ["overfit", "steady"]

    upload(ann, "Test", "overfit", run(3, 3), "Submission 3 is stored")
    upload(ann, "Test", "overfit", run(0, 9), "Submission 4 is stored")
    expect(ann.locator("#quota")).to_contain_text(re.compile(r"closed track\s*0 left.*2025-03-02 00:00 CET", re.S))
    upload(ann, "Test", "overfit", run(0, 0), "used its 2 uploads a day")
    upload(bob, "Test", "steady", run(4, 4), "Submission 5 is stored")
    site.drain()
    press(ann, "Pick as final submission 4")
    told(ann, "Submission 4 is picked as a final")
    expect(ann.locator("#own tbody tr").first).to_contain_text("hidden until the reveal")

    site.clock.advance(days=1, hours=5, minutes=1)
    upload(bob, "Test", "latecomer", run(0, 0), "It came after the deadline")
    site.drain()
    assert board(olga, "test") == ["overfit", "steady"]
    expect(olga.locator("main")).to_contain_text("1.000")
    follow(olga, "Organise")
    press(olga, "View as a participant")
    for page in (olga, stranger, ann):
        board(page, "test")
        assert not re.search(r"1\.000|0\.800|0\.550", page.content())
    press(olga, "Viewing as a participant: stop")

    follow(olga, "Organise")
    olga.get_by_label("I understand").check()
    press(olga, "Reveal")
    told(olga, "Revealed: test")
    assert board(stranger, "test") == ["steady", "overfit"]
    expect(stranger.locator("tbody")).to_contain_text(re.compile(r"0\.800.*0\.550", re.S))
    assert board(stranger, "test?split=public") == ["overfit", "steady"]
    follow(olga, "Organise")
    follow(olga, "Audit log")
    expect(olga.locator("tbody tr").first).to_contain_text(re.compile(r"olga\s*reveal\s*test"))


def test_a_team_needs_no_javascript(site, visit):
    site.create(slug="spam", title="Spam 2025")
    page = visit(java_script_enabled=False)
    register(page, "ann", "Alpha")
    upload(page, "test", "steady", lines(GOLD[1:]), "was refused")
    expect(page.get_by_label("System name")).to_have_value("steady")
    upload(page, "test", "steady", lines(GOLD), "Submission 1 is stored")
    site.drain()
    follow(page, "Look again")
    expect(page.locator("#own tbody tr")).to_contain_text("scored")
    follow(page, "Withdraw… submission 1")
    press(page, "Withdraw")
    told(page, "Submission 1 is withdrawn")
    assert site.ranks(benchmark="spam") == []


def test_a_double_click_sends_a_form_once(site, visit):
    page = visit()
    page.goto("/sign-up")
    # In one script, so that the second click is sure to come before any answer.
    sent = page.evaluate(
        """() => {
            const form = document.querySelector("main form"), sent = [];
            form.noValidate = true;
            addEventListener("submit", (event) => { sent.push(!event.defaultPrevented); event.preventDefault(); });
            for (const _ of [1, 2]) form.querySelector("button").click();
            return sent;
        }"""
    )
    assert sent == [True, False]
