"""A benchmark with thousands of submissions, made quickly."""

from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import Sequence, func, select

from leaderboard.accounts.viewer import ADMIN
from leaderboard.benchmarks.changes import creation
from leaderboard.benchmarks.definitions import parsing
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.db import blobs, models
from leaderboard.packing import pack, pack_predictions
from leaderboard.scoring_process.child import Computer
from leaderboard.worker.work import stored_work
from tests.harness import lines, toml


def crowded(site, slug, count, draw):
    """Ten really scored submissions for each of `count` close systems, inserted in bulk to save the set-up's time."""
    gold = draw.integers(0, 5, 1000)
    text = toml(slug, [{"metrics": ["accuracy"]}])
    creation.create(site, ADMIN, Bundle(parsing.parse(text.encode()), {"gold.txt": lines(gold)}))
    today = site.today(slug)
    task, version, total = today.rules.task(None), today.gold("test"), 10 * count
    items, computer = items_of(site, task, version), Computer(1)

    def guess():
        return (
            np.where(draw.random(1000) < draw.uniform(0.7, 0.85), gold, draw.integers(0, 5, 1000)).astype(str).tolist()
        )

    runs, places = (pack_predictions(guess())[0] for _ in range(total)), items.places_among(items)
    works = (stored_work(site, today.rules, task, version, run, places, task.columns) for run in runs)
    results = [computer.compute(work, items.references_in, print)[0] for work in works]
    scores = [result.splits["public"] for result in results]
    start = datetime(2024, 1, 1, tzinfo=UTC).replace(tzinfo=None)
    times = [start + timedelta(hours=at) for at in range(total)]
    with site.database.write() as connection:

        def insert(model, size, **columns):
            if "id" in model.__table__.columns:
                numbers = select(Sequence(f"{model.__tablename__}_id_seq").next_value())
                columns["id"] = list(connection.scalars(numbers.select_from(func.generate_series(1, size))))
            whole = {name: value if isinstance(value, list) else [value] * size for name, value in columns.items()}
            site.database.bulk_insert(connection, model, whole)
            return whole.get("id")

        names = [f"{slug}-{at}" for at in range(count)]
        teams = insert(models.Team, count, name=names, name_key=names, created_at=start)
        stamp = {"benchmark_id": today.id, "revision": list(range(2, total + 2))}
        insert(models.Revision, total, recorded_at=times, kind="result", **stamp)
        [upload_id] = insert(
            models.Upload, 1, name="run.txt", blob_id=blobs.store(site.database, connection, [pack(b"")])[0]
        )
        blank = dict.fromkeys(("digest", "description", "paper_url", "code_url"), "")
        who = {"team_id": teams * 10, "system": names * 10, "baseline": False, "charge": "free", "notes": "[]"}
        ids = insert(
            models.Submission, total, task="test", submitted_at=times, upload_id=upload_id, **who, **blank, **stamp
        )
        what = {"gold_id": version.id, "metric": "accuracy", "signature": results[0].signature}
        ids = insert(models.Result, total, submission_id=ids, public=[each.value for each in scores], **what, **stamp)
        blob_ids = blobs.store(site.database, connection, [each.statistics for each in scores])
        stored = {"samples": [each.samples for each in scores], "blob_id": blob_ids}
        insert(models.Evidence, total, result_id=ids, split="public", **stored)
    return guess
