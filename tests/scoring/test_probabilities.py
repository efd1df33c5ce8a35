"""Probability metrics, kappa and F1 over samples against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics as sk

import scoring
from scoring import bootstrap

pytestmark = pytest.mark.filterwarnings("ignore:.*(ill-defined|No positive|single label|invalid value|undefined)")


def value(spec, references, predictions, **options):
    return scoring.score(spec, references=references, predictions=predictions, **options).value


def close(expected):
    return pytest.approx(expected, abs=1e-9)


def scores(random, shape):
    """Fine, heavily tied, certain or constant."""
    drawn = random.random(shape)
    return [drawn, drawn.round(1), drawn.round(), np.full(shape, 0.3)][random.integers(4)]


@pytest.mark.parametrize("seed", range(30))
def test_two_classes_and_several_labels(seed):
    random = np.random.default_rng(seed)
    gold = random.integers(2, size=(random.integers(3, 60), 3))
    gold[:2] = [[0], [1]]
    predicted = scores(random, gold.shape)
    oracles = {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}
    for spec, oracle in (oracles | {"log_loss": sk.log_loss, "brier": sk.brier_score_loss}).items():
        each = [oracle(*pair) for pair in zip(gold.T, predicted.T, strict=True)]
        assert value(spec, gold[:, 0], predicted[:, 0]) == close(each[0])
        assert value(spec, gold[:, 0], np.column_stack([1 - predicted[:, 0], predicted[:, 0]])) == close(each[0])
        assert value(f"{spec}:positive=a", ["ba"[mark] for mark in gold[:, 0]], predicted[:, 0]) == close(each[0])
        assert value(spec, gold, predicted) == value(spec, gold.tolist(), predicted) == close(np.mean(each))
        sets = [[label for label, mark in zip("zyx", row, strict=True) if mark] for row in gold]
        assert value(spec, sets, predicted.tolist(), labels="zyx") == close(np.mean(each))
    assert value("f1_samples", sets, predicted.tolist(), labels="zyx") == close(
        sk.f1_score(gold, predicted >= 0.5, average="samples")
    )
    assert value("accuracy", gold[:, 0], predicted[:, 0], labels=[0, 1]) == np.mean(
        gold[:, 0] == (predicted[:, 0] >= 0.5)
    )


@pytest.mark.parametrize("seed", range(30))
def test_competing_classes(seed):
    random = np.random.default_rng(seed)
    gold = np.concatenate([range(4), random.integers(4, size=random.integers(60))])
    predicted = scores(random, (len(gold), 4)) + np.array([0, 0, 0, 0.25])
    predicted /= predicted.sum(axis=1, keepdims=True)
    expected = {
        "roc_auc": sk.roc_auc_score(gold, predicted, multi_class="ovr"),
        "roc_auc:multi_class=ovo": sk.roc_auc_score(gold, predicted, multi_class="ovo"),
        "average_precision": sk.average_precision_score(gold, predicted),
        "log_loss": sk.log_loss(gold, predicted),
        "brier": sk.brier_score_loss(gold, predicted),
    }
    assert {spec: value(spec, gold, predicted) for spec in expected} == close(expected)
    assert value("mcc", gold, predicted, labels=range(4)) == close(sk.matthews_corrcoef(gold, predicted.argmax(axis=1)))


@pytest.mark.parametrize("spec", ["roc_auc", "average_precision", "kappa:weights=linear"])
def test_a_resample_scores_as_its_items_do(spec):
    random = np.random.default_rng(0)
    gold, predicted = random.integers(3, size=40), random.random((40, 3)).round(1)
    metric = scoring.metric(spec, labels=range(3))
    stats, resamples = metric.prepare(gold).statistics(predicted), bootstrap.resamples(40, 1)
    drawn = next(resamples.per_item())[:20].astype(int)
    expected = [metric.reduce(stats.take(np.arange(40).repeat(counts))) for counts in drawn]
    assert bootstrap.samples(metric, stats, resamples)[:20] == close(expected)


@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
@pytest.mark.parametrize("seed", range(10))
def test_kappa(seed, weights):
    random = np.random.default_rng(seed)
    gold, predicted = random.choice([1, 2, 9, 10], (2, 30))
    predicted[: 30 * (seed == 0)] = 2
    spec, theirs = f"kappa:weights={weights}", None if weights == "none" else weights
    assert value(spec, gold, predicted) == close(sk.cohen_kappa_score(gold, predicted, weights=theirs))
    order = [9, 1, 5, 10, 2]
    assert value(spec, gold, predicted, labels=order) == close(
        sk.cohen_kappa_score(gold, predicted, weights=theirs, labels=order)
    )


def test_a_certain_mistake_is_clipped_and_one_class_has_no_auc():
    assert value("log_loss", [1, 0], [0.0, 1.0]) == pytest.approx(36.04, abs=0.01)
    assert value("log_loss:clip=1e-6", [1, 0], [0.0, 1.0]) == close(-np.log(1e-6))
    with pytest.raises(scoring.UndefinedScore):
        value("roc_auc", [1, 1], [0.2, 0.4])


@pytest.mark.parametrize(
    ("spec", "references", "predictions", "cause"),
    [
        ("roc_auc", ["ham", "spam"], [0.1, 0.9], "positive="),
        ("roc_auc:positive=spm", ["ham", "spam"], [0.1, 0.9], 'did you mean "spam"'),
        ("log_loss", [0, 1], [-2.0, 3.0], "from 0 to 1"),
        ("log_loss", [0, 1, 2], [[1.0] * 3] * 3, "add up to 1"),
        ("brier", [0, 1, 2], [0.1, 0.2, 0.3], "3 classes"),
        ("kappa:weights=linear", ["low", "mid", "high"], ["low"] * 3, "order of the labels"),
    ],
)
def test_what_cannot_be_scored_names_its_cause(spec, references, predictions, cause):
    with pytest.raises(scoring.ScoringError, match=cause):
        value(spec, references, predictions)
