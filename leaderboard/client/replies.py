"""What the client returns. Each keeps every key of the API's reply as an attribute, also those not listed here."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict


def _frame(records: list[dict[str, Any]], columns: list[str] | None = None) -> Any:
    import pandas

    return pandas.DataFrame(records, columns=columns)


class _Reply(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class Problem(_Reply):
    line: int | None
    message: str


class Submission(_Reply):
    id: int | None
    task: str
    track: str | None
    team: str | None
    system: str
    submitted_at: datetime
    late: bool
    status: str
    error: str | None
    scores: dict[str, float | None]
    private_scores: dict[str, float | None]
    metadata: dict[str, Any]
    notes: list[str]
    warnings: list[str] = []


class BoardRow(_Reply):
    rank: int | None
    rank_range: tuple[int, int] | None
    system: str
    team: str
    track: str | None
    score: float | None
    interval: tuple[float, float] | None
    best_of: int = 1
    mean_of: int = 1
    scores: dict[str, float | None]
    groups: dict[str, float | None] = {}
    micro: float | None
    macro: float | None
    metadata: dict[str, Any]
    submission: int
    submitted_at: datetime

    def _record(self) -> dict[str, Any]:
        flat = {name: getattr(self, name) for name in ("rank", "system", "team", "track", "score")}
        flat |= zip(("low", "high"), self.interval or (None, None), strict=True)
        flat |= zip(("best_rank", "worst_rank"), self.rank_range or (None, None), strict=True)
        flat |= {"best_of": self.best_of, "mean_of": self.mean_of}
        flat |= {name: getattr(self, name) for name in ("micro", "macro") if getattr(self, name) is not None}
        flat |= {"submission": self.submission, "submitted_at": self.submitted_at}
        for kind, values in (("scores", self.scores), ("groups", self.groups), ("metadata", self.metadata)):
            flat |= {f"{kind}.{name}" if name in flat else name: value for name, value in values.items()}
        return flat


class Board(_Reply):
    benchmark: str
    task: str | None
    metric: str
    split: str
    revision: int
    rows: list[BoardRow]
    notes: list[str]

    def to_pandas(self) -> Any:
        """A row for each of the board's, with a column for each metric, task, group and field."""
        return _frame([row._record() for row in self.rows], None if self.rows else ["rank", "system", "team", "score"])


class Comparison(_Reply):
    metric: str
    first: BoardRow
    second: BoardRow
    difference: float
    interval: tuple[float, float]
    p_value: float
    significant: bool
    worse: bool
    wins: int | None
    ties: int | None
    losses: int | None

    def to_pandas(self) -> Any:
        """One row."""
        sides = {"first": self.first, "second": self.second}
        record: dict[str, Any] = {side: row.system for side, row in sides.items()}
        record |= {f"{side}_score": row.score for side, row in sides.items()}
        record |= zip(("low", "high"), self.interval, strict=True)
        names = ("metric", "difference", "p_value", "significant", "worse", "wins", "ties", "losses")
        return _frame([record | {name: getattr(self, name) for name in names}])


class Check(_Reply):
    task: str | None
    metric: str
    verdict: str
    submission: int | None
    baseline: int | None
    score: float
    baseline_score: float | None
    difference: float | None
    p_value: float | None


class Gate(_Reply):
    passed: bool
    system: str
    checks: list[Check]
    untested: dict[str, str]
    comparison: Comparison | None

    def to_pandas(self) -> Any:
        """A row for each task, and one for the overall average if that was tested."""
        return _frame([check.model_dump(include=set(Check.model_fields)) for check in self.checks])

    def to_markdown(self) -> str:
        from leaderboard.standings import gate_table
        from leaderboard.table_output import render

        return render(gate_table.table(self.model_dump(mode="json")), "markdown")


class Point(_Reply):
    submitted_at: datetime
    system: str
    team: str
    score: float
    submission: int


class History(_Reply):
    metric: str
    records: list[Point]
    progress: list[Point]
    submissions: list[Point]

    def to_pandas(self) -> Any:
        """The submissions of whoever was asked for, or else all, each with whether it set a record."""
        records = {point.submission for point in self.records}
        points = [dict(each) | {"record": each.submission in records} for each in self.progress or self.submissions]
        return _frame(points, [*Point.model_fields, "record"])


class Analysis(_Reply):
    """Each list's entries are dicts, with the API's keys."""

    metric: str
    too_few_teams: bool
    hardest: list[dict[str, Any]]
    separating: list[dict[str, Any]]
    suspected_gold: list[dict[str, Any]]
    copies: list[dict[str, Any]]
    close_to_gold: list[dict[str, Any]]
    headroom: list[dict[str, Any]]
    notes: list[str]

    def to_pandas(self, part: str = "suspected_gold") -> Any:
        """One of the lists, by its name."""
        return _frame(getattr(self, part))


class Rows(list[dict[str, Any]]):
    """The result of a query: a list of dicts."""

    columns: list[str]

    def to_pandas(self) -> Any:
        return _frame(self, self.columns)
