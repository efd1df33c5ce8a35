"""The page of a task's analysis, and that of the report and the archive."""

from flask import Blueprint, jsonify, redirect, render_template, request
from werkzeug import Response

from leaderboard.accounts.viewer import STRANGER
from leaderboard.analysis import release
from leaderboard.analysis.work import MOST_LISTED
from leaderboard.cache import StillWorking
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.filters import here
from leaderboard.web.pages.organiser import organised, organises_benchmark, render
from leaderboard.web.pages.parameters import parsed
from leaderboard.web.queries import AnalysisQuery

routes = Blueprint("analysis", __name__, url_prefix="/benchmarks/<benchmark>")


@routes.get("/analysis")
def page(benchmark: str) -> Response | str:
    today = site().today(benchmark)
    tasks = today.rules.live_tasks
    with_uploads = [task for task in tasks if today.entries(task)]
    query = parsed(AnalysisQuery, {"task": (with_uploads or tasks)[-1].slug, "limit": 10})
    is_pinned, query.revision = query.revision is not None, query.revision or today.revision
    try:
        found = query.answer(benchmark)
    except StillWorking:
        if is_pinned:
            raise
        # The page that waits must stay with this revision, or each new upload would start the work again.
        return redirect(here(task=query.task, revision=query.revision))
    if request.args.get("format") == "json":
        return jsonify(found.model_dump(mode="json"))
    organises = organises_benchmark(benchmark)
    return render_template(
        "campaign/analysis.html",
        info=info_of(benchmark),
        section="organise" if organises else "about",
        tab="analysis" if organises else None,
        analysis=found,
        task=today.rules.task(found.task),
        limit=query.limit,
        most_listed=MOST_LISTED,
    )


@routes.get("/organise/report")
def report(benchmark: str) -> str:
    today = organised(benchmark)
    public, every = (release.tasks_of(site(), who, today) for who in (STRANGER, viewer()))
    untold = len(release.untold(today, every))
    return render("report", benchmark, released=public, released_with_all=every, untold=untold)
