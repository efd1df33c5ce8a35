"""The admins' page: people, teams, reset links, and the site's own audit log."""

from flask import Blueprint, render_template, url_for
from pydantic import BaseModel, Field
from werkzeug import Response

from leaderboard.accounts import membership, users
from leaderboard.accounts.audit import read_log
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.pages.forms import done, field, form_on, only_once, show_link, writing
from leaderboard.web.pages.parameters import parsed

routes = Blueprint("admin", __name__, url_prefix="/admin")


class Paging(BaseModel):
    limit: int = Field(default=100, ge=1, le=1000)
    offset: int = Field(default=0, ge=0)


@routes.get("")
def page() -> str:
    with site().database.read() as connection:
        people, teams = users.listing(connection, viewer()), membership.every(connection, viewer())
    return render_template("accounts/admin.html", people=people, teams=teams)


@routes.get("/audit")
def audit_log() -> str:
    paging = parsed(Paging)
    with site().database.read() as connection:
        lines, total = read_log(connection, viewer(), None, paging.limit, paging.offset)
    return render_template("accounts/audit.html", lines=lines, total=total, paging=paging)


@routes.post("/reset-link")
@form_on(page)
def reset_link() -> str:
    viewer().require_admin()
    only_once()
    with writing() as (connection, now):
        link = users.reset_link(connection, viewer(), field("name"), now)
    advice = "It works once, and whoever has it can take over the account, so send it to its owner alone."
    return show_link(f"Reset link for {field('name')}", link, advice, url_for(".page"))


@routes.post("/admins")
@form_on(page)
def set_admin() -> Response:
    admin = field("admin") == "true"
    with writing() as (connection, now):
        users.set_admin(connection, viewer(), field("name"), now, admin=admin)
        if not admin:
            who = "You" if field("name") == viewer().name else field("name")
            confirmation().require([f"{who} will no longer be an admin. Only an admin can undo that."])
    address = url_for("account.page" if field("name") == viewer().name else ".page")
    return done(address, f"{field('name')} is {'now' if admin else 'no longer'} an admin.")
