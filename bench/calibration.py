"""How often intervals, tests and rank ranges are right: `python -m bench.calibration [TRIALS] [pairs|boards|means]`.

"Before" is the method that release 0.2.0 had, which its permalinks keep.
"""

import math
import sys

from tests.scoring import board_calibration, calibration, mean_calibration
from tests.scoring.board_calibration import LEAST_COVERED, MOST_WRONG


def change(before, today):
    return f"{'':16}" if math.isnan(today) else f"{before:6.1%} -> {today:6.1%}"


def verdict(target, met):
    return f"target {target} {'met' if met else 'MISSED'}"


def pairs(trials):
    print(f"{'Two equal systems':<48} separated  covered, before -> today")
    for scenario in (*calibration.REQUIRED, *calibration.EDGES, *calibration.OTHERS, calibration.UNNAMED):
        rates = calibration.simulate(scenario, trials)
        if scenario in calibration.REQUIRED:
            outcome = verdict("about 5% and 92 to 98%", rates.calibrated)
        elif scenario is calibration.UNNAMED:
            outcome = "no target: the site cannot know"
        else:
            outcome = verdict("92% or more", rates.covered >= LEAST_COVERED)
        covered = change(rates.covered_before, rates.covered)
        print(f"{scenario.name:<48} {rates.separated:9.1%}  {covered}  {outcome}", flush=True)


def boards(trials):
    print(f"{'Boards, before -> today':<48} {'any wrong range':>16}  {'covered':>16}  {'real gaps found':>16}")
    for scenario in board_calibration.SCENARIOS:
        before, today = board_calibration.simulate(scenario, trials)
        met = today.wrong <= MOST_WRONG and today.covered >= LEAST_COVERED
        changes = "  ".join(map(change, before, today))
        print(f"{scenario.name:<48} {changes}  {verdict('7% or less and 92% or more', met)}", flush=True)


def means(trials):
    print(
        f"{'Means, without -> with their spread':<48} {'any wrong range':>16}  {'covered':>16}  {'real gaps found':>16}"
    )
    for scenario in mean_calibration.SCENARIOS:
        without, today = mean_calibration.simulate(scenario, trials)
        met = today.wrong <= MOST_WRONG and today.covered >= LEAST_COVERED
        changes = "  ".join(map(change, without, today))
        print(f"{scenario.name:<48} {changes}  {verdict('7% or less and 92% or more', met)}", flush=True)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for table in (pairs, boards, means):
        if sys.argv[2:] in ([], [table.__name__]):
            table(trials)
