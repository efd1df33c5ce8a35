"""The facts that are recorded of a benchmark: its submissions, results, gold versions and events."""

import zlib
from datetime import datetime
from typing import Any, Literal, NamedTuple

from leaderboard.db.models import Result, Submission

EventKind = Literal[
    # Of the benchmark.
    "rules",  # its `Rules`
    "file",  # {"rules", "files": by task and key, digests}: benchmark.toml as it was last sent
    "status",  # "draft", "published" or "archived"
    "terms",  # {"terms": hash, "user": id, "team": id}: someone accepted them
    "bar",  # {"team": id, "reason": text}: a team is disqualified; a null reason reinstates it
    "retire",  # the slug of a task that is removed or replaced; its facts so far hold only for earlier revisions
    "announcement",  # {"text": Markdown or, if "automatic" is true, plain text}
    "retract",  # the number of an announcement that is taken back
    "untold",  # the uploads up to this revision were sent before teams were told that outputs are released
    # Of a task.
    "gold",  # the id of the gold version that becomes active
    "reading",  # {"notes": of `to_stored`, "files": by key, the attachments of a draft}: how its first gold was read
    "reveal",
    "column",  # a reported `Column`
    "filling",  # the keys of metrics that older submissions are still being scored on
    "grant",  # {"team": id, "uploads": count}; a negative count takes some back
    "extension",  # {"team": id, "closes": time}: one team's own deadline; a null time ends it
    "reveal time",  # {"at": time, "agreed": the findings that may come with it}; null cancels it
    # Of a submission.
    "on time",  # true if it counts although it was late; false undoes that
    "about",  # its "description", "paper_url" and "code_url", edited
    "withdraw",  # null; false undoes it
    "team",  # {"id": id, "name": text}: the team that it moves to
    "disqualify",  # the reason; null reinstates
    "pick",  # true or false
    "accept drop",  # true if it passes the gate whatever its score; false undoes that
    "track",
    "rename",
    "metadata",  # all its fields' values, corrected
    "fail",  # the cause; null when it is tried again
    "fault",  # what only organisers may know of a failure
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
    facts: str | None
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

    def seed_for(self, split: str, slice: str | None = None) -> int:
        """Every system shares the resamples of a split or a slice, which makes comparisons paired."""
        return self.seed + (split == "private") + zlib.crc32((slice or "").encode(errors="replace"))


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


PRACTICE, FREE_PRACTICE = "practice", "free practice"
"""The charges of an upload for practice, and of one that repeats earlier predictions."""
SELF_REPORTED = "self-reported"
"""The charge of item scores that a team computed and an organiser imported."""
ERASURE = "erasure"
"""The kind of a revision that removed earlier facts, after which a ledger must be read afresh."""
SINGLE_TABLE_KINDS: dict[str, type] = {"submission": Submission, "result": Result}
"""A revision of one of these kinds adds facts to that one table, so a ledger need not query the others."""
