"""Under default settings, whatever would give the gold away stops publishing until an organiser agrees to it."""

import os
import random
import stat

import pytest

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.changes import review
from tests.accounts.people import first_admin_link
from tests.browser import chosen, create_account, expect, fill, follow, press, told
from tests.commands import Commands, serving
from tests.harness import lines, toml, zipped

CHANCE = random.Random(5)
LABELS = CHANCE.choices(["cat", "dog"], k=400)
IDS = [f"{CHANCE.getrandbits(40):x}" for _ in LABELS]


def table(labels=LABELS, ids=IDS, **columns):
    rows = zip(ids, labels, *columns.values(), strict=True)
    return lines([",".join(["id", "label", *columns]), *(",".join(map(str, row)) for row in rows)])


def flipped(count):
    return [{"cat": "dog", "dog": "cat"}[label] if at < count else label for at, label in enumerate(LABELS)]


def task(**keys):
    return {"gold": "gold.csv", "metrics": ["accuracy"]} | keys


NAMES = [{"cat": "feline", "dog": "canine"}[label] for label in LABELS]
TEXTS = [f"a text {at}" for at in range(400)]
PRICES = [100 * CHANCE.random() for _ in LABELS]
NUMBERS = sorted(round(CHANCE.random(), 4) for _ in LABELS)
CASES = {
    "sorted labels": ({"gold.csv": table(sorted(LABELS))}, {"tasks": [task(blind=True)]}, "Shuffle the gold's rows"),
    "sorted numbers": (
        {"gold.csv": table(NUMBERS)},
        {"tasks": [task(private=0.5, type="regression", metrics=["mae"])]},
        "in the order of their gold",
    ),
    "telling ids": (
        {"gold.csv": table(ids=[f"{label}.{at}.jpg" for at, label in enumerate(LABELS)])},
        {"tasks": [task(private=0.5)]},
        "Sorting the ids",
    ),
    "labels at the end of the ids": (
        {"gold.csv": table(ids=[f"{item}_{int(label == 'cat')}" for item, label in zip(IDS, LABELS, strict=True)])},
        {"tasks": [task()]},
        "The ids of test",
    ),
    "labels in turns": (
        {"gold.csv": table(["cat", "dog"] * 200, text=TEXTS)},
        {"tasks": [task(private=0.5, source_column="text")]},
        "repeats in a cycle",
    ),
    "labels in turns under random ids": (
        {"gold.csv": table(["cat", "dog", "eel", "fox"] * 100)},
        {"tasks": [task(blind=True)]},
        "repeats in a cycle",
    ),
    "gold for teams in capitals": (
        {"gold.csv": table(), "test.txt": lines(map(str.upper, LABELS))},
        {"tasks": [task()], "files_for_teams": ["test.txt"]},
        '"test.txt" holds the gold',
    ),
    "gold for teams under other names, with a gap": (
        {"gold.csv": table(), "test.csv": table([*NAMES[:0:-1], ""], IDS[::-1])},
        {"tasks": [task()], "files_for_teams": ["test.csv"]},
        '"test.csv" holds the gold',
    ),
    "gold for teams beside the inputs, in another order": (
        {
            "gold.csv": table(text=TEXTS),
            "test.csv": lines(["text,label", *map(",".join, zip(TEXTS[::-1], LABELS[::-1], strict=True))]),
        },
        {"tasks": [task()], "files_for_teams": ["test.csv"]},
        '"test.csv" holds the gold',
    ),
    "rounded gold for teams": (
        {"gold.csv": table(PRICES), "test.csv": table([round(price, 2) for price in PRICES])},
        {"tasks": [task(type="regression", metrics=["mae"])], "files_for_teams": ["test.csv"]},
        '"test.csv" holds the gold',
    ),
    "a twin of another type": (
        {"gold.csv": table(CHANCE.choices(range(5), k=400))},
        {"tasks": [task(blind=True), task(slug="practice", type="regression", metrics=["mae"])]},
        "practice has the gold of test",
    ),
    "sources are the gold": (
        {"gold.txt": lines(LABELS), "in.txt": lines(LABELS)},
        {"tasks": [task(gold="gold.txt", source="in.txt")]},
        "The sources of test",
    ),
    "sources name the labels": (
        {"gold.csv": table(kind=NAMES)},
        {"tasks": [task(source_column="kind", gold_column="label")]},
        "The sources of test",
    ),
    "corrected gold for teams": (
        {"gold.csv": table(), "fixed.csv": table(flipped(4))},
        {"tasks": [task()], "files_for_teams": ["fixed.csv"]},
        '"fixed.csv" holds the gold of test',
    ),
    "gold in an archive": (
        {"gold.csv": table(), "data.zip": zipped({"train.csv": table(LABELS[::-1]), "test.txt": lines(LABELS)})},
        {"tasks": [task()], "files_for_teams": ["data.zip"]},
        '"data.zip" holds the gold of test',
    ),
    "gold among columns that the reader would ask about": (
        {"gold.csv": table(), "all.csv": lines(["a,b", *map(",".join, zip(LABELS[::-1], LABELS, strict=True))])},
        {"tasks": [task()], "files_for_teams": ["all.csv"]},
        '"all.csv" holds the gold of test',
    ),
    "an open twin": (
        {"gold.csv": table()},
        {"tasks": [task(blind=True), task(slug="practice")]},
        "practice has the gold of test",
    ),
    "a twin of the private split": (
        {"gold.csv": table(), "other.csv": table(flipped(3))},
        {"tasks": [task(private=0.5), task(slug="practice", gold="other.csv")]},
        "practice has the gold of test",
    ),
    "published gold": ({"gold.csv": table()}, {"tasks": [task(blind=True, publish_gold=True)]}, "is published"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_finding_stops_publishing_until_it_is_agreed_to(site_on_duckdb, case):
    site, (files, rules, finding) = site_on_duckdb, CASES[case]
    assert finding in site.create(files, status=409, **rules)["detail"]
    assert site.get("benchmarks") == []
    site.create(files, draft=True, **rules)
    review = site.get("benchmarks/topics/review")
    assert finding in " ".join(review["findings"])
    if "twin" not in case:
        assert "None of the gold." not in review["tasks"][0]["strangers_see"]
    site.api("POST", "benchmarks/topics/publish", status=409, query_string={"agreed": "true"})
    site.get("benchmarks/topics", None, status=404)
    site.agreeing(site.api, "POST", "benchmarks/topics/publish")
    site.update(files, title="What was agreed is not asked again", **rules)


def test_ordinary_files_and_tasks_draw_no_finding(site_on_duckdb):
    other = CHANCE.choices(["cat", "dog"], k=400)
    files = {
        "gold.csv": table(text=TEXTS),
        "inputs.csv": lines(["id,text,kind", *map(",".join, zip(IDS, TEXTS, other, strict=True))]),
        "train.csv": table(other),
        "baseline.csv": table(flipped(80)),
        "constant.csv": table(["cat"] * 400),
        "dev.csv": table(sorted(other)),
        "notes.pdf": b"%PDF-1.4 no table",
    }
    tasks = [
        task(blind=True, private=0.5, source_column="text", closes="2025-04-01T00:00:00Z"),
        task(slug="dev", gold="dev.csv"),
        task(slug="afterwards", opens="2025-04-01T00:00:00Z"),
    ]
    site_on_duckdb.create(
        files, tasks=tasks, files_for_teams=["inputs.csv", "train.csv", "baseline.csv", "constant.csv", "notes.pdf"]
    )
    assert site_on_duckdb.get("benchmarks/topics/review")["findings"] == []


def test_a_custom_tasks_gold_is_tested_by_its_columns(site_on_duckdb, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    scorer = b"def score(solution, submission, id_name):\n    return (solution.label == submission.label).mean()\n"
    custom = task(type="custom", scorer="score.py", metrics=["score"], blind=True)
    refusal = site_on_duckdb.create({"gold.csv": table(sorted(LABELS)), "score.py": scorer}, status=409, tasks=[custom])
    assert "in the order of their gold" in refusal["detail"]
    files = {"gold.csv": table(), "score.py": scorer, "test.csv": table(text=TEXTS)}
    refusal = site_on_duckdb.create(files, status=409, tasks=[custom], files_for_teams=["test.csv"])
    assert '"test.csv" holds the gold' in refusal["detail"]


def test_a_later_change_that_gives_gold_away_is_stopped_too(site_on_duckdb):
    site, files = site_on_duckdb, {"gold.csv": table(), "fixed.csv": table(flipped(200))}
    tasks = [task(blind=True, closes="2025-04-01T00:00:00Z"), task(slug="after", opens="2025-04-01T00:00:00Z")]
    site.create(files, tasks=tasks, files_for_teams=["fixed.csv"])
    extension = {"task": "test", "closes": "2025-04-02T00:00:00Z"}
    assert (
        "after has the gold of test"
        in site.api("PUT", "benchmarks/topics/deadline", status=409, json=extension)["detail"]
    )
    assert "holds the gold" in site.revise(files["fixed.csv"], name="gold.csv", task="test", status=409)["detail"]
    nearly = files | {"fixed.csv": table(flipped(1))}
    assert "holds the gold" in site.update(nearly, tasks=tasks, files_for_teams=["fixed.csv"], status=409)["detail"]
    opened = [tasks[0] | {"blind": False}, tasks[1]]
    refusal = site.update(files, tasks=opened, files_for_teams=["fixed.csv"], status=409)
    assert "Anyone will see the public scores of test" in refusal["detail"]
    assert site.site.today("topics").revision == 1


def test_revealing_a_twin_asks_while_the_other_still_runs(site_on_duckdb):
    site = site_on_duckdb
    site.create({"gold.csv": table()}, tasks=[task(blind=True), task(slug="twin", blind=True)])
    assert "twin has the gold of test" in site.api("POST", "benchmarks/topics/reveal?task=twin", status=409)["detail"]
    site.api("POST", "benchmarks/topics/reveal")


def test_a_twin_in_another_benchmark_asks_whichever_comes_second(site_on_duckdb):
    site, files = site_on_duckdb, {"gold.csv": table()}
    site.create(files, slug="final", tasks=[task(blind=True)])
    assert "test has the gold of final/test" in site.create(files, slug="trial", tasks=[task()], status=409)["detail"]
    site.agreeing(site.create, files, slug="trial", tasks=[task()])
    refusal = site.create(files, slug="again", tasks=[task(blind=True)], status=409)
    assert "trial/test has the gold of test" in refusal["detail"]
    site.create({"gold.csv": table(LABELS[::-1])}, slug="other", tasks=[task(blind=True)])


def test_an_organiser_learns_nothing_of_the_gold_of_other_benchmarks(site_on_duckdb):
    site, files = site_on_duckdb, {"gold.csv": table()}
    site.create(files, slug="final", tasks=[task(blind=True)])
    site.create(files, slug="guess", tasks=[task()], draft=True)
    organiser = Viewer("olga", benchmarks=frozenset([site.site.today("guess").id]))
    assert review.of_benchmark(site.site, organiser, "guess").findings == []
    assert "final/test" in site.get("benchmarks/guess/review")["findings"][0]


def test_the_command_needs_yes(tmp_path):
    (tmp_path / "benchmark.toml").write_text(toml(tasks=[task(blind=True)]))
    (tmp_path / "gold.csv").write_bytes(table(sorted(LABELS)))
    run = Commands("--data", tmp_path / "site")
    assert "give --yes" in run.run("benchmark", "create", tmp_path, status=1).output
    assert run.json("benchmark", "list") == []
    assert "Shuffle" in run.run("benchmark", "create", tmp_path, "--yes").output


@pytest.mark.long
def test_the_form_starts_with_a_private_share_and_a_quota_and_asks_before_it_publishes(site_on_duckdb, visit):
    page = visit()
    page.goto(first_admin_link(site_on_duckdb))
    create_account(page, "olga")
    follow(page, "New benchmark")
    fill(page.locator("form.long > section"), {"Short name": "pets"})
    first = page.locator("#task-1")
    expect(first.get_by_label("Private share")).to_have_value("0.5")
    expect(first.get_by_label("Uploads a day")).to_have_value("5")
    fill(first, {"Short name": "test"})
    first.get_by_role("combobox", name="Type").select_option("classification")
    first.get_by_label("Gold", exact=True).set_input_files(chosen(table(sorted(LABELS)), "gold.csv"))
    press(page, "Create the benchmark")
    told(page, "This gives gold away")
    press(page, "Publish")
    told(page, "Nothing is changed yet")
    assert site_on_duckdb.site.today("pets").status == "draft"
    press(page, "Go ahead")
    told(page, "is published")


def test_no_file_of_a_site_can_be_read_by_others_in_a_folder_that_was_there(tmp_path):
    (folder := tmp_path / "site").mkdir(mode=0o755)
    (tmp_path / "benchmark.toml").write_text(toml(tasks=[task()]))
    (tmp_path / "gold.csv").write_bytes(table())
    with serving(folder, umask=0o022):
        Commands("--data", folder).run("benchmark", "create", tmp_path)
        assert (folder / "leaderboard.duckdb.wal").stat().st_size
        assert {each.name for each in os.scandir(folder) if stat.S_IMODE(each.stat().st_mode) & 0o077} == set()
