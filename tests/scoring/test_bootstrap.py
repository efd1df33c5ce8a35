import zlib

import numpy as np
import pytest
from sacrebleu.metrics import BLEU
from sklearn.metrics import f1_score

import scoring
from scoring import bootstrap, weights
from scoring.statistics import ItemNumbers
from tests.prerequisites import shared
from tests.scoring import calibration, generated, oracles


def draws(resamples):
    """(1000, items): how often each item is drawn."""
    return resamples.sums(np.eye(resamples.n_items, dtype=np.int8)).astype(int)


def sampled(spec, references, predictions, seed=1):
    metric = scoring.metric(spec, gold_labels=True)
    stats = scoring.Statistics.from_bytes(metric.prepare(references).statistics(predictions).to_bytes())
    return metric, stats, bootstrap.samples(metric, stats, bootstrap.resamples(len(stats), seed))


def noisy_labels(items, classes, seed=0):
    rng = np.random.default_rng(seed)
    gold = rng.integers(classes, size=items)
    return gold.tolist(), np.where(rng.random(items) < 0.7, gold, rng.integers(2 * classes, size=items)).tolist()


def test_resamples_never_change():
    """Stored samples are paired with those of systems that are scored years later."""
    small = draws(bootstrap.resamples(50, 7))
    blocks = bootstrap.resamples(30_000, 7).sums(np.arange(30_000)[:, None])
    assert [zlib.crc32(array.astype("<i8").tobytes()) for array in (small, blocks)] == [1408382123, 1097208872]


def test_each_resample_draws_n_items_evenly():
    counts = draws(bootstrap.resamples(200, 0))
    assert counts.shape == (1000, 200)
    assert (counts.sum(axis=1) == 200).all()
    assert (counts == 0).mean() == pytest.approx(np.exp(-1), abs=0.005)
    assert counts.mean(axis=0) == pytest.approx(1, abs=0.15)
    assert not np.array_equal(counts, draws(bootstrap.resamples(200, 1)))


def test_the_cache_keeps_to_its_bound(monkeypatch):
    first = bootstrap.resamples(100, 0)
    assert bootstrap.resamples(100, 0) is first
    monkeypatch.setattr(bootstrap, "_CACHE_BYTES", 2 * first.nbytes)
    for seed in (1, 2):
        bootstrap.resamples(100, seed)
    assert bootstrap.resamples(100, 0) is not first


@pytest.mark.parametrize(
    ("spec", "data"),
    [
        *(
            (name, generated.corpus(4)[::-1])
            for name in ("bleu", "chrf", "meteor", "meteor2005", "cider", "rouge_coco")
        ),
        *((name, noisy_labels(60, 8)) for name in ("accuracy", "mcc", "f1_macro", "f1_micro", "precision_weighted")),
        *((name, noisy_labels(900, 700)) for name in ("mcc", "f1_macro", "recall_weighted", "f1:positive=3")),
        *((name, [[{x, x // 2} for x in side] for side in noisy_labels(60, 8)]) for name in ("f1_macro", "f1_micro")),
    ],
)
def test_a_sample_is_the_score_of_the_drawn_items(spec, data):
    metric, stats, samples = sampled(spec, *data)
    counts = draws(bootstrap.resamples(len(stats), 1))
    for row in range(0, 1000, 50):
        expected = metric.reduce(stats.take(np.repeat(np.arange(len(stats)), counts[row])))
        assert samples[row] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("spec", ["f1_macro", "f1_macro:labels=common+rare"])
def test_a_class_that_a_resample_misses_leaves_its_mean(spec):
    gold = ["common"] * 30 + ["rare"]
    assert (sampled(spec, gold, gold)[2] == 1).all()


def test_blocks_give_the_spread_that_items_would():
    items = 5 * weights.MOST_ITEMS
    gold, predicted = noisy_labels(items, 5)
    gold, predicted = zip(*sorted(zip(gold, predicted, strict=True), key=lambda pair: pair[0] == pair[1]), strict=True)
    metric, stats, samples = sampled("accuracy", gold, predicted)
    accuracy = metric.reduce(stats)
    assert samples.std() == pytest.approx(np.sqrt(accuracy * (1 - accuracy) / items), rel=0.1)
    low, high = bootstrap.interval(sampled("f1_macro", gold, predicted)[2])
    assert low < f1_score(gold, predicted, average="macro", labels=range(5)) < high < low + 0.01


@pytest.mark.parametrize("values", [np.random.default_rng(0).normal(size=(3000, 2)), np.full((3000, 1), 2**30 + 1)])
def test_sums_are_accurate_and_do_not_depend_on_the_order_of_addition(values):
    resamples = bootstrap.Resamples(len(values), 0)
    sums = resamples.sums(values)
    assert sums == pytest.approx(resamples._draws.astype(float) @ values, abs=1e-8, rel=0)
    resamples._draws = resamples._draws[:, ::-1].copy()
    assert np.array_equal(resamples.sums(values[::-1]), sums)


def test_identical_systems_are_not_separated():
    paths = [
        shared("data/dsl2015") / name
        for name in ("gold.txt", *(f"systems/inria-triwords-closed-run{n}.txt" for n in "123"))
    ]
    gold, *runs = ([line.strip().lower() for line in oracles.lines(path)] for path in paths)
    results = [sampled("f1_macro", gold, run) for run in runs]
    values, samples = [metric.reduce(stats) for metric, stats, _ in results], [each for _, _, each in results]
    assert np.array_equal(samples[0], samples[1])
    assert bootstrap.p_value(samples[0], samples[1]) == 1
    assert bootstrap.rank_ranges(values, samples, True) == [(1, 2), (1, 2), (3, 3)]


@pytest.mark.parametrize("system", ["Online-W", "LT22"])
def test_bleu_intervals_agree_with_sacrebleus(system):
    folder = shared("data/wmt22/de-en")
    predictions, references = oracles.lines(folder / "systems" / f"{system}.txt"), oracles.wmt_references(folder)
    theirs = BLEU().corpus_score(predictions, oracles.streams(references), n_bootstrap=1000)
    ours = bootstrap.interval(sampled("bleu", references, predictions)[2])
    assert ours == pytest.approx((theirs._mean - theirs._ci, theirs._mean + theirs._ci), abs=0.25)


def test_interval_and_p_value():
    samples = np.random.default_rng(0).normal(size=1000)
    assert bootstrap.interval(samples) == pytest.approx(np.percentile(samples, [2.5, 97.5]))
    assert bootstrap.p_value(samples, samples + 1) == bootstrap.p_value(samples + 1, samples) == 2 / 1001
    assert bootstrap.p_value(np.arange(1000), np.full(1000, 23)) == 50 / 1001


@pytest.mark.parametrize(("ties", "wins"), [(24, True), (25, False)])
def test_the_threshold(ties, wins):
    assert bootstrap.beats([1, 0], [np.arange(1000) >= ties, np.zeros(1000)], True)[0, 1] == wins


@pytest.mark.parametrize(
    ("ranges", "numbers"),
    [
        ([], []),
        ([(1, 1)], [1]),
        ([(1, 1), (2, 3), (2, 3), (4, 4)], [1, 2, 2, 3]),
        ([(1, 2), (1, 3), (2, 3), (4, 5), (4, 5)], [1, 1, 1, 2, 2]),
        ([(1, 3), (2, 2), (3, 3)], [1, 1, 1]),
        ([(1, 1), (2, 2), (1, 3)], [1, 1, 1]),
    ],
)
def test_clusters(ranges, numbers):
    assert bootstrap.clusters(ranges) == numbers


def test_bad_input():
    assert bootstrap.rank_ranges([], [], True) == []
    for call in (
        lambda: bootstrap.resamples(0, 0),
        lambda: bootstrap.samples(scoring.metric("accuracy"), ItemNumbers(np.ones((3, 1))), bootstrap.resamples(4, 0)),
        lambda: bootstrap.p_value([1, 2], [1]),
        lambda: bootstrap.beats([1, 2], [[1]], True),
        lambda: bootstrap.beats([1, np.nan], [[1], [2]], True),
        lambda: bootstrap.beats([1, 2], [[1], [2]], True, best_of=[1, 0]),
        lambda: bootstrap.beats([1, 2], [[1], [2]], True, best_of=[1, 2, 3]),
    ):
        with pytest.raises(scoring.ScoringError):
            call()


@pytest.mark.long
@pytest.mark.parametrize("scenario", calibration.REQUIRED, ids=lambda scenario: scenario.name)
def test_calibration(scenario):
    rates = calibration.simulate(scenario, trials=400)
    assert rates.calibrated, rates


@pytest.mark.parametrize("spec", ["bleu", "chrf", "meteor", "cider", "accuracy", "f1_macro"])
def test_systems_sampled_together_get_the_same_bits_as_alone(spec):
    metric = scoring.metric(spec)
    references, outputs = generated.corpus(4)[::-1] if metric.task_types == ("generation",) else noisy_labels(60, 8)
    scorer, resamples = metric.prepare(references), bootstrap.resamples(len(references), 3)
    systems = [scorer.statistics(outputs[:at] + outputs[: len(outputs) - at]) for at in range(19)]
    together = [each.tobytes() for each in bootstrap.samples_of_each(metric, systems, resamples)]
    assert together == [bootstrap.samples(metric, each, resamples).tobytes() for each in systems]
    assert len(set(together)) > 1
