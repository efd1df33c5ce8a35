"""A board and the views of it: pairwise tests, a comparison, its history and its changes."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from flask import Blueprint, make_response, redirect, render_template, request, session
from markupsafe import Markup
from werkzeug import Response

from leaderboard import times
from leaderboard.benchmarks.access.schemas import describe
from leaderboard.errors import Forbidden, Invalid, NotFound, suggestion
from leaderboard.standings import boards, comparison, schemas
from leaderboard.standings.view import View
from leaderboard.web import board_cache, queries
from leaderboard.web.context import site, viewer
from leaderboard.web.pages import charts
from leaderboard.web.pages.addresses import Addresses, without_the_usual
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.parameters import parsed

routes = Blueprint("boards", __name__)
PAGE_ROWS = 50
_MOST_CHOICES = 300
Page = Callable[[str, str | None], Response | str]


@routes.before_app_request
def tidy_the_address() -> Response | None:
    address = request.blueprint == routes.name and without_the_usual()
    return redirect(address, 303) if address else None


def _of_board(suffix: str) -> Callable[[Page], Page]:
    """Serve a view both for a task and for the overall board."""

    def register(page: Page) -> Page:
        routes.add_url_rule(f"/benchmarks/<benchmark>{suffix}", view_func=page)
        routes.add_url_rule(f"/benchmarks/<benchmark>/tasks/<task>{suffix}", view_func=page)
        return page

    return register


def _render(template: str, board: boards.Standings, /, **context: Any) -> str:
    """With what the frame round every view needs: tabs, the view's form, and its addresses."""
    offered = sorted(set.intersection(*(set(each.slices()) for each in board.scopes)))[:_MOST_CHOICES]
    addresses = Addresses(board)
    return render_template(
        template,
        info=describe(site(), viewer(), board.first.today, labels=False),
        section="boards",
        standings=board,
        task=addresses.task,
        view=board.view,
        to=addresses,
        slices=sorted({*offered, *filter(None, [board.view.slice])}),
        splits=boards.visible_splits(board),
        metric_axes=charts.metric_axes(board),
        **context,
    )


def _table(board: boards.Standings, query: queries.BoardQuery) -> tuple[schemas.Board, Markup]:
    """Most of the page's cost, and the same for all who see the same."""
    shown = schemas.board(board, query)
    return shown, Markup(_render("_board_table.html", board, board=shown, query=query))


@_of_board("")
def board(benchmark: str, task: str | None = None) -> Response | str:
    if request.args.get("format"):
        return parsed(queries.BoardQuery, task=task).export(benchmark)
    query = parsed(queries.BoardQuery, {"limit": PAGE_ROWS}, task=task)
    try:
        standings = boards.standings(site(), viewer(), benchmark, query)
    except (Invalid, Forbidden) as refusal:
        if query.but(revision=None, as_of=None, late=False) != View():
            raise
        return render_template("no_overall.html", info=info_of(benchmark), section="boards", reason=str(refusal))

    def framed(board: boards.Standings, shown: schemas.Board, table: Markup) -> str:
        return _render("board.html", board, board=shown, query=query, table=table)

    if viewer().signed_in or session:
        return framed(standings, *board_cache.served(standings, "table", lambda each: _table(each, query)))
    # With no name in its menu and no message waiting, the whole page is the same for every stranger.
    return board_cache.served(standings, "page", lambda each: framed(each, *_table(each, query)))


@_of_board("/pairwise")
def pairwise(benchmark: str, task: str | None = None) -> Response | str:
    query = parsed(queries.PairwiseQuery, task=task)
    if query.format:
        return query.export(benchmark)
    standings = boards.standings(site(), viewer(), benchmark, query)
    return _render("pairwise.html", standings, matrix=comparison.pairwise(standings, query.top))


@_of_board("/compare")
def compare(benchmark: str, task: str | None = None) -> Response | str:
    if request.args.get("format"):
        return parsed(queries.CompareQuery, task=task).export(benchmark)
    standings = boards.standings(site(), viewer(), benchmark, parsed(View, task=task))
    rows = [row for row in standings.rows() if row.samples is not None][:_MOST_CHOICES]
    choices = [schemas.board_row(standings, row).model_dump(include={"system", "team", "track", "key"}) for row in rows]
    given = {side: name for side in ("first", "second") if (name := request.args.get(side))}
    query = compared = None
    try:
        taken = {comparison.find(standings, name).key for name in given.values()}
        others = (row.key for row in rows if row.key not in taken)
        chosen = dict(zip((side for side in ("first", "second") if side not in given), others, strict=False))
        if len(given | chosen) == 2:
            query = parsed(queries.CompareQuery, chosen, task=task)
            compared = comparison.compare(standings, query.first, query.second, query.limit, query.offset)
    except (NotFound, Invalid) as error:  # the form's date or track has left one of them out
        return make_response(_render("compare.html", standings, absent=str(error)), error.status)
    return _render("compare.html", standings, choices=choices, comparison=compared, query=query)


@_of_board("/history")
def history(benchmark: str, task: str | None = None) -> Response | str:
    query = parsed(queries.HistoryQuery, task=task)
    if query.format:
        return query.export(benchmark)
    standings = boards.standings(site(), viewer(), benchmark, query.but(split=query.split or "public"))
    found = query.model_copy(update={"every": True}).answer(benchmark)
    until = min(standings.first.facts.as_of or site().clock(), site().clock())
    chart = charts.over_time(found, until, Addresses(standings).submission)
    return _render("history.html", standings, history=found, query=query, chart=chart)


@_of_board("/plot")
def plot(benchmark: str, task: str | None = None) -> Response | str:
    standings = boards.standings(site(), viewer(), benchmark, parsed(View, task=task))
    metrics = charts.metric_axes(standings)
    numbers = [*metrics, *(each.name for each in standings.first.facts.rules.fields if each.type == "number")]
    # The form can make the other axis's metric the one that ranks.
    asked = None if metrics and request.args.get("x") == standings.metric else request.args.get("x")
    if (field := asked or next(iter(numbers), "")) not in numbers:
        raise NotFound(f'teams give no number "{field}" here; {suggestion(field, numbers)}')
    shown, more = (
        schemas.board(standings, schemas.Listing(**dict(standings.view))),
        request.args.get("better") == "more",
    )
    if field in metrics:
        shown, more = charts.with_score_as_fact(shown, field), metrics[field]
    rows = charts.best_trade_offs(shown, field, more_is_better=more)
    chart = rows and charts.against(shown, standings.title, field, rows, Addresses(standings).submission)
    return _render("plot.html", standings, numbers=numbers, field=field, rows=rows, chart=chart, total=shown.total)


@_of_board("/diff")
def diff(benchmark: str, task: str | None = None) -> Response | str:
    today = site().today(benchmark)
    end = request.args.get("as_of") or str(times.local(site().clock(), today.rules.timezone).date())
    start = times.local(times.moment(end, today.rules.timezone), today.rules.timezone).date()
    start -= min(timedelta(days=90), start - start.min)
    query = parsed(queries.DiffQuery, {"start": str(start), "end": end}, task=task)
    if query.format:
        return query.export(benchmark)
    if len(query.start) == len(query.end) == len(str(start)) and query.start > query.end:
        query = query.model_copy(update={"start": query.end, "end": query.start})
    standings = boards.standings(site(), viewer(), benchmark, query)
    return _render("diff.html", standings, diff=query.answer(benchmark), query=query)
