"""Sign up, sign in, sign out, and look at the site as a participant."""

from contextlib import suppress

from flask import Blueprint, redirect, render_template, request, session, url_for
from werkzeug import Response

from leaderboard.accounts import links, passwords, users
from leaderboard.errors import Forbidden, Invalid, NotFound
from leaderboard.web import sessions, throttle
from leaderboard.web.access import is_private_site
from leaderboard.web.context import AS_PARTICIPANT, site, viewer
from leaderboard.web.pages.forms import done, field, form_on, writing

routes = Blueprint("sign_in", __name__)

PENDING_LINK = "pending_link"


def verified(name: str, password: str, refusal: str) -> users.Account:
    with throttle.password_attempt(name):
        with site().database.read() as connection:
            account = users.find(connection, name)
        if not passwords.matches(password, account.password_hash if account else None) or account is None:
            raise Invalid(refusal)
    return account


def new_password() -> str:
    """The hash of the password in the form."""
    return passwords.hashed(request.form.get("password", ""))


def typed_profile() -> users.Profile:
    return users.Profile(**{key: field(key) for key in users.Profile.model_fields})


def _invitation() -> str | None:
    """The secret of the invitation that brought this visitor here, if it still works."""
    secret = str(session.get(PENDING_LINK, "")).rpartition(links.PREFIX)[2]
    with suppress(NotFound), site().database.read() as connection:
        return secret if secret and links.find(connection, secret, site().clock()) else None
    return None


def _onward() -> str:
    return sessions.return_address() or url_for("benchmarks.index")


def _welcome(account: users.Account) -> Response:
    address = sessions.return_address() or session.get(PENDING_LINK) or _onward()
    sessions.sign_in(account)
    return done(address, f"You are signed in as {account.name}.")


@routes.get("/sign-in")
def sign_in_page() -> str:
    return render_template("accounts/sign_in.html")


@routes.post("/sign-in")
@form_on(sign_in_page)
def sign_in() -> Response:
    return _welcome(verified(field("name"), request.form.get("password", ""), "the user name or password is wrong"))


@routes.get("/sign-up")
def sign_up_page() -> str:
    return render_template("accounts/sign_up.html", closed=is_private_site() and not _invitation())


@routes.post("/sign-up")
@form_on(sign_up_page)
def sign_up() -> Response:
    if (invitation := _invitation()) is None and is_private_site():
        raise Forbidden("this site is private; to get an account, open an invitation link from an organiser or a team")
    throttle.sign_up_attempt(invitation)
    password_hash = new_password()
    with writing() as (connection, now):
        account = users.create(connection, field("name"), password_hash, now)
        users.set_profile(connection, account.id, typed_profile())
    return _welcome(account)


@routes.post("/sign-out")
def sign_out() -> Response:
    sessions.sign_out()
    return redirect(url_for("benchmarks.index"), 303)


@routes.post("/view-as-participant")
def view_as_participant() -> Response:
    viewer().require_user()
    viewer().require(viewer().admin or bool(viewer().benchmarks), "you already see the site as a participant")
    session[AS_PARTICIPANT] = True
    return redirect(_onward(), 303)


@routes.post("/view-as-yourself")
def view_as_yourself() -> Response:
    viewer().require_user()
    session.pop(AS_PARTICIPANT, None)
    return redirect(_onward(), 303)
