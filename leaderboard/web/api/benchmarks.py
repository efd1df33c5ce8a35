"""Benchmarks, their files, and what organisers do to them."""

from apiflask import APIBlueprint
from flask import Response, request
from pydantic import BaseModel, Field

from leaderboard.benchmarks import admin, bundle, creation, downloads, schemas
from leaderboard.benchmarks.schemas import BenchmarkInfo
from leaderboard.rescoring import gold_revision, rule_changes
from leaderboard.submissions import actions, imports
from leaderboard.web.api.forms import File, Files, Form, many, one_upload, uploads
from leaderboard.web.context import site, viewer
from leaderboard.web.replies import download

routes = APIBlueprint("benchmarks_api", __name__, tag="Benchmarks")


class Zipped(Form):
    file: File = Field(default=None, description="A zip of benchmark.toml and the files that it names.")


class OfTask(Form):
    task: str | None = Field(default=None, description="Without it, every task.")


class Deadline(OfTask):
    closes: str | None = Field(description="A time; null removes the deadline.")


class Grant(BaseModel):
    task: str | None = None
    team: str
    uploads: int


class RevisedGold(Form):
    task: str | None = None
    file: Files = Field(default=None, description="The corrected gold: one file, or one per reference.")
    drop: str | None = Field(default=None, description="An item's id. Repeat the field for more.")
    reason: str = Field(default="", description="Shown to everyone.")
    preview: bool = False


class Campaign(Form):
    file: File = Field(default=None, description="The table.")
    attached: Files = Field(default=None, description="The table's files, in the order in which it first names them.")


def _info(benchmark: str, notes: list[str] | None = None) -> BenchmarkInfo:
    return schemas.describe(site(), viewer(), site().today(benchmark)).model_copy(update={"notes": notes or []})


@routes.get("/benchmarks")
@routes.output(many(BenchmarkInfo))
def list_benchmarks() -> list[BenchmarkInfo]:
    """Every benchmark."""
    return [schemas.describe(site(), viewer(), site().today(slug), labels=False) for slug in site().slugs()]


@routes.post("/benchmarks")
@routes.input(Zipped, location="files", arg_name="form")
@routes.output(BenchmarkInfo, status_code=201)
@routes.doc(security="token")
def create_benchmark(form: Zipped) -> BenchmarkInfo:
    """Create a benchmark (admins)."""
    viewer().require_admin()
    unpacked = bundle.unpack(one_upload().data, site().limits)
    return _info(unpacked.definition.slug, creation.create(site(), viewer(), unpacked))


@routes.get("/benchmarks/<benchmark>")
@routes.output(BenchmarkInfo)
def get_benchmark(benchmark: str) -> BenchmarkInfo:
    """A benchmark's rules, tasks and gold versions."""
    return _info(benchmark)


@routes.put("/benchmarks/<benchmark>")
@routes.input(Zipped, location="files", arg_name="form")
@routes.output(BenchmarkInfo)
@routes.doc(security="token")
def update_benchmark(benchmark: str, form: Zipped) -> BenchmarkInfo:
    """Change the rules, or add tasks and metrics. Gold is never changed (organisers)."""
    viewer().require_organiser(site().today(benchmark).id)
    unpacked = bundle.unpack(one_upload().data, site().limits)
    return _info(benchmark, rule_changes.update(site(), viewer(), benchmark, unpacked))


@routes.post("/benchmarks/<benchmark>/reveal")
@routes.input(OfTask, location="query", arg_name="which")
@routes.output(BenchmarkInfo)
@routes.doc(security="token")
def reveal(benchmark: str, which: OfTask) -> BenchmarkInfo:
    """Open blind and private scores and anonymous names. It cannot be undone (organisers)."""
    revealed = admin.reveal(site(), viewer(), benchmark, which.task)
    return _info(benchmark, [f"revealed {', '.join(revealed)}", *admin.after_reveal(site(), benchmark)])


@routes.put("/benchmarks/<benchmark>/deadline")
@routes.input(Deadline, arg_name="deadline")
@routes.output(BenchmarkInfo)
@routes.doc(security="token")
def set_deadline(benchmark: str, deadline: Deadline) -> BenchmarkInfo:
    """Move a deadline (organisers)."""
    admin.set_deadline(site(), viewer(), benchmark, deadline.task, deadline.closes)
    return _info(benchmark)


@routes.post("/benchmarks/<benchmark>/grants")
@routes.input(Grant, arg_name="grant")
@routes.output(Grant, status_code=201)
@routes.doc(security="token")
def grant_uploads(benchmark: str, grant: Grant) -> Grant:
    """Give a team uploads beyond its quota (organisers)."""
    actions.grant(site(), viewer(), benchmark, grant.task, grant.team, grant.uploads)
    return grant


@routes.post("/benchmarks/<benchmark>/gold")
@routes.input(RevisedGold, location="files", arg_name="form")
@routes.output(gold_revision.GoldRevision)
@routes.doc(security="token")
def revise_gold(benchmark: str, form: RevisedGold) -> gold_revision.GoldRevision:
    """Make, or preview, a new gold version (organisers)."""
    drop = [item for item in request.form.getlist("drop") if item]
    return gold_revision.revise(
        site(), viewer(), benchmark, form.task, uploads(), drop, form.reason, preview=form.preview
    )


@routes.post("/benchmarks/<benchmark>/imports")
@routes.input(Campaign, location="files", arg_name="form")
@routes.output(imports.Imported)
@routes.doc(security="token")
def import_table(benchmark: str, form: Campaign) -> imports.Imported:
    """Import dated files and reported numbers from a table (organisers)."""
    viewer().require_organiser(site().today(benchmark).id)
    return imports.import_table(site(), viewer(), benchmark, one_upload(), [each.data for each in uploads("attached")])


@routes.get("/benchmarks/<benchmark>/tasks/<task>/sample")
def sample(benchmark: str, task: str) -> Response:
    """A valid submission to start from."""
    return download(downloads.sample(site(), viewer(), benchmark, task))


@routes.get("/benchmarks/<benchmark>/tasks/<task>/sources")
def sources(benchmark: str, task: str) -> Response:
    """The task's inputs."""
    return download(downloads.sources(site(), viewer(), benchmark, task))


@routes.get("/benchmarks/<benchmark>/tasks/<task>/gold")
def gold(benchmark: str, task: str) -> Response:
    """Today's gold (organisers, or anyone with publish_gold)."""
    return download(downloads.gold(site(), viewer(), benchmark, task))
