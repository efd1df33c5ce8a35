"""Regression metrics against scikit-learn and SciPy, on whole test sets and on resamples."""

import warnings

import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy import stats as scipy_stats
from sklearn import metrics as sklearn_metrics

import scoring
from scoring import bootstrap, weights


def correlation(function):
    def oracle(gold, predicted):
        with warnings.catch_warnings(action="ignore"):
            return np.mean([function(x, y).statistic for x, y in zip(gold.T, predicted.T, strict=True)])

    return oracle


ORACLES = {
    "rmse": sklearn_metrics.root_mean_squared_error,
    "mae": sklearn_metrics.mean_absolute_error,
    "rmsle": sklearn_metrics.root_mean_squared_log_error,
    "r2": sklearn_metrics.r2_score,
    "pearson": correlation(scipy_stats.pearsonr),
    "spearman": correlation(scipy_stats.spearmanr),
    "kendall": correlation(scipy_stats.kendalltau),
}


def generated(seed):
    """Gold and predictions of 1 to 3 columns: continuous, full of ties, or constant, and some far from zero."""
    random = np.random.default_rng(seed)
    shape = random.choice([2, 3, 11, 200]), random.choice([1, 1, 3])
    gold = random.gamma(2, 2, shape)
    sides = gold, np.abs(gold * random.choice([1, -1]) + random.normal(0, 2, shape))
    coarse = [lambda side: side] * 4 + [np.round, np.round, lambda side: side // 4, lambda side: side * 0 + 0.5]
    offset = random.choice([0, 0, 1e6])
    return [coarse[random.integers(len(coarse))](side) + offset for side in sides]


@pytest.mark.parametrize("name", ORACLES)
def test_scores_equal_the_oracles(name):
    for seed in range(120):
        gold, predicted = generated(seed)
        if np.isnan(expected := ORACLES[name](gold, predicted)):
            with pytest.raises(scoring.UndefinedScore, match="all equal"):
                scoring.score(name, predictions=predicted, references=gold)
        else:
            value = scoring.score(name, predictions=predicted, references=gold).value
            assert value == pytest.approx(expected, rel=1e-9, abs=1e-9), seed


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize("name", ORACLES)
def test_a_resample_scores_as_its_items_repeated_do_even_beside_an_outlier(name, in_blocks, monkeypatch):
    if in_blocks:
        monkeypatch.setattr(weights, "MOST_ITEMS", 10)
        monkeypatch.setattr(weights, "BLOCKS", 16)
    random = np.random.default_rng(0)
    gold = random.integers(8, size=(60, 2)).astype(float)
    predicted = np.abs(gold + random.normal(0, 2, gold.shape)).round(1)
    predicted[7, 0] = 1e12
    scorer, resamples = scoring.prepare(name, references=gold), bootstrap.Resamples(60, 1)
    stored = scoring.Statistics.from_bytes(scorer.statistics(predicted).to_bytes())
    samples = bootstrap.samples(scorer.metric, stored, resamples)
    counts = np.concatenate(list(resamples.per_item())).astype(int)
    assert counts.shape == (1000, 60) and set(counts[::50, 7] > 0) == {False, True}
    for row in range(0, 1000, 50):
        expected = ORACLES[name](*(np.repeat(side, counts[row], axis=0) for side in (gold, predicted)))
        assert samples[row] == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("name", ["pearson", "spearman", "kendall"])
def test_a_constant_resample_puts_no_nan_in_the_interval(name):
    scorer = scoring.prepare(name, references=[1, 2, 3])
    samples = bootstrap.samples(scorer.metric, scorer.statistics([0.1, 0.1, 0.7]), bootstrap.resamples(3, 0))
    assert 0 < samples.min() <= samples.max() <= 1


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pyarrow.array, lambda values: pd.DataFrame(values)])
def test_any_column_of_numbers_is_read(column):
    assert scoring.score("mae", predictions=column([1, 2.5]), references=column([2, 2])).value == 0.75


@pytest.mark.parametrize(
    ("spec", "references", "predictions", "cause"),
    [
        ("rmse", [1, 2], [1, float("nan")], "item 2: predictions must be finite"),
        ("rmse", [float("inf"), 2], [1, 2], "item 1: references must be finite"),
        ("rmse", [1, 2], ["1", "2"], "must hold a number"),
        ("rmse", [1, 2], [1, None], "must hold a number"),
        ("rmse", [[1, 2], [3]], [1, 2], "the same number of values"),
        ("rmse", [[1, 2], [3, 4]], [1, 2], "2 references and 1 predictions"),
        ("rmsle", [-1, 2], [1, 2], "above -1"),
        ("rmsle", [1, 2], [-1, 2], "rmsle is undefined: a prediction is -1 or less"),
        ("r2", [1], [1], "r2 is undefined"),
    ],
)
def test_bad_input_is_named(spec, references, predictions, cause):
    with pytest.raises(scoring.ScoringError, match=cause):
        scoring.score(spec, predictions=predictions, references=references)


@pytest.mark.parametrize("name", ORACLES)
def test_the_item_that_is_predicted_worst_does_worst(name):
    scorer = scoring.prepare(name, references=[1, 2, 3, 4, 5, 6])
    scores = scorer.metric.item_scores(scorer.statistics([9, 2, 3, 4, 5, 6]))
    assert (np.argmin if scorer.metric.higher_is_better else np.argmax)(scores) == 0
