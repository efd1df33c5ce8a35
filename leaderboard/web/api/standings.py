"""Boards, comparisons, history, SQL and exports."""

from apiflask import APIBlueprint
from flask import Response
from pydantic import Field

from leaderboard.accounts.viewer import STRANGER
from leaderboard.files import Upload
from leaderboard.standings import comparison, gate, history, reply_tables, schemas, sql, systems
from leaderboard.standings.view import View
from leaderboard.web import queries
from leaderboard.web.api.forms import Form, many
from leaderboard.web.context import site, viewer
from leaderboard.web.pages import archive
from leaderboard.web.replies import Formatted, formatted, made_in_turn

routes = APIBlueprint("standings_api", __name__, tag="Standings")


class ReportQuery(Formatted, Form):
    split: str | None = Field(default=None, pattern="^(public|private)$")
    gold: str | None = None


class SystemQuery(Formatted, Form):
    system: str
    team: str | None = None


class Query(Formatted):
    query: str


class ExportQuery(Form):
    all: bool = Field(default=False, description="All that you may see. By default, only what a stranger may.")
    outputs: bool = Field(default=True, description="For an organiser: with published gold, and the systems' outputs.")
    teams_agreed: bool = Field(default=False, description="Also outputs sent before teams were told of their release.")


@routes.get("/benchmarks/<benchmark>/board")
@routes.input(queries.BoardQuery, location="query", arg_name="query")
@routes.output(schemas.Board)
def board(benchmark: str, query: queries.BoardQuery) -> Response:
    """A task's board or the overall one, today or in the past."""
    return query.export(benchmark)


@routes.get("/benchmarks/<benchmark>/compare")
@routes.input(queries.CompareQuery, location="query", arg_name="query")
@routes.output(comparison.Comparison)
def compare(benchmark: str, query: queries.CompareQuery) -> Response:
    """A paired test of two systems."""
    return query.export(benchmark)


@routes.get("/benchmarks/<benchmark>/gate")
@routes.input(queries.GateQuery, location="query", arg_name="query")
@routes.output(gate.Gate)
def get_gate(benchmark: str, query: queries.GateQuery) -> Response:
    """Whether a system's latest run is worse, in any task, than its last run that passed."""
    return query.export(benchmark)


@routes.get("/benchmarks/<benchmark>/pairwise")
@routes.input(queries.PairwiseQuery, location="query", arg_name="query")
@routes.output(comparison.Pairwise)
def pairwise(benchmark: str, query: queries.PairwiseQuery) -> Response:
    """Paired tests among the top systems."""
    return query.export(benchmark)


@routes.get("/benchmarks/<benchmark>/history")
@routes.input(queries.HistoryQuery, location="query", arg_name="query")
@routes.output(history.History)
def get_history(benchmark: str, query: queries.HistoryQuery) -> Response:
    """The record holders over time, and one team's or system's progress."""
    return query.export(benchmark)


@routes.get("/benchmarks/<benchmark>/diff")
@routes.input(queries.DiffQuery, location="query", arg_name="query")
@routes.output(history.Diff)
def diff(benchmark: str, query: queries.DiffQuery) -> Response:
    """Who entered, left, rose and fell between two times."""
    return query.export(benchmark)


@routes.get("/submissions/<int:submission_id>/report")
@routes.input(ReportQuery, location="query", arg_name="query")
@routes.output(systems.Report)
def report(submission_id: int, query: ReportQuery) -> Response:
    """A submission's scores in detail: intervals, signatures, slices and classes."""
    view = View.model_validate({"split": query.split, "gold": query.gold})
    found = systems.report(site(), viewer(), submission_id, view)
    return formatted(found, query.format, reply_tables.report, f"submission-{submission_id}")


@routes.get("/systems")
@routes.input(SystemQuery, location="query", arg_name="query")
@routes.output(many(systems.Appearance))
def system(query: SystemQuery) -> Response:
    """One system on every benchmark of the site."""
    found = systems.appearances(site(), viewer(), query.system, query.team)
    return formatted(found, query.format, reply_tables.appearances, "system")


@routes.post("/sql")
@routes.input(Query, arg_name="body")
@routes.output(sql.Answer)
def run_sql(body: Query) -> Response:
    """Run one SELECT over what you may see."""
    return formatted(sql.run(site(), viewer(), body.query), body.format, reply_tables.answer, "query")


@routes.get("/benchmarks/<benchmark>/export")
@routes.input(ExportQuery, location="query", arg_name="query")
def export(benchmark: str, query: ExportQuery) -> Response:
    """A zip of the SQL tables as Parquet, and the boards as static pages."""
    viewer().require_signed_in()
    who = viewer() if query.all else STRANGER
    outputs = query.outputs and viewer().organises(site().today(benchmark).id)

    def zipped() -> Upload:
        content = archive.build(site(), who, benchmark, outputs=outputs, teams_agreed=query.teams_agreed)
        return Upload(f"{benchmark}.zip", content)

    return made_in_turn(zipped, "application/zip")
