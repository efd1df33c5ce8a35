"""Kill the server and the workers again and again during uploads, and check that no accepted upload is lost."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field

import httpx
import psutil
from sacrebleu import BLEU, CHRF
from sqlalchemy import func, select

from leaderboard.db import Database
from leaderboard.db.models import Job, Prediction, Result, Submission, Upload
from tests.deployment import Deployment, Service, deployed
from tests.servers import wait_for

TEAMS = 4
DEFINITION = """slug = "faults"
[[tasks]]
slug = "text"
type = "generation"
gold = "gold.txt"
metrics = ["bleu", "chrf"]
"""
_WORDS = [first + second for first in ("ka", "lo", "mi", "nu", "pe", "ri") for second in ("ban", "dor", "fel", "gum")]
GOLD = [" ".join(random.Random(number).choices(_WORDS, k=12)) for number in range(100)]


def output(system: str) -> list[str]:
    chance = random.Random(system)
    return [
        " ".join(word if chance.random() < 0.8 else chance.choice(_WORDS) for word in line.split()) for line in GOLD
    ]


@dataclass
class Outcome:
    accepted: dict[int, str] = field(default_factory=dict)
    """Each submission that got 202, to its system."""
    kills: Counter[str] = field(default_factory=Counter)
    stored: int = 0
    seconds_to_finish: float = 0
    problems: list[str] = field(default_factory=list)


def _send(site: Deployment, team: int, token: str, done: threading.Event, outcome: Outcome) -> None:
    number = 0
    while not done.wait(0.3):
        system = f"run-{team}-{number}"
        try:
            response = site.upload("faults", system, "\n".join(output(system)).encode(), token)
        except httpx.TransportError:
            continue  # as a person would, send it again; it may or may not have been stored
        number += 1
        if response.status_code == 202:
            outcome.accepted[response.json()[0]["id"]] = system
        else:
            outcome.problems.append(f"{system} got {response.status_code}")


def _kill(site: Deployment, target: str, service: Service, chance: random.Random, outcome: Outcome) -> None:
    """Once work has resumed since the last kill, so that each one lands among uploads and jobs."""
    before = len(outcome.accepted)
    wait_for(lambda: len(outcome.accepted) > before, "an upload")
    if target != "server" or not site.redis:
        wait_for(lambda: service.said("job finished"), f"a job to be scored after {outcome.kills.total()} kills")
    time.sleep(chance.uniform(0, 0.3))
    if target == "scoring process":
        with suppress(psutil.NoSuchProcess):
            chance.choice(wait_for(service.scorers, "a scoring process")).kill()
    else:
        service.kill()
        service.start()
        service.wait_until_ready()
    outcome.kills[target] += 1


def _verify(site: Deployment, outcome: Outcome) -> None:
    """From the rows themselves, since the API would hide a result that was recorded twice."""
    with closing(Database(site.location)) as database, database.read() as connection:
        systems = {row.id: row.system for row in connection.execute(select(Submission.id, Submission.system))}
        results = connection.execute(select(Result.submission_id, Result.metric, Result.public)).all()
        counts = [connection.scalar(select(func.count()).select_from(model)) for model in (Upload, Prediction, Job)]
    outcome.stored = len(systems)
    if counts != [len(systems), len(systems), 0] or len(set(systems.values())) != len(systems):
        outcome.problems.append(f"{len(systems)} submissions, but these uploads, predictions and jobs: {counts}")
    outcome.problems += [f"{name} was lost" for at, name in outcome.accepted.items() if systems.get(at) != name]
    for name, metric in (("bleu", BLEU(references=[GOLD])), ("chrf", CHRF(references=[GOLD]))):
        for submission_id, system in systems.items():
            found = [row.public for row in results if (row.submission_id, row.metric) == (submission_id, name)]
            expected = metric.corpus_score(output(system), None).score
            if len(found) != 1 or abs(found[0] - expected) > 1e-9:
                outcome.problems.append(f"{system} has {name} {found}, not {expected}")


def run(mode: str, kills: int, settings: dict[str, str] | None = None) -> Outcome:
    outcome, done, chance = Outcome(), threading.Event(), random.Random(8)
    with deployed(mode, {"LEADERBOARD_WORKERS": "2", **(settings or {})}) as site, ThreadPoolExecutor(TEAMS) as pool:
        server = site.server()
        workers = [site.worker("--concurrency", "1") for _ in range(2 if site.redis else 0)]
        for service in site.services:
            service.wait_until_ready()
        site.create({"benchmark.toml": DEFINITION, "gold.txt": "\n".join(GOLD)})
        tokens = [site.team(f"team-{number}") for number in range(TEAMS)]
        senders = [pool.submit(_send, site, team, token, done, outcome) for team, token in enumerate(tokens)]
        targets = [("server", server), ("scoring process", server), ("server", server)]
        if workers:
            targets = [("worker", workers[0]), ("server", server), ("scoring process", workers[1])]
            targets += [("worker", workers[1]), ("server", server)]
        try:
            for number, (target, service) in enumerate(itertools.islice(itertools.cycle(targets), kills)):
                if site.redis and number == kills // 2:
                    site.redis.process.kill()
                    site.redis.process.wait()
                    outcome.kills["broker"] += 1
                    # It stays down through the next kill. A worker that starts meanwhile waits for it.
                    (restart := threading.Timer(3, site.redis.start)).start()
                _kill(site, target, service, chance, outcome)
                if site.redis and number == kills // 2:
                    restart.join()
        finally:
            done.set()
        for sender in senders:
            sender.result()
        began = time.perf_counter()
        wait_for(lambda: site.idle() or time.sleep(0.2), "the queue to drain", 300)
        outcome.seconds_to_finish = time.perf_counter() - began
        site.close()
        _verify(site, outcome)
    return outcome
