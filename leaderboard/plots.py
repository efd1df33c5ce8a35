"""Plots, which templates/_plot.html draws inside the page, where a point can name itself and be a link."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from leaderboard import times


def compact(value: float) -> str:
    """7e9 as 7B."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:,.8g}"


def round_ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span these."""
    span = max(high - low, 1e-9 * abs(high), 1e-30) if high > low else abs(high) or 1
    power = 10.0 ** math.floor(math.log10(span / 4))
    step = next(each * power for each in (1, 2, 5, 10) if span / (each * power) <= 6)
    first = math.floor(low / step)
    return [float(f"{at * step:.12g}") for at in range(first, max(math.ceil(high / step), first + 1) + 1)]


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[tuple[float, str]]
    """The first and the last are its ends."""
    logarithmic: bool = False

    @classmethod
    def spanning(cls, title: str, values: Sequence[float], *, may_be_logarithmic: bool = False) -> Self:
        low, high = min(values), max(values)
        if not (may_be_logarithmic and 0 < 50 * low < high < 1e300):
            return cls(title, [(tick, compact(tick)) for tick in round_ticks(low, high)])
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        powers = [*range(first, last, -(-(last - first) // 5)), last]
        return cls(f"{title} (logarithmic)", [(10.0**power, compact(10.0**power)) for power in powers], True)

    @classmethod
    def of_time(cls, start: float, end: float, timezone: str) -> Self:
        """Between two timestamps."""
        end = max(end, start + 3600)
        pattern = "%Y-%m-%d" if end - start > 4 * 86400 else "%m-%d %H:%M"
        ticks = [start + (end - start) * step / 4 for step in range(5)]
        return cls(
            "", [(each, times.local(datetime.fromtimestamp(each, UTC), timezone).strftime(pattern)) for each in ticks]
        )

    def percent(self, value: float) -> float:
        low, at, high = (
            math.log(each) if self.logarithmic else each for each in (self.ticks[0][0], value, self.ticks[-1][0])
        )
        return round(100 * (at - low) / (high - low), 2)


class Dot(NamedTuple):
    x: float
    y: float
    title: str
    style: str = ""
    address: str = ""


class Line(NamedTuple):
    points: Sequence[Sequence[float]]
    style: str = ""
    name: str = ""
    """For the legend."""


class Plot(NamedTuple):
    caption: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    dots: Sequence[Dot] = ()
    """Later ones are drawn over earlier ones."""
    square: bool = False


def diagonal(axis: Axis, name: str) -> Line:
    return Line([(tick, tick) for tick, _ in (axis.ticks[0], axis.ticks[-1])], "guide", name)
