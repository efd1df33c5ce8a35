"""A board on other sites: a badge, and a table that may be framed. Both show what a stranger sees, whoever asks."""

from flask import Blueprint, Response, make_response, render_template, request

from leaderboard.errors import Forbidden, Invalid, NotFound
from leaderboard.standings import boards, captions, schemas
from leaderboard.standings.view import View
from leaderboard.web.context import site, viewer
from leaderboard.web.pages import badges
from leaderboard.web.pages.addresses import Addresses
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.boards import PAGE_ROWS
from leaderboard.web.pages.parameters import parsed

routes = Blueprint("sharing", __name__, url_prefix="/benchmarks/<benchmark>")
_FRAMED = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors *"


@routes.get("/badge.svg")
@routes.get("/tasks/<task>/badge.svg")
def badge(benchmark: str, task: str | None = None) -> Response:
    """A refusal is a badge too, with the status 200: a proxy that fetches a README's images may drop any other."""
    label = benchmark
    try:
        board = boards.standings(site(), viewer(), benchmark, parsed(View, task=task))
        label = badges.label(board)
        message, is_score = badges.message(board, request.args.get("system") or None, request.args.get("team") or None)
    except (Invalid, NotFound, Forbidden) as refusal:
        message, is_score = str(refusal), False
    return badges.drawn(label, message, is_score=is_score)


@routes.get("/embed")
@routes.get("/tasks/<task>/embed")
def embed(benchmark: str, task: str | None = None) -> Response:
    query = parsed(schemas.Listing, {"limit": PAGE_ROWS}, task=task)
    standings = boards.standings(site(), viewer(), benchmark, query)
    page = render_template(
        "embed.html",
        info=info_of(benchmark),
        board=schemas.board(standings, query),
        filters=captions.filters(standings),
        whole=Addresses(standings).page("board", q=query.q, sort=query.sort),
    )
    response = make_response(page)
    response.headers["Content-Security-Policy"] = _FRAMED
    return response
