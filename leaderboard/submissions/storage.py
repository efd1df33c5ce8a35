"""A submission's rows: the uploaded bytes, the parsed predictions, and the jobs that score them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, insert, select

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.downloads import json_lines
from leaderboard.benchmarks.access.permissions import Resource, permissions_of
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.facts import SELF_REPORTED, GoldFact, SubmissionFact
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db import blobs, models
from leaderboard.errors import NotFound
from leaderboard.files import Upload
from leaderboard.packing import Packed, pack_predictions, pack_stream, unpack, unpack_predictions
from leaderboard.reading.notes import to_stored
from leaderboard.reading.upload import File
from leaderboard.submissions import jobs

# With RETURNING, SQLAlchemy sends all the rows in one statement.
_NEW_UPLOADS = insert(models.Upload).returning(models.Upload.id, sort_by_parameter_order=True)
_NEW_SUBMISSIONS = insert(models.Submission).returning(models.Submission.id, sort_by_parameter_order=True)
_NEW_PREDICTIONS = insert(models.Prediction).returning(models.Prediction.submission_id)
_PREDICTIONS = select(models.Prediction).where(models.Prediction.submission_id.in_(bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class StoredPredictions:
    """Predictions, compressed before the write lock is taken."""

    gold_id: int
    digest: str
    """Of the predictions, then of the file."""
    content: Packed

    @classmethod
    def of(cls, predictions: Sequence[Any], gold_id: int, upload: File) -> "StoredPredictions":
        packed, digest = pack_predictions(predictions)
        return cls(gold_id, f"{digest} {upload.digest()}", packed)


@dataclass(eq=False)
class StoredFile:
    """An upload, stored once however many submissions it holds."""

    name: str
    content: Packed
    ids: dict[Change, int] = field(default_factory=dict)
    """Its row in each transaction that stored it. There is a second only if the first was rolled back."""

    @classmethod
    def of(cls, upload: File) -> "StoredFile":
        with upload.open() as stream:
            return cls(upload.name, pack_stream(stream))


@dataclass(frozen=True)
class About:
    description: str = ""
    paper_url: str = ""
    code_url: str = ""


@dataclass(frozen=True)
class NewSubmission:
    task: str
    track: str | None
    system: str
    submitted_at: datetime
    baseline: bool = False
    about: About = field(default_factory=About)
    notes: Sequence[str] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    file: StoredFile | None = None
    predictions: StoredPredictions | None = None
    dated: tuple[datetime, datetime] | None = None
    """The first and last moment of the date that it was given, if it was backdated."""
    team_id: int | None = None
    """After a check: the team that it would belong to, if that exists."""
    picked: bool = False
    """Of an import: whether its team chose it as a final."""
    self_reported: bool = False
    """Of an import: whether its team computed its items' scores."""

    def is_dated_as(self, time: datetime) -> bool:
        """Whether this could be a repeat of something from that time."""
        return self.dated is None or self.dated[0] <= time <= self.dated[1]


class Charged(NamedTuple):
    """A new submission, with its team and what it is paid from."""

    new: NewSubmission
    team_id: int
    charge: str


def store(change: Change, new: NewSubmission, team_id: int, charge: str) -> int:
    return store_all(change, [Charged(new, team_id, charge)])[0]


def store_all(change: Change, charged: Sequence[Charged]) -> list[int]:
    """Insert submissions together with their jobs, so that none is ever stored and then forgotten."""
    if not charged:
        return []
    write, today = change.connection.scalars, change.before
    files = list(dict.fromkeys(new.file for new, _, _ in charged if new.file and change not in new.file.ids))
    contents = [file.content for file in files] + [new.predictions.content for new, _, _ in charged if new.predictions]
    blob_ids = iter(blobs.store(change.database, change.connection, contents))
    if files:
        rows = [{"name": file.name, "blob_id": next(blob_ids)} for file in files]
        for file, upload_id in zip(files, write(_NEW_UPLOADS, rows), strict=True):
            file.ids[change] = upload_id
    ids = list(write(_NEW_SUBMISSIONS, [_row(change, each) for each in charged]))
    stored, work = [], []
    for submission_id, (new, team_id, _) in zip(ids, charged, strict=True):
        if given := new.predictions:
            stored.append({"submission_id": submission_id, "gold_id": given.gold_id, "blob_id": next(blob_ids)})
            columns = today.rules.task(new.task).columns
            work += [
                (jobs.PendingWork(submission_id, team_id, gold.id, columns), gold != today.gold(new.task))
                for gold in today.golds_since(new.task, new.submitted_at)
            ]
    if stored:
        write(_NEW_PREDICTIONS, stored).all()
    for rescoring in (False, True):
        jobs.enqueue(change, [pending for pending, later in work if later == rescoring], rescoring=rescoring)
    return ids


def _row(change: Change, charged: Charged) -> dict[str, Any]:
    new = charged.new
    return dict(
        task=new.task,
        track=new.track,
        team_id=charged.team_id,
        system=new.system,
        baseline=new.baseline,
        submitted_at=new.submitted_at,
        charge=charged.charge,
        upload_id=new.file and new.file.ids[change],
        digest=new.predictions.digest if new.predictions else "",
        notes=json.dumps(list(map(to_stored, new.notes))),
        facts=json.dumps(new.metadata) if new.metadata else None,
        **vars(new.about),
        **change.stamp,
    )


def uploaded(site: Site, viewer: Viewer, submission_id: int) -> tuple[str, Iterator[bytes]]:
    """The name and the content of the file as it was sent.

    An organiser's can hold the gold and other systems, so its team gets its predictions.
    """
    today = site.today(site.benchmark_of(submission_id))
    fact = today.entry(submission_id).fact
    permissions = permissions_of(viewer, today, fact.task, site.clock())
    permissions.require(Resource.FILE, fact.team_id)
    if fact.upload_id is None:
        raise NotFound(f"submission {submission_id} holds reported numbers, and has no file")
    if fact.charge in ("organiser", SELF_REPORTED) and not permissions.sees(Resource.FILE):
        task = today.rules.task(fact.task)
        gold, stored = stored_predictions(site, today, task, submission_id)
        pairs = zip(items_of(site, task, gold).ids, stored, strict=True)
        return "predictions.jsonl", iter([json_lines({"id": item, "prediction": value} for item, value in pairs)])
    name, blob_id = _file_of(site, fact)
    return name, blobs.stream(site.database, blob_id)


def _file_of(site: Site, fact: SubmissionFact) -> tuple[str, int]:
    with site.database.read() as connection:
        row = connection.execute(select(models.Upload).where(models.Upload.id == fact.upload_id)).one()
    return row.name, row.blob_id


def stored_file(site: Site, fact: SubmissionFact) -> Upload:
    name, blob_id = _file_of(site, fact)
    return Upload(name, unpack(blobs.read(site.database, blob_id)))


class Located(NamedTuple):
    """Where a submission's predictions are stored, and the gold version whose items they follow."""

    blob_id: int
    gold: GoldFact


def locate(site: Site, today: Snapshot, task: Task, submission_ids: Sequence[int]) -> dict[int, Located]:
    with site.database.read() as connection:
        rows = connection.execute(_PREDICTIONS, {"ids": list(submission_ids)}).all()
    # They may have been read again for a gold version that is newer than `today`.
    golds = {gold.id: gold for gold in today.golds(task.slug)}
    if any(row.gold_id not in golds for row in rows):
        golds = {gold.id: gold for gold in site.today(today.id).golds(task.slug)}
    return {row.submission_id: Located(row.blob_id, golds[row.gold_id]) for row in rows}


def packed_predictions(site: Site, today: Snapshot, task: Task, submission_id: int) -> tuple[GoldFact, Packed]:
    """The predictions, with the gold version whose items they follow."""
    blob_id, gold = locate(site, today, task, [submission_id])[submission_id]
    return gold, blobs.read(site.database, blob_id)


def stored_predictions(site: Site, today: Snapshot, task: Task, submission_id: int) -> tuple[GoldFact, list[Any]]:
    gold, packed = packed_predictions(site, today, task, submission_id)
    return gold, unpack_predictions(packed)


def predictions(site: Site, today: Snapshot, task: Task, submission_id: int, gold: GoldFact) -> Sequence[Any] | None:
    """A submission's predictions for a gold version's items, or None if it lacks some of them."""
    made_for, stored = stored_predictions(site, today, task, submission_id)
    return items_of(site, task, gold).align(stored, items_of(site, task, made_for))
