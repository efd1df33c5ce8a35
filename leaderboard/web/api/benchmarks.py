"""Benchmarks and their files."""

from apiflask import APIBlueprint
from flask import Response, jsonify
from pydantic import Field

from leaderboard.benchmarks.access import directory, downloads, schemas
from leaderboard.benchmarks.access.schemas import BenchmarkInfo
from leaderboard.benchmarks.changes import creation, lifecycle, review
from leaderboard.benchmarks.definitions import bundle
from leaderboard.web.api.forms import File, Form, many, one_upload
from leaderboard.web.context import confirmation, flag, site, viewer
from leaderboard.web.replies import made_in_turn, streamed

routes = APIBlueprint("benchmarks_api", __name__, tag="Benchmarks")


class Zipped(Form):
    file: File = Field(default=None, description="A zip of benchmark.toml and the files that it names.")


class NewBenchmark(Zipped):
    dry_run: bool = Field(default=False, description="Store nothing, and reply 200 with a review of it.")


class BenchmarksQuery(Form):
    archived: bool = Field(default=False, description="The archived ones instead.")


class Deletion(Form):
    confirm: str = Field(default="", description="The benchmark's slug, once more.")


def info(benchmark: str, notes: list[str] | None = None) -> BenchmarkInfo:
    described = schemas.describe(site(), viewer(), site().today(benchmark))
    return described.model_copy(update={"notes": [*(notes or []), *confirmation().consequences]})


@routes.get("/benchmarks")
@routes.input(BenchmarksQuery, location="query", arg_name="query")
@routes.output(many(BenchmarkInfo))
def list_benchmarks(query: BenchmarksQuery) -> list[BenchmarkInfo]:
    """The benchmarks that you may see, without their archived tasks."""
    listed = directory.listed(site(), viewer(), archived=query.archived)
    described = (schemas.describe(site(), viewer(), each, labels=False) for each in listed)
    return [each.model_copy(update={"tasks": each.live_tasks}) for each in described]


@routes.post("/benchmarks")
@routes.input(NewBenchmark, location="files", arg_name="form")
@routes.output(BenchmarkInfo, status_code=201)
def create_benchmark(form: NewBenchmark) -> BenchmarkInfo | Response:
    """Create a benchmark (admins)."""
    viewer().require_admin()
    unpacked = bundle.unpack(one_upload().data, site().limits)
    if form.dry_run or flag("dry_run"):
        return jsonify(review.of_bundle(unpacked, site().limits).model_dump(mode="json"))
    return info(unpacked.definition.slug, creation.create(site(), viewer(), unpacked, confirmation=confirmation()))


@routes.get("/benchmarks/<benchmark>")
@routes.output(BenchmarkInfo)
def get_benchmark(benchmark: str) -> BenchmarkInfo:
    """A benchmark's rules, tasks and gold versions."""
    return info(benchmark)


@routes.delete("/benchmarks/<benchmark>")
@routes.input(Deletion, location="query", arg_name="query")
@routes.output({}, status_code=204)
def delete_benchmark(benchmark: str, query: Deletion) -> str:
    """Delete a benchmark with its gold and uploads, for good (admins)."""
    lifecycle.delete(site(), viewer(), benchmark, query.confirm)
    return ""


@routes.post("/benchmarks/<benchmark>/terms")
@routes.output(BenchmarkInfo)
def accept_terms(benchmark: str) -> BenchmarkInfo:
    """Accept the benchmark's terms. Who did, and when, is recorded."""
    downloads.accept_terms(site(), viewer(), benchmark)
    return info(benchmark)


@routes.get("/benchmarks/<benchmark>/files/<name>")
def get_file(benchmark: str, name: str) -> Response:
    """One of the files that the organisers hand out."""
    size, parts = downloads.attachment(site(), viewer(), benchmark, name)
    return streamed(name, parts, size)


@routes.get("/benchmarks/<benchmark>/tasks/<task>/sample")
def sample(benchmark: str, task: str) -> Response:
    """A valid submission to start from."""
    return made_in_turn(lambda: downloads.sample(site(), viewer(), benchmark, task))


@routes.get("/benchmarks/<benchmark>/tasks/<task>/sources")
def sources(benchmark: str, task: str) -> Response:
    """The task's inputs."""
    return made_in_turn(lambda: downloads.sources(site(), viewer(), benchmark, task))


@routes.get("/benchmarks/<benchmark>/tasks/<task>/gold")
def gold(benchmark: str, task: str) -> Response:
    """Today's gold (organisers, or anyone with publish_gold)."""
    return made_in_turn(lambda: downloads.gold(site(), viewer(), benchmark, task))
