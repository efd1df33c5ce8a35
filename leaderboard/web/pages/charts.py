"""Charts, drawn by pygal as SVG. They are shown as images, so nothing in them can run."""

import base64
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from leaderboard.standings import reply_tables
from leaderboard.standings.history import History, Point
from leaderboard.times import local

# The text, the grid and the two series, as in site.css. An image cannot see the page's own colours.
_THEMES = {"light": ("#586174", "#dfe3ea", "#2357c6", "#b45309"), "dark": ("#9ba5b8", "#2b3341", "#8ab0ff", "#f0b35e")}
_EPOCH = datetime.fromtimestamp(0, UTC)
_SIZES = {"wide": (1000, 320), "narrow": (380, 260)}


@dataclass(frozen=True)
class Picture:
    media: str
    address: str


def records(history: History, until: datetime) -> list[Picture]:
    """The best score over time as steps, for each theme and width. The last is the default."""
    if not history.records:
        return []
    return [
        Picture(
            " and ".join(
                ["(prefers-color-scheme: dark)"] * (theme == "dark") + ["(max-width: 40rem)"] * (size == "narrow")
            ),
            "data:image/svg+xml;base64," + base64.b64encode(_draw(history, until, theme, size)).decode(),
        )
        for theme in ("dark", "light")
        for size in ("narrow", "wide")
    ]


def _steps(points: list[Point], end: float) -> list[object]:
    """Each score holds until the next. Only the points where one arrived get a dot."""
    times = [point.submitted_at.timestamp() for point in points]
    return [
        node
        for point, since, until in zip(points, times, [*times[1:], end], strict=True)
        for node in ({"value": (since, point.score)}, {"value": (until, point.score), "node": {"r": 0}})
    ]


def _draw(history: History, until: datetime, theme: str, size: str) -> bytes:
    import pygal
    from pygal.style import Style

    text, grid, *series = _THEMES[theme]
    times = [point.submitted_at.timestamp() for point in (*history.records, *history.progress)]
    start = min(times)
    end = max(until.timestamp(), *times, start + 3600)
    pattern = "%Y-%m-%d" if end - start > timedelta(days=4).total_seconds() else "%m-%d %H:%M"
    ticks = 3 if size == "narrow" else 6
    style = Style(
        background="transparent",
        plot_background="transparent",
        colors=series,
        font_family="system-ui, sans-serif",
        **dict.fromkeys(("foreground", "foreground_strong"), text),
        **dict.fromkeys(("foreground_subtle", "guide_stroke_color", "major_guide_stroke_color"), grid),
        **dict.fromkeys(("label_font_size", "major_label_font_size"), 12),
        **dict.fromkeys(("guide_stroke_dasharray", "major_guide_stroke_dasharray"), "none"),
        stroke_opacity=1,
        opacity=1,
    )
    chart = pygal.XY(
        width=_SIZES[size][0],
        height=_SIZES[size][1],
        explicit_size=True,
        style=style,
        js=[],
        show_legend=False,
        dots_size=3.5,
        max_scale=7,
        margin_right=40,
        truncate_label=-1,
        x_labels=[start + (end - start) * tick / (ticks - 1) for tick in range(ticks)],
        x_value_formatter=lambda time: local(_EPOCH + timedelta(seconds=time), history.timezone).strftime(pattern),
        value_formatter=lambda score: reply_tables.shown(score, history.scale),
    )
    chart.add("best", _steps(history.records, end), stroke_style={"width": 2.2})
    if history.progress:
        chart.add("followed", _steps(history.progress, end), stroke_style={"width": 1.5, "dasharray": "5,4"})
    return re.sub(rb"<script.*?</script>", b"", chart.render(), flags=re.DOTALL)
