"""What every one of the later types must do on a site, from its sample file to a revision of its gold."""

import io
import json
import random

import pytest

from leaderboard.tasks import TYPES
from tests.harness import lines
from tests.prerequisites import ROOT

ITEMS = 100
CLASSES = ["cat", "dog", "eel"]


def chances(gold, skill, chance):
    weights = [chance.random() + skill * (label in gold) for label in CLASSES]
    return {label: weight / sum(weights) for label, weight in zip(CLASSES, weights, strict=True)}


def tags(chance):
    return [tag for _ in range(4) for tag in chance.choice([["O", "O"], ["B-PER", "I-PER"], ["B-LOC", "O"]])]


# Each has the task's keys, an item's gold, and a prediction of some skill from 0 to 1.
KINDS = {
    "binary": (
        {"type": "probabilities", "metrics": ["roc_auc", "log_loss", "f1"]},
        lambda chance: {"label": chance.randint(0, 1)},
        lambda gold, skill, chance: {"prediction": (1 - skill) * chance.random() + skill * gold["label"]},
    ),
    "classes": (
        {"type": "probabilities", "metrics": ["log_loss", "brier", "accuracy"]},
        lambda chance: {"label": chance.choice(CLASSES)},
        lambda gold, skill, chance: chances([gold["label"]], skill, chance),
    ),
    "several labels": (
        {"type": "probabilities", "metrics": ["average_precision", "brier", "f1_samples"]},
        lambda chance: {"label": chance.sample(CLASSES, chance.randint(0, 2))},
        lambda gold, skill, chance: chances(gold["label"], skill, chance),
    ),
    "tagging": (
        {"type": "tagging", "metrics": ["span_f1"]},
        lambda chance: {"tags": tags(chance), "tokens": list("abcdefgh")},
        lambda gold, skill, chance: {"tags": gold["tags"] if chance.random() < skill else tags(chance)},
    ),
    "ranking": (
        {"type": "ranking", "metrics": ["ndcg:k=10", "map"]},
        lambda chance: {"gold": {f"d{each}": chance.randint(1, 3) for each in chance.sample(range(30), 3)}},
        lambda gold, skill, chance: {
            "run": {f"d{n}": chance.random() + skill * (f"d{n}" in gold["gold"]) for n in range(30)}
        },
    ),
    "answers": (
        {"type": "answers", "metrics": ["answer_match", "pass_at:k=2", "majority_vote", "unparsed"]},
        lambda chance: {"answer": f"Add them.\n#### {chance.randint(1, 99)}"},
        lambda gold, skill, chance: {
            "output": [gold["answer"] if chance.random() < skill else f"So {chance.randint(1, 99)}." for _ in range(3)]
        },
    ),
    "scores": (
        {"type": "scores", "metrics": ["mean", "pass_at:k=2"], "self_reported": True},
        lambda chance: {},
        lambda gold, skill, chance: {"passed": [chance.random() < skill for _ in range(3)]},
    ),
    "custom": (
        {"type": "custom", "scorer": "score.py", "metrics": ["mean_iou", "miss_rate"], "lower_is_better": "miss_rate"},
        lambda chance: {"box": [0, 0, chance.randint(5, 50), 10]},
        lambda gold, skill, chance: {"box": [0, 0, gold["box"][2], 10 * skill + chance.random()]},
    ),
}


def records(rows):
    return lines(json.dumps({"id": f"i{at}", **row}) for at, row in enumerate(rows))


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_campaign(site_on_duckdb, monkeypatch, kind):
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    site, chance, (task, make_gold, predict) = site_on_duckdb, random.Random(0), KINDS[kind]
    gold = [make_gold(chance) for _ in range(ITEMS)]
    columns = [{"split": "public" if at < 60 else "private", "domain": "a" * (at < 30)} for at in range(ITEMS)]
    files = {"g.jsonl": records(map(dict.__or__, gold, columns))}
    files["score.py"] = (ROOT / "examples/custom-scorer/score.py").read_bytes()
    task = task | {"gold": "g.jsonl", "slices": ["domain"]}
    site.create(files, tasks=[task, task | {"slug": "practice", "overall": False}])
    token, sent = site.team("Wasps"), {"task": "test", "name": "run.jsonl"}

    sample = site.request("GET", "/api/v1/benchmarks/topics/tasks/test/sample", None)
    name = sample.headers["Content-Disposition"].rpartition("=")[2]
    tried = site.api("POST", "benchmarks/topics/trials", data={"task": "test", "file": (io.BytesIO(sample.data), name)})
    assert tried[0]["scores"] and None not in tried[0]["scores"].values()
    assert site.upload(sample.data, token, task="test", name=name, check="true")[0]["status"] == "checked"

    runs = {
        name: records([predict(each, skill, chance) for each in gold]) for name, skill in (("good", 0.8), ("poor", 0.1))
    }
    good = site.submit(runs["good"], "good", token, **sent)
    site.submit(runs["poor"], "poor", site.team("Ants"), **sent)
    for view in ({}, {"task": "test"}, {"task": "test", "split": "private"}, {"task": "test", "slice": "domain=a"}):
        first, second = site.board(**view)["rows"]
        assert (first["system"], first["rank_range"], second["rank_range"]) == ("good", [1, 1], [2, 2]), view
        assert second["interval"][0] < second["score"] < second["interval"][1]
    compared = site.get("benchmarks/topics/compare", task="test", first="good", second="poor")
    assert compared["significant"] and compared["items"]
    assert (
        "Where they differ" in (page := site.request("GET", "/benchmarks/topics/tasks/test/compare").text)
        or "queries" in page
    )

    site.api("POST", "benchmarks/topics/reveal")
    reports = [site.get(f"submissions/{good}/report", who) for who in ("the-owner-token", token, None)]
    of_items = {"binary": "curves", "tagging": "differing_spans", "ranking": "weakest_queries", "custom": None}
    of_items |= {"answers": "outputs", "scores": None}
    if key := of_items.get(kind, "curves"):
        assert [bool(report.get(key)) for report in reports] == [True, False, False]
    assert [bool(report["classes"]) for report in reports] == [kind == "tagging"] * 2 + [False]
    for who in ("the-owner-token", token, None):
        site.request("GET", f"/submissions/{good}", who)
    assert site.get("benchmarks/topics/compare", token, task="test", first="good", second="poor")["items"] == []

    monkeypatch.setenv("LEADERBOARD_SCORER_SECONDS", "1")
    before = site.board(task="test", split="public")
    downloaded = site.request("GET", "/api/v1/benchmarks/topics/tasks/test/gold").data
    assert "nothing would change" in site.revise(downloaded, 422, task="test", name="g.jsonl")["detail"]
    revised = [make_gold(chance) if at < 20 else each for at, each in enumerate(gold)]
    if kind == "scores":  # which has no gold to correct
        assert site.revise(task="test", drop=[f"i{at}" for at in range(20)])["removed"]
    else:
        assert site.revise(records(map(dict.__or__, revised, columns)), task="test", name="g.jsonl")["changed"]
    site.drain()
    assert site.board(task="test", split="public")["rows"][0]["score"] != before["rows"][0]["score"]
    assert site.board(task="test", split="public", revision=before["revision"]) == before


def test_the_samples_of_the_first_types_score(site_on_duckdb):
    site = site_on_duckdb
    golds = {
        "classification": ["cat", "dog"],
        "multilabel": [["cat"], ["cat", "dog"]],
        "generation": ["the cat sat down", "a dog ran off"],
        "regression": [0.5, 2.25],
    }
    files = {f"{kind}.jsonl": records({"label": each} for each in gold * 5) for kind, gold in golds.items()}
    tasks = [{"slug": kind, "type": kind, "gold": f"{kind}.jsonl"} for kind in golds]
    for task in tasks:
        task["metrics"] = list(TYPES[task["type"]].default_metrics)
    site.create(files, tasks=tasks)
    for kind in golds:
        sample = site.request("GET", f"/api/v1/benchmarks/topics/tasks/{kind}/sample", None)
        name = sample.headers["Content-Disposition"].rpartition("=")[2]
        assert site.get(f"submissions/{site.submit(sample.data, task=kind, name=name)}")["status"] == "scored"
