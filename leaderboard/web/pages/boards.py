"""A board and the views of it: pairwise tests, a comparison, its history and its changes."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from flask import Blueprint, make_response, redirect, render_template, request, session
from markupsafe import Markup
from werkzeug import Response

from leaderboard import times
from leaderboard.benchmarks.access.permissions import Resource
from leaderboard.benchmarks.access.schemas import describe
from leaderboard.errors import Forbidden, Invalid, LeaderboardError, NotFound, suggestion
from leaderboard.standings import boards, comparison, schemas
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import View
from leaderboard.web import board_cache, queries
from leaderboard.web.context import site, viewer
from leaderboard.web.pages import charts, view_form
from leaderboard.web.pages.addresses import Addresses, nearest
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.parameters import given_options, parsed

routes = Blueprint("boards", __name__)
PAGE_ROWS = 50
Page = Callable[[str, str | None], Response | str]


@routes.before_app_request
def tidy_the_address() -> Response | None:
    address = request.blueprint == routes.name and view_form.without_the_usual()
    return redirect(address, 303) if address else None


def _of_board(suffix: str) -> Callable[[Page], Page]:
    """Serve a view both for a task and for the overall board. One that is refused keeps its form."""

    def register(page: Page) -> Page:
        @wraps(page)
        def shown_or_refused(benchmark: str, task: str | None = None) -> Response | str:
            try:
                return page(benchmark, task)
            except (Invalid, NotFound, Forbidden) as refusal:
                if request.args.get("format"):
                    raise
                return _refused(benchmark, task, refusal)

        routes.add_url_rule(f"/benchmarks/<benchmark>{suffix}", view_func=shown_or_refused)
        routes.add_url_rule(f"/benchmarks/<benchmark>/tasks/<task>{suffix}", view_func=shown_or_refused)
        return page

    return register


def _refused(benchmark: str, task: str | None, refusal: LeaderboardError) -> Response:
    given, today = given_options(task=task), site().today(benchmark)
    options = {name: value for name, value in given.items() if name in View.model_fields}
    if not (board := nearest(today, options)):
        if "task" in options:
            raise refusal
        context = {"info": info_of(benchmark), "groups": today.rules.groups, "reason": str(refusal)}
        page = render_template("no_overall.html", section="boards", **context)
        return make_response(page, refusal.status if isinstance(refusal, NotFound) else 200)
    # If the view is whole, the fault is in one of the page's own parameters, and the form must not send that again.
    is_whole = options.keys() <= board.view.model_dump(exclude_defaults=True).keys()
    own = [pair for pair in request.args.items(multi=True) if pair[0] not in View.model_fields]
    page = _render("refused_view.html", board, reason=str(refusal), kept=[] if is_whole else own)
    return make_response(page, refusal.status)


def _number_fields(board: boards.Standings) -> list[str]:
    return [each.name for each in board.first.facts.rules.fields if each.type == "number"]


def _render(template: str, board: boards.Standings, /, asked: View | None = None, **context: Any) -> str:
    """With what the frame round every view needs: tabs, the view's form, and its addresses."""
    addresses, page = Addresses(board, asked), str(request.endpoint).removeprefix("boards.")
    return render_template(
        template,
        info=describe(site(), viewer(), board.first.today, labels=False),
        section="boards",
        page=page,
        standings=board,
        task=addresses.task,
        view=addresses.view,
        to=addresses,
        tabs=view_form.tabs(addresses),
        form=view_form.ViewForm(addresses, page),
        has_trade_offs=bool(charts.metric_axes(board) or (board.shows_names and _number_fields(board))),
        **context,
    )


def _table(board: boards.Standings, query: queries.BoardQuery) -> tuple[schemas.Board, Markup]:
    """Most of the page's cost, and the same for all who see the same."""
    shown = schemas.board(board, query)
    info = describe(site(), viewer(), board.first.today, labels=False)
    return shown, Markup(render_template("_board_table.html", info=info, to=Addresses(board), board=shown, query=query))


@_of_board("")
def board(benchmark: str, task: str | None = None) -> Response | str:
    if request.args.get("format"):
        return parsed(queries.BoardQuery, task=task).export(benchmark)
    query = parsed(queries.BoardQuery, {"limit": PAGE_ROWS}, task=task)
    standings = boards.standings(site(), viewer(), benchmark, query)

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
    return _render(
        "pairwise.html", standings, query=query, matrix=comparison.pairwise(standings, query.top, query.offset)
    )


@_of_board("/compare")
def compare(benchmark: str, task: str | None = None) -> Response | str:
    if request.args.get("format"):
        return parsed(queries.CompareQuery, task=task).export(benchmark)
    standings = boards.standings(site(), viewer(), benchmark, parsed(View, task=task))
    tested = [row for row in standings.rows() if row.samples is not None]
    others = [row for row in standings.other_systems() if all(each.fact.upload_id for each in row.uploads)]
    rows = tested[: view_form.MOST_CHOICES] + others[: view_form.MOST_CHOICES]
    sides: dict[str, str] = {}
    taken, absent = set(), []
    for side in (side for side in ("first", "second") if request.args.get(side)):
        try:
            taken.add(comparison.find(standings, request.args[side]).key)
            sides[side] = request.args[side]
        except (NotFound, Invalid) as error:  # the form's date, track or condition has left it out
            absent.append(str(error))
    spare = (row.key for row in rows if row.key not in taken)
    sides |= zip([side for side in ("first", "second") if side not in sides], spare, strict=False)
    query = compared = None
    if len(sides) == 2:
        query = parsed(queries.CompareQuery, {}, task=task, **sides)
        compared = comparison.compare(standings, query.first, query.second, query.limit, query.offset)
    choices = [_choice(standings, row) for row in rows]
    page = _render("compare.html", standings, choices=choices, absent=absent, comparison=compared, query=query)
    return make_response(page, 404) if absent and not compared else page


def _choice(board: boards.Standings, row: Row) -> dict[str, str | None]:
    credit = board.credit(row)
    return {"system": credit.system, "team": credit.team, "track": row.entry.track, "key": row.key}


@_of_board("/history")
def history(benchmark: str, task: str | None = None) -> Response | str:
    query = parsed(queries.HistoryQuery, task=task)
    if query.format:
        return query.export(benchmark)
    standings = boards.standings(site(), viewer(), benchmark, query.but(split=query.split or "public"))
    found = query.model_copy(update={"every": True}).answer(benchmark)
    until = min(standings.first.facts.as_of or site().clock(), site().clock())
    chart = charts.over_time(found, until, Addresses(standings).submission)
    asked = standings.view.but(split=query.split)
    return _render("history.html", standings, asked, history=found, query=query, chart=chart)


@_of_board("/plot")
def plot(benchmark: str, task: str | None = None) -> Response | str:
    standings = boards.standings(site(), viewer(), benchmark, parsed(View, task=task))
    if not (metrics := charts.metric_axes(standings)):
        standings.first.permissions.require(Resource.NAMES)
    numbers = [*metrics, *(_number_fields(standings) if standings.shows_names else ())]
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
    return _render(
        "plot.html",
        standings,
        numbers=numbers,
        field=field,
        is_metric=field in metrics,
        rows=rows,
        chart=chart,
        board=shown,
    )


@_of_board("/diff")
def diff(benchmark: str, task: str | None = None) -> Response | str:
    timezone = site().today(benchmark).cut(parsed(View).revision, None).rules.timezone
    end = request.args.get("as_of") or str(times.local(site().clock(), timezone).date())
    start = times.local(times.moment(end, timezone), timezone).date()
    start -= min(timedelta(days=90), start - start.min)
    query = parsed(queries.DiffQuery, {"start": str(start), "end": end}, task=task)
    if query.format:
        return query.export(benchmark)
    if len(query.start) == len(query.end) == len(str(start)) and query.start > query.end:
        query = query.model_copy(update={"start": query.end, "end": query.start})
    standings = boards.standings(site(), viewer(), benchmark, query)
    return _render("diff.html", standings, diff=query.answer(benchmark), query=query)
