"""Where a team registers, checks and uploads its files, and follows them."""

from typing import Any, NamedTuple

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from leaderboard.accounts import membership, participation, teams
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Forbidden, Invalid
from leaderboard.standings import finals
from leaderboard.submissions import accept, quotas, summaries, team_actions
from leaderboard.submissions.intake import UploadRequest
from leaderboard.submissions.storage import About
from leaderboard.web import upload_turns
from leaderboard.web.api.forms import streams
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.forms import done, field, form_on, go_to, typed_metadata

routes = Blueprint("submit", __name__, url_prefix="/benchmarks/<benchmark>")

SHOWN = 100


class Standing(NamedTuple):
    """Where a team stands with one task."""

    task: Task
    """With the deadline and the limits that hold for this team."""
    phase: str
    quotas: dict[str | None, quotas.Quota]


def _standing(today: Snapshot, task: Task, team_id: int | None) -> Standing:
    now = site().clock()
    if task.opens and now < task.opens:
        phase = "upcoming"
    elif today.is_practice(task, team_id, now):
        phase = "practice"
    else:
        phase = "ended" if today.is_late(task, team_id, now) else "running"
    tracks = today.rules.tracks or (None,)
    left = {track: quotas.quota(today, task, team_id, track, now) for track in tracks} if team_id else {}
    return Standing(quotas.terms_for(today, task, team_id, now), phase, left)


@routes.get("/submit")
def page(benchmark: str, checked: list[summaries.Submission] | None = None) -> str:
    today = site().today(benchmark)
    viewer().require_signed_in()
    organises = viewer().organises(today.id)
    with site().database.read() as connection:
        own = membership.own(connection, viewer())
        team_id = None if organises else viewer().entered.get(today.id)
        registered = participation.registered(connection, viewer(), today.id) if organises else []
        entered_teams = teams.all_registered(connection, today.id, viewer().teams)
    entries = summaries.select(today, teams=frozenset([team_id]))[::-1] if team_id else []
    # A final stays in view however old it is, or nobody could unpick it.
    shown = [entry for at, entry in enumerate(entries) if at < SHOWN or entry.picked]
    standings = [_standing(today, task, team_id) for task in today.rules.live_tasks]
    usual = next((each.task.slug for each in standings if each.phase == "running"), standings[-1].task.slug)
    return render_template(
        "campaign/submit.html",
        info=info_of(benchmark),
        section="submit",
        organises=organises,
        teams=own,
        waiting_teams=[each for each in own if each.id in entered_teams],
        team=next((each for each in own if each.id == team_id), None),
        standings=standings,
        chosen=request.args.get("task", usual),
        track=entries[0].track if entries else None,
        registered=registered,
        submissions=summaries.describe(site(), viewer(), today, shown),
        total=len(entries),
        systems=sorted({entry.system for entry in entries}),
        finals=finals.of_team(site(), viewer(), today, team_id) if team_id and entries else [],
        checked=checked,
        largest=site().limits.upload_bytes,
    )


@routes.post("/register")
@form_on(page)
def register(benchmark: str) -> Response:
    team_actions.register(site(), viewer(), benchmark, field("team"))
    return done(url_for(".page", benchmark=benchmark), "Your team is registered.")


def upload_request() -> UploadRequest:
    if len(sent := streams()) != 1:
        raise Invalid("choose one file")
    if field("baseline") and field("team"):
        raise Invalid("a baseline belongs to no team; clear the team, or untick the box")
    return UploadRequest(
        sent[0],
        arrived=upload_turns.arrived(),
        confirmation=confirmation(),
        about=About(field("description"), field("paper_url"), field("code_url")),
        metadata={name: value for name, value in typed_metadata().items() if value},
        task=field("task") or None,
        system=field("system") or None,
        track=field("track") or None,
        team=field("team") or None,
        submitted_at=field("submitted_at") or None,
        baseline=bool(field("baseline")),
        prediction_column=list(filter(None, request.form.getlist("prediction_column"))),
        as_is=bool(field("as_is")),
        wording=lambda key: 'a tick to "Score it as it is", below' if key == "as_is" else '"Prediction column", below',
    )


@routes.app_template_global()
def receipts(benchmark: str) -> list[summaries.Submission]:
    """The viewer's submissions that the address names as just `sent`, or as a repeat that was `kept`."""
    numbers = {*request.args.getlist("sent", int), *request.args.getlist("kept", int)}
    if not numbers:
        return []
    today = site().today(benchmark)
    teams = None if viewer().organises(today.id) else viewer().teams_in(today.id)
    entries = [entry for entry in summaries.select(today, teams=teams) if entry.id in numbers]
    return summaries.describe(site(), viewer(), today, entries)


@routes.post("/submit")
@form_on(page)
def upload(benchmark: str) -> Response | str:
    today = site().today(benchmark)
    if not (viewer().organises(today.id) or today.id in viewer().entered):
        raise Forbidden("you are not in a team of this benchmark, or no longer, so nothing was stored; register below")
    if field("check"):
        submissions = accept.check(site(), viewer(), benchmark, upload_request())
        return page(benchmark, summaries.checked(site().today(benchmark), submissions))
    accepted = upload_turns.accepted(benchmark, upload_request())
    receipt: dict[str, Any] = {
        "sent": [each.id for each in accepted if each.new],
        "kept": [each.id for each in accepted if not each.new],
    }
    if viewer().organises(today.id):
        return go_to(url_for("organiser.submissions", benchmark=benchmark, **receipt))
    return go_to(url_for(".page", benchmark=benchmark, task=field("task") or None, **receipt))
