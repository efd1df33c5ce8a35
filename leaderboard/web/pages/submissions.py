"""A benchmark's submissions, one submission in detail, and one system across the site."""

from flask import Blueprint, Response, render_template
from pydantic import Field

from leaderboard.benchmarks.access.permissions import Resource
from leaderboard.standings import boards, captions, reply_tables, systems
from leaderboard.standings.view import View
from leaderboard.submissions import summaries
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.addresses import Addresses
from leaderboard.web.pages.benchmarks import info_of
from leaderboard.web.pages.parameters import parsed
from leaderboard.web.replies import Formatted, formatted

routes = Blueprint("submissions", __name__)


class Paged(Formatted):
    task: str | None = None
    limit: int = Field(default=50, ge=1, le=1000)
    offset: int = Field(default=0, ge=0)


class Detail(View, Formatted):
    label: str | None = None
    offset: int = Field(default=0, ge=0)


class Named(Formatted):
    system: str = ""
    team: str | None = None


@routes.get("/benchmarks/<benchmark>/submissions")
def listed(benchmark: str) -> Response | str:
    query, today = parsed(Paged), site().today(benchmark)
    entries = summaries.select(today, query.task)[::-1]
    page = entries if query.format else entries[query.offset : query.offset + query.limit]
    shown = summaries.describe(site(), viewer(), today, page)
    if query.format:
        return formatted(shown, query.format, reply_tables.submissions, f"{benchmark}-submissions")
    context = {"submissions": shown, "total": len(entries), "query": query}
    return render_template("submissions.html", info=info_of(benchmark), section="submissions", **context)


@routes.get("/submissions/<int:submission_id>")
def detail(submission_id: int) -> Response | str:
    query = parsed(Detail)
    report = systems.report(site(), viewer(), submission_id, query)
    if query.format:
        return formatted(report, query.format, reply_tables.report, f"submission-{submission_id}")
    today = site().today(site().benchmark_of(submission_id))
    entry, slug = today.entry(submission_id), today.rules.slug
    board = boards.standings(site(), viewer(), slug, query.but(task=entry.fact.task, group=None))
    scope = board.first
    versions = [each for each in today.team_entries(scope.task, entry.fact.team_id) if each.system == entry.system]
    return render_template(
        "submission.html",
        info=info_of(slug),
        submission=summaries.describe(site(), viewer(), today, [entry])[0],
        versions=summaries.describe(site(), viewer(), today, versions[::-1][:50]),
        systems=summaries.systems_of(today, entry.fact.team_id),
        named=scope.names.of(entry).named,
        own=scope.permissions.sees(Resource.FILE, entry.fact.team_id),
        has_file=entry.fact.upload_id is not None,
        row=next((row for row in board.rows() if any(each.id == submission_id for each in row.uploads)), None),
        filters=captions.filters(board),
        counts=any(each.id == submission_id for each in scope.facts.entries(scope.task)),
        task=scope.task,
        standings=board,
        to=Addresses(board),
        splits=boards.visible_splits(board),
        report=report,
        task_type=scope.task.task_type(),
        query=query,
    )


@routes.get("/systems")
def system() -> Response | str:
    query = parsed(Named)
    found = systems.appearances(site(), viewer(), query.system, query.team)
    if query.format:
        return formatted(found, query.format, reply_tables.appearances, "system")
    return render_template("system.html", appearances=found, query=query)
