"""An organiser's files in the database, by their hashes, in parts small enough to be sent one at a time."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from sqlalchemy import delete, insert, select

from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.rules import Attachment
from leaderboard.db import Database
from leaderboard.db.models import FilePart

PART_BYTES = 2**20


def keep_only(change: Change, wanted: Iterable[Attachment], contents: Iterable[bytes] = ()) -> None:
    """Store the wanted files that are new, from among `contents`, and delete every file that is not wanted."""
    here, digests = FilePart.benchmark_id == change.before.id, {each.digest for each in wanted}
    stored = set(change.connection.scalars(select(FilePart.digest).where(here).distinct()))
    if stored - digests:
        change.connection.execute(delete(FilePart).where(here, FilePart.digest.in_(stored - digests)))
    for digest, content in {sha256(each).hexdigest(): each for each in contents if digests - stored}.items():
        for start in range(0, len(content), PART_BYTES) if digest in digests - stored else ():
            part = {"benchmark_id": change.before.id, "digest": digest, "content": content[start : start + PART_BYTES]}
            change.connection.execute(insert(FilePart), part)


def parts(database: Database, benchmark_id: int, file: Attachment) -> Iterator[bytes]:
    """No connection is held between parts, so a slow download holds up nothing."""
    with database.read() as connection:
        query = select(FilePart.id).where(FilePart.benchmark_id == benchmark_id, FilePart.digest == file.digest)
        ids = connection.scalars(query.order_by(FilePart.id)).all()
    for part in ids:
        with database.read() as connection:
            content = connection.execute(select(FilePart.content).where(FilePart.id == part)).scalar_one()
        yield content
