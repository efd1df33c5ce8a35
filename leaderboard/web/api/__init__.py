"""The JSON API. Each route reads its parameters, calls one use case and shapes the reply."""

from typing import Any

from apiflask import APIFlask
from flask import request

from leaderboard.web.api import (
    accounts,
    analysis,
    benchmarks,
    campaign,
    health,
    language_models,
    organiser,
    standings,
    submissions,
)
from leaderboard.web.context import viewer

PREFIX = "/api/v1"


def _require_sign_in_to_write() -> None:
    """Before the body is parsed, so that a stranger hears 401 whatever they sent."""
    if request.endpoint and request.path.startswith(PREFIX) and request.method not in ("GET", "HEAD", "OPTIONS"):
        viewer().require_signed_in()


def _with_security(spec: Any) -> Any:
    """A write needs a token. What a read gives depends on the token, if there is one."""
    for operations in spec["paths"].values():
        for method, operation in operations.items():
            operation["security"] = [{"token": []}, {}] if method == "get" else [{"token": []}]
    return spec


def install(app: APIFlask) -> None:
    app.spec_processor(_with_security)
    app.before_request(_require_sign_in_to_write)
    for module in (benchmarks, submissions, standings, organiser, language_models, analysis, campaign, accounts):
        app.register_blueprint(module.routes, url_prefix=PREFIX)
    app.register_blueprint(campaign.organiser_routes, url_prefix=PREFIX)
    app.register_blueprint(health.routes)
