"""The analysis of a task, and the report for an overview paper."""

import io
import zipfile
from contextlib import nullcontext

from apiflask import APIBlueprint
from flask import Response, jsonify, url_for

from leaderboard.analysis import report, schemas
from leaderboard.cache import StillWorking, patience
from leaderboard.files import Upload
from leaderboard.standings.view import View
from leaderboard.web.context import site, viewer
from leaderboard.web.pages.forms import whole_address
from leaderboard.web.queries import AnalysisQuery
from leaderboard.web.replies import made_in_turn

routes = APIBlueprint("analysis_api", __name__, tag="Analysis")

_PATIENCE_SECONDS = 1


@routes.get("/benchmarks/<benchmark>/analysis")
@routes.input(AnalysisQuery, location="query", arg_name="query")
@routes.output(schemas.Analysis)
@routes.doc(responses={202: "The work is under way"})
def analysis(benchmark: str, query: AnalysisQuery) -> Response:
    """Hard items, suspected gold errors, copies and headroom (organisers, or anyone once nothing is hidden)."""
    query.revision = query.revision or site().today(benchmark).revision
    try:
        with nullcontext() if query.wait else patience(_PATIENCE_SECONDS):
            return Response(query.answer(benchmark).model_dump_json(), mimetype="application/json")
    except StillWorking as working:
        response = jsonify(progress=working.progress or 0, revision=query.revision)
        response.status_code = 202
        return response


@routes.get("/benchmarks/<benchmark>/report")
def get_report(benchmark: str) -> Response:
    """A zip of the final tables in LaTeX, figures, counts, signatures and a citation."""

    def permalink(of: View) -> str:
        options = of.model_dump(include={"task", "group", "revision", "split"})
        return whole_address(url_for("boards.board", benchmark=benchmark, **options))

    def zipped() -> Upload:
        with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in report.files(site(), viewer(), benchmark, permalink).items():
                archive.writestr(path, content)
        return Upload(f"{benchmark}-report.zip", out.getvalue())

    viewer().require_organiser(site().today(benchmark).id)
    return made_in_turn(zipped, "application/zip")
