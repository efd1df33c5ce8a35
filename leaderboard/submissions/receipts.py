"""Receipts, which give an upload that is sent again under its Idempotency-Key the same answer."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from leaderboard.accounts.viewer import Viewer
from leaderboard.db import models
from leaderboard.errors import Invalid
from leaderboard.submissions.intake import UploadRequest

_NEW_RECEIPTS = insert(models.Receipt).returning(models.Receipt.key)


class Receipt(NamedTuple):
    key: str
    fingerprint: str
    """Of what was sent."""


def receipt_for(viewer: Viewer, benchmark_id: int, request: UploadRequest, key: str) -> Receipt:
    def digest(*parts: object) -> str:
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    content = hashlib.sha256(request.upload.data).hexdigest()
    fields = (request.task, request.system, request.track, request.team, request.submitted_at, request.baseline)
    fingerprint = digest(content, *fields, *request.prediction_column, *request.metadata.items())
    return Receipt(digest(benchmark_id, viewer.user_id, viewer.name, key), fingerprint)


def used_keys(connection: Connection, receipts: Sequence[Receipt]) -> set[str]:
    used = select(models.Receipt.key).where(models.Receipt.key.in_([each.key for each in receipts]))
    return set(connection.scalars(used)) if receipts else set()


def replay(connection: Connection, receipt: Receipt) -> list[int] | None:
    """The submissions that were stored under this receipt, if any were."""
    stored = connection.execute(select(models.Receipt).where(models.Receipt.key == receipt.key)).first()
    if stored is None:
        return None
    if stored.fingerprint != receipt.fingerprint:
        raise Invalid("this Idempotency-Key was already used for a different upload; choose a new one")
    return list(json.loads(stored.submissions))


def keep(connection: Connection, submissions: Mapping[Receipt, Sequence[int]]) -> None:
    if rows := [{**receipt._asdict(), "submissions": json.dumps(ids)} for receipt, ids in submissions.items()]:
        connection.execute(_NEW_RECEIPTS, rows).all()
