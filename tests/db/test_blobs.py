"""Large values: how they are stored, and that a site which holds many of them keeps working."""

import hashlib
import json
import os
import random
import resource
import shutil
from contextlib import closing

import pytest
from sqlalchemy import func, select, text

from leaderboard.db import Database, blobs, duck, health
from leaderboard.db.models import PART_BYTES, Blob, Evidence, Upload
from leaderboard.errors import NotFound
from leaderboard.packing import pack, pack_predictions, unpack, unpack_predictions
from tests.harness import GOLD, Harness, lines

on_duckdb = pytest.mark.parametrize("location", ["duckdb"], indirect=True)


def store(database, *values):
    with database.write() as connection:
        return blobs.store(database, connection, list(map(pack, values)))


def one(database, query):
    with database.read() as connection:
        return connection.scalar(query)


def test_values_of_every_size_come_back_whole_and_in_small_pieces(database):
    chance = random.Random(0)
    values = [b"", b"\0", chance.randbytes(PART_BYTES), chance.randbytes(5_000_000), b"same" * 3_000_000]
    ids = store(database, *values)
    assert [unpack(each) for each in blobs.read_all(database, ids).values()] == values
    for blob_id, value in zip(ids, values, strict=True):
        pieces = list(blobs.stream(database, blob_id))
        assert b"".join(pieces) == value
        assert max(map(len, pieces), default=0) <= 2**20
    assert one(database, select(func.max(func.octet_length(Blob.content)))) == PART_BYTES


def test_a_value_that_is_deleted_while_it_is_streamed_does_not_pass_for_whole(database):
    [blob_id] = store(database, os.urandom(3_000_000))
    pieces = blobs.stream(database, blob_id)
    next(pieces)
    with database.write() as connection:
        blobs.remove(database, connection, [blob_id])
    with pytest.raises(NotFound):
        list(pieces)


@pytest.mark.parametrize("count", [0, 1, 1000, 2001])
def test_predictions_keep_the_digest_that_earlier_uploads_have(count):
    predictions = [["a", "b\n", at / 4] for at in range(count)]
    packed, digest = pack_predictions(predictions)
    assert unpack_predictions(packed) == predictions
    assert digest == hashlib.sha256(json.dumps(predictions).encode()).hexdigest()


def test_duckdb_stores_several_times_its_memory(tmp_path, empty_duckdb, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_DATABASE_MEMORY_MB", "64")
    value = os.urandom(9 * 2**20)
    with closing(Database(shutil.copy(empty_duckdb, tmp_path / "site.duckdb"))) as database:
        ids = [store(database, value)[0] for _ in range(16)]
        assert unpack(blobs.read(database, ids[7])) == value
        assert not database.writes_failed
        assert database.path.stat().st_size < 1.3 * 16 * len(value)


def test_deleting_a_benchmark_leaves_none_of_its_values_and_all_of_another_s(site):
    site.create({"train.txt": b"a\n"}, slug="kept", files_for_teams=["train.txt"])
    kept = site.submit(GOLD, benchmark="kept")
    before = one(site.site.database, select(func.count(Blob.id)))
    site.create({"train.txt": b"a\n"}, files_for_teams=["train.txt"])
    site.submit(GOLD)
    site.api("DELETE", "benchmarks/topics", query_string={"confirm": "topics"})
    assert one(site.site.database, select(func.count(Blob.id))) == before
    assert site.request("GET", f"/api/v1/submissions/{kept}/file").data == lines(GOLD)
    assert site.request("GET", "/api/v1/benchmarks/kept/files/train.txt").data == b"a\n"


@pytest.mark.long
@pytest.mark.parametrize("location", ["postgres"], indirect=True)
def test_a_benchmark_with_more_uploads_than_a_statement_takes_parameters_is_deleted(site):
    site.create()
    site.submit(GOLD)
    with site.site.database.write() as connection:
        connection.execute(text("INSERT INTO uploads SELECT n, 'run', 0 FROM generate_series(2, 66000) n"))
        copied = "benchmark_id, revision, task, team_id, system, baseline, submitted_at, charge, digest, description, "
        copied += "paper_url, code_url, notes"
        connection.execute(
            text(
                f"INSERT INTO submissions (id, upload_id, {copied}) "
                f"SELECT n, n, {copied} FROM submissions, generate_series(2, 66000) n"
            )
        )
    site.api("DELETE", "benchmarks/topics", query_string={"confirm": "topics"})
    assert one(site.site.database, select(func.count(Upload.id))) == 0


@on_duckdb
def test_the_space_of_deleted_values_comes_back_at_the_next_start(location, monkeypatch):
    monkeypatch.setattr(duck, "LEAST_WASTE", 2**20)
    with closing(Database(location)) as database:
        values = [os.urandom(100_000) for _ in range(200)]
        ids = store(database, *values)
    full = location.stat().st_size
    with closing(Database(location)) as database, database.write() as connection:
        blobs.remove(database, connection, [each for each in ids if each % 10])
    (left_by_a_crash := location.with_suffix(".duckdb.part")).write_bytes(b"half")
    with closing(Database(location)) as database:
        assert location.stat().st_size < full / 3
        assert location.stat().st_mode & 0o777 == 0o600
        assert not left_by_a_crash.exists()
        assert [unpack(each) for each in blobs.read_all(database, ids[9::10]).values()] == values[9::10]
        assert store(database, b"next") == [ids[-1] + 1]


@on_duckdb
def test_deleted_rows_in_more_row_groups_than_the_memory_holds_stop_nothing(location, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_DATABASE_MEMORY_MB", "64")
    rows, every_group = 400 * 2048, select(Blob.id).where(Blob.id % 2048 == -7)
    with closing(Database(location)) as database, database.write() as connection:
        connection.execute(text(f"INSERT INTO blobs SELECT -n, 0, 'x' FROM range({rows}) numbers(n)"))
    with closing(Database(location)) as database, database.write() as connection:
        blobs.remove(database, connection, every_group)
    with closing(Database(location)) as database:
        assert one(database, select(func.count(Blob.id))) == rows - 400
        assert unpack(blobs.read(database, store(database, b"next")[0])) == b"next"


def test_a_healthy_site_deletes_no_rows_to_show_it(site_on_duckdb):
    for _ in range(2):
        health.Health(site_on_duckdb.site.database).check()
    stored_and_deleted = text("SELECT estimated_size FROM duckdb_tables() WHERE table_name = 'blobs'")
    assert one(site_on_duckdb.site.database, stored_and_deleted) == 0


@on_duckdb
def test_statistics_that_would_only_copy_the_gold_and_the_predictions_are_not_stored(site):
    numbers = {"slug": "numbers", "type": "regression", "gold": "numbers.txt", "metrics": ["rmse", "kendall"]}
    site.create({"numbers.txt": lines([0.5, 1.5, 4.0])}, tasks=[{"metrics": ["f1_macro", "kappa"]}, numbers])
    site.submit(GOLD, task="test")
    site.submit([0.25, 1.0, 3.0], task="numbers")
    with site.site.database.read() as connection:
        assert connection.scalars(select(Evidence.blob_id)).all() == [None] * 4


def test_health_fails_with_the_cause_for_as_long_as_uploads_do(tmp_path, empty_duckdb, processes, monkeypatch):
    monkeypatch.setattr(health, "TRUSTED_SECONDS", 3600)
    with closing(Database(shutil.copy(empty_duckdb, tmp_path / "site.duckdb"))) as database:
        site = Harness(database, processes)
        site.create()
        site.request("GET", "/healthz")
        large = "label,reason\n" + "".join(f"{label},{os.urandom(20_000).hex()}\n" for label in GOLD)
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, limits[1]))
        try:
            site.upload(large.encode(), name="run.csv", status=503)
            site.upload(GOLD)  # a small write still fits
            assert "disk is full" in site.request("GET", "/healthz", status=503).json["detail"]
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        site.request("GET", "/healthz")
        site.upload(large.encode(), name="run.csv", system="large")


def test_health_notices_a_read_only_database_before_any_upload_does(postgres, empty_postgres, processes):
    url = postgres.create(empty_postgres)
    with closing(Database(url)) as database:
        site = Harness(database, processes)
        postgres.execute(f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_read_only = on")
        database.engine.dispose()
        assert "takes no writes" in site.request("GET", "/healthz", status=503).json["detail"]
