"""What a team's pages say is what happens, in Chromium."""

import re
import time

import pytest

from leaderboard import Client
from tests.accounts import people
from tests.browser import chosen, create_account, expect, fill, follow, press, served, told
from tests.commands import Commands
from tests.harness import GOLD, lines, wrong_on
from tests.prerequisites import ROOT

PHONE = {"viewport": {"width": 375, "height": 667}}
BINARY = {"type": "probabilities", "gold": "gold.csv", "metrics": ["roc_auc"]}
CLASSES = lines(["id,label", *(f"m{at},{at % 2}" for at in range(10))])
ONLY_0_AND_1 = CLASSES.replace(b"label", b"prediction")


def entered(page, benchmark="topics"):
    page.goto(f"/sign-up?next=/benchmarks/{benchmark}/submit")
    create_account(page, "ann")
    fill(page, {"Team name": "Ants"})
    press(page, "Register")
    told(page, "Your team is registered")
    return page


def choose(page, content, name="run.csv"):
    page.get_by_label("File", exact=True).set_input_files(chosen(content, name))


def upload(site, page, content, name="run.txt"):
    site.clock.advance(seconds=1)
    choose(page, content, name)
    with page.expect_navigation():
        press(page, "Upload")
    site.drain()


def download(page, link="Sample submission"):
    with page.expect_download() as started:
        follow(page, link)
    return started.value.path().read_bytes(), started.value.suggested_filename


def row(page, number):
    return page.locator("#own tbody tr").filter(has=page.locator("td.number", has_text=re.compile(f"^{number}$")))


@pytest.mark.long
def test_a_warning_and_the_outcome_are_in_view_on_a_phone_in_a_blind_task(site_on_duckdb, visit):
    site = site_on_duckdb
    site.create({"gold.csv": CLASSES}, tasks=[BINARY], blind=True, max_total=2)
    page = entered(visit(**PHONE))
    choose(page, ONLY_0_AND_1)
    press(page, "Check the file")
    expect(page.locator("#outcome .notice.warning")).to_contain_text("Warning: the predictions are only 0 and 1")
    expect(page.locator("#outcome")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#outcome")).not_to_contain_text("in order")

    page.get_by_label("System name").fill("hard")
    page.get_by_label("System name").press("Enter")
    receipt = page.locator("#receipt.warning")
    expect(receipt).to_contain_text(re.compile("Submission 1 is stored.*queued.*Warning: .* only 0 and 1", re.S))
    site.drain()
    expect(receipt).to_contain_text(re.compile(r"\.\s+scored"))
    expect(receipt).to_be_in_viewport(ratio=1)
    expect(row(page, 1)).to_contain_text(re.compile("scored.*warning.*only 0 and 1.*hidden until the reveal", re.S))
    expect(page.locator("#own .badge.scored, .notice.success")).to_have_count(0)

    sample, name = download(page)
    assert sample.startswith(b"id,probability_of_1\nm0,0.5\n")
    for _ in range(3):  # the last comes back to the address that it left
        upload(site, page, sample, name)
        expect(page.locator("#receipt.success")).to_be_in_viewport(ratio=1)
    told(page, "already stored as submission 2")

    choose(page, sample.replace(b"m0,0.5", b"m0,0.4"))
    press(page, "Check the file")
    expect(page.locator("#outcome .notice.warning")).to_contain_text("would be refused: your team has used all its 2")
    press(page, "Upload")
    expect(page.locator("#outcome .notice.error")).to_be_in_viewport(ratio=0.99)


def test_the_command_and_the_client_mark_a_warning(site_on_duckdb, tmp_path):
    site = site_on_duckdb
    site.create({"gold.csv": CLASSES}, tasks=[BINARY], blind=True)
    token, path = site.team("Ants"), tmp_path / "run.csv"
    path.write_bytes(ONLY_0_AND_1)
    with served(site.app) as url:
        with pytest.warns(UserWarning, match="hard: the predictions are only 0 and 1"):
            Client(url, token=token).submit("topics", path, system="hard", wait=False)
        printed = Commands("--url", url, "--token", token).run("submit", "topics", path, "--no-wait")
    assert "queued, warning" in printed.stdout and "warning: run: the predictions are only" in printed.stderr


@pytest.mark.long
def test_the_automatic_finals_are_the_best_uploads_whatever_their_names(site_on_duckdb, visit):
    site, labels = site_on_duckdb, ["ham", "spam", "spam", "ham"] * 50
    gold = lines(["label,split", *(f"{each},{'public' if at < 100 else 'private'}" for at, each in enumerate(labels))])
    site.create({"gold.csv": gold}, tasks=[{"gold": "gold.csv"}], final_picks=2)
    page = entered(visit())
    for errors, name in ((8, "submission"), (9, "submission"), (14, "submission"), (22, "other"), (8, "submission")):
        upload(site, page, lines(wrong_on(errors, labels)), f"{name}.csv")
    expect(page.locator("#finals")).to_contain_text(re.compile(r"\(no. 1\).*\(no. 2\).*your best on the public", re.S))
    assert [each["submission"] for each in site.board(split="private")["rows"]] == [1, 2]

    for number in (3, 4):
        press(page, f"Pick as final submission {number}")
    press(page, "Pick in place of… submission 1")
    told(page, "first unpick submission 3 or 4")
    expect(page.get_by_role("link", name="Submission 4: other")).to_have_attribute("href", "/submissions/4")
    press(page, "Pick 1 instead of 4")
    expect(page.locator("#finals")).to_contain_text(re.compile(r"\(no. 1\).*\(no. 3\).*picked", re.S))


@pytest.mark.long
def test_pick_and_withdraw_show_where_they_are_allowed(site_on_duckdb, visit):
    site = site_on_duckdb
    tasks = [{"blind": True}, {"slug": "open", "gold": "other.txt"}]
    site.create({"other.txt": lines("xyyx")}, tasks=tasks, closes="2025-03-02")
    page = entered(visit())
    for errors in (1, 2):
        upload(site, page, lines(wrong_on(errors)))
    press(page, "Pick as final submission 1")
    expect(row(page, 1)).to_contain_text("picked")
    press(page, "Pick in place of no. 1 submission 2")
    expect(page.locator("#own tr", has=page.locator(".badge.picked"))).to_contain_text([re.compile(r"^\s*2\s")])

    follow(page, "Withdraw… submission 2")
    expect(page.locator("main")).to_contain_text("Sending the same file again is free")
    press(page, "Withdraw")
    told(page, "is withdrawn")
    expect(page.locator(".badge.picked")).to_have_count(0)
    page.goto("/benchmarks/topics/submit")
    expect(row(page, 2).get_by_role("button")).to_have_count(0)
    upload(site, page, lines(wrong_on(2)))
    assert site.ranks(task="test") == [(1, "run", 0.8)]

    # The open task shares its overall row with the blind one, so the reveal of that decides both.
    page.get_by_role("combobox", name="Task").select_option("open")
    upload(site, page, lines("xyyy"))
    expect(row(page, 4)).to_contain_text(re.compile("Pick as final.*Withdraw", re.S))
    site.clock.advance(days=2)
    site.api("POST", "benchmarks/topics/reveal", json={"task": "test"})
    page.reload()
    expect(page.locator("#own tbody tr")).to_have_count(4)
    expect(page.locator("#own .buttons :is(a, button)")).to_have_count(0)


@pytest.mark.long
def test_the_custom_examples_sample_scores_and_a_run_without_its_column_is_refused(site_on_duckdb, visit, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    monkeypatch.setenv("LEADERBOARD_SCORER_SECONDS", "1")
    site, folder = site_on_duckdb, ROOT / "examples/custom-scorer"
    site.create({path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()})
    page = entered(visit(), "boxes")
    sample, name = download(page)
    assert sample == (folder / "sample.jsonl").read_bytes()
    upload(site, page, sample, name)
    expect(page.locator("#receipt.success")).to_contain_text(re.compile(r"scored\s+mean_iou 0\.\d"))
    choose(page, sample.replace(b'"box"', b'"bbox"'), name)
    press(page, "Upload")
    told(page, 'the file has no column "box"')
    assert len(site.get("benchmarks/boxes/submissions")) == 1


@pytest.mark.long
def test_the_pages_lead_to_the_client_and_ask_before_they_remove(site_on_duckdb, visit, monkeypatch, tmp_path):
    site = site_on_duckdb
    site.create(tracks=["closed"], fields=[{"name": "params", "type": "number", "required": True}])
    page = entered(visit())
    [cookie] = page.context.cookies()
    assert cookie["expires"] == pytest.approx(time.time() + 90 * 86400, abs=600)
    follow(page, "submit from Python or a terminal")
    expect(page.locator("#terminal")).to_contain_text("pip install .")
    monkeypatch.setenv("LEADERBOARD_INSTALL_FROM", "git+https://example.org/board.git")
    assert "set-cookie" not in page.reload().all_headers()
    expect(page.locator("#terminal")).to_contain_text("pip install git+https://example.org/board.git")
    script = page.locator("#terminal pre", has_text="import Client").inner_text()

    page.goto("/account")
    fill(page, {"New token's name": "laptop"})
    press(page, "Create the token")
    monkeypatch.setenv("TOKEN", token := page.locator("#secret").inner_text())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "output.txt").write_bytes(lines(GOLD))
    exec(script.replace('"my-system"', '"my-system", wait=False'), {})
    assert site.get("submissions/1")["metadata"] == {"params": 7e9}

    page.goto("/account")
    press(page, "Revoke… laptop")
    told(page, 'Whatever uses the token "laptop" stops working')
    site.get("me", token)
    press(page, "Go ahead")
    told(page, "The token is revoked")
    site.get("me", token, 401)

    people.organiser(site)
    site.request("POST", "/benchmarks/topics/organise/organisers", status=303, data={"name": "ann"})
    page.goto("/benchmarks/topics/organise/people")
    press(page, "Remove… olga")
    told(page, "olga will no longer be an organiser")
    press(page, "Go ahead")
    told(page, "olga is no longer an organiser")
    press(page, "Remove… Ants")
    told(page, "Its 1 submission will be withdrawn")
