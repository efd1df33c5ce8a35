"""Checks that every request passes, whatever its route: who may use the site, and which benchmarks exist for them."""

from flask import Flask, current_app, g, redirect, request, url_for
from werkzeug import Response

from leaderboard.benchmarks.access import directory
from leaderboard.settings import settings
from leaderboard.web.context import in_api, site, viewer

_OPEN_TO_ALL = ("static", "health.healthz", "health.metrics")
_WAYS_IN = ("sign_in", "links", "provider", "open_mail")


def is_private_site() -> bool:
    private: bool = current_app.config["REQUIRE_SIGN_IN"]
    return private


def check() -> Response | None:
    """A wrong token is refused on every route, rather than quietly shown less."""
    if g.get("checked") or request.endpoint == "static":
        return None
    g.checked, who, given = True, viewer(), request.view_args or {}
    if is_private_site() and request.endpoint not in _OPEN_TO_ALL and request.blueprint not in _WAYS_IN:
        who.require_signed_in()
    if "submission_id" in given:
        directory.require_submission(site(), who, given["submission_id"])
    if "benchmark" in given:
        asked, given["benchmark"] = given["benchmark"], directory.find(site(), who, given["benchmark"]).rules.slug
        # Not every program follows a redirect, so the API answers under a former name too.
        if asked != given["benchmark"] and request.method == "GET" and not in_api():
            query = request.query_string.decode(errors="replace")
            path = url_for(str(request.endpoint), **given)
            return redirect(f"{path}?{query}" if query else path, 301)
    return None


def install(app: Flask) -> None:
    app.config["REQUIRE_SIGN_IN"] = settings().require_sign_in
    app.before_request(check)
