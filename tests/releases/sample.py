"""A small site with one of everything. `python -m tests.releases.sample` saves it as this release's fixture."""

import gzip
import json
import os
import random
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from leaderboard.accounts import passwords, teams, tokens, users
from leaderboard.db import Database, backups
from leaderboard.scoring_process.parent import ScoringProcess
from leaderboard.submissions.jobs import QUEUES
from tests.harness import Harness, lines, wrong_on
from tests.prerequisites import ROOT
from tests.releases.interface import documented, interface
from tests.tasks.test_every_type import KINDS, records

PASSWORD = "a fixture's password"
LABELS = list("abc" * 16)
_WORDS = ["a", "the", "heron", "otter", "crosses", "watches", "river", "bridge", "slowly", "again"]
TRAINING_DATA = b"a\nb\n"
ANNOUNCEMENT = "Send **three** seeds."
REGRESSION = (
    {"type": "regression", "metrics": ["rmse", "spearman"]},
    lambda chance: {"target": round(chance.random(), 3)},
    lambda gold, skill, chance: {"prediction": skill * gold["target"] + (1 - skill) * chance.random()},
)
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
    populate_with_other_types(site, blue)
    populate_with_seeds(site, blue)
    site.upload(wrong_on(1, LABELS), blue, system="still queued", task="labels")
    return {"team Blå": blue, "ada": ada}


def populate_with_other_types(site, token):
    """A task of each type that came after the first three, with fields, terms and a file; and a draft."""
    chance = random.Random(0)
    kinds = {name.replace(" ", "-"): kind for name, kind in KINDS.items()} | {"regression": REGRESSION}
    golds = {name: [make_gold(chance) for _ in range(40)] for name, (_, make_gold, _) in kinds.items()}
    files = {
        f"{name}.jsonl": records(row | {"doc": f"d{at // 4}", "domain": "ab"[at % 2]} for at, row in enumerate(gold))
        for name, gold in golds.items()
    }
    files |= {"score.py": (ROOT / "examples/custom-scorer/score.py").read_bytes(), "train.txt": TRAINING_DATA}
    shared = {"slices": ["domain"], "resample_by": "doc"}
    tasks = [
        keys | shared | {"slug": name, "gold": f"{name}.jsonl", "overall": name in ("binary", "tagging")}
        for name, (keys, _, _) in kinds.items()
    ]
    rules = {"fields": [{"name": "params", "type": "number"}], "terms": "Be fair.", "files_for_teams": ["train.txt"]}
    site.create(files, slug="before", tasks=tasks, **rules)
    site.api("PATCH", "benchmarks/before", json={"slug": "others"})
    site.api("POST", "benchmarks/others/terms", token)
    for name, (_, _, predict) in kinds.items():
        for system, skill in (("tall", 0.6), ("wide", 0.3)):
            run = records(predict(each, skill, chance) for each in golds[name])
            site.submit(run, system, token, benchmark="others", task=name, name="run.jsonl", params=str(skill))
    site.create(slug="unfinished", draft=True)


def populate_with_seeds(site, token):
    """Means of uploads and a group of tasks, with an announcement and one team's extension."""
    tasks = [{"slug": "first", "group": "pair"}, {"slug": "second", "group": "pair"}, {"slug": "alone"}]
    site.create(slug="seeds", counts="mean", closes="2025-04-01", tasks=tasks)
    for task in ("first", "second", "alone"):
        for errors in (1, 2, 4):
            site.submit(wrong_on(errors), "tall", token, benchmark="seeds", task=task)
    site.api("POST", "benchmarks/seeds/announcements", json={"text": ANNOUNCEMENT})
    site.api("PUT", "benchmarks/seeds/deadline", json={"team": "Blå", "task": "alone", "closes": "2025-04-02"})


def boards(site):
    """The first benchmark's boards at every revision, and the others' at their last."""
    topics, others = site.site.today("topics"), site.site.today("others")
    views = [{}, {"task": "texts"}, {"task": "labels", "split": "public"}, {"task": "labels", "split": "private"}]
    views = [view | {"revision": at} for at in range(1, topics.revision + 1) for view in views]
    latest = {"benchmark": "before", "revision": others.revision}
    views += [latest, latest | {"where": "params<0.5"}]
    views += [
        latest | {"task": task.slug} | more for task in others.rules.tasks for more in ({}, {"slice": "domain=a"})
    ]
    seeds = {"benchmark": "seeds", "revision": site.site.today("seeds").revision}
    views += [seeds, seeds | {"group": "pair"}, seeds | {"task": "alone"}]
    return [[view, site.board(**view)] for view in views]


def main():
    target = Path(__file__).with_name(version("eval-leaderboard"))
    target.mkdir()  # a release's fixture is never made again
    os.environ["LEADERBOARD_ALLOW_SCORERS"] = "true"
    processes = {queue: ScoringProcess(queue) for queue in QUEUES}
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(path := Path(folder) / "site.duckdb")) as database:
            site = Harness(database, processes)
            expected = {"tokens": populate(site), "boards": boards(site)}
            (target / "backup.zip").write_bytes(b"".join(backups.dump(database)))
        (target / "leaderboard.duckdb.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    (target / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))
    target.with_name("interface.txt").write_bytes(lines(documented(interface(), ROOT / "docs")))
    for process in processes.values():
        process.stop()


if __name__ == "__main__":
    main()
