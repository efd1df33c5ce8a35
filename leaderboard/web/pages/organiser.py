"""The organisers' pages of one benchmark: deadlines, the reveal, submissions, people, gold and the audit log."""

from flask import Blueprint, flash, render_template, url_for
from werkzeug import Response

from leaderboard.accounts import links, participation
from leaderboard.accounts.audit import read_log
from leaderboard.benchmarks import admin
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.errors import Invalid
from leaderboard.rescoring import gold_revision
from leaderboard.submissions import actions, summaries
from leaderboard.web.api.forms import uploads
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.admin import Paging
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.forms import done, field, form_on, only_once, show_link, show_secret, whole_number, writing
from leaderboard.web.pages.parameters import parsed
from leaderboard.web.pages.rules_form import as_field

routes = Blueprint("organiser", __name__, url_prefix="/benchmarks/<benchmark>/organise")


class OrganiserQuery(Paging):
    task: str | None = None
    failed: bool = False


def organised(benchmark: str) -> Snapshot:
    today = site().today(benchmark)
    viewer().require_organiser(today.id)
    return today


@routes.app_template_global()
def organises_benchmark(benchmark: str) -> bool:
    return viewer().admin or bool(viewer().benchmarks and viewer().organises(site().today(benchmark).id))


def render(name: str, benchmark: str, **context: object) -> str:
    organised(benchmark)
    return render_template(f"campaign/{name}.html", info=info_of(benchmark), section="organise", tab=name, **context)


@routes.get("")
def schedule(benchmark: str) -> str:
    return render("schedule", benchmark, now=site().clock())


@routes.post("/deadline")
@form_on(schedule)
def set_deadline(benchmark: str) -> Response:
    organised(benchmark)
    if not (field("closes") or field("remove")):
        raise Invalid("give the new deadline's date and time")
    admin.set_deadline(site(), viewer(), benchmark, field("task") or None, None if field("remove") else field("closes"))
    return done(
        url_for(".schedule", benchmark=benchmark), f"The deadline is {'removed' if field('remove') else 'set'}."
    )


@routes.post("/reveal")
@form_on(schedule)
def reveal(benchmark: str) -> Response:
    organised(benchmark)
    if not field("confirmed"):
        raise Invalid("nothing was revealed; tick the box to confirm, since a reveal cannot be undone")
    revealed = admin.reveal(site(), viewer(), benchmark, field("task") or None)
    for warning in admin.after_reveal(site(), benchmark):
        flash(f"Note: {warning}.", "warning")
    return done(url_for(".schedule", benchmark=benchmark), f"Revealed: {', '.join(revealed)}.")


@routes.get("/submissions")
def submissions(benchmark: str) -> str:
    today, query = organised(benchmark), parsed(OrganiserQuery)
    entries = summaries.select(today, query.task)[::-1]
    if query.failed:
        entries = [entry for entry in entries if entry.failure is not None or entry.unscored]
    shown = summaries.describe(site(), viewer(), today, entries[query.offset : query.offset + query.limit])
    return render("submissions", benchmark, submissions=shown, total=len(entries), query=query)


@routes.get("/people")
def people(benchmark: str) -> str:
    benchmark_id = organised(benchmark).id
    with site().database.read() as connection:
        teams = participation.registered(connection, viewer(), benchmark_id)
        organisers = participation.organisers(connection, viewer(), benchmark_id)
        invitations = links.count(connection, "benchmark", benchmark_id, site().clock())
    return render("people", benchmark, teams=teams, organisers=organisers, invitations=invitations)


@routes.post("/grants")
@form_on(people)
def grant(benchmark: str) -> Response:
    organised(benchmark)
    count = whole_number(field("uploads"), "the number of uploads")
    actions.grant(site(), viewer(), benchmark, field("task") or None, field("team"), count)
    return done(url_for(".people", benchmark=benchmark), f"{field('team')} has {count} more upload{'s' * (count > 1)}.")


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
    return show_secret(f"Token for {field('team')}", secret, advice, url_for(".people", benchmark=benchmark))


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
    address = url_for("boards.board" if field("name") == viewer().name else ".people", benchmark=benchmark)
    return done(address, f"{field('name')} is no longer an organiser.")


@routes.get("/gold")
def gold(benchmark: str, preview: gold_revision.GoldRevision | None = None) -> str:
    return render("gold", benchmark, preview=preview)


@routes.post("/gold")
@form_on(gold)
def revise_gold(benchmark: str) -> Response | str:
    organised(benchmark)
    drop = [item.strip() for item in field("drop").split("\n") if item.strip()]
    revision = gold_revision.revise(
        site(),
        viewer(),
        benchmark,
        field("task") or None,
        uploads(),
        drop,
        field("reason"),
        preview=not field("apply"),
        wording=lambda key: f"{as_field(key)} under Edit rules",
    )
    if revision.preview:
        return gold(benchmark, revision)
    waiting = f"; the board switches once {revision.submissions} submissions are scored again"
    stored = f"Gold version {revision.version} of {revision.task} is stored{waiting if revision.submissions else ''}."
    return done(url_for(".gold", benchmark=benchmark), "\n".join([stored, *revision.notes]))


@routes.get("/audit")
def audit_log(benchmark: str) -> str:
    benchmark_id, paging = organised(benchmark).id, parsed(Paging)
    with site().database.read() as connection:
        lines, total = read_log(connection, viewer(), benchmark_id, paging.limit, paging.offset)
    return render("audit", benchmark, lines=lines, total=total, paging=paging)
