"""Times two ways of doing the same work, side by side, and prints their ratio against a target."""

import gc
import time
from collections.abc import Callable
from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

Work = Callable[[], object]
Clock = Callable[[], float]


def seconds(work: Work, *, before: Work | None = None, clock: Clock = time.perf_counter) -> float:
    """One timed run; `before` runs first, untimed."""
    if before:
        before()
    gc.collect()
    start = clock()
    work()
    return clock() - start


def best(work: Work, *, repeats: int = 5, before: Work | None = None, clock: Clock = time.perf_counter) -> float:
    """The shortest of several runs, which is the one least disturbed by the rest of the machine."""
    return min(seconds(work, before=before, clock=clock) for _ in range(repeats))


def compare(
    name: str,
    *,
    ours: Work,
    theirs: Work,
    target: float,
    repeats: int = 5,
    before: Work | None = None,
    clock: Clock = time.perf_counter,
) -> bool:
    """Time both sides in turn, so that a busy spell slows both, and report each one's best run."""
    runs = [[seconds(work, before=before, clock=clock) for work in (ours, theirs)] for _ in range(repeats)]
    return report(name, ours=min(run[0] for run in runs), theirs=min(run[1] for run in runs), target=target)


def report(name: str, *, ours: float, theirs: float, target: float) -> bool:
    """Print how many times as fast we are, given both sides' seconds. Returns whether that meets the target."""
    ratio = theirs / ours
    return line(name, f"{_duration(ours)} vs {_duration(theirs)} {ratio:7.1f}x", f"{target:g}x", ratio >= target)


def report_limit(name: str, *, taken: float, limit: float) -> bool:
    """Print seconds against the most allowed. Returns whether they are within it."""
    return line(name, _duration(taken), f"under {limit:g} s", taken <= limit)


def skip(name: str, reason: str) -> None:
    print(f"{name:<52} skipped: {reason}", flush=True)


def line(name: str, measured: str, target: str, met: bool) -> bool:
    print(f"{name:<52} {measured:<33}  target {target:<12} {'met' if met else 'MISSED'}", flush=True)
    return met


def _duration(value: float) -> str:
    return f"{value * 1000:7.1f} ms" if value < 1 else f"{value:7.2f} s "
