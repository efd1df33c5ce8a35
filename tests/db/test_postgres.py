"""What only a shared database can suffer: a writer that freezes, and a failover that goes back in time."""

from contextlib import closing, suppress

import psycopg
import pytest
from sqlalchemy import delete, insert, select

from leaderboard.db import Database, postgres
from leaderboard.db.models import Base, Upload
from leaderboard.db.outages import Outage
from tests.harness import GOLD, wrong_on

pytestmark = pytest.mark.parametrize("location", ["postgres"], indirect=True)


@pytest.mark.parametrize("copying", [False, True], ids=["between statements", "within one"])
def test_a_frozen_writer_is_cut_off(database, location, monkeypatch, copying):
    monkeypatch.setattr(postgres, "FROZEN_SECONDS", 1)
    with closing(Database(location)) as other:
        with pytest.raises(Outage), database.write() as frozen:
            frozen.execute(insert(Upload).values(name="lost", content=b""))
            if copying:
                frozen.connection.driver_connection.pgconn.exec_(b"COPY uploads FROM STDIN")
            with other.write() as connection:
                connection.execute(insert(Upload).values(name="kept", content=b""))
            with suppress(psycopg.Error):
                frozen.connection.driver_connection.pgconn.put_copy_end()
        with other.read() as connection:
            assert connection.scalars(select(Upload.name)).all() == ["kept"]


def test_a_database_that_goes_back_in_time_is_read_afresh(site):
    site.create()
    site.submit(wrong_on(1), "kept")
    database, tables = site.site.database, Base.metadata.sorted_tables
    with database.read() as connection:
        replica = {table: connection.execute(select(table)).mappings().all() for table in tables}
    site.submit(GOLD, "lost")
    assert len(site.ranks()) == 2
    with database.write() as connection:
        for table in reversed(tables):
            connection.execute(delete(table))
        for table in (table for table in tables if replica[table]):
            connection.execute(insert(table), [dict(row) for row in replica[table]])
    site.submit(wrong_on(4), "lost")
    assert site.ranks() == [(1, "kept", 0.9), (2, "lost", 0.6)]
