import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import scoring
from tests.prerequisites import shared
from tests.scoring import oracles

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")

NAMES = ["NA", "None", "007", "7", "é", "猫", "a b"]


def single(rng):
    gold = rng.choices(NAMES[: rng.randint(1, 6)], k=rng.choice([1, 3, 40, 200]))
    return gold, [label if rng.random() < 0.5 else rng.choice(NAMES) for label in gold]


def several(rng):
    size, most = rng.choice([1, 3, 40]), rng.choice([0, 1, 3])
    gold = [rng.choices(NAMES[:5], k=rng.randint(0, most)) for _ in range(size)]
    return gold, [set(labels if rng.random() < 0.4 else rng.sample(NAMES, rng.randint(0, 2))) for labels in gold]


def binarized(*columns):
    return [MultiLabelBinarizer(classes=NAMES).fit_transform(column) for column in columns]


def assert_rates(gold, predicted, suffix, options, sklearn_gold, sklearn_predicted, rng, **sklearn_options):
    beta, zero = rng.choice([0.5, 2]), rng.randint(0, 1)
    arguments = {"y_true": sklearn_gold, "y_pred": sklearn_predicted, "zero_division": zero, **sklearn_options}
    precision, recall, fbeta, _ = metrics.precision_recall_fscore_support(beta=beta, **arguments)
    expected = {"precision": precision, "recall": recall, "fbeta": fbeta, "f1": metrics.f1_score(**arguments)}
    for rate, value in expected.items():
        spec = f"{rate}{suffix}:zero_division={zero}{options}" + (f",beta={beta}" if rate == "fbeta" else "")
        assert scoring.score(spec, predictions=predicted, references=gold).value == pytest.approx(value, abs=1e-9), spec


@pytest.mark.parametrize("seed", range(40))
def test_single_labels_equal_scikit_learn(seed):
    rng = random.Random(seed)
    gold, predicted = single(rng)
    for spec, oracle in (("accuracy", metrics.accuracy_score), ("mcc", metrics.matthews_corrcoef)):
        value = scoring.score(spec, predictions=predicted, references=gold).value
        assert value == pytest.approx(oracle(gold, predicted), abs=1e-9)
    labels = rng.sample([*NAMES, "absent"], rng.randint(1, 3)) if seed % 2 else None
    options = f",labels={'+'.join(labels)}" if labels else ""
    for average in ("micro", "macro", "weighted"):
        assert_rates(gold, predicted, f"_{average}", options, gold, predicted, rng, average=average, labels=labels)
    assert_rates(gold, predicted, "", f",positive={gold[0]}", gold, predicted, rng, average="macro", labels=gold[:1])


@pytest.mark.parametrize("seed", range(40))
def test_label_sets_equal_scikit_learn(seed):
    rng = random.Random(seed)
    gold, predicted = several(rng)
    predicted[0] = {NAMES[seed % 7]}  # scikit-learn needs at least one class
    matrices = binarized(gold, predicted)
    value = scoring.score("accuracy", predictions=predicted, references=gold).value
    assert value == pytest.approx(metrics.accuracy_score(*matrices), abs=1e-9)
    labels = rng.sample(NAMES, 2) if seed % 2 else set().union(*gold, *predicted)
    options = f",labels={'+'.join(labels)}" if seed % 2 else ""
    columns = list(map(NAMES.index, labels))
    for average in ("micro", "macro", "weighted"):
        assert_rates(gold, predicted, f"_{average}", options, *matrices, rng, average=average, labels=columns)


@pytest.mark.parametrize("seed", range(20))
def test_on_a_board_a_slice_is_averaged_over_its_own_gold_labels(seed):
    rng = random.Random(seed)
    gold, predicted = single(rng)
    chosen = rng.choices(range(len(gold)), k=6)
    part = [gold[at] for at in chosen], [predicted[at] for at in chosen]
    for average, labels in (("macro", sorted(set(part[0]))), ("micro", None), ("weighted", None)):
        metric = scoring.metric(f"f1_{average}", gold_labels=True)
        value = metric.reduce(metric.prepare(gold).statistics(predicted).take(chosen))
        assert value == pytest.approx(metrics.f1_score(*part, average=average, labels=labels), abs=1e-9)


def test_the_signature_names_no_gold_label():
    signature = scoring.metric("f1_macro", gold_labels=True).prepare(["secret", "other"]).signature
    assert signature == "f1_macro|labels=gold|zero_division=0|v=1"
    assert signature != scoring.prepare("f1_macro:labels=gold", references=["gold"]).signature


def test_a_split_may_lack_the_positive_label_but_the_whole_gold_may_not():
    assert scoring.metric("f1:positive=spam", gold_labels=True).prepare(["a", "b"]).score(["a", "b"]).value == 0
    with pytest.raises(scoring.ScoringError, match='did you mean "spam"'):
        scoring.prepare("f1:positive=spma", references=["spam", "ham"])
    assert scoring.score("precision", predictions=[0, 1], references=[0, 0]).value == 0
    assert "fox" in scoring.prepare("f1_macro:labels=cat+fox", references=["cat"]).warnings[0]


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        np.array,
        pa.array,
        lambda labels: pa.array([labels[0], *labels]).slice(1),
        lambda labels: pa.chunked_array([labels[:2], labels[2:]]),
        lambda labels: pa.array([*labels, labels[0] * 9]).dictionary_encode()[:-1],
    ],
)
@pytest.mark.parametrize(("gold", "predicted"), [(list("abcab"), list("bbcad")), ([1, 2, 3, 1, 2], [2, 2, 3, 1, 4])])
def test_arrays_score_as_lists_do(convert, gold, predicted):
    value = scoring.score("f1_macro", predictions=convert(predicted), references=convert(gold)).value
    assert value == pytest.approx(metrics.f1_score(gold, predicted, average="macro"), abs=1e-9)


def test_equal_numbers_are_one_label():
    assert scoring.score("f1", predictions=[True, 0.0, np.int8(1)], references=[1, 0, 1.0]).value == 1


@pytest.mark.parametrize(
    ("spec", "references", "predictions", "message"),
    [
        ("accuracy", ["a", 1], ["a", "b"], "mix strings and numbers"),
        ("accuracy", ["a", "b"], ["a", None], "None"),
        ("accuracy", ["a", "b"], pa.array(["a", None]), "None"),
        ("accuracy", [0, 1], [0.2, 0.9], "whole number"),
        ("accuracy", [0, 1], [float("nan"), 1], "whole number"),
        ("accuracy", ["a", ["b"]], ["a", "b"], "sets of labels"),
        ("accuracy", ["a", ("b",)], ["a", "b"], "sets of labels"),
        ("accuracy", [["a"], "b"], [["a"], ["b"]], "sets of labels"),
        ("accuracy", [["a"], ["b"]], ["a", "b"], "sets of labels"),
        ("f1_macro", np.eye(2), np.eye(2), "not a matrix"),
        ("mcc", [["a"]], [["a"]], "one label for each item"),
    ],
)
def test_bad_labels(spec, references, predictions, message):
    with pytest.raises(scoring.ScoringError, match=message):
        scoring.score(spec, predictions=predictions, references=references)


def test_item_scores():
    metric = scoring.metric("f1_macro")
    assert metric.item_scores(metric.prepare(["a", "b"]).statistics(["a", "c"])).tolist() == [1, 0]
    stats = metric.prepare([["a", "b", "c"], [], ["a"]]).statistics([["a"], [], []])
    assert metric.item_scores(stats).tolist() == [0.5, 1, 0]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("make", [single, several])
def test_class_report(make, seed):
    gold, predicted = make(random.Random(seed))
    report = scoring.class_report(gold, predicted)
    pairs = Counter(zip(gold, predicted, strict=True)) if make is single else {}
    assert {(a, b): count for a, b, count in report.confusion} == pairs
    if make is single:
        gold, predicted = ([[label] for label in column] for column in (gold, predicted))
    matrices = binarized(gold, predicted)
    columns = *metrics.precision_recall_fscore_support(*matrices, zero_division=0), matrices[1].sum(axis=0)
    expected = {name: pytest.approx(tuple(row)) for name, *row in zip(NAMES, *columns, strict=True) if any(row[3:])}
    assert {c.label: (c.precision, c.recall, c.f1, c.support, c.predicted) for c in report.classes} == expected


def test_class_report_puts_numbers_in_order():
    labels = ["b", "10", "2", "a"]
    assert [each.label for each in scoring.class_report(labels, labels).classes] == ["2", "10", "a", "b"]


def test_dslml2024_published_scores_and_slices():
    folder = shared("data/dslml2024")
    for row in oracles.table(folder / "published.tsv"):
        paths = folder / row["group"] / "gold.txt", folder / row["group"] / "systems" / f"{row['system']}.txt"
        gold, predicted = ([line.split(",") if line else [] for line in oracles.lines(path)] for path in paths)
        for average in ("macro", "weighted"):
            metric = scoring.metric(f"f1_{average}")
            stats = metric.prepare(gold).statistics(predicted)
            ambiguous = stats.take([len(labels) > 1 for labels in gold])
            assert round(100 * metric.reduce(stats), 2) == float(row[f"{average}_f1"])
            assert round(100 * metric.reduce(ambiguous), 2) == float(row[f"ambiguous_{average}_f1"])


def test_rows_of_marks_are_not_taken_for_sets_of_the_labels_0_and_1():
    with pytest.raises(ValueError, match="rows of 0 and 1"):
        scoring.score("f1_macro", predictions=[[1, 0, 0], [0, 1, 0]], references=[[1, 0, 0], [0, 0, 1]])
    assert scoring.score("accuracy", predictions=[[0, 1], [1]], references=[[1, 0], [0]]).value == 0.5
