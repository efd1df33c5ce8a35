"""The organisers' pages about people: teams, grants, invitations, other organisers, and the participants' results."""

from flask import Blueprint, url_for
from werkzeug import Response

from leaderboard.accounts import links, participation
from leaderboard.benchmarks.changes import admin
from leaderboard.reading.refusal import count
from leaderboard.standings import participants
from leaderboard.submissions import team_actions
from leaderboard.web.api.organiser import ParticipantsQuery
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.pages.forms import done, field, form_on, only_once, show_link, show_secret, whole_number, writing
from leaderboard.web.pages.organiser import organised, render
from leaderboard.web.pages.parameters import parsed

routes = Blueprint("people", __name__, url_prefix="/benchmarks/<benchmark>/organise")


@routes.get("/people")
def people(benchmark: str) -> str:
    benchmark_id = organised(benchmark).id
    with site().database.read() as connection:
        teams = participation.registered(connection, viewer(), benchmark_id)
        organisers = participation.organisers(connection, viewer(), benchmark_id)
        invitations = links.count(connection, "benchmark", benchmark_id, site().clock())
    decided = {"grants": team_actions.grants(site(), viewer(), benchmark), "barred": site().today(benchmark).barred}
    return render("people", benchmark, teams=teams, organisers=organisers, invitations=invitations, **decided)


@routes.post("/grants")
@form_on(people)
def grant(benchmark: str) -> Response:
    organised(benchmark)
    uploads = whole_number(field("uploads"), "the number of uploads")
    team_actions.grant(site(), viewer(), benchmark, field("task") or None, field("team"), uploads)
    return done(url_for(".people", benchmark=benchmark), f"{field('team')} has {count(uploads, 'more upload')}.")


@routes.post("/invitations")
@form_on(people)
def invite(benchmark: str) -> str:
    benchmark_id = organised(benchmark).id
    only_once()
    with writing() as (connection, now):
        link = participation.invite(connection, viewer(), benchmark_id, now)
    advice = "Anyone who has it can register a team for this benchmark."
    return show_link("Invitation to take part", link, advice, url_for(".people", benchmark=benchmark))


@routes.post("/invitations/cancel")
def cancel_invitations(benchmark: str) -> Response:
    benchmark_id = organised(benchmark).id
    with writing() as (connection, now):
        participation.cancel_invitations(connection, viewer(), benchmark_id, now)
    return done(url_for(".people", benchmark=benchmark), "The invitation links no longer work.")


@routes.post("/team-tokens")
@form_on(people)
def team_token(benchmark: str) -> str:
    organised(benchmark)
    only_once()
    secret = admin.team_token(site(), viewer(), field("team"), benchmark, create=bool(field("create")))
    advice = "It lets the team submit to this benchmark from a terminal, with no account."
    return show_secret(
        f"Token for {field('team')}",
        secret,
        advice,
        url_for(".people", benchmark=benchmark),
        examples=[site().today(benchmark).rules],
    )


@routes.post("/organisers")
@form_on(people)
def appoint(benchmark: str) -> Response:
    benchmark_id = organised(benchmark).id
    with writing() as (connection, now):
        participation.appoint(connection, viewer(), benchmark_id, field("name"), now)
    return done(url_for(".people", benchmark=benchmark), f"{field('name')} is an organiser.")


@routes.post("/organisers/remove")
@form_on(people)
def dismiss(benchmark: str) -> Response:
    benchmark_id = organised(benchmark).id
    with writing() as (connection, now):
        participation.dismiss(connection, viewer(), benchmark_id, field("name"), now)
        who = "You" if field("name") == viewer().name else field("name")
        confirmation().require([f"{who} will no longer be an organiser of this benchmark."])
    address = url_for("boards.board" if field("name") == viewer().name else ".people", benchmark=benchmark)
    return done(address, f"{field('name')} is no longer an organiser.")


@routes.post("/grants/take-back")
@form_on(people)
def take_back_grant(benchmark: str) -> Response:
    team_actions.take_back(site(), viewer(), benchmark, field("task") or None, field("team"))
    return done(url_for(".people", benchmark=benchmark), f"The unused uploads of {field('team')} are taken back.")


@routes.post("/teams/remove")
@form_on(people)
def remove_team(benchmark: str) -> Response:
    team_actions.remove(site(), viewer(), benchmark, field("team"), confirmation())
    return done(url_for(".people", benchmark=benchmark), f"{field('team')} is removed.")


@routes.post("/teams/disqualify")
@form_on(people)
def disqualify_team(benchmark: str) -> Response:
    team_actions.disqualify(site(), viewer(), benchmark, field("team"), None if field("undo") else field("reason"))
    outcome = "reinstated" if field("undo") else "disqualified"
    return done(url_for(".people", benchmark=benchmark), f"{field('team')} is {outcome}.")


@routes.get("/participants")
def results(benchmark: str) -> Response | str:
    if (query := parsed(ParticipantsQuery)).format:
        return query.export(benchmark)
    found = participants.participants(site(), viewer(), benchmark, query.but())
    return render("participants", benchmark, participants=found, query=query)
