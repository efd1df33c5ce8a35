"""The buttons on a submission: its team's, and the organisers'."""

from flask import Blueprint, g, render_template, request, url_for
from werkzeug import Response

from leaderboard.submissions import actions, decisions, summaries
from leaderboard.web import sessions
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.forms import done, field, form_on, typed_metadata, whole_number

routes = Blueprint("submission_actions", __name__, url_prefix="/submissions/<int:submission_id>")


@routes.app_template_global()
def lacks_scores(submission_id: int) -> bool:
    """Whether scoring it again, on a new gold or metric, has failed."""
    return bool(site().today(site().benchmark_of(submission_id)).entry(submission_id).unscored)


@routes.app_template_global()
def may_change_pick(submission_id: int) -> bool:
    today = site().today(site().benchmark_of(submission_id))
    entry = today.entry(submission_id)
    picked = not (entry.picked and entry.may_rank)
    return decisions.why_not_pick(today, viewer(), entry, site().clock(), picked=picked) is None


@routes.app_template_global()
def picks_in_the_way(submission_id: int) -> list[int]:
    """Those of which one must go for this one to be picked. A page of a team's rows asks once for each task."""
    today = site().today(site().benchmark_of(submission_id))
    entry = today.entry(submission_id)
    known, key = g.setdefault("picks", {}), (entry.fact.task, entry.fact.team_id, entry.track)
    if key not in known:
        known[key] = decisions.picks_beside(today, entry, entry.track)
    return [each.id for each in known[key]] if decisions.is_full(today, known[key]) else []


@routes.app_template_global()
def may_withdraw(submission_id: int) -> bool:
    today = site().today(site().benchmark_of(submission_id))
    entry = today.entry(submission_id)
    return entry.withdrawn_at is None and decisions.why_not_withdraw(today, viewer(), entry, site().clock()) is None


@routes.get("/manage")
def page(submission_id: int) -> str:
    viewer().require_signed_in()
    today = site().today(site().benchmark_of(submission_id))
    own = summaries.is_own(site(), viewer(), submission_id)
    viewer().require(own, "only the team that sent it, or an organiser, may do this to a submission")
    systems = summaries.systems_of(today, today.entry(submission_id).fact.team_id)
    submission = summaries.get(site(), viewer(), submission_id)
    return render_template(
        "campaign/manage.html", info=info_of(today.rules.slug), submission=submission, own=True, systems=systems
    )


def _done(submission_id: int, outcome: str) -> Response:
    address = sessions.on_site(field("next")) or url_for("submissions.detail", submission_id=submission_id)
    return done(address, f"Submission {submission_id} {outcome}.")


@routes.post("/withdraw")
@form_on(page)
def withdraw(submission_id: int) -> Response:
    actions.withdraw(site(), viewer(), submission_id, confirmation())
    return _done(submission_id, "is withdrawn")


@routes.post("/pick")
@form_on(page)
def pick(submission_id: int) -> Response:
    replaced = whole_number(field("instead_of"), "the submission's number") if field("instead_of") else None
    actions.pick(site(), viewer(), submission_id, picked=True, instead_of=replaced)
    return _done(submission_id, "is picked as a final")


@routes.post("/unpick")
@form_on(page)
def unpick(submission_id: int) -> Response:
    actions.pick(site(), viewer(), submission_id, picked=False)
    return _done(submission_id, "is no longer picked")


@routes.post("/rename")
@form_on(page)
def rename(submission_id: int) -> Response:
    actions.rename(site(), viewer(), submission_id, field("system"))
    return _done(submission_id, "and the others of its system are renamed")


@routes.post("/track")
@form_on(page)
def correct_track(submission_id: int) -> Response:
    actions.correct_track(site(), viewer(), submission_id, field("track"))
    return _done(submission_id, "is in the track that you chose")


@routes.post("/disqualify")
@form_on(page)
def disqualify(submission_id: int) -> Response:
    actions.disqualify(site(), viewer(), submission_id, field("reason"))
    return _done(submission_id, "is disqualified")


@routes.post("/reinstate")
@form_on(page)
def reinstate(submission_id: int) -> Response:
    actions.reinstate(site(), viewer(), submission_id)
    return _done(submission_id, "is reinstated")


@routes.post("/retry")
@form_on(page)
def retry(submission_id: int) -> Response:
    actions.retry(site(), viewer(), submission_id)
    return _done(submission_id, "will be scored again")


@routes.post("/undo-withdrawal")
@form_on(page)
def undo_withdrawal(submission_id: int) -> Response:
    actions.undo_withdrawal(site(), viewer(), submission_id)
    return _done(submission_id, "is no longer withdrawn")


@routes.post("/move")
@form_on(page)
def move(submission_id: int) -> Response:
    actions.move(site(), viewer(), submission_id, field("team"))
    return _done(submission_id, f"now belongs to {field('team')}")


@routes.post("/metadata")
@form_on(page)
def correct_metadata(submission_id: int) -> Response:
    actions.correct_metadata(site(), viewer(), submission_id, typed_metadata(), only_this=bool(field("only_this")))
    return _done(submission_id, "has the facts that you gave")


@routes.post("/about")
@form_on(page)
def edit_about(submission_id: int) -> Response:
    typed = {key: field(key) for key in ("description", "paper_url", "code_url") if key in request.form}
    actions.edit_about(site(), viewer(), submission_id, typed)
    return _done(submission_id, "has the description and links that you gave")


@routes.post("/on-time")
@form_on(page)
def accept_as_on_time(submission_id: int) -> Response:
    actions.accept_as_on_time(site(), viewer(), submission_id, field("reason"), confirmation())
    return _done(submission_id, "counts as on time")


@routes.post("/late")
@form_on(page)
def count_as_late(submission_id: int) -> Response:
    actions.count_as_late(site(), viewer(), submission_id)
    return _done(submission_id, "counts as late again")
