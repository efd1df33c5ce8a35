"""A whole site as one file, which either database can write and read.

A backup is a zip of Parquet parts, each some rows of one table, and a manifest that names the schema's version.
Restoring builds that version's schema, loads the rows, and then migrates, so every later release can read it.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pyarrow
from pyarrow import parquet
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, DateTime, LargeBinary, Table, func, select, type_coerce
from sqlalchemy import Sequence as Counter
from sqlalchemy.schema import CreateSequence, DropSequence

from leaderboard.db import Database, migrate
from leaderboard.db.models import Base, Benchmark, Moment, Team, Token, User
from leaderboard.errors import Conflict, Invalid

_MANIFEST = "manifest.json"
_PART_ROWS = 50_000
PART_BYTES = 16 * 2**20
_NAME = re.compile(r"[a-z][a-z0-9_]*")


class Part(BaseModel):
    table: str
    member: str


class Manifest(BaseModel):
    format: Literal["eval-leaderboard backup"] = "eval-leaderboard backup"
    version: int = 1
    """Of this layout."""
    schema_version: str
    numbered: list[str]
    """The tables whose ids come from a sequence."""
    parts: list[Part] = []
    """In an order that satisfies foreign keys."""


def _batches(connection: Connection, table: Table) -> Iterator[Sequence[Any]]:
    columns = [type_coerce(each, DateTime) if isinstance(each.type, Moment) else each for each in table.columns]
    blobs = [func.octet_length(each) for each in table.columns if isinstance(each.type, LargeBinary)]
    if not blobs:
        yield from connection.execute(select(*columns).execution_options(yield_per=_PART_ROWS)).partitions()
        return
    # One row may be a whole upload, so these tables are cut by size.
    key = table.primary_key.columns[0]
    sizes = connection.execute(select(key, func.sum(sum(blobs[1:], blobs[0]))).group_by(key).order_by(key)).all()
    first, held = None, 0
    for last, size in sizes:
        first, held = last if first is None else first, held + size
        if held >= PART_BYTES or last == sizes[-1][0]:
            yield connection.execute(select(*columns).where(key.between(first, last))).all()
            first, held = None, 0


class _Pipe(io.RawIOBase):
    """Holds what the zip has written until it is taken."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: Any) -> int:
        self._written.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        taken, self._written = self._written, []
        return b"".join(taken)


def dump(database: Database) -> Iterator[bytes]:
    """The backup, piece by piece. The manifest comes last, so one that was cut short cannot pass for whole."""
    pipe, tables = _Pipe(), Base.metadata.sorted_tables
    with database.snapshot() as connection, zipfile.ZipFile(pipe, "w") as archive:
        manifest = Manifest(
            schema_version=str(migrate.stored_version(connection)),
            numbered=[table.name for table in tables if "id" in table.columns],
        )
        for table in tables:
            for number, rows in enumerate(_batches(connection, table), 1):
                part, content = Part(table=table.name, member=f"{table.name}/{number:05}.parquet"), io.BytesIO()
                columns = dict(zip(table.columns.keys(), map(list, zip(*rows, strict=True)), strict=True))
                parquet.write_table(pyarrow.table(columns), content, compression="zstd", write_statistics=False)
                archive.writestr(part.member, content.getvalue())
                manifest.parts.append(part)
                yield pipe.take()
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
    yield pipe.take()


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValidationError, pyarrow.ArrowException):
        raise Invalid(f"{path} is not a whole backup made by `leaderboard backup`; it may be damaged") from None


def check(path: Path) -> Manifest:
    """Read a backup through. One that is damaged, or from a later release, is refused."""
    with _reading(path) as archive:
        manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
        if manifest.version != 1:
            raise Conflict(f"{path} was written by a newer release; upgrade eval-leaderboard to restore it")
        migrate.is_current(manifest.schema_version, "backup")
        if archive.testzip() or {part.member for part in manifest.parts} - set(archive.namelist()):
            raise zipfile.BadZipFile
        return manifest


def _plain(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise KeyError(name)
    return name


def restore(database: Database, path: Path) -> None:
    """Fill an empty database, in one transaction."""
    manifest = check(path)
    with _reading(path) as archive, database.write() as connection:
        # A site that was only started has its cookie key and a link for the first admin, and loses nothing else.
        if any(connection.scalar(select(model.id).limit(1)) for model in (Benchmark, Team, User, Token)):
            raise Conflict("this database already holds a site; restore into a new --data folder or an empty database")
        Base.metadata.drop_all(connection, checkfirst=False)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        migrate.upgrade(connection, manifest.schema_version)
        for part in manifest.parts:
            rows = parquet.ParquetFile(pyarrow.BufferReader(archive.read(part.member))).read().to_pydict()
            database.bulk_insert(connection, _plain(part.table), {_plain(name): rows[name] for name in rows})
        for table in map(_plain, manifest.numbered):
            last = connection.exec_driver_sql(f'SELECT max(id) FROM "{table}"').scalar() or 0
            # DuckDB cannot move a sequence.
            connection.execute(DropSequence(Counter(f"{table}_id_seq")))
            connection.execute(CreateSequence(Counter(f"{table}_id_seq", start=last + 1)))
    database.migrate()
