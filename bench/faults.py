"""Kill the server and the workers many times during uploads: `python -m bench.faults`."""

import argparse
import sys

from bench import stopwatch
from tests.deployment import MODES, missing
from tests.operations.fault_run import run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=MODES, action="append", help="by default both")
    parser.add_argument("--kills", type=int, default=100)
    options = parser.parse_args()
    sound = True
    for mode in options.mode or MODES:
        if reason := missing(mode):
            stopwatch.skip(f"faults, {mode}", reason)
            continue
        outcome = run(mode, options.kills)
        killed = ", ".join(f"{target} {count}" for target, count in outcome.kills.items())
        print(f"faults, {mode}: killed {killed}; {len(outcome.accepted)} uploads accepted, {outcome.stored} stored")
        print(f"  all finished {outcome.seconds_to_finish:.0f} s after the last upload")
        print(
            "".join(f"  MISSED: {each}\n" for each in outcome.problems[:20]) or "  each has one right result a metric"
        )
        sound &= not outcome.problems
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
