"""Every error as an RFC 9457 problem document or, outside the API, as a page."""

import logging
import math
from typing import Any

from apiflask import APIFlask, HTTPError
from flask import Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.http import HTTP_STATUS_CODES

from leaderboard import logs, times
from leaderboard.db import outages
from leaderboard.errors import LeaderboardError, OverQuota, Throttled, Unconfirmed
from leaderboard.files import Refused
from leaderboard.web.context import site
from leaderboard.web.pages import badges
from scoring import ScoringError

log = logging.getLogger(__name__)

_PROBES = ("/healthz", "/metrics")
_LINES = {
    "type": "array",
    "description": "For a refused file, its first 20 problems.",
    "items": {"type": "object", "properties": {"line": {"type": ["integer", "null"]}, "message": {"type": "string"}}},
}
SCHEMA = {
    "type": "object",
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string"},
        "errors": _LINES,
        "file": {"type": "string", "description": "The name of the file that was refused."},
        "columns": {"type": "array", "items": {"type": "string"}, "description": "Naming one would settle it."},
        "consequences": {"type": "array", "items": {"type": "string"}, "description": "With 409, after `ask=true`."},
        "agreement": {"type": "string", "description": "Send it as the parameter `agreed` to go ahead."},
        "resets_at": {"type": ["string", "null"], "description": "With 429, when the quota resets."},
    },
}


def problem(status: int, detail: str, **extra: Any) -> Response:
    document = {"type": "about:blank", "title": HTTP_STATUS_CODES[status], "status": status, "detail": detail, **extra}
    if request.path.startswith("/api/") or request.path in _PROBES or request.args.get("format") == "json":
        response = jsonify(document)
        response.content_type = "application/problem+json"
    elif request.path.endswith("/badge.svg"):
        response = badges.drawn("leaderboard", HTTP_STATUS_CODES[status].lower())
    else:
        response = make_response(render_template("problem.html", problem=document))
    response.status_code = status
    if status == 503:
        response.headers["Retry-After"] = "10"
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def seconds_to_wait(error: Exception) -> int | None:
    if isinstance(error, OverQuota) and error.resets_at:
        return max(1, math.ceil((error.resets_at - site().clock()).total_seconds()))
    return error.seconds if isinstance(error, Throttled) else None


def _refusal(error: LeaderboardError) -> Response:
    extra = {"resets_at": error.resets_at and times.iso(error.resets_at)} if isinstance(error, OverQuota) else {}
    asked = {"consequences": error.consequences, "agreement": error.agreement} if isinstance(error, Unconfirmed) else {}
    response = problem(error.status, str(error), type=error.problem_type, **extra, **asked)
    if seconds := seconds_to_wait(error):
        response.headers["Retry-After"] = str(seconds)
    return response


def _refused_file(error: Refused) -> Response:
    errors = [{"line": each.line, "message": each.message} for each in error.problems]
    return problem(422, str(error), errors=errors, total=error.total, file=error.name, columns=error.columns)


def _bad_parameters(error: HTTPError) -> Response:
    located = error.detail.values() if isinstance(error.detail, dict) else ()
    causes = [f"{name}: {'; '.join(messages)}" for fields in located for name, messages in fields.items()]
    errors = [{"line": None, "message": cause} for cause in causes]
    return problem(error.status_code, "\n".join(causes) or str(error.message), errors=errors)


def _http(error: HTTPException) -> Response:
    if isinstance(error, RequestEntityTooLarge):
        if 0 < (request.content_length or 0) <= (request.max_content_length or 0):
            limits = f"{request.max_form_memory_size:,} bytes of text and {request.max_form_parts:,} fields"
            return problem(413, f"a form takes at most {limits}; shorten the text or, if it is a file, attach it")
        limit = f"{site().limits.upload_bytes:,} bytes for files"
        return problem(413, f"this is over the limit of {limit}; compress it, or ask an organiser to raise the limit")
    detail = error.description or ""
    if error.code == 405 and request.method == "GET" and not request.path.startswith("/api/"):
        detail = "this address only receives a form; go back to the form's page and send it from there"
    response = problem(error.code or 500, detail)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _outage(error: outages.Outage) -> Response:
    log.error("the database is unavailable: %s", error.cause)
    return problem(503, str(error))


def _unexpected(error: Exception) -> Response:
    if isinstance(error, OSError) and error.errno in outages.NO_ROOM:
        log.error("a temporary file could not be written: %s", error)
        return problem(503, outages.DISK_FULL)
    log.exception("a request failed")
    return problem(500, f"the server met an error of its own; its log has it as request {logs.request_id.get()}")


def install(app: APIFlask) -> None:
    app.register_error_handler(LeaderboardError, _refusal)
    app.register_error_handler(outages.Outage, _outage)
    app.register_error_handler(Refused, _refused_file)
    app.register_error_handler(ScoringError, lambda error: problem(422, str(error)))
    app.register_error_handler(HTTPError, _bad_parameters)
    app.register_error_handler(HTTPException, _http)
    app.register_error_handler(Exception, _unexpected)
