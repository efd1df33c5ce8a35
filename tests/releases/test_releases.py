"""Every release's database and backup must open whole in every later one."""

import gzip
import json
import re
from contextlib import closing
from pathlib import Path

import pytest

from leaderboard.accounts import passwords, users
from leaderboard.db import Database, backups
from tests.harness import Harness
from tests.prerequisites import ROOT
from tests.releases.interface import interface
from tests.releases.sample import ANNOUNCEMENT, PASSWORD, TRAINING_DATA

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def assert_kept(old, new):
    """A later release may add fields, and a later numpy may round differently."""
    if isinstance(old, dict):
        for key in old.keys() - {"notes"}:
            assert_kept(old[key], new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_kept(*pair)
    else:
        assert new == (pytest.approx(old, rel=1e-9) if isinstance(old, float) else old)


def assert_whole(release, site):
    expected = json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))
    for view, board in expected["boards"]:
        assert_kept(board, site.board(**view))
    for name, token in expected["tokens"].items():
        assert site.get("me", token)["name"] == name
    with site.site.database.read() as connection:
        assert passwords.matches(PASSWORD, users.named(connection, "ada").password_hash)
    topics = site.get("benchmarks/topics", token=None)
    assert (topics["status"], topics["visibility"]) == ("published", "public")
    if release.name != "0.1.0":
        assert (
            site.request("GET", "/api/v1/benchmarks/others/files/train.txt", expected["tokens"]["team Blå"]).data
            == TRAINING_DATA
        )
        site.get("benchmarks/unfinished", token=None, status=404)
    if release.name not in ("0.1.0", "0.2.0"):
        assert [each["text"] for each in site.get("benchmarks/seeds/announcements")] == [ANNOUNCEMENT]
        assert [each["team"] for each in site.get("benchmarks/seeds/extensions")] == ["Blå"]
    # A comparison needs the stored statistics, and the waiting job the stored predictions.
    assert site.get("benchmarks/topics/compare", task="texts", first="tall", second="wide")["difference"] != 0
    site.clock.advance(days=1)
    site.drain()
    assert {each["status"] for each in site.get("benchmarks/topics/submissions")} == {"scored"}


@each_release
def test_its_duckdb_file_opens(release, tmp_path, processes):
    (path := tmp_path / "site.duckdb").write_bytes(gzip.decompress((release / "leaderboard.duckdb.gz").read_bytes()))
    with closing(Database(path)) as database:
        assert_whole(release, Harness(database, processes))


@each_release
def test_its_backup_restores(release, database, processes):
    backups.restore(database, release / "backup.zip")
    assert_whole(release, Harness(database, processes))


def test_what_the_last_manual_showed_is_kept_or_has_its_upgrade_step():
    gone = set(Path(__file__).with_name("interface.txt").read_text().splitlines()) - set(interface())
    newest = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
    breaks = re.findall(r"`([^`]+)`", newest.partition("### Breaks")[2])
    assert sorted(entry for entry in gone if re.split(r"[ .]", entry)[-1] not in breaks) == []
