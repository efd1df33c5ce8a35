"""A person's own page: their teams, tokens and password."""

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from leaderboard.accounts import addresses, membership, tokens, users
from leaderboard.benchmarks.access import directory
from leaderboard.benchmarks.record.rules import Rules
from leaderboard.notices import link_mail
from leaderboard.web import sessions
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.pages.forms import done, field, form_on, only_once, show_secret, whole_number, writing
from leaderboard.web.pages.sign_in import new_password, typed_profile, verified

routes = Blueprint("account", __name__, url_prefix="/account")


def _examples() -> list[Rules]:
    """The benchmarks whose pages show how to use a token, with the viewer's own first."""
    listed = sorted(directory.listed(site(), viewer()), key=lambda each: each.id not in viewer().entered)
    return [each.rules for each in listed]


@routes.get("")
def page() -> str:
    with site().database.read() as connection:
        profile = users.profile(connection, viewer().require_user())
        teams, live = membership.own(connection, viewer()), tokens.listing(connection, viewer())
    return render_template("accounts/account.html", teams=teams, tokens=live, profile=profile, examples=_examples())


@routes.post("/profile")
@form_on(page)
def set_profile() -> Response:
    with writing() as (connection, _):
        users.set_profile(connection, user_id := viewer().require_user(), typed_profile())
        address = addresses.of(connection, user_id)
    if link_mail.is_on() and address.email and not address.confirmed:
        return done(url_for(".page"), "Your details are saved. To get mail, confirm your address below.")
    return done(url_for(".page"), "Your details are saved.")


@routes.post("/password")
@form_on(page)
def change_password() -> Response:
    user_id = viewer().require_user()
    verified(viewer().name, request.form.get("current", ""), "the current password is wrong")
    password_hash = new_password()
    with writing() as (connection, now):
        account = users.set_password(connection, user_id, password_hash, now)
    sessions.sign_in(account)
    return done(url_for(".page"), "Your password is changed, and your other browsers are signed out.")


@routes.post("/teams")
@form_on(page)
def create_team() -> Response:
    with writing() as (connection, now):
        team_id = membership.found(connection, viewer(), field("team"), now)
    return done(url_for("teams.page", team_id=team_id), "The team is created.")


@routes.post("/tokens")
@form_on(page)
def create_token() -> str:
    viewer().require_user()
    only_once()
    with writing() as (connection, now):
        secret = tokens.create(connection, viewer(), field("name"), now)
    advice = "It acts as you. Send it as Authorization: Bearer TOKEN, or give it to the command or the Python client."
    return show_secret("Your new token", secret, advice, url_for(".page"), examples=_examples())


def revoke_typed_token() -> None:
    with writing() as (connection, now):
        token = tokens.revoke(connection, viewer(), whole_number(field("token"), "the token's number"), now)
        confirmation().require([f'Whatever uses the token "{token.name}" stops working. This cannot be undone.'])


@routes.post("/tokens/revoke")
@form_on(page)
def revoke_token() -> Response:
    viewer().require_user()
    revoke_typed_token()
    return done(url_for(".page"), "The token is revoked.")
