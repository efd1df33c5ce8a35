"""How often a board of means is right, by simulation. A true score is that over all seeds and all items."""

from dataclasses import dataclass

import numpy as np

from scoring import bootstrap, ranks
from scoring.spread import Spread, mean_of_runs
from tests.scoring.board_calibration import Rates, Scenario, equal, judged
from tests.scoring.calibration import MATRICES, SEED


@dataclass(frozen=True, kw_only=True)
class Seeds(Scenario):
    runs: int
    deviation: float  # of a seed's true score about its system's


def seeds(systems, runs, points, apart=0):
    truths = 0.6 + apart / 100 * np.arange(systems) if apart else equal(systems)
    which = f"{systems} systems {apart} points apart" if apart else f"{systems} equal systems"
    return Seeds(f"{which}, {runs} seeds, deviation {points}", truths, runs=runs, deviation=points / 100)


SCENARIOS = (
    seeds(2, 3, 3),
    seeds(10, 2, 3),
    seeds(10, 3, 0),
    seeds(10, 3, 1),
    seeds(10, 3, 3),
    seeds(10, 3, 6),
    seeds(10, 5, 3),
    seeds(30, 2, 6),
    seeds(30, 3, 6),
    seeds(2, 2, 1, apart=10),
    seeds(2, 3, 1, apart=10),
    seeds(2, 5, 1, apart=5),
)


def draw(scenario, random):
    """(systems, runs, items): whether each run is right on each item."""
    luck = random.normal(0, scenario.deviation, (len(scenario.truths), scenario.runs))
    ease = random.uniform(-0.08, 0.08, scenario.items)
    return scenario.outcome((scenario.true_scores[:, None] + luck)[:, :, None] + ease, random)


def simulate(scenario, boards):
    """The rates if only the items were resampled, and with the seeds' spread."""
    random, metric, without, today = np.random.default_rng(SEED), scenario.metric, [], []
    no_edges = np.full((len(scenario.truths), 2), np.nan)
    for board in range(boards):
        resamples = bootstrap.resamples(scenario.items, board % MATRICES)
        options = {"edges": no_edges, "units": resamples.units, "best_of": np.ones(len(no_edges))}
        outcomes = draw(scenario, random)
        values, spreads = outcomes.mean(axis=(1, 2)), list(map(Spread.of, outcomes.mean(axis=2)))
        samples, ends = [], []
        for value, runs in zip(values, outcomes, strict=True):
            of_runs = np.array(list(bootstrap.samples_of_each(metric, map(scenario.statistics, runs), resamples)))
            mean, interval = mean_of_runs(value, of_runs, [], resamples.units, metric.scale)
            samples.append(mean)
            ends.append(interval)
        without.append(judged(scenario, ranks.step_down(values, np.array(samples), True, **options), ends))

        for at, spread in enumerate(spreads):
            samples[at] = spread.added_to(samples[at], seed=board * len(spreads) + at)
            ends[at] = spread.widened(values[at], ends[at], metric.scale, True)
        today.append(
            judged(scenario, ranks.step_down(values, np.array(samples), True, spreads=spreads, **options), ends)
        )
    return Rates(*np.mean(without, axis=0)), Rates(*np.mean(today, axis=0))
