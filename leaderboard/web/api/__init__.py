"""The JSON API. Each route reads its parameters, calls one use case and shapes the reply."""

from apiflask import APIFlask
from flask import request

from leaderboard.web.api import accounts, analysis, benchmarks, campaign, health, organiser, standings, submissions
from leaderboard.web.context import viewer

PREFIX = "/api/v1"


def _require_sign_in_to_write() -> None:
    """Before the body is parsed, so that a stranger hears 401 whatever they sent."""
    if request.endpoint and request.path.startswith(PREFIX) and request.method not in ("GET", "HEAD", "OPTIONS"):
        viewer().require_signed_in()


def install(app: APIFlask) -> None:
    app.before_request(_require_sign_in_to_write)
    for module in (benchmarks, submissions, standings, organiser, analysis, campaign, accounts):
        app.register_blueprint(module.routes, url_prefix=PREFIX)
    app.register_blueprint(campaign.organiser_routes, url_prefix=PREFIX)
    app.register_blueprint(health.routes)
