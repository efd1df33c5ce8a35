import base64
import json
import random

import numpy as np
import pytest

import scoring
from scoring import Statistics

TEXTS = [["a b c d", "a c"], ["e f"], ["g h i j k"]], ["a b c", "", "g h x j k"]
LABELS = ["a", "b", "é"], ["a", "x\0", "é"]
SETS = [["a", "b"], [], ["c"]], [["b"], ["z", "a"], []]
EXAMPLES = [
    *((name, *TEXTS) for name in ("bleu", "chrf", "meteor", "meteor2005", "rouge_coco")),
    *((name, *LABELS) for name in ("accuracy", "mcc", "f1_macro")),
    *((name, *SETS) for name in ("accuracy", "f1_macro", "recall_micro")),
]


@pytest.mark.parametrize(("spec", "references", "predictions"), EXAMPLES)
def test_stored_statistics_give_any_subsets_score(spec, references, predictions):
    stored = scoring.prepare(spec, references=references).statistics(predictions).to_bytes()
    stats, metric = Statistics.from_bytes(stored), scoring.metric(spec)
    assert (len(stats), stats.to_bytes()) == (3, stored)
    for chosen in ([0, 1, 2], [2, 0, 2], [1]):
        direct = scoring.score(
            spec, predictions=[predictions[at] for at in chosen], references=[references[at] for at in chosen]
        )
        assert metric.reduce(stats.take(chosen)) == pytest.approx(direct.value, abs=1e-12)
        assert json.loads(json.dumps(metric.details(stats.take(chosen)), allow_nan=False)) == direct.details
    assert len(Statistics.from_bytes(stats.take([]).to_bytes())) == 0
    with pytest.raises(scoring.ScoringError, match="no items"):
        metric.reduce(stats.take([]))
    with pytest.raises(scoring.ScoringError, match="of 3 items"):
        stats.take([3])


# Databases hold bytes like these. Never regenerate them: a new format gets a new version and these stay readable.
FORMAT_1 = [
    (
        "bleu:order=1",
        75.0,
        "U1RBVAF4AXNlYGCoVsrOzEtRslJQKklMyklV0gEyUitKioEi1bVATmJRUWIliBcdrVSWmFOaWgxSUpNpCKSiDXUUTGJjY2tZWJhZAE/wFRI=",
    ),
    (
        "rouge_coco",
        0.5,
        "U1RBVAF4AXNlYGCoVsrOzEtRslJQKklMyklV0gEyUitKioEi1bVATmJRUWIliBcdrVSWmFOaWgxSYpNmAaSiDXUUDGNjY2uB5gDBA3sAoD8V"
        "4w==",
    ),
    (
        "f1_macro",
        0.3333333,
        "U1RBVAF4AV3JQQ5AMBQE0M9JZNY2LF2laeRrG2k0SHWBcnctO5uZybyTiCImO2t0FRwPxvUrW7+hrhDMHrb0xw/yFOAsQw4Feadi7/l4TWBc"
        "nM502SaVaKVMidUbbVUwP5I3FVQ+oB0kcw==",
    ),
    (
        "f1_micro",
        0.5,
        "U1RBVAF4AdvGwMBQrZSdmZeiZKWglJOYlJoTX5xaUqyko6BUkloBZFgpVEPEQcxopUSQTBKISFaKrQVSiUVFiZVguWil9PycFJBUTaYhkIo2"
        "io0FkkoFRakpmcklqVikQBriizOrUsEW4tCGTUFsLQMjAxMTAyMjAJfyNw8=",
    ),
]


@pytest.mark.parametrize(("spec", "value", "stored"), FORMAT_1)
def test_format_1_stays_readable(spec, value, stored):
    assert scoring.metric(spec).reduce(Statistics.from_bytes(base64.b64decode(stored))) == pytest.approx(value)


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "not stored"), (b"\x80\x04K.....", "not stored"), (b"STAT\2", "newer"), (b"STAT\1x", "damaged")],
)
def test_unreadable_bytes(data, message):
    with pytest.raises(scoring.ScoringError, match=message):
        Statistics.from_bytes(data)


def test_another_familys_statistics_are_refused():
    for maker, reader in (("f1_macro", "bleu"), ("bleu", "f1_macro")):
        with pytest.raises(scoring.ScoringError, match=f"not made by {reader}"):
            scoring.metric(reader).reduce(scoring.prepare(maker, references=["a"]).statistics(["a"]))


def test_size_does_not_grow_with_items_times_classes():
    rng = np.random.default_rng(0)
    gold, predicted = rng.integers(1000, size=(2, 100_000))
    assert len(scoring.prepare("f1_macro", references=gold).statistics(predicted).to_bytes()) < 4 * len(gold)


@pytest.mark.parametrize("classes", [11, 127, 129, 300])
def test_narrow_stored_integers_do_not_overflow(classes):
    rng = random.Random(classes)
    single = [rng.choices(range(classes), k=classes**2 + 1) for _ in range(2)]
    sets = [[rng.sample(range(classes), classes - 2) for _ in range(9)] for _ in range(2)]
    metric = scoring.metric("f1_macro")
    for gold, predicted in (single, sets):
        stats = metric.prepare(gold).statistics(predicted)
        stored, chosen = Statistics.from_bytes(stats.to_bytes()), np.arange(len(gold))[::-1]
        assert metric.reduce(stored.take(chosen)) == metric.reduce(stats)
        assert np.array_equal(metric.item_scores(stored), metric.item_scores(stats))
