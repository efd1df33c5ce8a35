"""The parameters of each view of the standings, and its answer. A page and its JSON twin share both."""

from functools import partial

from flask import Response, request
from pydantic import BaseModel, Field, model_validator

from leaderboard.analysis.schemas import Analysis
from leaderboard.analysis.view import Subject, analysis
from leaderboard.analysis.work import MOST_LISTED
from leaderboard.standings import boards, comparison, gate, gate_table, history, reply_tables, schemas
from leaderboard.standings.view import View
from leaderboard.web import board_cache
from leaderboard.web.context import site, viewer
from leaderboard.web.replies import Formatted, formatted


class ViewQuery(View, Formatted):
    @model_validator(mode="before")
    @classmethod
    def _every_condition(cls, given: dict[str, object]) -> dict[str, object]:
        """APIFlask keeps only the first value of a parameter that is repeated."""
        return given | {"where": request.args.getlist("where")}


class BoardQuery(schemas.Listing, ViewQuery):
    def answer(self, benchmark: str) -> schemas.Board:
        return schemas.board(boards.standings(site(), viewer(), benchmark, self), self)

    def export(self, benchmark: str) -> Response:
        if self.format in (None, "json"):
            board = boards.standings(site(), viewer(), benchmark, self)
            text = board_cache.served(board, "json", lambda shown: schemas.board(shown, self).model_dump_json())
            return Response(text, mimetype="application/json")
        return formatted(
            self.answer(benchmark), self.format, reply_tables.board, f"{benchmark}-{self.task or self.group or 'board'}"
        )


class CompareQuery(ViewQuery):
    first: str = Field(description="SYSTEM, TEAM/SYSTEM or #SUBMISSION.")
    second: str | None = Field(default=None, description="By default the first system's previous upload.")
    limit: int = Field(default=20, ge=0, le=200, description="How many differing items to list.")
    offset: int = Field(default=0, ge=0)

    def answer(self, benchmark: str) -> comparison.Comparison:
        board = boards.standings(site(), viewer(), benchmark, self)
        return comparison.compare(board, self.first, self.second, self.limit, self.offset)

    def export(self, benchmark: str) -> Response:
        return formatted(self.answer(benchmark), self.format, reply_tables.comparison, f"{benchmark}-comparison")


class GateQuery(ViewQuery):
    first: str = Field(description="SYSTEM, TEAM/SYSTEM or #SUBMISSION.")
    second: str | None = Field(default=None, description="By default the first system's last run that passed.")
    tolerance: float = Field(
        default=0, ge=0, allow_inf_nan=False, description="A drop that passes, in a task's metric."
    )
    limit: int = Field(default=0, ge=0, le=200, description="How many differing items the comparison lists.")

    def export(self, benchmark: str) -> Response:
        found = gate.gate(site(), viewer(), benchmark, self, self.first, self.second, self.tolerance, self.limit)
        return formatted(found, self.format, gate_table.table, f"{benchmark}-gate")


class PairwiseQuery(ViewQuery):
    top: int = Field(default=10, ge=2, le=40, description="How many systems.")
    offset: int = Field(default=0, ge=0, description="How many of the best to skip.")

    def answer(self, benchmark: str) -> comparison.Pairwise:
        return comparison.pairwise(boards.standings(site(), viewer(), benchmark, self), self.top, self.offset)

    def export(self, benchmark: str) -> Response:
        table = partial(reply_tables.pairwise, p_values=self.format == "csv")
        return formatted(self.answer(benchmark), self.format, table, f"{benchmark}-pairwise")


class HistoryQuery(ViewQuery):
    team: str | None = Field(default=None, description="Also list this team's submissions.")
    system: str | None = Field(default=None, description="Also list this system's submissions. Repeat it for more.")
    every: bool = Field(default=False, description="Also list every submission that counts.")

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(filter(None, request.args.getlist("system"))))

    def answer(self, benchmark: str) -> history.History:
        # Progress is what teams saw as they went, so it stays on the public split after a reveal.
        board = boards.standings(site(), viewer(), benchmark, self.but(split=self.split or "public"))
        return history.history(board, self.team, self.systems, every=self.every)

    def export(self, benchmark: str) -> Response:
        points = "progress" if self.team or self.systems else "submissions" if self.every else "records"
        return formatted(
            self.answer(benchmark), self.format, lambda r: reply_tables.history(r, points), f"{benchmark}-history"
        )


class DiffQuery(ViewQuery):
    start: str = Field(description="A time, or a date for the end of that day.")
    end: str

    def answer(self, benchmark: str) -> history.Diff:
        return history.diff(site(), viewer(), benchmark, self, self.start, self.end)

    def export(self, benchmark: str) -> Response:
        return formatted(self.answer(benchmark), self.format, reply_tables.diff, f"{benchmark}-diff")


class AnalysisQuery(BaseModel):
    task: str | None = Field(default=None, description="Without it, the only task.")
    metric: str | None = Field(default=None, description="The spec that scores the items. By default the board's.")
    revision: int | None = Field(default=None, description="Of the submissions and the gold as they were then.")
    limit: int = Field(default=100, ge=0, description=f"How many of each list. At most {MOST_LISTED} are kept.")
    wait: bool = Field(
        default=True, description="If false, work that is under way answers 202, with its `progress` and `revision`."
    )

    def answer(self, benchmark: str) -> Analysis:
        subject = Subject(self.task or None, self.metric or None, self.revision)
        return analysis(site(), viewer(), benchmark, subject, self.limit)
