"""A page that needs long work says so, and reloads itself. The API and downloads wait for their answer."""

from contextlib import ExitStack

from flask import Flask, Response, g, make_response, render_template, request

from leaderboard.cache import StillWorking, patience
from leaderboard.web.context import in_api, is_read

PATIENCE_SECONDS = 2.0


def _is_page() -> bool:
    return is_read() and not in_api() and not request.args.get("format") and not request.path.endswith(".svg")


def _waiting_page(error: StillWorking) -> Response:
    response = make_response(render_template("waiting.html", progress=error.progress), 202)
    response.headers["Refresh"] = "1"
    return response


def install(app: Flask) -> None:
    app.register_error_handler(StillWorking, _waiting_page)

    @app.before_request
    def begin() -> None:
        if _is_page():
            g.patience = ExitStack()
            g.patience.enter_context(patience(PATIENCE_SECONDS))

    @app.teardown_request
    def end(error: BaseException | None) -> None:
        g.pop("patience", ExitStack()).close()
