"""A board and the views of it: pairwise tests, a comparison, its history and its changes."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, Response, make_response, render_template, request, url_for
from markupsafe import Markup

from leaderboard.benchmarks.schemas import describe
from leaderboard.errors import Forbidden, Invalid, NotFound
from leaderboard.standings import boards, comparison, reply_tables, schemas
from leaderboard.standings.view import View
from leaderboard.web import board_cache, queries
from leaderboard.web.context import site, viewer
from leaderboard.web.pages import charts
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.filters import with_query
from leaderboard.web.pages.parameters import parsed

routes = Blueprint("boards", __name__)

PAGE_ROWS = 50
_MOST_CHOICES = 300
Page = Callable[[str, str | None], Response | str]


def _of_board(suffix: str) -> Callable[[Page], Page]:
    """Serve a view both for a task and for the overall board."""

    def register(page: Page) -> Page:
        routes.add_url_rule(f"/benchmarks/<benchmark>{suffix}", view_func=page)
        routes.add_url_rule(f"/benchmarks/<benchmark>/tasks/<task>{suffix}", view_func=page)
        return page

    return register


def _render(template: str, board: boards.Standings, /, **context: Any) -> str:
    """With what the frame round every view needs: tabs, the view's form, and its options for links."""
    benchmark, first = board.first.facts.rules.slug, board.first
    offered = [set(each.slices()) for each in board.scopes]
    options = board.view.model_dump(exclude={"task"}, exclude_defaults=True)
    task = None if board.aggregate else first.task.slug

    def link(view: str, **more: Any) -> str:
        return with_query(url_for(f"boards.{view}", benchmark=benchmark, task=task), options, **more)

    return render_template(
        template,
        info=describe(site(), viewer(), first.today, labels=False),
        section="boards",
        standings=board,
        task=task,
        view=board.view,
        link=link,
        slices=sorted(set.intersection(*offered))[:_MOST_CHOICES],
        splits=boards.visible_splits(board),
        **context,
    )


def _table(board: boards.Standings, query: queries.BoardQuery) -> tuple[schemas.Board, Markup]:
    """Most of the page's cost, and the same for all who see the same."""
    shown = schemas.board(board, query)
    return shown, Markup(_render("_board_table.html", board, board=shown, query=query, method=reply_tables.METHOD))


@_of_board("")
def board(benchmark: str, task: str | None = None) -> Response | str:
    if request.args.get("format"):
        return parsed(queries.BoardQuery, task=task).export(benchmark)
    query = parsed(queries.BoardQuery, {"limit": PAGE_ROWS}, task=task)
    try:
        standings = boards.standings(site(), viewer(), benchmark, query)
    except (Invalid, Forbidden) as refusal:
        if query.but() != View():
            raise
        return render_template("no_overall.html", info=info_of(benchmark), section="boards", reason=str(refusal))
    shown, table = board_cache.served(standings, lambda each: _table(each, query))
    cited = {"revision": shown.revision, "split": shown.split}
    return _render("board.html", standings, board=shown, query=query, cited=cited, table=table)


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
    choices = {f"#{row.entry.id}": standings.credit(row) for row in rows}
    query = compared = None
    if len(chosen := dict(zip(("first", "second"), choices, strict=False))) == 2 or "second" in request.args:
        query = parsed(queries.CompareQuery, chosen, task=task)
        try:
            compared = comparison.compare(standings, query.first, query.second, query.limit, query.offset)
        except NotFound as error:  # the form's date or track has left one of them out
            return make_response(_render("compare.html", standings, absent=str(error)), error.status)
    return _render("compare.html", standings, choices=choices, comparison=compared, query=query)


@_of_board("/history")
def history(benchmark: str, task: str | None = None) -> Response | str:
    query = parsed(queries.HistoryQuery, task=task)
    if query.format:
        return query.export(benchmark)
    standings = boards.standings(site(), viewer(), benchmark, query.but(split=query.split or "public"))
    found = query.answer(benchmark)
    credits = [standings.credit(row) for row in standings.rows()[:_MOST_CHOICES]]
    chart = charts.records(found, min(filter(None, [standings.first.facts.as_of, site().clock()])))
    return _render("history.html", standings, history=found, query=query, credits=credits, chart=chart)


@_of_board("/diff")
def diff(benchmark: str, task: str | None = None) -> Response | str:
    day = site().clock().astimezone(ZoneInfo(site().today(benchmark).rules.timezone)).date()
    query = parsed(queries.DiffQuery, {"start": str(day - timedelta(days=90)), "end": str(day)}, task=task)
    if query.format:
        return query.export(benchmark)
    if len(query.start) == len(query.end) == len(str(day)) and query.start > query.end:
        query = query.model_copy(update={"start": query.end, "end": query.start})
    standings = boards.standings(site(), viewer(), benchmark, query)
    return _render("diff.html", standings, diff=query.answer(benchmark), query=query)
