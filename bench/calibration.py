"""How often intervals and paired tests are right: `python -m bench.calibration [TRIALS]`."""

import sys

from tests.scoring.calibration import OTHERS, REQUIRED, simulate

if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for scenario in (*REQUIRED, *OTHERS):
        rates = simulate(scenario, trials)
        verdict = f"  target about 5% and 92 to 98% {'met' if rates.calibrated else 'MISSED'}" * (scenario in REQUIRED)
        print(
            f"{scenario.name:<40} separated {rates.separated:6.1%}  covered {rates.covered:6.1%}{verdict}", flush=True
        )
