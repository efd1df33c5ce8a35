"""The page on which gold is revised or restored. Nothing is applied that was not previewed."""

from flask import Blueprint, request, url_for
from werkzeug import Response

from leaderboard.analysis import view as analysis
from leaderboard.errors import Invalid
from leaderboard.reading.refusal import count
from leaderboard.rescoring import gold_revision
from leaderboard.rescoring.gold_revision import GoldRevision, Intent
from leaderboard.web.api.forms import uploads
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.forms import done, field, form_on, whole_number
from leaderboard.web.pages.organiser import organised, render
from leaderboard.web.pages.rules_form import as_field

routes = Blueprint("gold", __name__, url_prefix="/benchmarks/<benchmark>/organise/gold")


@routes.get("")
def page(benchmark: str, preview: GoldRevision | None = None) -> str:
    return render("gold", benchmark, preview=preview)


def _intent() -> Intent:
    previewed = field("previewed")
    return Intent(field("reason"), not previewed, previewed, wording=lambda key: f"{as_field(key)} under Edit rules")


def _outcome(benchmark: str, revision: GoldRevision) -> Response | str:
    if revision.preview:
        return page(benchmark, revision)
    waiting = f"; the board switches after scoring {count(revision.submissions, 'submission')} again"
    stored = f"Gold version {revision.version} of {revision.task} is stored{waiting if revision.submissions else ''}."
    return done(url_for(".page", benchmark=benchmark), "\n".join([stored, *revision.notes]))


@routes.post("")
@form_on(page)
def revise(benchmark: str) -> Response | str:
    drop, task = [item.strip() for item in field("drop").split("\n") if item.strip()], field("task") or None
    return _outcome(benchmark, gold_revision.revise(site(), viewer(), benchmark, task, uploads(), drop, _intent()))


@routes.post("/suggestions")
@form_on(page)
def accept(benchmark: str) -> Response | str:
    """From the page of the analysis."""
    organised(benchmark)
    if not (ticked := request.form.getlist("accept")):
        raise Invalid("no item is ticked; go back to the analysis, and tick those whose gold is wrong")
    subject = analysis.Subject(field("task"), field("metric"), whole_number(field("revision"), "the revision"))
    return _outcome(benchmark, analysis.accept(site(), viewer(), benchmark, subject, ticked, _intent()))


@routes.post("/restore")
@form_on(page)
def restore(benchmark: str) -> Response | str:
    organised(benchmark)
    version, task = whole_number(field("version"), "the version"), field("task") or None
    return _outcome(benchmark, gold_revision.restore(site(), viewer(), benchmark, task, version, _intent()))
