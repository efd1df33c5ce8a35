"""Times two ways of doing the same work, side by side, and prints their ratio against a target."""

import gc
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
    typical: Callable[[list[float]], float] = min,
) -> bool:
    """Time both sides in turn, so that a busy spell slows both. By default each one's best run is reported."""
    runs = [[seconds(work, before=before, clock=clock) for work in (ours, theirs)] for _ in range(repeats)]
    return report(name, ours=typical([run[0] for run in runs]), theirs=typical([run[1] for run in runs]), target=target)


def report(name: str, *, ours: float, theirs: float, target: float) -> bool:
    """Print how many times as fast we are, given both sides' seconds. Returns whether that meets the target."""
    ratio = theirs / ours
    return line(
        name,
        f"{_duration(ours)} vs {_duration(theirs)} {ratio:7.{1 if ratio >= 2 else 2}f}x",
        f"{target:g}x",
        ratio >= target,
    )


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


def race(name: str, *, ours: Work, theirs: Work, tolerance: float = 1e-9, **how: Any) -> bool:
    """`compare` for two functions that must return the same score."""
    values = {}
    met = compare(name, ours=lambda: values.update(ours=ours()), theirs=lambda: values.update(theirs=theirs()), **how)
    if not math.isclose(values["ours"], values["theirs"], rel_tol=0, abs_tol=tolerance):
        raise SystemExit(f"{name}: the scores differ: {values}")
    return met
