"""Give every request an id, log it, and count it."""

import logging
import re
import secrets
import time

from apiflask import APIFlask
from flask import Response, current_app, g, request
from prometheus_client import Histogram

from leaderboard import logs

log = logging.getLogger("leaderboard.requests")

_HEADER = "X-Request-ID"
_ACCEPTED = re.compile(r"[A-Za-z0-9._-]{1,64}")


def durations() -> Histogram:
    found: Histogram = current_app.extensions["durations"]
    return found


def _begin() -> None:
    given = request.headers.get(_HEADER, "")
    logs.request_id.set(given if _ACCEPTED.fullmatch(given) else secrets.token_hex(8))
    g.began = time.monotonic()


def _end(response: Response) -> Response:
    seconds = time.monotonic() - g.began
    response.headers[_HEADER] = str(logs.request_id.get())
    durations().labels(request.url_rule.rule if request.url_rule else "other", response.status_code).observe(seconds)
    # No query string and no header: either may hold a secret.
    fields = {"method": request.method, "path": request.path[:500], "status": response.status_code}
    log.info("request", extra={"fields": {**fields, "seconds": round(seconds, 4), "client": request.remote_addr}})
    return response


def _forget(error: BaseException | None) -> None:
    logs.request_id.set(None)


def install(app: APIFlask) -> None:
    """Before any other hook, so that a request which one of them refuses has an id too."""
    app.extensions["durations"] = Histogram(
        "leaderboard_request_seconds",
        "Time that this web process took to answer.",
        ["route", "status"],
        registry=None,
        buckets=(0.025, 0.1, 0.25, 1, 5, 30),
    )
    app.before_request(_begin)
    app.after_request(_end)
    app.teardown_request(_forget)
