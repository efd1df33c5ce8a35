"""A team's page, for its members."""

from flask import Blueprint, render_template, url_for
from werkzeug import Response

from leaderboard.accounts import links, membership
from leaderboard.db.models import LARGEST_ID
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.forms import done, field, form_on, show_link, writing

routes = Blueprint("teams", __name__, url_prefix=f"/teams/<int(max={LARGEST_ID}):team_id>")


@routes.get("")
def page(team_id: int) -> str:
    with site().database.read() as connection:
        team = membership.roster(connection, viewer(), team_id)
        benchmarks = membership.benchmarks_of(connection, team_id)
        invitations = links.count(connection, "team", team_id, site().clock())
    entered = [site().today(benchmark_id).rules for benchmark_id in benchmarks]
    return render_template("accounts/team.html", team=team, entered=entered, invitations=invitations)


@routes.post("/invitations")
def invite(team_id: int) -> str:
    with writing() as (connection, now):
        link = membership.invite(connection, viewer(), team_id, now)
    advice = "Anyone who has it can join the team, see its files and submit for it."
    return show_link("Invitation to your team", link, advice, url_for(".page", team_id=team_id))


@routes.post("/invitations/cancel")
def cancel_invitations(team_id: int) -> Response:
    with writing() as (connection, _):
        membership.cancel_invitations(connection, viewer(), team_id)
    return done(url_for(".page", team_id=team_id), "The invitation links no longer work.")


@routes.post("/members/remove")
@form_on(page)
def remove_member(team_id: int) -> Response:
    with writing() as (connection, now):
        membership.remove(connection, viewer(), team_id, field("name"), now)
    if field("name") == viewer().name:
        return done(url_for("account.page"), "You have left the team.")
    return done(url_for(".page", team_id=team_id), f"{field('name')} is no longer in the team.")
