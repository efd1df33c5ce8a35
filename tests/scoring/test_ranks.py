from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import scoring
from scoring import bootstrap, normal, ranks
from scoring.critical_value import last_critical_value
from scoring.statistics import ItemNumbers
from tests.scoring import board_calibration
from tests.scoring.board_calibration import LEAST_COVERED, MOST_WRONG


def board(systems, seed=0):
    """Scores, and samples that are correlated and unlike in their spread."""
    random = np.random.default_rng(seed)
    values = random.normal(0, 5, systems)
    noise = random.normal(size=1000) + random.normal(size=(systems, 1000)) * random.uniform(0.3, 1.5, (systems, 1))
    return values, values[:, None] + noise


def textbook(values, samples):
    """The step-down as it is defined, and its number of steps."""
    pairs = list(combinations(range(len(values)), 2))
    gaps = {(a, b): (values[a] - values[b]) / np.std(samples[a] - samples[b]) for a, b in pairs}
    gaps = {pair: gap / np.sqrt(1 + gap**2 / 1000) for pair, gap in gaps.items()}  # for the number of resamples
    strays = {(a, b): np.abs(stats.zscore(samples[a] - samples[b])) for a, b in pairs}
    wins, steps = np.zeros((len(values), len(values)), bool), 0
    while pairs:
        critical = np.quantile(np.max([strays[pair] for pair in pairs], axis=0), 0.95, method="higher")
        decided = {pair for pair in pairs if abs(gaps[pair]) > critical}
        if not decided:
            break
        for a, b in decided:
            wins[(a, b) if gaps[a, b] > 0 else (b, a)] = True
        pairs, steps = [pair for pair in pairs if pair not in decided], steps + 1
    return wins, steps


@pytest.mark.parametrize("systems", [1, 2, 17, 90])
def test_verdicts_and_ranges_are_the_step_downs(systems):
    values, samples = board(systems)
    expected, steps = textbook(values, samples)
    assert steps > 1 or systems < 3
    assert np.array_equal(bootstrap.beats(values, samples, True), expected)
    assert np.array_equal(bootstrap.beats(values, samples, False), expected.T)
    ranges = [(1 + expected[:, at].sum(), systems - expected[at].sum()) for at in range(systems)]
    assert bootstrap.rank_ranges(values, samples, True) == ranges


@pytest.mark.parametrize("spread", [0.1, 2, 20])
def test_no_short_cut_moves_the_critical_value(spread):
    """The systems are in families whose members are alike, and their samples have long tails."""
    random = np.random.default_rng(0)
    centred = random.standard_t(8, (150, 1000)) * random.uniform(0.1, 1, (150, 1))
    centred += random.normal(size=(15, 1000)).repeat(10, axis=0) + random.normal(size=1000)
    gaps = centred[:, None] - centred
    deviations = gaps.std(axis=2) + np.eye(150)
    values = random.normal(0, spread, 150)
    worth, strays = np.abs(values[:, None] - values) / deviations, np.abs(gaps / deviations[..., None])
    expected, last = 10, np.inf
    while expected < last:
        last, expected = expected, np.quantile(strays[worth <= expected].max(axis=0), 0.95, method="higher")
    found = last_critical_value(centred, deviations.astype(np.float32), worth.astype(np.float32))
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_the_size_of_the_scores_does_not_matter(size):
    values, samples = board(17)
    assert bootstrap.rank_ranges(values * size, samples * size, True) == bootstrap.rank_ranges(values, samples, True)


def test_copies_and_a_wild_system_change_no_other_verdict():
    values, samples = board(10)
    wild = -1e300 * np.random.default_rng(0).uniform(1, 2, 1000)
    wins = bootstrap.beats([*values, *values, -1.5e300], [*samples, *samples, wild], True)
    assert np.array_equal(wins[:20, :20], np.tile(bootstrap.beats(values, samples, True), (2, 2)))
    assert wins[:20, 20].all()


@pytest.mark.parametrize(("items", "wins"), [(1, False), (3, False), (8, True)])
def test_always_right_against_always_wrong_needs_a_few_items(items, wins):
    systems = [ItemNumbers(np.full((items, 1), right)) for right in (1, 0)]
    samples = list(bootstrap.samples_of_each(scoring.metric("accuracy"), systems, bootstrap.resamples(items, 0)))
    assert bootstrap.beats([1, 0], samples, True)[0, 1] == wins


def test_a_class_of_three_items_does_not_separate_equal_systems():
    """One of ten systems is likely to find all three, and another none. No resample shows that this was luck."""
    gold, random = np.repeat([0, 1, 2], [100, 100, 3]), np.random.default_rng(0)
    scorer, wrong = scoring.metric("f1_macro", gold_labels=True).prepare(gold), 0
    for board in range(60):
        right = random.random((10, len(gold))) < np.where(gold == 2, 0.5, 0.97)
        systems = [scorer.statistics(np.where(each, gold, gold == 0)) for each in right]
        samples = list(bootstrap.samples_of_each(scorer.metric, systems, bootstrap.resamples(len(gold), board % 4)))
        wrong += bootstrap.beats(list(map(scorer.metric.reduce, systems)), samples, True).any()
    assert wrong / 60 <= MOST_WRONG


def test_only_the_lead_of_a_best_of_many_must_be_larger():
    noise = stats.zscore(np.random.default_rng(0).normal(size=1000))

    def wins(gap, best_of):
        return bootstrap.beats([gap, 0], [gap + noise, np.zeros(1000)], True, best_of=best_of)[0, 1]

    assert (wins(3, [1, 1]), wins(3, [100, 1]), wins(3.7, [100, 1]), wins(3, [1, 100])) == (True, False, True, True)


def test_the_plain_test_of_every_pair_is_its_p_value():
    values, samples = board(17)
    samples = np.rint(samples)  # with many ties
    expected = [[bootstrap.p_value(a, b) < 0.05 for b in samples] for a in samples]
    assert ranks.plainly_significant(samples, np.ones((len(values),) * 2, bool)).tolist() == expected


@pytest.mark.parametrize("units", [5, 20, 99])
def test_scores_from_few_units_are_students(units):
    scale = np.sqrt(units / (units - 1))
    assert normal.z_for_units(units) == pytest.approx(stats.t.ppf(0.975, units - 1) * scale, rel=0.01)


@pytest.mark.parametrize("tries", [1, 2, 100, 1e50])
def test_the_best_of_many_is_bonferronis(tries):
    assert normal.z_for_best_of(tries) == pytest.approx(stats.norm.isf(0.025 / tries), abs=1e-3)


CHEAP = [each for each in board_calibration.SCENARIOS if len(each.truths) <= 10 or each.items <= 50]


@pytest.mark.long
@pytest.mark.parametrize("scenario", CHEAP, ids=lambda scenario: scenario.name)
def test_calibration(scenario):
    before, today = board_calibration.simulate(scenario, boards=300)
    assert today.wrong <= MOST_WRONG and today.covered >= LEAST_COVERED, today
    if len(scenario.truths) == 2 and scenario.uploads == 1:
        assert today.found >= before.found - 0.03
