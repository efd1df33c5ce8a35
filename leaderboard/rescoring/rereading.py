"""When removed items come back, uploads that had them all along are read again, so that they stay comparable."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import select, update

from leaderboard import files
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.gold import items_of, target_for
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db import blobs
from leaderboard.db.models import Prediction
from leaderboard.files import Target, Upload
from leaderboard.packing import digest_of, pack_predictions
from leaderboard.submissions import storage


def with_added_items(site: Site, today: Snapshot, task: Task, items: Items) -> dict[int, Sequence[Any]]:
    """By submission, predictions for these items, where the stored ones lack some that the uploaded file has."""
    found, target, wanted = {}, target_for(task, items), set(items.ids)
    for entry in (each for each in today.entries(task) if each.fact.upload_id):
        gold, stored = storage.stored_predictions(site, today, task, entry.id)
        made_for = items_of(site, task, gold)
        may_have_them = items.task_type.may_omit_items or wanted <= {*made_for.ids, *made_for.dropped}
        if set(made_for.ids) < wanted and may_have_them:
            for read in _readings(site, storage.stored_file(site, entry.fact), task, target):
                if digest_of(made_for.align(read, items) or ()) == digest_of(stored):
                    found[entry.id] = read
                    break
    return found


def _readings(site: Site, upload: Upload, task: Task, target: Target, column: str = "") -> Iterator[Sequence[Any]]:
    """A file may hold several systems, or several columns of which its sender chose one, or have been sent as is."""
    options: dict[str, Any] = {"file_names": {task.slug: task.file_name or f"{task.slug}.*"}}
    options["prediction_column"] = [column] if column else []
    choices: list[str] = []
    for as_is in (False, True):
        try:
            entries = files.read_submission(upload, {task.slug: target}, task.slug, site.limits, as_is=as_is, **options)
            yield from (entry.predictions for entry in entries)
        except files.Refused as refused:
            choices = choices or refused.columns
    for choice in () if column else choices:
        yield from _readings(site, upload, task, target, choice)


def store(change: Change, gold_id: int, predictions: Mapping[int, Sequence[Any]]) -> None:
    """They agree with the stored ones on every earlier item, so no earlier score is affected."""
    for submission_id, values in predictions.items():
        own = Prediction.submission_id == submission_id
        blobs.remove(change.database, change.connection, select(Prediction.blob_id).where(own))
        [blob_id] = blobs.store(change.database, change.connection, [pack_predictions(values)[0]])
        change.connection.execute(update(Prediction).where(own).values(gold_id=gold_id, blob_id=blob_id))
