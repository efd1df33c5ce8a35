"""The list of benchmarks, and one benchmark's rules and data."""

from flask import Blueprint, render_template

from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.permissions import Resource, permissions_of
from leaderboard.benchmarks.schemas import BenchmarkInfo, describe
from leaderboard.standings import boards, schemas
from leaderboard.web.context import site, viewer

routes = Blueprint("benchmarks", __name__)

_TASKS_SUMMARISED = 8


def info_of(benchmark: str, *, labels: bool = False) -> BenchmarkInfo:
    """What benchmark_base.html needs."""
    return describe(site(), viewer(), site().today(benchmark), labels=labels)


@routes.get("/")
def index() -> str:
    def leaders(info: BenchmarkInfo) -> list[schemas.Board]:
        listings = (schemas.Listing(task=task.slug, limit=1) for task in info.tasks[:_TASKS_SUMMARISED])
        return [schemas.board(boards.standings(site(), viewer(), info.slug, each), each) for each in listings]

    return render_template("index.html", benchmarks=[(info, leaders(info)) for info in map(info_of, site().slugs())])


@routes.get("/benchmarks/<benchmark>/about")
def about(benchmark: str) -> str:
    today = site().today(benchmark)
    offered = {}
    for task in today.rules.tasks:
        permissions = permissions_of(viewer(), today, task.slug, site().clock())
        materials = permissions.sees(Resource.MATERIALS)
        has_sources = materials and items_of(site(), task, today.gold(task.slug)).sources is not None
        offered[task.slug] = {"sample": materials, "sources": has_sources, "gold": permissions.sees(Resource.GOLD)}
    return render_template("about.html", info=info_of(benchmark, labels=True), offered=offered, section="about")
