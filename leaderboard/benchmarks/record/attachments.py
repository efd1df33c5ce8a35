"""An organiser's files in the database, by their hashes."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from sqlalchemy import delete, insert, select

from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.rules import Attachment
from leaderboard.db import Database, blobs
from leaderboard.db.models import File
from leaderboard.errors import NotFound
from leaderboard.packing import pack


def keep_only(change: Change, wanted: Iterable[Attachment], contents: Iterable[bytes] = ()) -> None:
    """Store the wanted files that are new, from among `contents`, and delete every file that is not wanted."""
    connection, here = change.connection, File.benchmark_id == change.before.id
    digests = {each.digest for each in wanted}
    stored = set(connection.scalars(select(File.digest).where(here)))
    if unwanted := stored - digests:
        blobs.remove(change.database, connection, select(File.blob_id).where(here, File.digest.in_(unwanted)))
        connection.execute(delete(File).where(here, File.digest.in_(unwanted)))
    missing = digests - stored
    for content in contents:
        if missing and (digest := sha256(content).hexdigest()) in missing:
            missing.remove(digest)
            [blob_id] = blobs.store(change.database, connection, [pack(content)])
            connection.execute(insert(File).values(benchmark_id=change.before.id, digest=digest, blob_id=blob_id))


def parts(database: Database, benchmark_id: int, file: Attachment) -> Iterator[bytes]:
    if not file.size:
        return iter(())
    with database.read() as connection:
        blob_id = connection.scalar(select(File.blob_id).filter_by(benchmark_id=benchmark_id, digest=file.digest))
    if blob_id is None:
        raise NotFound(f"{file.name} was removed just now")
    return blobs.stream(database, blob_id)
