"""The plots of a board: its history, and its scores against a fact that teams give."""

from collections.abc import Callable, Sequence
from datetime import datetime

from leaderboard.plots import Axis, Dot, Line, Plot, compact
from leaderboard.standings.boards import Standings
from leaderboard.standings.history import History, Point
from leaderboard.standings.reply_tables import shown
from leaderboard.standings.schemas import Board, BoardRow

MOST_DOTS = 3000
STYLES = 5
Link = Callable[[int], str]
"""A submission's address, from its id."""


def _who(each: Point | BoardRow) -> str:
    return each.system if each.team == each.system else f"{each.system} ({each.team})"


def _steps(points: Sequence[Point], end: float) -> list[tuple[float, float]]:
    """Each score holds until the next."""
    times = [point.submitted_at.timestamp() for point in points]
    spans = zip(points, times, [*times[1:], end], strict=True)
    return [(time, point.score) for point, since, until in spans for time in (since, until)]


def over_time(history: History, until: datetime, link: Link) -> Plot | None:
    """Every submission as a point, behind the line of records and a line for each system that is followed."""
    if not history.records:
        return None
    times = [point.submitted_at.timestamp() for point in history.submissions]
    x = Axis.of_time(min(times), max(until.timestamp(), *times), history.timezone)
    series = {"The record": ("", history.records)}
    for number, name in enumerate(dict.fromkeys(map(_who, history.progress))):
        series[f"{name} "] = f"series-{number % STYLES + 1}", [each for each in history.progress if _who(each) == name]
    field = history.submissions[:: len(times) // MOST_DOTS + 1]
    dots = [
        Dot(
            each.submitted_at.timestamp(),
            each.score,
            f"{_who(each)}: {shown(each.score, history.scale)}",
            style,
            link(each.submission),
        )
        for style, points in [("rest", field), *series.values()]
        for each in points
    ]
    lines = [Line(_steps(points, x.ticks[-1][0]), style, name) for name, (style, points) in series.items()]
    some = f" (the grey points are {len(field):,} of {len(times):,})" if len(field) < len(times) else ""
    y = Axis.spanning(history.title, [dot.y for dot in dots])
    return Plot(f"Every submission over time{some}", x, y, lines, dots)


def metric_axes(standings: Standings) -> dict[str, bool]:
    """The metrics that can be the other axis, each with whether more is better. Item scores can be a cost or a time."""
    scope = standings.first
    if standings.aggregate or scope.task.task_type().has_gold_values:
        return {}
    others = [column for column in scope.columns if column.spec != standings.metric]
    return {column.spec: column.higher_is_better for column in sorted(others, key=lambda each: each.higher_is_better)}


def with_score_as_fact(board: Board, spec: str) -> Board:
    scores = (row.scores.get(spec) for row in board.rows)
    facts = ({spec: score and float(f"{score:.5g}")} for score in scores)  # a fact is shown with all its digits
    rows = [
        row.model_copy(update={"metadata": each, "mixed_metadata": {}})
        for row, each in zip(board.rows, facts, strict=True)
    ]
    return board.model_copy(update={"rows": rows})


def best_trade_offs(board: Board, field: str, *, more_is_better: bool) -> list[tuple[BoardRow, float, bool]]:
    """The rows that have a score and this number, each with whether no other is as good on both and better on one.

    A row that is made of several systems has the number of its costliest.
    """
    costliest = min if more_is_better else max
    rows = [
        (row, costliest(row.values_of(field)))
        for row in board.rows
        if row.score is not None and all(type(value) is float for value in row.values_of(field))
    ]
    signs = -1 if more_is_better else 1, -1 if board.higher_is_better else 1
    costs = [(signs[0] * value, signs[1] * (row.score or 0)) for row, value in rows]
    frontier: list[tuple[float, float]] = []
    for cost in sorted(costs):
        if not frontier or cost[1] < frontier[-1][1]:
            frontier.append(cost)
    marked = [(row, value, cost in frontier) for (row, value), cost in zip(rows, costs, strict=True)]
    return sorted(marked, key=lambda each: signs[0] * each[1])


def against(board: Board, title: str, field: str, rows: Sequence[tuple[BoardRow, float, bool]], link: Link) -> Plot:
    def score(row: BoardRow) -> str:
        return shown(row.score or 0, board.scale) + ("†" if board.source_of(row) else "")

    dots = [
        Dot(
            value,
            row.score or 0,
            f"{_who(row)}: {score(row)}, {field} {compact(value)}",
            "" if is_best else "rest",
            link(row.submission),
        )
        for row, value, is_best in rows
    ]
    x = Axis.spanning(field, [dot.x for dot in dots], may_be_logarithmic=True)
    frontier = Line([dot[:2] for dot in dots if not dot.style], name="The best trade-offs")
    return Plot(f"{title} against {field}", x, Axis.spanning(title, [dot.y for dot in dots]), [frontier], dots)
