"""A team's page, for its members."""

from flask import Blueprint, render_template, url_for
from werkzeug import Response

from leaderboard.accounts import links, membership, participation, teams, tokens
from leaderboard.db.models import LARGEST_ID
from leaderboard.errors import NotFound
from leaderboard.submissions import team_actions
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.pages.account import revoke_typed_token
from leaderboard.web.pages.forms import done, field, form_on, only_once, show_link, whole_number, writing

routes = Blueprint("teams", __name__, url_prefix=f"/teams/<int(max={LARGEST_ID}):team_id>")


@routes.get("")
def page(team_id: int) -> str:
    with site().database.read() as connection:
        team = membership.roster(connection, viewer(), team_id)
        benchmarks = membership.benchmarks_of(connection, team_id)
        live = tokens.listing(connection, viewer(), team_id)
        invitations = links.count(connection, "team", team_id, site().clock())
    registered = [each for each in map(site().today, benchmarks) if each.status != "draft"]
    context = {"team": team, "registered": registered, "invitations": invitations, "tokens": live}
    return render_template("accounts/team.html", **context)


def _benchmark(team_id: int) -> int:
    with site().database.read() as connection:
        membership.roster(connection, viewer(), team_id)
        registered = membership.benchmarks_of(connection, team_id)
    if (benchmark_id := whole_number(field("benchmark"), "the benchmark's number")) not in registered:
        raise NotFound("this team does not take part in that benchmark")
    return benchmark_id


@routes.post("/take-part")
@form_on(page)
def take_part(team_id: int) -> Response:
    benchmark_id = _benchmark(team_id)
    with site().database.read() as connection:
        name = teams.name_of(connection, team_id)
    team_actions.register(site(), viewer(), benchmark_id, name)
    return done(url_for(".page", team_id=team_id), "You take part with this team.")


@routes.post("/stop-taking-part")
@form_on(page)
def stop_taking_part(team_id: int) -> Response:
    benchmark_id = _benchmark(team_id)
    with writing() as (connection, now):
        participation.leave(connection, viewer(), benchmark_id, now)
    return done(url_for(".page", team_id=team_id), "You no longer take part. The team's submissions stay.")


@routes.post("/invitations")
@form_on(page)
def invite(team_id: int) -> str:
    viewer().require_signed_in()
    only_once()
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
        live = tokens.listing(connection, viewer(), membership.roster(connection, viewer(), team_id).id)
        membership.remove(connection, viewer(), team_id, field("name"), now)
        who = "You" if field("name") == viewer().name else field("name")
        consequences = [f"{who} will no longer see the team's files, or submit for it."]
        if live:
            consequences.append(
                f"The team's tokens ({len(live)}) are revoked, since {field('name')} may have a copy. "
                "An organiser can make new ones."
            )
        confirmation().require(consequences)
    if field("name") == viewer().name:
        return done(url_for("account.page"), "You have left the team.")
    return done(url_for(".page", team_id=team_id), f"{field('name')} is no longer in the team.")


@routes.post("/tokens/revoke")
@form_on(page)
def revoke_token(team_id: int) -> Response:
    with site().database.read() as connection:
        membership.roster(connection, viewer(), team_id)
    revoke_typed_token()
    return done(url_for(".page", team_id=team_id), "The token is revoked.")
