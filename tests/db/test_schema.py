import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest
from alembic import command
from sqlalchemy import func, insert, inspect, select, text

from leaderboard.db import Database, backups, migrate
from leaderboard.db.models import Base, Setting
from leaderboard.errors import Conflict, Invalid, Unavailable
from tests.harness import GOLD, Harness

LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", {head!r}

def upgrade():
    op.add_column("teams", sa.Column("motto", sa.String))
"""


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Adds a migration to the chain."""

    def install(version):
        folder = shutil.copytree(migrate.folder(), tmp_path / "migrations")
        (folder / "versions" / "later.py").write_text(LATER.format(head=version))
        monkeypatch.setattr(migrate, "folder", lambda: folder)

    return install


def version_of(database):
    with database.read() as connection:
        return migrate.stored_version(connection)


def test_the_migrations_build_what_the_models_describe(database):
    with database.write() as connection:
        config = migrate._config()
        config.attributes["connection"] = connection
        command.check(config)
        assert set(inspect(connection).get_table_names()) == {*Base.metadata.tables, "alembic_version"}


def test_processes_that_start_together_migrate_once(postgres, caplog):
    url = postgres.create()
    caplog.set_level("INFO", "leaderboard.db")
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(Database, [url] * 4))
    assert [record.message for record in caplog.records].count("database migrated") == 1
    assert all(migrate.is_current(version_of(database)) for database in opened)
    for database in opened:
        database.close()


def test_a_newer_database_is_refused_untouched(location):
    with closing(Database(location)) as database:
        with database.write() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        database.close()
        before = database.path and database.path.read_bytes()
        with pytest.raises(Conflict, match=r"newer release .schema 9999."):
            Database(location)
        assert before == (database.path and database.path.read_bytes())
        assert version_of(database) == "9999"


def test_a_duckdb_file_is_copied_before_it_is_migrated(tmp_path, empty_duckdb, next_release):
    path = shutil.copy(empty_duckdb, tmp_path / "site.duckdb")
    with closing(Database(path)) as database, database.write() as connection:
        connection.execute(insert(Setting).values(name="kept", value="yes"))
        old = migrate.stored_version(connection)
    next_release(old)
    with closing(Database(path)) as database:
        assert version_of(database) == "later"
    copy = tmp_path / f"site.schema-{old}.duckdb"
    assert copy.stat().st_mode & 0o777 == 0o600
    with duckdb.connect(copy) as kept:
        assert kept.sql("FROM alembic_version, settings").fetchall() == [(old, "kept", "yes")]


def test_a_later_release_restores_a_backup_through_its_migrations(tmp_path, empty_duckdb, location, next_release):
    with closing(Database(shutil.copy(empty_duckdb, tmp_path / "old.duckdb"))) as old:
        site = Harness(old, {})
        site.create()
        site.upload(GOLD, system="run")
        (tmp_path / "backup.zip").write_bytes(b"".join(backups.dump(old)))
        next_release(version_of(old))
    with closing(Database(location)) as new:
        backups.restore(new, tmp_path / "backup.zip")
        with new.read() as connection:
            assert connection.execute(text("SELECT name, motto FROM teams")).all() == [("run", None)]


def test_a_count_still_holds_when_its_transaction_inserts(database):
    def insert_if_under_five(number):
        with database.write() as connection:
            if connection.scalar(select(func.count(Setting.name))) < 5:
                connection.execute(insert(Setting).values(name=str(number), value=""))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(insert_if_under_five, range(32)))
    with database.read() as connection:
        assert connection.scalar(select(func.count(Setting.name))) == 5


def test_what_cannot_be_opened_is_named(tmp_path, postgres):
    (tmp_path / "text.duckdb").write_text("not a database\n" * 1000)
    with pytest.raises(Unavailable, match=r"cannot open the database: .*not a valid DuckDB"):
        Database(tmp_path / "text.duckdb")
    with pytest.raises(Unavailable, match=r'cannot open the database: .*"absent" does not exist'):
        Database(postgres.url("absent"))
    with pytest.raises(Invalid, match="must look like postgresql://"):
        Database("sqlite:///site.db")
