"""What an organiser's pages say is what happens, in Chromium."""

import csv
import io

import pytest

from leaderboard.benchmarks.definitions import bundle
from leaderboard.errors import Invalid
from tests.accounts.people import first_admin_link
from tests.browser import chosen, create_account, expect, fill, follow, press, told
from tests.harness import GOLD, lines, toml, wrong_on, zipped

PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


@pytest.fixture
def olga(site_on_duckdb, visit):
    page = visit()
    page.goto(first_admin_link(site_on_duckdb))
    create_account(page, "olga")
    return page


def results(page):
    with page.expect_download() as download:
        follow(page, "CSV")
    return {row["team"]: row for row in csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))}


@pytest.mark.long
def test_the_results_name_each_task_and_mark_the_disqualified(site_on_duckdb, olga):
    site = site_on_duckdb
    tasks = [
        {"slug": "exam", "private": 0.5, "overall": False},
        {"slug": "practice", "gold": "p.txt", "overall": False},
    ]
    definition = {"tasks": tasks, "fields": [{"name": "student id", "type": "number"}, {"name": "name"}]}
    site.create({"p.txt": lines("xyyx")}, **definition)
    for team, student, exam, practice in (
        ("Ants", 20231234567, 0, "yxxy"),
        ("Bees", 2, 10, "xyyx"),
        ("Cads", 3, 0, ""),
    ):
        token = site.team(team)
        site.submit(wrong_on(exam), team.lower(), token, task="exam", **{"student id": student})
        if practice:
            site.submit(practice, "toy", token, task="practice")
    site.api("PUT", "benchmarks/topics/teams/disqualification", json={"team": "Cads", "reason": "copied"})
    olga.goto("/benchmarks/topics/organise/participants")
    expect(olga.locator("thead")).to_contain_text("examaccuracy, private")
    expect(olga.locator("tbody tr", has_text="Cads")).to_contain_text("disqualified copied")
    expect(olga.locator("tbody tr", has_text="Ants")).to_contain_text("student id: 20231234567")
    columns = (
        "score",
        "exam accuracy (private)",
        "exam rank",
        "practice accuracy (public)",
        "disqualified",
        "student id",
    )
    assert {team: [row[name] for name in columns] for team, row in results(olga).items()} == {
        "Ants": ["", "1.0", "1", "0.0", "", "20231234567"],
        "Bees": ["", "0.0", "2", "1.0", "", "2"],
        "Cads": ["", "", "", "", "copied", "3"],
    }

    tasks[0]["overall"] = True
    site.update({"p.txt": lines("xyyx")}, **definition)
    best = results(olga)["Ants"]
    assert [best[name] for name in ("rank", "score", "task", "split", "metric")] == [
        "1",
        "1.0",
        "overall",
        "private",
        "macro",
    ]
    assert "name (fact)" in best
    olga.get_by_role("combobox", name="Board").select_option("practice")
    press(olga, "Show")
    expect(olga.locator("thead")).not_to_contain_text("exam")
    assert [(row["rank"], row["task"]) for row in results(olga).values()][:2] == [("1", "practice"), ("2", "practice")]


@pytest.mark.long
def test_the_form_names_its_own_fields_and_follows_a_correction(site_on_duckdb, olga):
    site, top, task = site_on_duckdb, olga.locator("form.long > section").first, olga.locator("#task-1")
    rows = (f"m{at},{'café' if at % 2 else 'thé'},{'thé' if at % 3 else 'café'}" for at in range(10))
    gold = "\r\n".join(["id,first,second", *rows]).encode("cp1252")
    follow(olga, "New benchmark")
    fill(top, {"Short name": "drnks"})
    fill(task, {"Short name": "tset", "Private share": "50"})
    task.get_by_role("combobox", name="Type").select_option("generation")
    task.get_by_label("Gold", exact=True).set_input_files(chosen(gold, "drinks.csv"))
    press(olga, "Create the benchmark")
    told(olga, 'the field "Private share": give a share between 0 and 1')
    fill(task, {"Private share": ""})
    task.get_by_role("combobox", name="Type").select_option("multilabel")
    expect(task.get_by_label("Gold column")).to_be_hidden()
    press(olga, "Create the benchmark")
    told(olga, 'the field "Gold column" (under More)')
    expect(task.get_by_label("Gold column")).to_be_visible()
    fill(task, {"Gold column": "first"})
    press(olga, "Create the benchmark")
    told(olga, "created as a draft. Look it over")
    told(olga, "Read the file as WINDOWS-1252")

    follow(olga, "Change something")
    fill(top, {"Short name": "drinks"})
    fill(task, {"Short name": "test"})
    task.get_by_role("combobox", name="Type").select_option("classification")
    press(olga, "Save the rules")
    told(olga, "Saved")
    info = site.get("benchmarks/drinks")
    assert (info["title"], info["tasks"][0]["title"]) == ("drinks", "test")
    assert info["tasks"][0]["metrics"] == ["accuracy", "f1_macro"]

    press(olga, "Publish")
    follow(olga, "Edit rules")
    task.get_by_role("combobox", name="Type").select_option("multilabel")
    press(olga, "Save the rules")
    told(olga, 'choose "drinks.csv" in the field "Gold" again')
    follow(olga, "Rename or remove")
    olga.locator("input[name=slug]").fill("beverages")
    olga.locator("input[name=slug]").press("Enter")
    expect(olga.get_by_role("heading", level=1)).to_have_text("beverages")


@pytest.mark.long
def test_a_description_may_be_a_file_and_a_folder_is_called_one(olga, tmp_path):
    files = {
        "gold.txt": lines(GOLD),
        "pages/intro.md": b"Sort the **news**. ![beside](plot.svg) ![above](../images/logo.svg)",
        "pages/plot.svg": PICTURE,
        "images/logo.svg": PICTURE,
        "data/train.txt": b"a\n",
    }

    def create(**keys):
        members = files | {"benchmark.toml": toml(description="pages/intro.md", **keys).encode()}
        for name, content in members.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        content = zipped({f"topics/{name}": content for name, content in members.items()})
        olga.get_by_label("A zip of benchmark.toml").set_input_files(chosen(content, "topics.zip"))
        press(olga, "Create from the zip")

    follow(olga, "New benchmark")
    create(files_for_teams=["data/"])
    told(olga, '"data" is a folder')
    with pytest.raises(Invalid, match='"data" is a folder'):
        bundle.pack(tmp_path)
    create()
    told(olga, "created as a draft. Look it over")
    follow(olga, "Rules and data")
    expect(olga.locator(".prose strong")).to_have_text("news")
    for name in ("beside", "above"):
        expect(olga.get_by_alt_text(name)).to_have_js_property("naturalWidth", 9)
    packed = bundle.unpack(bundle.pack(tmp_path), bundle.Limits()).rules()
    assert [each.name for each in packed.images] == ["pages/plot.svg", "images/logo.svg"]


@pytest.mark.long
def test_the_sql_examples_name_the_lowest_error_as_the_best(site_on_duckdb, olga):
    site = site_on_duckdb
    tasks = [{"type": "regression", "metrics": ["rmse", "pearson"]}]
    site.create({"gold.txt": lines([1.5, 2.5, 4.5, 3.5])}, tasks=tasks)
    site.submit([1.5, 2.5, 4.5, 5.5], "near")
    site.clock.advance(days=40)
    site.submit([7.5, 8.5, 10.5, 9.5], "far")
    olga.goto("/sql")
    follow(olga, "The best score on each task and metric")
    expect(olga.locator("tbody tr")).to_have_text(
        ["topics test pearson far 1", "topics test rmse near 1"], use_inner_text=True
    )
    follow(olga, "The best score so far, month by month")
    expect(olga.locator("tbody tr", has_text="rmse").locator("td:last-child")).to_have_text(["1", "1"])
