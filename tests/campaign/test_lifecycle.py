"""Drafts, renaming, archiving and deleting, and changes that name their consequences first."""

import io
import logging
import re
import zipfile
import zlib

import pyarrow.parquet
import pytest
from sqlalchemy import select

from leaderboard.db.models import Base
from tests.commands import Commands
from tests.harness import GOLD, Harness, lines, toml, wrong_on


def test_a_draft_can_change_in_anything_and_a_team_ends_that(site):
    site.create(draft=True, tasks=[{}, {"slug": "extra"}])
    site.get("benchmarks/topics", None, 404)
    site.submit(GOLD, "trial", task="test")
    texts = [f"the text number {at} is here" for at in range(12)]
    site.agreeing(
        site.update, {"gold.txt": lines(texts)}, tasks=[{"type": "generation", "metrics": ["bleu"], "private": 0.5}]
    )
    [task] = site.get("benchmarks/topics")["tasks"]
    assert (task["type"], task["items"], task["private_items"], task["submissions"]) == ("generation", 12, 6, 0)

    for step, status in (("publish", 200), ("unpublish", 404), ("publish", 200)):
        site.api("POST", f"benchmarks/topics/{step}")
        site.get("benchmarks/topics", None, status)
    site.submit(texts, token=site.team("Ants"))
    assert "a team has submitted" in site.api("POST", "benchmarks/topics/unpublish", status=409)["detail"]


def test_old_addresses_lead_to_a_renamed_benchmark_and_track(site):
    site.create(tracks=["clsoed", "open"])
    site.submit(GOLD, token=site.team("Ants"))
    cited = site.board()
    site.api("PATCH", "benchmarks/topics", json={"slug": "news"})
    site.api("PATCH", "benchmarks/news/tracks", json={"track": "clsoed", "name": "closed"})
    moved = site.request("GET", "/benchmarks/topics/tasks/test?revision=3", None, 301)
    assert moved.location == "/benchmarks/news/tasks/test?revision=3"
    assert site.ranks(benchmark="news", track="closed") == [(1, "run", 1)]
    assert site.board(revision=cited["revision"])["rows"] == cited["rows"]
    for taken in ("topics", "NEWS"):
        site.create(slug=taken, status=409)


def test_what_is_archived_leaves_lists_and_still_answers(site):
    site.create(tasks=[{}, {"slug": "old"}, {"slug": "third"}])
    token = site.team("Ants")
    for task in ("test", "third"):
        site.submit(GOLD, token=token, task=task)
    assert site.ranks() == [(None, "run", None)]
    site.api("POST", "benchmarks/topics/archive?task=old")
    assert site.ranks() == [(1, "run", 1)] and site.ranks(task="old") == []
    assert "archived" in site.upload(GOLD, token, 409, task="old")["detail"]
    site.api("POST", "benchmarks/topics/archive")
    assert site.get("benchmarks", None) == [] and site.ranks(None) == [(1, "run", 1)]
    site.api("DELETE", "benchmarks/topics/archive")
    assert [each["slug"] for each in site.get("benchmarks", None)] == ["topics"]


def everything_stored(site):
    """Every value in every table and in a new backup, unpacked."""

    def unpacked(value):
        try:
            return zlib.decompress(value)
        except (TypeError, zlib.error):
            return value

    with site.site.database.read() as connection:
        rows = [row for table in Base.metadata.sorted_tables for row in connection.execute(select(table))]
    with zipfile.ZipFile(io.BytesIO(site.request("GET", "/api/v1/backup").data)) as backup:
        tables = [pyarrow.parquet.read_table(backup.open(name)) for name in backup.namelist() if "parquet" in name]
    saved = [row.values() for table in tables for row in table.to_pylist()]
    return [repr([unpacked(value) for row in some for value in row]) for some in (rows, saved)]


def test_deleting_leaves_no_trace_and_alarms_no_other_process(site, caplog):
    marked = [label.replace("a", "goldmark") for label in GOLD]
    site.create(slug="other")
    site.create({"gold.txt": lines(marked), "train.txt": b"goldmark"}, files_for_teams=["train.txt"])
    token = site.team("Ants")
    site.submit(marked, token=token)
    site.submit(GOLD, token=token, benchmark="other")
    site.revise(wrong_on(1, marked), reason="goldmark")
    elsewhere = Harness(site.site.database, site.processes)
    assert elsewhere.ranks() and all("goldmark" in each for each in everything_stored(site))

    site.api("DELETE", "benchmarks/topics?confirm=topics", token, 403)
    assert "nothing was deleted" in site.api("DELETE", "benchmarks/topics", status=422)["detail"]
    site.api("DELETE", "benchmarks/topics?confirm=topics", status=204)
    site.drain()
    assert not any("goldmark" in each for each in everything_stored(site))
    elsewhere.board(status=404)
    site.create()
    assert (elsewhere.ranks(), elsewhere.ranks(benchmark="other")) == ([], [(1, "run", 1)])
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize(
    ("change", "consequence"),
    [
        ({"closes": "2020-01-01"}, "is in the past. 1 submission would leave the board"),
        ({"tracks": ["closed", "open"]}, 'join the track "closed"'),
        ({"tasks": [{}, {"slug": "more"}]}, "loses its rank"),
        ({"publish_gold": True}, "Anyone will be able to download the gold"),
    ],
)
def test_a_consequence_is_named_before_it_happens(site_on_duckdb, change, consequence):
    site = site_on_duckdb
    site.create()
    site.submit(GOLD, token=site.team("Ants"))
    before = site.get("benchmarks/topics")
    asked = site.update(status=409, query={"ask": "true"}, **change)
    assert consequence in asked["consequences"][0] and site.get("benchmarks/topics") == before
    site.update(query={"ask": "true", "agreed": asked["agreement"]}, **change)
    assert site.get("benchmarks/topics") != before


def test_old_entries_join_the_first_track_with_their_quota(site):
    site.create(max_total=1)
    site.submit(GOLD, token=(token := site.team("Ants")))
    site.update(max_total=1, tracks=["closed", "open"])
    assert site.ranks(track="closed") == [(1, "run", 1)]
    site.upload(wrong_on(1), token, 429, track="closed")


def test_only_what_was_previewed_is_applied(site):
    site.create()
    previewed = site.revise(wrong_on(1), preview="true")["fingerprint"]
    site.revise(wrong_on(2), previewed=previewed, status=409)
    assert site.revise(wrong_on(1), previewed=previewed)["changed"] == 1


@pytest.mark.long
def test_the_same_from_the_command_line(tmp_path):
    run, folder = Commands("--data", tmp_path / "site"), tmp_path / "topics"
    folder.mkdir()
    (folder / "benchmark.toml").write_text(toml(status="draft"))
    whole = ["id,label", *(f"m{at},{label}" for at, label in enumerate(GOLD))]
    for name, rows in {"gold.txt": whole, "half.csv": whole[:6]}.items():
        (folder / name).write_bytes(lines(rows))
    printed = run.run("benchmark", "create", "--dry-run", folder).stdout
    assert re.search(r"items +10\b", printed) and run.json("benchmark", "list") == []
    run.run("benchmark", "create", folder)
    assert run.run("benchmark", "review", "topics").stdout == printed
    run.run("benchmark", "publish", "topics")
    run.run("benchmark", "rename", "topics", "news")
    run.run("submit", "news", folder / "gold.txt", "--team", "Ants")
    assert run.json("gold", "revise", "news/test", folder / "half.csv", "--yes")["removed"] == 5
    assert run.json("gold", "restore", "news/test", 1, "--yes")["added"] == 5
    [ants] = run.json("participants", "news")
    fixed = "team user name email affiliation system rank score description paper_url code_url"
    assert ants.keys() >= set(fixed.split()) and (ants["team"], ants["rank"], ants["score"]) == ("Ants", 1, 1)
    run.run("benchmark", "archive", "news")
    run.run("benchmark", "delete", "news", status=1)
    run.run("benchmark", "delete", "news", "--yes")
    assert run.json("benchmark", "list", "--archived") == []
