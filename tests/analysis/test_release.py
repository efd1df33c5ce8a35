"""The archive's gold and outputs: when it holds them, and that they rebuild the boards."""

import re
import shlex

import pytest

from leaderboard import times
from leaderboard.db import backups
from tests.analysis.field import bring_in, honest, truth
from tests.analysis.rebuilding import archive_of, boards_of, rebuild
from tests.commands import Commands
from tests.harness import Harness, lines, toml
from tests.prerequisites import ROOT
from tests.releases import running

GOLD = truth(120)
RUNS = honest(GOLD, 4)


def released(site, *who, **query):
    return {name.split("/")[1] for name in archive_of(site, *who, **query).namelist() if "/outputs/" in name}


def test_only_published_gold_is_released_and_only_by_an_organiser(site_on_duckdb):
    site = site_on_duckdb
    tasks = [
        {"slug": "open", "publish_gold": True, "gold": "other.txt"},
        {"slug": "secret"},
        {"slug": "blind", "publish_gold": True, "blind": True, "gold": "other.txt"},
    ]
    site.agreeing(site.create, {"gold.txt": lines(GOLD), "other.txt": lines(GOLD[::-1])}, tasks=tasks)
    for task in tasks:
        site.submit(GOLD, task=task["slug"])
    team = site.team("Wasps")
    assert released(site) == {"open"} and released(site, all="true") == {"open", "blind"}
    assert released(site, team, all="true") == released(site, outputs="false") == set()
    archive = archive_of(site, all="true")
    assert not [name for name in archive.namelist() if name.startswith("rebuild/secret")]
    assert "secret" not in archive.read("rebuild/benchmark.toml").decode()
    assert "the systems' outputs of open," in site.request("GET", "/benchmarks/topics/organise/report").text
    for page in ("about", "submit"):
        assert "outputs that were uploaded to it are released" in site.request("GET", f"/benchmarks/topics/{page}").text


@pytest.mark.both_databases
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_what_teams_sent_before_they_were_told_is_left_out_until_they_agree(release, database, processes):
    backups.restore(database, ROOT / "tests/releases" / release / "running.zip")
    site = Harness(database, processes)
    site.clock.now = times.now()
    tasks = [task | {"publish_gold": True} for task in running.TASKS]
    site.agreeing(site.update, {"gold.txt": lines(running.LABELS)}, slug="running", tasks=tasks)
    told = site.submit(running.LABELS, "told", site.team("Dragonflies"), benchmark="running", task="en")

    def outputs(**query):
        archive = archive_of(site, benchmark="running", all="true", **query)
        return [name for name in archive.namelist() if "/outputs/" in name], archive.read("rebuild/README.txt").decode()

    files, readme = outputs()
    assert files == [f"rebuild/en/outputs/{told}-told.jsonl"] and "12 uploads from before" in readme
    assert "leave out 12 uploads" in site.request("GET", "/benchmarks/running/organise/report").text
    files, readme = outputs(teams_agreed="true")
    assert len(files) == 13 and "Left out" not in readme


def test_self_reported_rows_are_rebuilt_as_such(site_on_duckdb, tmp_path):
    site = site_on_duckdb
    task = {"type": "scores", "self_reported": True, "gold": "items.csv", "metrics": ["mean"]}
    site.create({"items.csv": lines(["id", "a", "b", "c"])}, tasks=[task], publish_gold=True)
    site.submit(["0.9", "0.8", "1"], "theirs", site.team("Ants"))
    site.submit(["0.1", "0.2", "0.3"], "ours")
    rows = rebuild(site, tmp_path).board(benchmark="topics-again")["rows"]
    assert [(row["system"], row["self_reported"]) for row in rows] == [("theirs", True), ("ours", False)]


def test_a_whole_campaign_is_rebuilt(site_on_duckdb, tmp_path):
    site = site_on_duckdb
    columns = [f"{at // 4},{'ab'[at % 2]},privatemark" for at in range(len(GOLD))]
    files = {"gold.txt": lines(GOLD), "items.csv": lines(["doc_id,domain,remark", *columns])}
    files |= {"ref.txt": lines(["one two three four"] * 3), "src.txt": lines(["eins", "zwei", "drei"])}
    tasks = [
        {"items": "items.csv", "slices": ["domain"], "private": 0.5, "weight": 2},
        {"slug": "texts", "type": "generation", "gold": "ref.txt", "source": "src.txt", "metrics": ["chrf"]},
    ]
    keys = {"rows": "team", "tracks": ["closed", "open"], "fields": [{"name": "Params", "type": "number"}]}
    site.agreeing(site.create, files, tasks=tasks, publish_gold=True, **keys)
    best, picked, third, withdrawn = RUNS.values()
    ants, bees = site.team("=Ants", "topics"), site.team("Bées", "topics")
    site.submit(best, "first", ants, task="test", description="Two\nlines", metadata='{"Params": 7e9}')
    site.api("PUT", f"submissions/{site.submit(picked, 'second', ants, task='test')}/pick", ants)
    site.submit(third, "../third", bees, task="test", track="open")
    site.api("DELETE", f"submissions/{site.submit(withdrawn, 'taken-back', bees, task='test')}", bees)
    site.submit(["a"] * len(GOLD), "majority", task="test", baseline="true")
    site.submit(["one two </s>", "one </s>", ""], "first", ants, task="texts", as_is="true")
    site.import_table(
        "task,team,system,metric,value,source,scale,direction\n"
        "test,=Ants,first,human,-0.25,A survey,-1 to 1,higher\ntexts,Paper,large,chrf,61.5,Table 3,,\n"
    )

    rebuild(site, tmp_path, asks=True)
    views = [{"task": "test", "split": "private"}, {"task": "test", "slice": "domain=a"}, {"task": "test"}]
    for view in [*views, {"task": "texts"}, {}]:
        assert boards_of(site, "topics-again", **view) == boards_of(site, "topics", **view), view
    assert "second" in [row["system"] for row in site.board(task="test", split="private")["rows"]]
    everything = "".join(path.read_text("utf-8") for path in (tmp_path / "rebuild").rglob("*") if path.is_file())
    assert "privatemark" not in everything and "taken-back" not in everything and "zwei" in everything
    assert not (tmp_path / "rebuild/submissions.csv").exists()  # a spreadsheet would take =Ants for a formula


def test_outputs_with_a_label_that_a_revision_removed_are_rebuilt(site_on_duckdb, tmp_path):
    site = site_on_duckdb
    site.create({"gold.txt": lines(GOLD)}, publish_gold=True)
    bring_in(site, RUNS)
    site.revise(["a" if label == "e" else label for label in GOLD], drop="7")
    site.drain()
    assert rebuild(site, tmp_path).ranks(benchmark="topics-again") == site.ranks()


@pytest.mark.long
def test_the_commands_from_analysis_to_a_rebuilt_board(tmp_path, monkeypatch):
    (tmp_path / "benchmark.toml").write_text(toml(publish_gold=True))
    (tmp_path / "gold.txt").write_bytes(lines(["b" if GOLD[0] == "a" else "a", *GOLD[1:]]))
    for (_, system), labels in RUNS.items():
        (tmp_path / f"{system}.txt").write_bytes(lines([GOLD[0], *labels[1:]]))
    run = Commands("--data", tmp_path / "site")
    run.run("benchmark", "create", tmp_path)
    first = run.json("submit", "topics", *sorted(tmp_path.glob("run-*.txt")))[0]["id"]

    [suspect] = run.json("analyse", "topics/test", "--limit", 1)["suspected_gold"]
    assert (suspect["id"], suspect["suggested"]) == ("1", GOLD[0])
    assert "The hardest items" in run.run("analyse", "topics").stdout
    assert run.run("analyse", "topics", "--only", "hardest", "--format", "csv").stdout.startswith(
        "id,score,gold,answers"
    )
    assert run.json("gold", "revise", "topics", "--accept", 1)["changed"] == 1

    run.run("export", "topics", tmp_path / "copy")
    run.run("withdraw", first)
    assert "removed" in run.run("export", "topics", tmp_path / "copy").stderr
    monkeypatch.chdir(tmp_path / "copy/rebuild")
    assert len(list(tmp_path.glob("copy/rebuild/test/outputs/*"))) == 3
    again = Commands("--data", tmp_path / "again")
    for command in re.findall(r"^ +leaderboard (.*)", (tmp_path / "copy/rebuild/README.txt").read_text(), re.MULTILINE):
        again.run(*shlex.split(command))
    boards = [[(row["team"], row["scores"]) for row in each.json("board", "topics")["rows"]] for each in (run, again)]
    assert boards[0] == boards[1]
