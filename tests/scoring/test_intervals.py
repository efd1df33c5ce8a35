import json

import numpy as np
import pytest
from scipy.stats import binom, binomtest, t

import scoring
from scoring import bootstrap, intervals
from scoring.statistics import ItemNumbers
from tests.scoring import calibration


def samples_of(spec, references, predictions, groups=None):
    scorer = scoring.metric(spec, gold_labels=True).prepare(references)
    resamples = bootstrap.resamples(len(references), 0, groups)
    return bootstrap.samples(scorer.metric, scorer.statistics(predictions), resamples)


def interval_of(*arguments):
    return bootstrap.interval(samples_of(*arguments))


def accuracy(right, items):
    return interval_of("accuracy", ["a"] * items, ["a"] * right + ["b"] * (items - right))


@pytest.mark.parametrize(("right", "items"), [(0, 1), (0, 50), (3, 7), (49, 50), (50, 50)])
def test_wilsons_interval_is_scipys(right, items):
    expected = binomtest(right, items).proportion_ci(method="wilson")
    assert intervals.wilson(right / items, items) == pytest.approx(expected, abs=1e-12)


def test_all_right_and_all_wrong():
    assert accuracy(50, 50) == (pytest.approx(50 / 53.8415), 1)
    assert accuracy(0, 50) == (0, pytest.approx(3.8415 / 53.8415, rel=1e-4))


@pytest.mark.parametrize("items", [5, 20, 50, 200])
def test_accuracy_is_covered_whatever_its_true_value(items):
    lows, highs = np.array([accuracy(right, items) for right in range(items + 1)]).T
    for truth in np.linspace(0.001, 0.999, 200):
        chances = binom.pmf(np.arange(items + 1), items, truth)
        assert chances[(lows <= truth) & (truth <= highs)].sum() >= 0.92, truth


TEXTS = [f"the ferry number {number} leaves at nine" for number in range(40)]
LABELS = list("aaab" * 10)
TAGS = [["B-PER", "O"]] * 4 + [["O", "O"]] * 36


@pytest.mark.parametrize(
    ("spec", "references", "predictions", "worse_end"),
    [
        ("exact_match", TEXTS, TEXTS, 40 / 43.84),
        ("bleu", TEXTS, TEXTS, 100 * 40 / 43.84),
        ("wer", TEXTS, TEXTS, 3.84 / 283.84),
        ("f1_micro", LABELS, LABELS, 40 / 43.84),
        ("recall:positive=b", LABELS, LABELS, 10 / 13.84),
        ("mcc", LABELS, LABELS, 2 * 20 / 23.84 - 1),
        ("kappa", LABELS, LABELS, 2 * 20 / 23.84 - 1),
        ("roc_auc", [0, 0, 0, 1] * 10, [0.1, 0.2, 0.3, 0.9] * 10, 10 / 13.84),
        ("span_recall", TAGS, TAGS, 4 / 7.84),
        ("mrr", [{"d": 1}] * 40, [["d"]] * 40, 40 / 43.84),
    ],
)
def test_a_perfect_score_is_as_sure_as_the_outcomes_that_it_rests_on(spec, references, predictions, worse_end):
    low, high = interval_of(spec, references, predictions)
    assert (high if spec == "wer" else low) == pytest.approx(worse_end, rel=1e-3)


def test_a_perfect_score_on_documents_rests_on_their_number():
    assert interval_of("accuracy", LABELS, LABELS, np.arange(40) // 4) == (pytest.approx(10 / 13.8415, rel=1e-4), 1)


def test_few_items_get_students_interval():
    errors = np.random.default_rng(0).uniform(1, 2, 12)
    expected = t.interval(0.95, 11, errors.mean(), errors.std(ddof=1) / np.sqrt(12))
    assert interval_of("mae", [0.0] * 12, errors) == pytest.approx(expected, abs=0.02)


def test_the_worse_end_of_a_best_of_many_moves_out():
    exact = binomtest(400, 500).proportion_ci(1 - 0.05 / 100, method="wilson").low
    plain = binomtest(400, 500).proportion_ci(method="wilson")
    assert intervals.of_best(0.8, plain, 100, (0, 1), True) == (pytest.approx(exact, abs=0.002), plain.high)
    assert intervals.of_best(10, (8.04, 11.96), 100, None, False) == (8.04, pytest.approx(13.48, abs=0.01))


def test_away_from_the_edges_it_is_the_percentiles():
    gold = list("abc" * 200)
    for spec in ("accuracy", "f1_macro", "mcc"):
        samples = samples_of(spec, gold, gold[:450] + ["a"] * 150)
        assert bootstrap.interval(samples) == pytest.approx(np.percentile(samples, [2.5, 97.5]))


def test_a_metric_with_no_scale_may_declare_its_edge():
    class Mean(scoring.Metric):
        name = title = "mean"
        scale = None

        def measure(self, index, predictions, progress):
            return predictions

        def edge_interval(self, stats):
            return intervals.of_share(self.reduce(stats), len(stats))

    samples = bootstrap.samples(Mean({}), ItemNumbers(np.ones((50, 1))), bootstrap.resamples(50, 0))
    assert bootstrap.interval(samples) == accuracy(50, 50)


def test_numbers_that_are_made_from_samples_get_their_own_percentiles():
    samples = samples_of("accuracy", LABELS, LABELS)
    assert bootstrap.interval(samples - samples) == (0, 0)
    assert bootstrap.interval(samples[:500]) == (1, 1)
    assert json.dumps([samples.mean(), samples.max(), np.median(samples), samples[0]]) == "[1.0, 1.0, 1.0, 1.0]"
    samples *= 100
    assert bootstrap.interval(samples) == (100, 100)


def test_the_stored_form_keeps_the_interval_and_reads_what_had_none():
    samples = samples_of("f1_macro", LABELS, LABELS[::-1])
    stored = bootstrap.from_bytes(bootstrap.as_bytes(samples))
    assert stored == (pytest.approx(np.array(samples)), pytest.approx(samples.interval), True)
    scores, *others = bootstrap.from_bytes(np.arange(1000, dtype="<f4").tobytes())
    assert (scores.tolist(), others) == (list(range(1000)), [None, False])


@pytest.mark.long
@pytest.mark.parametrize("scenario", calibration.EDGES, ids=lambda scenario: scenario.name)
def test_calibration(scenario):
    assert calibration.simulate(scenario, trials=200).covered >= 0.92
