"""The list of benchmarks, and one benchmark's rules and data."""

import posixpath

from flask import Blueprint, render_template, url_for
from werkzeug import Response

from leaderboard.analysis.view import may_see
from leaderboard.benchmarks.access import directory, downloads
from leaderboard.benchmarks.access.permissions import Resource, permissions_of
from leaderboard.benchmarks.access.schemas import BenchmarkInfo, describe
from leaderboard.benchmarks.definitions.bundle import IMAGE_TYPES
from leaderboard.benchmarks.record.gold import outline_of
from leaderboard.settings import settings
from leaderboard.standings import leaders
from leaderboard.web import sessions
from leaderboard.web.context import flag, site, viewer
from leaderboard.web.pages.forms import done, field, form_on

routes = Blueprint("benchmarks", __name__)


def info_of(benchmark: str, *, labels: bool = False) -> BenchmarkInfo:
    """What benchmark_base.html needs."""
    return describe(site(), viewer(), site().today(benchmark), labels=labels)


@routes.get("/")
def index() -> str:
    listed = directory.listed(site(), viewer(), archived=flag("archived"))
    return render_template(
        "index.html",
        benchmarks=[(each, leaders.of_benchmark(site(), viewer(), each)) for each in listed],
        has_archive=bool(directory.listed(site(), viewer(), archived=True)),
    )


@routes.get("/benchmarks/<benchmark>/about")
def about(benchmark: str) -> str:
    today = site().today(benchmark)
    offered = {}
    for task in today.rules.live_tasks:
        permissions = permissions_of(viewer(), today, task.slug, site().clock())
        materials = permissions.sees(Resource.MATERIALS)
        has_sources = (
            materials
            and permissions.sees(Resource.DOWNLOADS)
            and outline_of(site(), task, today.gold(task.slug)).has_sources
        )
        offered[task.slug] = {
            "opened": materials,
            "sample": materials and task.offers_sample,
            "sources": has_sources,
            "gold": permissions.sees(Resource.GOLD),
            "analysis": may_see(permissions, today.gold(task.slug)),
            "columns": task.needed_columns if materials else (),
        }
    context = {"offered": offered, "install_from": settings().install_from}
    return render_template("about.html", info=info_of(benchmark, labels=True), section="about", **context)


@routes.post("/benchmarks/<benchmark>/terms")
@form_on(about)
def accept_terms(benchmark: str) -> Response:
    downloads.accept_terms(site(), viewer(), benchmark, field("version") or None)
    return done(
        sessions.on_site(field("next")) or url_for(".about", benchmark=benchmark), "You have accepted the terms."
    )


@routes.get("/benchmarks/<benchmark>/images/<path:name>")
def image(benchmark: str, name: str) -> Response:
    _, parts = downloads.attachment(site(), viewer(), benchmark, name, image=True)
    # An SVG file that is opened by itself could otherwise run its scripts.
    headers = {
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    }
    return Response(parts, mimetype=IMAGE_TYPES[posixpath.splitext(name)[1].lower()], headers=headers)
