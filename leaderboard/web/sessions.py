"""Sign-in cookies, and the CSRF check that goes with them."""

import re

from apiflask import APIBlueprint
from flask import Flask, current_app, g, redirect, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug import Response

from leaderboard.accounts import links, sessions, users
from leaderboard.accounts.viewer import Viewer
from leaderboard.errors import Unauthenticated
from leaderboard.web.context import as_participant, bearer, in_api, site
from leaderboard.web.problems import problem

# Browsers read "//host" and "/\host" as another site, and drop tabs and line breaks before they look.
_ON_SITE = re.compile(r"/(?![/\\])[^\x00-\x20\x7f\\]*")
_UNSUBSCRIBE = "open_mail.unsubscribe"
"""Its signed address authorises it, and no cookie does."""


class _Person(UserMixin):  # type: ignore[misc]
    def __init__(self, secret: str, viewer: Viewer) -> None:
        self.id = secret
        self.viewer = viewer


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def _load(secret: str) -> _Person | None:
    with site().database.read() as connection:
        viewer = sessions.viewer_of(connection, secret, site().clock())
    return _Person(secret, viewer) if viewer else None


def sign_in(account: users.Account) -> None:
    """Nothing of the session before is kept, its CSRF token least of all."""
    sign_out()
    with site().database.write() as connection:
        secret = sessions.begin(connection, account, site().clock())
    if (person := _load(secret)) is None:
        raise Unauthenticated("the password was changed just now; sign in again")
    login_user(person)
    session.permanent = True


def sign_out() -> None:
    """Copies of the cookie stop working too."""
    if current_user.is_authenticated:
        with site().database.write() as connection:
            sessions.end(connection, current_user.id)
    session.clear()
    g.pop("csrf_token", None)


def on_site(address: str | None) -> str | None:
    return address if address and _ON_SITE.fullmatch(address) else None


def return_address() -> str | None:
    """Where to come back to after signing in. A secret link is never put in a query, where a log would keep it."""
    if request.blueprint in ("sign_in", "provider", "open_mail"):
        return on_site(request.values.get("next"))
    if request.method != "GET" or request.endpoint is None or request.path.startswith(links.PREFIX):
        return None
    return on_site(request.script_root + request.full_path.removesuffix("?"))


def _to_sign_in(error: Unauthenticated) -> Response:
    for_programs = isinstance(current_app.blueprints.get(request.blueprint or ""), APIBlueprint)
    if for_programs or bearer() is not None or request.args.get("format") == "json":
        return problem(401, str(error))
    return redirect(url_for("sign_in.sign_in_page", next=return_address()), 303)


def _stale_form(error: CSRFError) -> Response:
    return problem(
        400,
        "nothing was changed, because this page was opened before you last signed in or out, or cookies are blocked; "
        "go back, copy what you typed, and reload the page",
    )


def install(app: Flask) -> None:
    app.session_interface = _Cookies()
    app.config.update(
        SESSION_COOKIE_NAME="leaderboard_session",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=sessions.LIFETIME,
        SESSION_REFRESH_EACH_REQUEST=False,  # reading a board sets no cookie
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,  # a form that was left open until just before a deadline must still work
    )
    logins = LoginManager(app, add_context_processor=False)
    logins.session_protection = None
    logins.user_loader(_load)
    csrf = CSRFProtect(app)

    @app.before_request
    def check_csrf() -> None:
        """Every write that a cookie could authorise, including those of routes yet to be written."""
        if request.endpoint not in (None, _UNSUBSCRIBE) and not in_api() and bearer() is None:
            csrf.protect()

    app.register_error_handler(Unauthenticated, _to_sign_in)
    app.register_error_handler(CSRFError, _stale_form)
    app.jinja_env.globals.update(as_participant=as_participant, return_address=return_address)
