import os
import signal

import httpx
import pytest

from tests.commands import Commands, serving
from tests.harness import GOLD, lines, toml, wrong_on

FIXED = wrong_on(3)


def two_systems(site, **definition):
    site.create(**definition)
    site.submit(GOLD, "old-best")
    site.submit(wrong_on(2), "new-best")


def keyed(labels, ids=range(1, 99)):
    return lines(["id,label", *(f"{item},{label}" for item, label in zip(ids, labels, strict=False))])


def test_a_preview_shows_items_and_moves_and_changes_nothing(site):
    two_systems(site)
    before = site.board()
    preview = site.revise(FIXED, preview="true", drop="10")
    assert (preview["changed_items"][0], preview["removed_items"]) == ({"id": "1", "before": "a", "after": "b"}, ["10"])
    moves = [
        (move["system"], move["rank_before"], move["rank_after"], move["score_after"]) for move in preview["ranks"]
    ]
    assert moves == [("new-best", 2, 1, pytest.approx(8 / 9)), ("old-best", 1, 2, pytest.approx(6 / 9))]
    assert (site.board(), site.step()) == (before, False)


def test_the_board_switches_in_one_step_with_uploads_made_meanwhile(site):
    two_systems(site)
    site.revise(FIXED, reason="three labels")
    site.revise(wrong_on(4), status=409)
    site.upload(wrong_on(5), system="meanwhile")
    seen = []
    while site.step():
        seen.append(site.ranks())
    old = [(1, "old-best", 1), (2, "new-best", 0.8), (3, "meanwhile", 0.5)]
    assert seen == [old] * 3 + [[(1, "new-best", 0.9), (2, "meanwhile", 0.8), (3, "old-best", 0.7)]]
    assert site.ranks(gold="1") == old
    assert site.get("benchmarks/topics")["tasks"][0]["gold_versions"][1]["reason"] == "three labels"


def test_dropped_items_keep_the_others_ids_and_old_files_valid(site):
    two_systems(site)
    assert "name the items to drop" in site.revise(GOLD[1:], status=422)["detail"]
    site.revise(drop=["1", "2"])
    site.drain()
    site.submit(wrong_on(3), "full length")
    site.submit(wrong_on(4)[2:], "short")
    assert site.ranks() == [(1, "old-best", 1), (1, "new-best", 1), (3, "full length", 7 / 8), (4, "short", 6 / 8)]
    assert [item["id"] for item in site.revise(FIXED, preview="true")["changed_items"]] == ["3"]


def test_submissions_that_lack_added_items_are_listed_as_not_comparable(site):
    two_systems(site, files={"gold.txt": keyed(GOLD)})
    site.revise(keyed([*GOLD, "a"]))
    site.drain()
    site.submit(keyed([*GOLD, "b"]), "complete")
    rows = [(row["rank"], row["system"], row["note"]) for row in site.board()["rows"]]
    assert rows == [(1, "complete", None), (None, "old-best", "not comparable"), (None, "new-best", "not comparable")]
    first = site.get("submissions/1")
    assert (first["status"], first["scores"]["accuracy"], "not comparable" in first["notes"][-1]) == (
        "scored",
        None,
        True,
    )


def test_the_downloaded_gold_can_be_edited_and_sent_back(site):
    references = {"gold.txt": lines(["a cat", "a dog"]), "more.txt": lines(["the cat", "the dog"])}
    site.create(references, tasks=[{"type": "generation", "gold": list(references), "metrics": ["chrf"]}])
    edited = site.request("GET", "/api/v1/benchmarks/topics/tasks/test/gold").data.replace(b"a dog", b"a hound")
    [item] = site.revise(edited, name="gold.jsonl")["changed_items"]
    assert item == {"id": "2", "before": ["a dog", "the dog"], "after": ["a hound", "the dog"]}


@pytest.mark.long
def test_a_server_killed_during_a_revision_keeps_the_old_board_and_resumes(tmp_path):
    gold = GOLD * 4
    (tmp_path / "benchmark.toml").write_text(toml())
    (tmp_path / "gold.txt").write_bytes(lines(gold))
    for errors in range(30):
        (tmp_path / f"run{errors}.out").write_bytes(lines(wrong_on(errors, gold)))
    run = Commands("--data", tmp_path / "site")
    with serving(tmp_path / "site") as server:
        run.run("benchmark", "create", tmp_path)
        run.run("submit", "topics", *tmp_path.glob("*.out"))
        before = run.json("board", "topics")["rows"]
        run.run("gold", "revise", "topics/test", tmp_path / "run29.out", "--no-wait")
        with httpx.Client(base_url=server.url, trust_env=False) as http:
            while not http.get("/api/v1/benchmarks/topics").json()["tasks"][0]["rescoring"]["done"]:
                pass
        os.kill(server.pid, signal.SIGKILL)
        server.wait()
    progress = run.json("benchmark", "list")[0]["tasks"][0]["rescoring"]
    assert 0 < progress["done"] < progress["total"] == 30
    assert run.json("board", "topics")["rows"] == before
    with serving(tmp_path / "site"):
        while run.json("benchmark", "list")[0]["tasks"][0]["rescoring"]:
            pass
        assert [row["system"] for row in run.json("board", "topics")["rows"]] == [row["system"] for row in before][::-1]


def test_respelled_labels_and_ids_are_no_change(site):
    two_systems(site)
    revised = site.revise(keyed([label.upper() for label in FIXED], (f"{at:03}" for at in range(1, 11))))
    assert (revised["changed"], revised["added"], revised["removed"]) == (3, 0, 0)
    site.drain()
    assert site.ranks() == [(1, "new-best", 0.9), (2, "old-best", 0.7)]


def test_ids_counted_from_zero_do_not_shift_the_gold(site):
    site.create()
    assert "numbered from 1" in site.revise(keyed(FIXED, range(10)), status=422)["detail"]


def test_with_no_server_a_revision_first_finishes_the_one_before(tmp_path):
    (tmp_path / "benchmark.toml").write_text(toml())
    (tmp_path / "gold.txt").write_bytes(lines(GOLD))
    run = Commands("--data", tmp_path / "site")
    run.run("benchmark", "create", tmp_path)
    run.run("submit", "topics", tmp_path / "gold.txt", "--no-wait")
    run.run("gold", "revise", "topics/test", "--drop", "1", "--no-wait")
    assert "switches to gold version 2" in run.run("board", "topics").stdout
    run.run("gold", "revise", "topics/test", "--drop", "2")
    assert run.json("board", "topics")["gold_versions"] == {"test": 3}


def test_with_added_items_files_without_ids_follow_the_revised_gold(site):
    def table(ids):
        return lines(["id,label,domain", *(f"i{at},{'abc'[at % 3]},d{at % 2}" for at in ids)])

    site.create({"gold.txt": table([1, 2, 4, 5, 6])}, tasks=[{"slices": ["domain"]}])
    site.agreeing(site.revise, table([1, 2, 3, 4, 6]), name="gold.csv")
    site.drain()
    # Five lines could as well be for the five items of before.
    assert "add the ids" in site.upload(list("bcbca"), system="the earlier items", status=422)["detail"]
    site.submit(list("bcaba"), "today's items", as_is="true")
    site.submit(list("bcabca"), "with the removed one")
    site.submit(list("bcaca"), "wrong on i4", as_is="true")
    assert [score for _, _, score in site.ranks()] == [1, 1, 0.8]
    assert [score for _, _, score in site.ranks(slice="domain=d0")] == [1, 1, pytest.approx(2 / 3)]
