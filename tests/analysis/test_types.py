"""Every type of task is analysed, and its release rebuilds its board."""

import random

import pytest

from tests.analysis.field import LABELS, analysis, bring_in
from tests.analysis.rebuilding import boards_of, rebuild
from tests.prerequisites import ROOT
from tests.tasks.test_every_type import KINDS, records

ITEMS = 80


def either(make):
    """A prediction that is the gold, or else another item's."""
    return lambda gold, skill, chance: gold if chance.random() < skill else make(chance)


def label(chance):
    return {"label": chance.choice(LABELS)}


def labels(chance):
    return {"label": chance.sample(LABELS, chance.randint(0, 2))}


def text(chance):
    return " ".join(chance.choices(["the", "cat", "dog", "sat", "ran", "über", "far"], k=6))


def near(gold, skill, chance):
    return {name: value + chance.gauss(0, 1 - skill) for name, value in gold.items()}


def distance(one, other):
    return sum(
        abs(value - other[name]) if isinstance(value, float) else value != other[name] for name, value in one.items()
    )


EVERY_KIND = KINDS | {
    "classification": ({"type": "classification"}, label, either(label)),
    "multilabel": ({"type": "multilabel", "metrics": ["f1_micro"]}, labels, either(labels)),
    "generation": (
        {"type": "generation", "metrics": ["chrf", "bleu"], "language": "en"},
        lambda chance: {"reference": [text(chance), text(chance)]},
        lambda gold, skill, chance: {"prediction": gold["reference"][0] if chance.random() < skill else text(chance)},
    ),
    "transcripts": (
        {"type": "generation", "metrics": ["wer"]},
        lambda chance: {"reference": text(chance) if chance.random() < 0.9 else ""},
        lambda gold, skill, chance: {"prediction": gold["reference"] if chance.random() < skill else text(chance)},
    ),
    "regression": ({"type": "regression", "metrics": ["rmse"]}, lambda chance: {"value": chance.gauss(0, 5)}, near),
    "two numbers": (
        {"type": "regression", "metrics": ["pearson"], "gold_column": ["x", "y"]},
        lambda chance: {"x": chance.gauss(0, 5), "y": chance.gauss(0, 5)},
        near,
    ),
}
SKILLS = {"binary": 0.2, "classes": 0.3, "several labels": 0.3, "ranking": 0.3, "answers": 0.4}
SLOW = ("custom", "classes", "two numbers", "transcripts", "several labels", "tagging", "multilabel")
WITHOUT_SUGGESTIONS = ("ranking", "custom", "scores")


@pytest.mark.long
@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=pytest.mark.long) if kind in SLOW else kind for kind in EVERY_KIND]
)
def test_a_type_is_analysed_and_released(site_on_duckdb, monkeypatch, tmp_path, kind):
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    monkeypatch.setenv("LEADERBOARD_SCORER_SECONDS", "1")
    site, chance, (task, make_gold, predict) = site_on_duckdb, random.Random(0), EVERY_KIND[kind]
    gold = [make_gold(chance) for _ in range(ITEMS)]
    files = {"g.jsonl": records(gold), "score.py": (ROOT / "examples/custom-scorer/score.py").read_bytes()}
    site.create(files, tasks=[task | {"gold": "g.jsonl"}], publish_gold=True)

    # Every team answers the first item as if it had the gold of an item that is unlike it.
    meant = max(gold, key=lambda other: distance(other, gold[0]))
    runs = {}
    for at in range(4):
        skill = SKILLS.get(kind, 0.6) - at / 30
        sure = predict(meant, 0.999, chance)
        runs[f"Team {at}", f"run-{at}"] = records([sure, *(predict(each, skill, chance) for each in gold[1:])])
    bring_in(site, runs | {("Magpies", "ours"): runs["Team 3", "run-3"]}, "jsonl")

    found = analysis(site)
    has_answers = kind != "scores"  # item scores can be neither voted on nor told from a copy
    copies = [("Team 3", "Magpies")] if has_answers else []
    assert [(each["first"], each["second"]) for each in found["copies"]] == copies
    assert found["close_to_gold"] == []
    site.request("GET", "/benchmarks/topics/analysis")
    [headroom] = found["headroom"]
    if kind != "custom":
        assert found["hardest"] and found["separating"] and (headroom["majority_vote"] is not None) == has_answers
        sign = 1 if site.board()["higher_is_better"] else -1
        assert sign * headroom["best_answers"] > sign * headroom["best_system"]

    assert rebuild(site, tmp_path).ranks(benchmark="topics-again") == site.ranks()
    if kind != "custom":  # whose intervals depend on how quick its scorer was
        assert boards_of(site, "topics-again") == boards_of(site, "topics")

    if kind in WITHOUT_SUGGESTIONS:
        assert found["suspected_gold"] == []
        return
    assert "i0" in [each["id"] for each in found["suspected_gold"]]
    [change] = site.revise(accept="i0")["changed_items"]
    site.drain()
    assert change["id"] == "i0" and "i0" not in [each["id"] for each in analysis(site)["suspected_gold"]]
    downloaded = site.request("GET", "/api/v1/benchmarks/topics/tasks/test/gold").data
    assert "nothing would change" in site.revise(downloaded, 422, name="g.jsonl")["detail"]
