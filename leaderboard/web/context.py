"""The site and the viewer of the request being served."""

import secrets
from dataclasses import replace

from flask import current_app, g, request, session
from flask_login import current_user

from leaderboard.accounts import tokens
from leaderboard.accounts.viewer import ADMIN, STRANGER, Viewer
from leaderboard.benchmarks.site import Site
from leaderboard.errors import Unauthenticated

AS_PARTICIPANT = "as_participant"


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def viewer() -> Viewer:
    if "viewer" not in g:
        g.viewer = STRANGER  # what an error page goes by, should the next line refuse
        g.viewer = _identify()
    found: Viewer = g.viewer
    return found


def in_api() -> bool:
    return request.path.startswith("/api/")


def bearer() -> str | None:
    """Other schemes are not ours: a proxy in front may use Basic for a gate of its own."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def as_participant() -> bool:
    return bearer() is None and AS_PARTICIPANT in session


def _identify() -> Viewer:
    secret = bearer()
    return _of_cookie() if secret is None else _of_token(secret)


def _of_cookie() -> Viewer:
    # The API's writes take no cookie, which is why they need no CSRF token.
    if (in_api() and request.method not in ("GET", "HEAD")) or not current_user.is_authenticated:
        return STRANGER
    found: Viewer = current_user.viewer
    return replace(found, admin=False, benchmarks=frozenset()) if as_participant() else found


def _of_token(secret: str) -> Viewer:
    if not secret:
        raise Unauthenticated("the Authorization header holds no token")
    owner = current_app.config["OWNER_TOKEN"]
    if owner and secrets.compare_digest(tokens.digest(secret), tokens.digest(owner)):
        return ADMIN
    with site().database.read() as connection:
        return tokens.authenticate(connection, secret)
