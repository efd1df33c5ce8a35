"""Deadline night on loopback: 50 teams send 500 WMT22 files at once while 20 readers refresh the board."""

import argparse
import itertools
import os
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException

import httpx
import numpy as np
import psutil
from sacrebleu import BLEU, CHRF

from bench import stopwatch
from tests.deployment import MODES, Deployment, deployed, missing
from tests.servers import wait_for

TEAMS, FILES, READERS, YARDSTICK_FILES = 50, 500, 20, 50
WMT = stopwatch.SHARED_DATA / "wmt22" / "de-en"
DEFINITION = """slug = "rush"
[[tasks]]
slug = "de-en"
type = "generation"
language = "en"
gold = ["ref.A.txt", "ref.B.txt"]
metrics = ["bleu", "chrf"]
"""
BOARDS = ("/benchmarks/rush/tasks/de-en", "/api/v1/benchmarks/rush/board")


def _lines(content: bytes) -> list[str]:
    return content.decode().removesuffix("\n").split("\n")


def outputs() -> list[bytes]:
    """Each file mixes two real systems line by line, since a repeated file would not be scored again."""
    systems = [_lines(path.read_bytes()) for path in sorted((WMT / "systems").iterdir())]
    chance = random.Random(8)
    mixes = (zip(*chance.sample(systems, 2), strict=True) for _ in range(FILES))
    return ["".join(f"{chance.choice(pair)}\n" for pair in aggregate).encode() for aggregate in mixes]


def yardstick(files: list[bytes]) -> tuple[float, list[dict[str, float]]]:
    """sacreBLEU at its best: in one process, with the references prepared once."""
    began = time.perf_counter()
    references = [_lines((WMT / name).read_bytes()) for name in ("ref.A.txt", "ref.B.txt")]
    metrics = {"bleu": BLEU(references=references), "chrf": CHRF(references=references)}
    scores = [{name: each.corpus_score(_lines(file), None).score for name, each in metrics.items()} for file in files]
    return time.perf_counter() - began, scores


@dataclass
class Measured:
    statuses: Counter[int] = field(default_factory=Counter)
    """Of uploads and reads. 0 is no answer."""
    reads: list[float] = field(default_factory=list)
    memory: int = 0
    accepted_in: float = 0
    drained_in: float = 0
    scores: dict[str, dict[str, float]] = field(default_factory=dict)


def _read(site: Deployment, number: int, done: threading.Event) -> list[tuple[int, float]]:
    """Half the readers take the page and half its JSON, over a client light enough not to be what is measured."""
    connection, seen = HTTPConnection("127.0.0.1", site.port, timeout=120), []
    pause = number / READERS
    while not done.wait(pause):
        began, status = time.perf_counter(), 0
        with suppress(OSError, HTTPException):
            connection.request("GET", BOARDS[number % 2])
            with connection.getresponse() as response:
                response.read()
                status = response.status
        seen.append((status, time.perf_counter() - began))
        pause = max(0, 1 - seen[-1][1])
    connection.close()
    return seen


def _peak_memory(site: Deployment, done: threading.Event) -> int:
    """Proportional set size where the system has it: PostgreSQL's processes all map the same buffers."""
    peak = 0
    while not done.wait(1):
        total = 0
        for process in site.processes():
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
        peak = max(peak, total)
    return peak


def _send(site: Deployment, team: int, token: str, files: list[bytes]) -> list[int]:
    statuses = []
    for number in range(team, len(files), TEAMS):
        try:
            statuses.append(site.upload("rush", f"run-{number}", files[number], token).status_code)
        except httpx.HTTPError:
            statuses.append(0)
    return statuses


def rush(mode: str, workers: int | None, files: list[bytes]) -> Measured:
    measured, done = Measured(), threading.Event()
    with (
        deployed(mode, {"LEADERBOARD_WORKERS": str(workers or "")}) as site,
        ThreadPoolExecutor(TEAMS + READERS + 1) as pool,
    ):
        site.server()
        if mode == "cluster":
            site.worker()
        for service in site.services:
            service.wait_until_ready()
        site.create({"benchmark.toml": DEFINITION, **{path.name: path.read_bytes() for path in WMT.glob("ref.*")}})
        tokens = [site.team(f"team-{number}") for number in range(TEAMS)]
        try:
            memory = pool.submit(_peak_memory, site, done)
            readers = [pool.submit(_read, site, number, done) for number in range(READERS)]
            began = time.perf_counter()
            senders = [pool.submit(_send, site, team, token, files) for team, token in enumerate(tokens)]
            measured.statuses.update(itertools.chain.from_iterable(sender.result() for sender in senders))
            measured.accepted_in = time.perf_counter() - began
            wait_for(lambda: site.idle() or time.sleep(0.25), "the queue to drain", 900)
            measured.drained_in = time.perf_counter() - began
        finally:
            done.set()
        measured.memory = memory.result()
        for status, seconds in itertools.chain.from_iterable(reader.result() for reader in readers):
            measured.statuses[status] += 1
            measured.reads.append(seconds)
        listed = site.api("GET", "benchmarks/rush/submissions")
        measured.scores = {each["system"]: each["scores"] for each in listed if each["status"] == "scored"}
    return measured


def report(name: str, measured: Measured, their_seconds: float, their_scores: list[dict[str, float]]) -> bool:
    """Returns whether every answer was right. As in the other benchmarks, a missed speed is only printed."""
    errors = sum(count for status, count in measured.statuses.items() if status not in (200, 202))
    wrong = sum(
        any(abs(measured.scores.get(f"run-{number}", {}).get(key, -1) - value) > 1e-9 for key, value in theirs.items())
        for number, theirs in enumerate(their_scores)
    )
    median, p95 = np.percentile(measured.reads, [50, 95])
    print(f"{name}: all accepted after {measured.accepted_in:.1f} s; median read {median * 1000:.0f} ms", flush=True)
    scored = f"{len(measured.scores)}; {wrong} unlike sacreBLEU"
    sound = stopwatch.line("  errors", f"{errors} in {measured.statuses.total()} requests", "0", not errors)
    sound &= stopwatch.line("  scored", scored, f"{FILES}; 0", len(measured.scores) == FILES and not wrong)
    stopwatch.report_limit("  readers' p95", taken=float(p95), limit=0.25)
    race = f"  {FILES} drained vs sacreBLEU on {YARDSTICK_FILES}"
    stopwatch.report(race, ours=measured.drained_in, theirs=their_seconds, target=1)
    stopwatch.line(
        "  memory of all processes", f"{measured.memory / 1e6:.0f} MB", "under 1.5 GB", measured.memory < 1.5e9
    )
    return sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=MODES, action="append", help="by default both")
    parser.add_argument("--workers", type=int, choices=range(1, 9), help="by default the site's own")
    options = parser.parse_args()
    if not WMT.exists():
        stopwatch.skip("deadline rush", "../shared/data/wmt22 is absent")
        return 0
    print(f"deadline rush on {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}", flush=True)
    files = outputs()
    theirs = yardstick(files[:YARDSTICK_FILES])
    sound = []
    for mode in options.mode or MODES:
        if reason := missing(mode):
            stopwatch.skip(mode, reason)
            continue
        sound.append(report(mode, rush(mode, options.workers, files), *theirs))
    return 0 if all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())
