"""The SQL page. A query is in the address, so it can be bookmarked and shared."""

from flask import Blueprint, Response, render_template

from leaderboard.errors import Invalid
from leaderboard.standings import reply_tables, sql
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.parameters import parsed
from leaderboard.web.replies import Formatted, formatted

routes = Blueprint("sql", __name__)

ROWS_SHOWN = 500


class Asked(Formatted):
    query: str = ""


@routes.get("/sql")
def page() -> Response | tuple[str, int]:
    from leaderboard.standings.sql_tables import COLUMNS

    viewer().require_signed_in()
    asked = parsed(Asked)
    if asked.format:
        return formatted(sql.run(site(), viewer(), asked.query), asked.format, reply_tables.answer, "query")
    table = error = None
    try:
        if asked.query:
            table = reply_tables.answer(sql.run(site(), viewer(), asked.query).model_dump())
    except Invalid as refusal:
        error = str(refusal)
    shown = {"query": asked.query, "table": table, "error": error, "most": ROWS_SHOWN}
    return render_template("sql.html", examples=sql.EXAMPLES, views=COLUMNS, **shown), 422 if error else 200
