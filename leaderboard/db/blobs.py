"""The one way to store and stream a large value: an upload, predictions, statistics or an organiser's file.

A value is compressed, and cut into small parts that are rows of the table `blobs`. DuckDB reads and rewrites up to
2,048 neighbouring rows together, in memory, so a few hundred megabytes in large rows would stop it for good.
"""

from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter

from isal import isal_zlib
from sqlalchemy import Connection, Select, bindparam, delete, func, select
from sqlalchemy import Sequence as Counter

from leaderboard.db.engine import Database
from leaderboard.db.models import PART_BYTES, Blob
from leaderboard.errors import NotFound
from leaderboard.packing import Packed

_PARTS_AT_ONCE = 1024
_COLUMNS = ("id", "part", "content")
_GONE = "this was deleted just now"

_NEW_IDS = select(Counter("blobs_id_seq").next_value()).select_from(func.generate_series(1, bindparam("count")))
# Ids rise with the rows, so their range lets DuckDB skip the rest of the table.
_CHOSEN = Blob.id.between(bindparam("first"), bindparam("last")) & Blob.id.in_(bindparam("ids", expanding=True))
_PARTS = select(Blob.id, Blob.part, Blob.content).where(_CHOSEN)
_COUNTS = select(Blob.id, func.count()).where(_CHOSEN).group_by(Blob.id)
_SOME_PARTS = select(Blob.part, Blob.content).where(
    Blob.id == bindparam("id"), Blob.part >= bindparam("start"), Blob.part < bindparam("end")
)


def store(database: Database, connection: Connection, values: Sequence[Packed]) -> list[int]:
    """Insert values within the connection's transaction, and return their ids."""
    if not values:
        return []
    ids = sorted(connection.scalars(_NEW_IDS, {"count": len(values)}))
    rows: list[tuple[int, int, bytes]] = []

    def insert_rows() -> None:
        database.bulk_insert(connection, Blob, {name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)})
        rows.clear()

    for blob_id, value in zip(ids, values, strict=True):
        for part, start in enumerate(range(0, len(value), PART_BYTES)):
            rows.append((blob_id, part, value[start : start + PART_BYTES]))
            if len(rows) == _PARTS_AT_ONCE:
                insert_rows()
    insert_rows()
    return ids


def _among(ids: Collection[int]) -> dict[str, object]:
    return {"first": min(ids), "last": max(ids), "ids": list(ids)}


def sizes(database: Database, ids: Collection[int]) -> dict[int, int]:
    """About how many bytes each value takes while it is packed."""
    with database.read() as connection:
        found = {blob_id: parts * PART_BYTES for blob_id, parts in connection.execute(_COUNTS, _among(ids))}
    if len(found) < len(set(ids)):
        raise NotFound(_GONE)
    return found


def read_all(database: Database, ids: Collection[int]) -> dict[int, Packed]:
    """Several values with one query. They are all in memory at once."""
    with database.read() as connection:
        rows = sorted(connection.execute(_PARTS, _among(ids)), key=itemgetter(0, 1))
    parts: dict[int, list[bytes]] = {blob_id: [] for blob_id in ids}
    for blob_id, _, content in rows:
        parts[blob_id].append(content)
    if not all(parts.values()):
        raise NotFound(_GONE)
    return {blob_id: Packed(b"".join(each)) for blob_id, each in parts.items()}


def read(database: Database, blob_id: int) -> Packed:
    return read_all(database, [blob_id])[blob_id]


def stream(database: Database, blob_id: int) -> Iterator[bytes]:
    """A value, unpacked, in pieces of at most a megabyte. No connection is held between them."""
    unpacker, start = isal_zlib.decompressobj(), 0
    while not unpacker.eof:
        with database.read() as connection:
            wanted = {"id": blob_id, "start": start, "end": start + _PARTS_AT_ONCE // 4}
            rows = sorted(connection.execute(_SOME_PARTS, wanted), key=itemgetter(0))
        if not rows:
            raise NotFound(_GONE)
        start += len(rows)
        packed = b"".join(content for _, content in rows)
        while piece := unpacker.decompress(packed, 2**20):
            yield piece
            packed = unpacker.unconsumed_tail


def remove(database: Database, connection: Connection, ids: Select[*tuple[int | None]] | Collection[int]) -> None:
    """Delete the values that a query, or a short list, names."""
    database.make_room_to_delete(connection)
    connection.execute(delete(Blob).where(Blob.id.in_(ids)))
