"""The report's figures. They are drawn from boards as the API gives them, with no database."""

import io
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from leaderboard.standings.reply_tables import distinct_names, shown
from leaderboard.table_output.latex import in_latin
from leaderboard.times import local

Json = Mapping[str, Any]
Axes = Any

MOST_ROWS, MOST_PAIRED = 40, 12
_WIDTH = 6.3
"""Inches, as the text of a two-column paper is across both."""
_BLUE, _GREY = "#2357c6", "#8a93a5"
_STYLE: Any = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a system's name is text, also with $ in it
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "leaderboard",
    "date.converter": "concise",
}


class Results(NamedTuple):
    """All that is drawn of one board."""

    name: str
    board: Json
    pairs: Json
    history: Json
    public_scores: Sequence[float | None]
    """If the board is of the private split: for each of its rows, the same submissions' public score."""


class Drawn(NamedTuple):
    name: str
    caption: str
    files: dict[str, bytes]
    """By suffix."""


def draw(boards: Sequence[Results]) -> dict[str, list[Drawn]]:
    """Each board's figures, without those that would be empty."""
    import matplotlib  # slow and large, and only this needs it
    from matplotlib.figure import Figure

    kinds = {"scores": _scores, "pairwise": _pairs, "progress": _progress, "public-private": _public_and_private}
    drawn: dict[str, list[Drawn]] = {each.name: [] for each in boards}
    with matplotlib.rc_context(_STYLE):
        for results in boards:
            for kind, plot in kinds.items():
                figure = Figure((_WIDTH, 3), layout="constrained")
                if caption := plot(figure.subplots(), results):
                    files = {"pdf": _saved(figure, "pdf", "CreationDate"), "svg": _saved(figure, "svg", "Date")}
                    drawn[results.name].append(Drawn(f"{results.name}-{kind}", caption, files))
    return drawn


def _saved(figure: Any, suffix: str, date_key: str) -> bytes:
    """With no date, so that the same board gives the same file."""
    figure.savefig(out := io.BytesIO(), format=suffix, metadata={date_key: None})
    return out.getvalue()


def _label(text: str) -> str:
    text = in_latin(text)
    return text if len(text) <= 44 else f"{text[:28]}…{text[-15:]}"


def _metric(results: Results) -> str:
    return _label(results.pairs["title"]) + ("" if results.board["higher_is_better"] else " (lower is better)")


def _scores(axes: Axes, results: Results) -> str | None:
    scored = [row for row in results.board["rows"] if row["score"] is not None]
    if not (rows := scored[:MOST_ROWS]):
        return None
    axes.figure.set_figheight(0.7 + 0.17 * len(rows))
    labels = []
    for at, (row, name) in enumerate(zip(rows, distinct_names(rows), strict=True)):
        colour, marker = (_GREY, "s") if row["baseline"] else (_BLUE, "o")
        if row["interval"]:
            axes.plot(row["interval"], [at, at], color=colour, linewidth=1.2)
        axes.plot(row["score"], at, marker, color=colour, markersize=3.5)
        labels.append(_label(name) + (" (baseline)" if row["baseline"] else "") + ("†" if row["reported"] else ""))
    clustered = [(at, row["cluster"]) for at, row in enumerate(rows) if row["cluster"] is not None]
    for (_, above), (at, cluster) in pairwise(clustered):
        if cluster != above:
            axes.axhline(at - 0.5, color=_GREY, linewidth=0.6, linestyle="--")
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=_metric(results))
    axes.grid(axis="x", linewidth=0.3)
    caption = "Scores with their 95% intervals. Dashed lines part the clusters: each system is significantly better "
    caption += "than all those in later clusters."
    return caption + (f" These are the first {len(rows)} of {len(scored)} rows." if len(scored) > len(rows) else "")


def _pairs(axes: Axes, results: Results) -> str | None:
    from matplotlib.colors import ListedColormap

    pairs, size = results.pairs, len(results.pairs["systems"])
    if size < 2:
        return None
    axes.figure.set_figheight(0.5 + 0.24 * size)
    verdicts = [[0] * size for _ in range(size)]
    for row, cells in enumerate(pairs["cells"]):
        for column, cell in enumerate(cells):
            if cell is None:
                continue
            if cell["significant"]:
                verdicts[row][column] = 1 if (cell["difference"] > 0) == pairs["higher_is_better"] else -1
            text = shown(cell["difference"], pairs["scale"], signed=True).replace(
                "0.", ".", abs(cell["difference"]) < 1
            )
            style = {"fontsize": min(7, 380 / size / max(len(text), 6)), "weight": 700 if cell["significant"] else 400}
            axes.text(column, row, text, ha="center", va="center", **style)
    edges, colours = [at - 0.5 for at in range(size + 1)], ListedColormap(["#f6cfc9", "#f4f5f7", "#c9dafb"])
    axes.pcolormesh(edges, edges, verdicts, cmap=colours, vmin=-1, vmax=1, edgecolors="white", linewidth=0.5)
    names = distinct_names(pairs["systems"])
    axes.set_yticks(range(size), [f"{_label(name)}  {at}" for at, name in enumerate(names, 1)], fontsize=7)
    axes.set_xticks(range(size), range(1, size + 1), fontsize=7)
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    test = "after the correction for all pairs" if pairs["corrected"] else "at p < 0.05, uncorrected"
    return (
        f"{pairs['title']} of the row's system minus the column's, among the first {size}. A bold difference is "
        f"significant {test}: blue where the row's system is the better, and red where it is the worse."
    )


def _progress(axes: Axes, results: Results) -> str | None:
    history = results.history
    if not history["submissions"]:
        return None

    def points(key: str) -> tuple[list[datetime], list[float]]:
        times = (local(datetime.fromisoformat(each["submitted_at"]), history["timezone"]) for each in history[key])
        return [time.replace(tzinfo=None) for time in times], [each["score"] for each in history[key]]

    (times, scores), (record_times, records) = points("submissions"), points("records")
    axes.plot(times, scores, "o", color=_GREY, markersize=2.5, label="A submission")
    axes.step([*record_times, max(times)], [*records, records[-1]], where="post", color=_BLUE, label="The best so far")
    axes.plot(record_times, records, "o", color=_BLUE, markersize=3.5)
    axes.set(ylabel=_metric(results), xlabel=f"Date ({history['timezone']})")
    axes.figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return "Progress over time: every submission that counts, by its score on the public split."


def _public_and_private(axes: Axes, results: Results) -> str | None:
    both = zip(results.public_scores, (row["score"] for row in results.board["rows"]), strict=False)
    if not (points := [point for point in both if None not in point]):
        return None
    axes.figure.set_size_inches(3.4, 3.3)
    axes.plot(*zip(*points, strict=True), "o", color=_BLUE, markersize=3.5)
    ends = (*axes.get_xlim(), *axes.get_ylim())
    span = min(ends), max(ends)
    axes.plot(span, span, color=_GREY, linewidth=0.6, zorder=0)
    metric = _metric(results)
    axes.set(xlim=span, ylim=span, aspect="equal", xlabel=f"{metric}, public", ylabel=f"{metric}, private")
    side = "below" if results.board["higher_is_better"] else "above"
    return f"The final submissions on both splits. One {side} the line did worse on the private split."
