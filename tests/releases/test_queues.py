"""Which queue scores a metric, whatever an earlier release stored about it."""

import gzip
import json
from contextlib import closing
from pathlib import Path

import duckdb

from leaderboard.db import Database
from tests.harness import Harness
from tests.releases.sample import TEXTS

STORED_AS_SLOW = {"ter:no_punct=true": "built-in", "ter": "plug-in", "bertscore": "built-in"}


def upgraded_with(specs, path):
    """The sample site of release 0.2.0, in which the task "texts" also has these metrics."""
    path.write_bytes(gzip.decompress((Path(__file__).parent / "0.2.0/leaderboard.duckdb.gz").read_bytes()))
    with duckdb.connect(path) as old:
        query = "SELECT id, value FROM events WHERE kind = 'rules' AND value LIKE '%\"texts\"%'"
        for event_id, stored in old.execute(query).fetchall():
            columns = (rules := json.loads(stored))["tasks"][1]["columns"]
            columns += [columns[0] | {"spec": spec, "origin": STORED_AS_SLOW[spec], "slow": True} for spec in specs]
            old.execute("UPDATE events SET value = ? WHERE id = ?", [json.dumps(rules), event_id])
    return closing(Database(path))


def test_ter_that_was_stored_as_slow_is_scored_on_the_fast_queue(tmp_path, processes):
    with upgraded_with(["ter:no_punct=true"], tmp_path / "site.duckdb") as database:
        site = Harness(database, processes)
        [sent] = site.upload(TEXTS, system="late", task="texts")
        assert not site.step("slow")
        site.drain()
        assert site.get(f"submissions/{sent['id']}")["scores"]["ter:no_punct=true"] == 0


def test_a_plug_in_of_the_same_name_and_a_model_stay_slow(tmp_path, processes):
    with upgraded_with(["ter", "bertscore"], tmp_path / "site.duckdb") as database:
        columns = Harness(database, processes).site.today("topics").rules.task("texts").columns
    assert [column.spec for column in columns if column.slow] == ["ter", "bertscore"]
