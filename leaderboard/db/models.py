"""The schema. Rows that carry a `revision` are facts: they are appended and never changed.
Only `benchmarks.changes.erasure` removes them.

Secondary indexes and foreign keys exist on PostgreSQL only. DuckDB's indexes can lose rows after a crash, and its
foreign keys block updates and migrations. So do the primary keys of `blobs` and of the two tables of gold
items: DuckDB would keep them in memory, and never use them to read.
"""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Sequence,
    String,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

LARGEST_ID = 2**31 - 1
PART_BYTES = 4096
CHANNEL_SETTING = "notices by "
"""With a channel after it, the name of the setting that says since when the site sends notices that way."""


def stored(value: Any) -> Any:
    """A value as a bulk insert needs it: a time becomes UTC with no zone."""
    return value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) else value


class Moment(TypeDecorator[datetime]):
    """Stored as UTC with no zone, so that no connection's time zone can shift it."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and stored(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(naming_convention={"fk": "%(table_name)s_%(column_0_name)s_fkey"})
    type_annotation_map: ClassVar[dict[Any, Any]] = {str: String, float: Double, bytes: LargeBinary, datetime: Moment}


def _serial(table: str) -> Mapped[int]:
    return mapped_column(Integer, Sequence(f"{table}_id_seq"), primary_key=True)


def _to(table: str, *, primary_key: bool = False) -> Mapped[Any]:
    return mapped_column(Integer, ForeignKey(f"{table}.id"), primary_key=primary_key, autoincrement=False)


class Setting(Base):
    __tablename__ = "settings"
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class User(Base):
    __tablename__ = "users"
    id: Mapped[int] = _serial("users")
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    """Empty for someone who signs in only through an identity provider."""
    admin: Mapped[bool]
    created_at: Mapped[datetime]
    full_name: Mapped[str | None]
    affiliation: Mapped[str | None]
    email: Mapped[str | None]
    email_confirmed_at: Mapped[datetime | None]


class Identity(Base):
    """A person's account at an identity provider."""

    __tablename__ = "identities"
    issuer: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = _to("users")


class Session(Base):
    """A browser that is signed in. Its cookie holds the secret, and stops working when this row is deleted."""

    __tablename__ = "sessions"
    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = _to("users")
    created_at: Mapped[datetime]


class Team(Base):
    __tablename__ = "teams"
    id: Mapped[int] = _serial("teams")
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]


class Member(Base):
    __tablename__ = "members"
    team_id: Mapped[int] = _to("teams", primary_key=True)
    user_id: Mapped[int] = _to("users", primary_key=True)


class Token(Base):
    """Acts as its user, or else as its team, or with neither as an admin."""

    __tablename__ = "tokens"
    id: Mapped[int] = _serial("tokens")
    digest: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    user_id: Mapped[int | None] = _to("users")
    team_id: Mapped[int | None] = _to("teams")
    benchmark_id: Mapped[int | None] = _to("benchmarks")
    """If set, the only benchmark in which a team's token counts."""
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]


class Benchmark(Base):
    """A deleted one keeps its revisions, for other processes to read, and this row under a slug nobody can type."""

    __tablename__ = "benchmarks"
    id: Mapped[int] = _serial("benchmarks")
    slug: Mapped[str] = mapped_column(unique=True)


class Link(Base):
    """A secret address: the first admin's, a password reset, an email's confirmation, or an invitation."""

    __tablename__ = "links"
    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    user_id: Mapped[int | None] = _to("users")
    team_id: Mapped[int | None] = _to("teams")
    benchmark_id: Mapped[int | None] = _to("benchmarks")
    expires_at: Mapped[datetime]


class Organiser(Base):
    __tablename__ = "organisers"
    benchmark_id: Mapped[int] = _to("benchmarks", primary_key=True)
    user_id: Mapped[int] = _to("users", primary_key=True)


class Registration(Base):
    __tablename__ = "registrations"
    benchmark_id: Mapped[int] = _to("benchmarks", primary_key=True)
    team_id: Mapped[int] = _to("teams", primary_key=True)


class Entrant(Base):
    """A person who takes part in a benchmark with a registered team of theirs."""

    __tablename__ = "entrants"
    benchmark_id: Mapped[int] = _to("benchmarks", primary_key=True)
    user_id: Mapped[int] = _to("users", primary_key=True)
    team_id: Mapped[int] = _to("teams")
    active: Mapped[bool]
    """False once they have left. The row then keeps them from coming back with another team."""


class Audit(Base):
    __tablename__ = "audit"
    id: Mapped[int] = _serial("audit")
    benchmark_id: Mapped[int | None] = _to("benchmarks")
    recorded_at: Mapped[datetime]
    actor: Mapped[str]
    action: Mapped[str]
    detail: Mapped[str]


class Revision(Base):
    __tablename__ = "revisions"
    benchmark_id: Mapped[int] = _to("benchmarks", primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    recorded_at: Mapped[datetime]
    kind: Mapped[str]


class Gold(Base):
    """One version of a task's gold. A `gold` event makes it the active one."""

    __tablename__ = "gold_versions"
    __table_args__ = (UniqueConstraint("benchmark_id", "task", "version"),)
    id: Mapped[int] = _serial("gold_versions")
    benchmark_id: Mapped[int] = _to("benchmarks")
    revision: Mapped[int]
    task: Mapped[str]
    version: Mapped[int]
    reason: Mapped[str]
    has_ids: Mapped[bool]
    public_items: Mapped[int]
    private_items: Mapped[int]
    dropped: Mapped[str]
    """JSON: each removed item's id, to its place among the items with the removed ones put back."""
    seed: Mapped[int]
    """Fixes the bootstrap's resamples."""
    layout: Mapped[str | None]
    """JSON: the columns that the gold was read from, as a `tasks.Layout`. Null in versions from release 0.1.0."""


class GoldItem(Base):
    __tablename__ = "gold_items"
    gold_id: Mapped[int] = _to("gold_versions", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    item: Mapped[str]
    split: Mapped[str]
    tags: Mapped[str | None]
    """JSON: column name to value."""
    source: Mapped[str | None]


class GoldReference(Base):
    """One label, reference text or number of an item."""

    __tablename__ = "gold_references"
    gold_id: Mapped[int] = _to("gold_versions", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    value: Mapped[str]


class Blob(Base):
    """A part of a large value, which `db.blobs` stores and reads. Other tables name the value by its `blob_id`."""

    __tablename__ = "blobs"
    id: Mapped[int] = _serial("blobs")
    part: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    content: Mapped[bytes]
    """At most PART_BYTES. The parts, in order, are one zlib stream."""


class File(Base):
    """An organiser's file: a download, an image, or what a draft's task was read from."""

    __tablename__ = "files"
    benchmark_id: Mapped[int] = _to("benchmarks", primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    blob_id: Mapped[int]


class Upload(Base):
    __tablename__ = "uploads"
    id: Mapped[int] = _serial("uploads")
    name: Mapped[str]
    blob_id: Mapped[int]
    """The bytes as they were sent."""


class Submission(Base):
    __tablename__ = "submissions"
    id: Mapped[int] = _serial("submissions")
    benchmark_id: Mapped[int] = _to("benchmarks")
    revision: Mapped[int]
    task: Mapped[str]
    track: Mapped[str | None]
    team_id: Mapped[int] = _to("teams")
    system: Mapped[str]
    baseline: Mapped[bool]
    submitted_at: Mapped[datetime]
    charge: Mapped[str]
    """What it cost: `quota`, `grant`, `free` for a repeat, or `organiser` if one sent it for the team.

    An upload for practice has `practice`, or `free practice`. An import may have `self-reported`.
    """
    upload_id: Mapped[int | None] = _to("uploads")
    """Null for a submission that holds reported numbers alone."""
    digest: Mapped[str]
    description: Mapped[str]
    paper_url: Mapped[str]
    code_url: Mapped[str]
    notes: Mapped[str]
    """JSON: a list of texts."""
    facts: Mapped[str | None]
    """JSON: the benchmark's fields, by name, to what the team gave. It is served as `metadata`."""


class Prediction(Base):
    __tablename__ = "predictions"
    submission_id: Mapped[int] = _to("submissions", primary_key=True)
    gold_id: Mapped[int] = _to("gold_versions")
    blob_id: Mapped[int]
    """A JSON list: one prediction for each item of that gold version, in its order."""


class Receipt(Base):
    """What an upload with an Idempotency-Key stored, so that a repeat gets the same answer; or a form that was used."""

    __tablename__ = "receipts"
    key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    submissions: Mapped[str]


class Event(Base):
    """A change to the benchmark, a task or a submission. `EventKind` lists the kinds."""

    __tablename__ = "events"
    id: Mapped[int] = _serial("events")
    benchmark_id: Mapped[int] = _to("benchmarks")
    revision: Mapped[int]
    happened_at: Mapped[datetime]
    kind: Mapped[str]
    task: Mapped[str | None]
    submission_id: Mapped[int | None] = _to("submissions")
    value: Mapped[str]
    """JSON."""


class Result(Base):
    __tablename__ = "results"
    id: Mapped[int] = _serial("results")
    benchmark_id: Mapped[int] = _to("benchmarks")
    revision: Mapped[int]
    submission_id: Mapped[int] = _to("submissions")
    gold_id: Mapped[int] = _to("gold_versions")
    metric: Mapped[str]
    """The spec and, for a computed result of a task with a language, `@language`."""
    signature: Mapped[str]
    public: Mapped[float | None]
    private: Mapped[float | None]
    source: Mapped[str | None]
    """Where a reported number comes from. Null for a computed one."""
    reported_at: Mapped[datetime | None]
    __table_args__ = (UniqueConstraint("submission_id", "gold_id", "metric", "signature"),)


class Evidence(Base):
    """What intervals, slices and comparisons need of a computed result, for one split."""

    __tablename__ = "evidence"
    result_id: Mapped[int] = _to("results", primary_key=True)
    split: Mapped[str] = mapped_column(primary_key=True)
    samples: Mapped[bytes]
    """The score on each bootstrap resample, in the form of `bootstrap.as_bytes`."""
    blob_id: Mapped[int | None]
    """`scoring.Statistics.to_bytes()`. Null where they would only be a copy of the gold and the predictions."""
    resampled_by: Mapped[str | None]
    """The column whose items were drawn together for `samples`. Null if they were drawn one by one."""


class Finding(Base):
    """What took long to work out from stored results, such as a slice's interval. It could be worked out again."""

    __tablename__ = "findings"
    gold_id: Mapped[int] = _to("gold_versions", primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    blob_id: Mapped[int]


class Job(Base):
    """Scoring that is still owed. The transaction that records its outcome deletes the row."""

    __tablename__ = "jobs"
    id: Mapped[int] = _serial("jobs")
    benchmark_id: Mapped[int] = _to("benchmarks")
    submission_id: Mapped[int] = _to("submissions")
    gold_id: Mapped[int] = _to("gold_versions")
    team_id: Mapped[int] = _to("teams")
    metrics: Mapped[str]
    """JSON: the keys of the metrics to compute."""
    queue: Mapped[str]
    """`fast`, or `slow` for model-based metrics."""
    rescoring: Mapped[bool]
    turn: Mapped[int]
    created_at: Mapped[datetime]
    lease: Mapped[str | None]
    leased_until: Mapped[datetime | None]
    leases: Mapped[int]
    crashes: Mapped[int]
    progress: Mapped[float | None]
    delay: Mapped[str | None]
    """Why it was last put off, through no fault of its own."""


class Timing(Base):
    """A histogram of how long finished jobs took. It is kept here so that it covers the workers of every machine."""

    __tablename__ = "job_timings"
    benchmark_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    """So that the writers of two benchmarks never wait for one row. It is 0 for jobs from release 0.1.0."""
    queue: Mapped[str] = mapped_column(primary_key=True)
    outcome: Mapped[str] = mapped_column(primary_key=True)
    within_ms: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    jobs: Mapped[int]
    seconds: Mapped[float]


class Notice(Base):
    """A mail, or a post to the webhook, that is still to be sent."""

    __tablename__ = "notices"
    id: Mapped[int] = _serial("notices")
    channel: Mapped[str]
    benchmark_id: Mapped[int | None] = _to("benchmarks")
    user_id: Mapped[int | None] = _to("users")
    """For a benchmark's mail: its reader, who gets it only if they still want it by then."""
    address: Mapped[str | None]
    subject: Mapped[str]
    text: Mapped[str]
    announcement: Mapped[int | None]
    """The number of the benchmark's announcement that is its text."""
    path: Mapped[str | None]
    """Of the page that it links to."""
    link: Mapped[str | None]
    """The digest of the secret link that it carries."""
    created_at: Mapped[datetime]
    due_at: Mapped[datetime | None]
    """Of the next try. Null while it is held for an admin."""
    lease: Mapped[str | None]
    tries: Mapped[int]
    error: Mapped[str | None]


class Mailing(Base):
    """A mail that was sent at someone's wish, and perhaps not at its reader's. It is kept for a limit's sake."""

    __tablename__ = "mailings"
    id: Mapped[int] = _serial("mailings")
    mailbox: Mapped[str]
    """A hash of the address."""
    purpose: Mapped[str]
    user_id: Mapped[int | None] = _to("users")
    asked_at: Mapped[datetime]


class Unsubscribed(Base):
    __tablename__ = "unsubscribed"
    benchmark_id: Mapped[int] = _to("benchmarks", primary_key=True)
    user_id: Mapped[int] = _to("users", primary_key=True)


class Leader(Base):
    """Who led a board when the webhook was last told."""

    __tablename__ = "leaders"
    benchmark_id: Mapped[int] = _to("benchmarks", primary_key=True)
    task: Mapped[str] = mapped_column(primary_key=True)
    """Empty for the overall board."""
    submission: Mapped[int]
    revision: Mapped[int]


# Deleting a row makes PostgreSQL look for those that refer to it.
for _column in (Submission.upload_id, Event.submission_id, Job.submission_id):
    Index(f"{_column.table.name}_by_{_column.name}", _column).ddl_if(dialect="postgresql")

for _table in Base.metadata.tables.values():
    for _key in _table.foreign_key_constraints:
        _key.ddl_if(dialect="postgresql")
