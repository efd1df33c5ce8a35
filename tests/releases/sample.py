"""A small site with one of everything. `python -m tests.releases.sample` saves it as this release's fixture."""

import gzip
import json
import random
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import select

from leaderboard.accounts import passwords, teams, tokens, users
from leaderboard.db import Database, backups
from leaderboard.db.models import Revision
from leaderboard.scoring_process.parent import ScoringProcess
from leaderboard.submissions.jobs import QUEUES
from tests.harness import Harness, lines, wrong_on
from tests.releases.interface import interface

PASSWORD = "a fixture's password"
LABELS = list("abc" * 16)
_WORDS = ["a", "the", "heron", "otter", "crosses", "watches", "river", "bridge", "slowly", "again"]
TEXTS = [" ".join(random.Random(number).choices(_WORDS, k=8)) for number in range(12)]


def populate(site):
    """Returns the tokens that it made."""
    labelling = {"slug": "labels", "private": 0.5}
    writing = {"slug": "texts", "type": "generation", "gold": "texts.txt", "metrics": ["bleu", "chrf"]}
    files = {"gold.txt": lines(LABELS), "texts.txt": lines(TEXTS)}
    site.create(files, tasks=[labelling, writing], tracks=["closed", "open"])
    blue = site.team("Blå")
    with site.site.database.write() as connection:
        user_id = users.create(connection, "ada", passwords.hashed(PASSWORD), site.clock()).id
        teams.join(connection, teams.create(connection, "Green", site.clock()), user_id)
        ada = tokens.issue(connection, "laptop", site.clock(), user_id=user_id)
    for errors, (token, system, track) in enumerate([(blue, "tall", "closed"), (ada, "wide", "open")], 1):
        site.submit(wrong_on(5 * errors, LABELS), system, token, task="labels", track=track)
        site.submit([text.replace(_WORDS[errors], "one") for text in TEXTS], system, token, task="texts", track=track)
    regretted = site.submit(wrong_on(30, LABELS), "tall", blue, task="labels")
    site.api("DELETE", f"submissions/{regretted}", blue)
    site.revise(wrong_on(2, LABELS), task="labels", reason="two wrong labels")
    site.drain()
    site.import_table("task,system,metric,value,source\nlabels,from a paper,accuracy,0.5,A made-up paper\n")
    site.api("POST", "benchmarks/topics/reveal")
    site.upload(wrong_on(1, LABELS), blue, system="still queued", task="labels")
    return {"team Blå": blue, "ada": ada}


def boards(site):
    """Every board at every revision."""
    with site.site.database.read() as connection:
        revisions = sorted(connection.scalars(select(Revision.revision)))
    views = [{}, {"task": "texts"}, {"task": "labels", "split": "public"}, {"task": "labels", "split": "private"}]
    return [[view | {"revision": at}, site.board(revision=at, **view)] for at in revisions for view in views]


def main():
    target = Path(__file__).with_name(version("eval-leaderboard"))
    target.mkdir()  # a release's fixture is never made again
    processes = {queue: ScoringProcess(queue) for queue in QUEUES}
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(path := Path(folder) / "site.duckdb")) as database:
            site = Harness(database, processes)
            expected = {"tokens": populate(site), "boards": boards(site)}
            (target / "backup.zip").write_bytes(b"".join(backups.dump(database)))
        (target / "leaderboard.duckdb.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    (target / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))
    (target / "interface.txt").write_bytes(lines(interface()))
    for process in processes.values():
        process.stop()


if __name__ == "__main__":
    main()
