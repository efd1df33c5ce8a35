import io
import shutil
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import select

from leaderboard.db import Database, backups
from leaderboard.db.models import Base
from leaderboard.errors import Conflict, Invalid
from tests.commands import Commands
from tests.harness import GOLD, Harness, wrong_on
from tests.releases import sample


def contents(database):
    with database.read() as connection:
        tables = Base.metadata.sorted_tables
        return {table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in tables}


def saved(site, path):
    path.write_bytes(site.request("GET", "/api/v1/backup").data)
    return path


@pytest.mark.long
def test_duckdb_to_postgres_and_back_keeps_every_board(tmp_path, empty_duckdb, postgres, processes, monkeypatch):
    monkeypatch.setattr(backups, "WIDE_ROWS", 20)
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    with closing(Database(shutil.copy(empty_duckdb, tmp_path / "first.duckdb"))) as database:
        site = Harness(database, processes)
        sample.populate(site)
        rows, boards, backup = contents(database), sample.boards(site), saved(site, tmp_path / "backup.zip")
    for location in (postgres.create(), tmp_path / "second.duckdb"):
        with closing(Database(location)) as database:
            backups.restore(database, backup)
            site = Harness(database, processes)
            assert contents(database) == rows
            assert sample.boards(site) == boards
            saved(site, backup)
            site.clock.advance(days=1)
            added = site.submit(sample.LABELS, "newcomer", task="labels")
            assert added == len(rows["submissions"]) + 1
            assert site.get(f"submissions/{added}")["status"] == "scored"


def test_a_backup_is_of_one_moment_and_for_admins_only(site, tmp_path, empty_duckdb):
    site.create()
    site.submit(GOLD)
    site.request("GET", "/api/v1/backup", None, 401)
    site.request("GET", "/api/v1/backup", site.team("blue"), 403)
    before, pieces = contents(site.site.database), backups.dump(site.site.database)
    first = next(pieces)
    site.submit(wrong_on(1), "meanwhile")
    (tmp_path / "backup.zip").write_bytes(b"".join([first, *pieces]))
    with closing(Database(shutil.copy(empty_duckdb, tmp_path / "restored.duckdb"))) as restored:
        backups.restore(restored, tmp_path / "backup.zip")
        assert contents(restored) == before


def edited(content, member, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.startswith(member) else old.read(name))
    return out.getvalue()


def test_a_refused_restore_changes_nothing(site, tmp_path):
    database, path = site.site.database, tmp_path / "backup.zip"
    whole, before = saved(site, path).read_bytes(), contents(database)
    newer = edited(whole, "manifest", lambda text: text.replace(b'"schema_version": "', b'"schema_version": "9'))
    for content, refusal, cause in [
        (whole[:-30], Invalid, "not a whole backup"),
        (edited(whole, "settings", lambda part: part[:50]), Invalid, "not a whole backup"),
        (newer, Conflict, "backup was written by a newer release"),
    ]:
        path.write_bytes(content)
        with pytest.raises(refusal, match=cause):
            backups.restore(database, path)
        assert contents(database) == before
    site.create()
    path.write_bytes(whole)
    with pytest.raises(Conflict, match="already holds a site"):
        backups.restore(database, path)
    assert site.board()["revision"] == 1


@pytest.mark.long
def test_the_commands_back_up_a_running_server(deployment, tmp_path):
    deployment.make_admin()
    deployment.server().wait_until_ready()
    deployment.create_topics()
    live, new, file = Commands("--data", deployment.data), Commands("--data", tmp_path / "new"), tmp_path / "site.zip"
    live.run("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    assert "is being served" in live.run("restore", file, status=1).stderr
    assert "no site" in new.run("backup", file, status=1).stderr
    assert "is not a backup" in live.run("backup", deployment.data / "leaderboard.duckdb", status=1).stderr
    new.run("restore", file)
    assert new.json("board", "topics") == live.json("board", "topics")
    assert new.run("backup", file).stderr.count("\n") == 1


def test_no_empty_site_is_backed_up_in_the_place_of_one_on_postgres(deployment, postgres, tmp_path):
    deployment.settings["LEADERBOARD_DATABASE_URL"] = postgres.create()
    server, commands, file = deployment.server().wait_until_ready(), Commands("--data", deployment.data), tmp_path / "a"
    commands.run("backup", file)
    whole = file.read_bytes()
    server.stop()
    assert "is in PostgreSQL" in commands.run("backup", file, status=1).stderr
    assert (file.read_bytes(), list(deployment.data.glob("*.duckdb"))) == (whole, [])
