"""The site and the viewer of the request being served."""

import secrets

from flask import current_app, g, request

from leaderboard.accounts import tokens
from leaderboard.accounts.viewer import ADMIN, STRANGER, Viewer
from leaderboard.benchmarks.site import Site
from leaderboard.errors import Unauthenticated


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def viewer() -> Viewer:
    if "viewer" not in g:
        g.viewer = STRANGER  # what an error page goes by, should the next line refuse
        g.viewer = _identify()
    found: Viewer = g.viewer
    return found


def _identify() -> Viewer:
    if "Authorization" not in request.headers:
        return STRANGER
    scheme, _, secret = request.headers["Authorization"].partition(" ")
    if scheme.lower() != "bearer":
        # A proxy in front may use Basic for a gate of its own.
        return STRANGER
    if not (secret := secret.strip()):
        raise Unauthenticated("the Authorization header holds no token")
    owner = current_app.config["OWNER_TOKEN"]
    if owner and secrets.compare_digest(tokens.digest(secret), tokens.digest(owner)):
        return ADMIN
    with site().database.read() as connection:
        return tokens.authenticate(connection, secret)
