"""The facts that are recorded of a benchmark: its submissions, results, gold versions and events."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from leaderboard.db.models import Result, Submission

EventKind = Literal[
    # Of the benchmark. The value is its `Rules`.
    "rules",
    # Of a task.
    "gold",  # the id of the gold version that becomes active
    "reveal",
    "column",  # a reported `Column`
    "filling",  # the keys of metrics that older submissions are still being scored on
    "grant",  # {"team": id, "uploads": count}
    # Of a submission.
    "withdraw",
    "disqualify",  # the reason; null reinstates
    "pick",  # true or false
    "track",
    "rename",
    "fail",  # the cause; null when it is tried again
    "unscored",  # {"gold": id, "metrics": keys, "reason": text, "comparable": bool}: scoring that could not be done
]


class SubmissionFact(NamedTuple):
    id: int
    revision: int
    task: str
    track: str | None
    team_id: int
    system: str
    baseline: bool
    submitted_at: datetime
    charge: str
    upload_id: int | None
    digest: str
    description: str
    paper_url: str
    code_url: str
    notes: str
    team: str


class ResultFact(NamedTuple):
    id: int
    revision: int
    submission_id: int
    gold_id: int
    metric: str
    signature: str
    public: float | None
    private: float | None
    source: str | None
    reported_at: datetime | None

    def value(self, split: str) -> float | None:
        return self.private if split == "private" else self.public


class GoldFact(NamedTuple):
    id: int
    revision: int
    task: str
    version: int
    reason: str
    has_ids: bool
    public_items: int
    private_items: int
    dropped: str
    seed: int
    layout: str | None

    def items(self, split: str | None = None) -> int:
        return (split != "private") * self.public_items + (split != "public") * self.private_items

    def seed_for(self, split: str) -> int:
        """Every system shares a split's resamples, which makes comparisons paired."""
        return self.seed + (split == "private")


class EventFact(NamedTuple):
    revision: int
    happened_at: datetime
    kind: str
    task: str | None
    submission_id: int | None
    value: Any


class RevisionFact(NamedTuple):
    revision: int
    recorded_at: datetime
    kind: str


SINGLE_TABLE_KINDS: dict[str, type] = {"submission": Submission, "result": Result}
"""A revision of one of these kinds adds facts to that one table, so a ledger need not query the others."""
