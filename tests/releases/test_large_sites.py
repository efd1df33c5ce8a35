"""A site of an earlier release that has outgrown DuckDB's memory is upgraded whole, also if that is cut short."""

import gzip
import io
import json
import random
import shutil
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow
import pytest
from pyarrow import parquet
from sqlalchemy import select

from leaderboard.db import Database, backups, blobs
from leaderboard.db.models import Evidence, Upload
from leaderboard.packing import unpack

HERE = Path(__file__).parent
MEMORY_MB, VALUES, SIZE = 64, 18, 4 * 2**20
IDS = range(1000, 1000 + VALUES)
KILLED = """
import os, pathlib, sys
from leaderboard.db import Database, duck

owner, name, calls = {"duck": duck, "File": duck.File, "os": os}[sys.argv[2]], sys.argv[3], int(sys.argv[4])
real = getattr(owner, name)

def dying(*arguments):
    global calls
    calls -= 1
    if not calls:
        os.kill(os.getpid(), 9)
    return real(*arguments)

setattr(owner, name, dying)
Database(pathlib.Path(sys.argv[1]))
"""


def value(number):
    return random.Random(number).randbytes(SIZE)


def overgrown(release, path):
    """Its uploads and its statistics are each more than the memory, and the last ones are only in its log."""
    path.write_bytes(gzip.decompress((HERE / release / "leaderboard.duckdb.gz").read_bytes()))
    with duckdb.connect(path, config={"wal_autocheckpoint": "1TB"}) as old:
        old.execute("PRAGMA disable_checkpoint_on_shutdown")
        for number in IDS:
            old.execute("INSERT INTO uploads VALUES (?, 'run', ?)", [number, zlib.compress(value(number), 0)])
            columns = "result_id, split, samples, statistics"
            old.execute(f"INSERT INTO evidence ({columns}) VALUES (?, 'public', '', ?)", [number, value(-number)])
            if number == IDS[-3]:
                old.execute("CHECKPOINT")


def assert_whole(database):
    with database.read() as connection:
        uploads = dict(connection.execute(select(Upload.id, Upload.blob_id).where(Upload.id >= IDS[0])).all())
        statistics = dict(connection.execute(select(Evidence.result_id, Evidence.blob_id)).all())
    assert sorted(uploads) == list(IDS)
    for number in IDS:
        assert unpack(blobs.read(database, uploads[number])) == value(number)
        assert number not in statistics or unpack(blobs.read(database, statistics[number])) == value(-number)
    return statistics


@pytest.fixture(autouse=True)
def little_memory(no_settings, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_DATABASE_MEMORY_MB", str(MEMORY_MB))


@pytest.mark.long
def test_a_stuck_site_is_upgraded_through_kills_at_every_stage(tmp_path):
    overgrown("0.1.0", path := tmp_path / "site.duckdb")
    before = path.stat().st_size
    # While it is copied, while values move, after the commit, and as the rewritten file takes its place.
    for stage in (["os", "fsync", "3"], ["duck", "bulk_insert", "20"], ["File", "tidy", "1"], ["os", "fsync", "1"]):
        assert subprocess.run([sys.executable, "-c", KILLED, path, *stage]).returncode == -9
    with closing(Database(path)) as database:
        assert set(IDS) <= set(assert_whole(database))
    assert path.stat().st_size < 1.5 * before
    with duckdb.connect(tmp_path / "site.schema-0001.duckdb", read_only=True) as kept:
        assert kept.sql(f"SELECT count(*) FROM uploads WHERE id >= {IDS[0]}").fetchall() == [(VALUES,)]


def test_a_backup_with_more_in_large_rows_than_the_memory_restores(tmp_path, empty_duckdb):
    with zipfile.ZipFile(HERE / "0.2.0" / "backup.zip") as old, zipfile.ZipFile(tmp_path / "large.zip", "w") as large:
        manifest = json.loads(old.read("manifest.json"))
        for part in manifest["parts"]:
            large.writestr(part["member"], old.read(part["member"]))
        for number in IDS:
            row = {"id": [number], "name": ["run"], "content": [zlib.compress(value(number), 0)]}
            parquet.write_table(pyarrow.table(row), content := io.BytesIO())
            large.writestr(f"uploads/{number}.parquet", content.getvalue())
            manifest["parts"].append({"table": "uploads", "member": f"uploads/{number}.parquet"})
        large.writestr("manifest.json", json.dumps(manifest))
    with closing(Database(shutil.copy(empty_duckdb, tmp_path / "site.duckdb"))) as database:
        backups.restore(database, tmp_path / "large.zip")
        assert_whole(database)
