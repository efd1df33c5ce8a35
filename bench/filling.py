"""A DuckDB site as it fills, on default settings: `python -m bench.filling [gigabytes] [regression] [views]`."""

import base64
import os
import string
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

from bench import stopwatch
from tests.deployment import COMMAND, deployed
from tests.harness import lines, toml
from tests.servers import wait_for

GIGABYTES, ITEMS = 5, 100_000
DRAW = np.random.default_rng(0)
WORDS = np.array(["".join(DRAW.choice(list(string.ascii_lowercase), 6)) for _ in range(3000)])


def numbers(values):
    return lines(f"{value:.6f}" for value in values.tolist())


def sentences(count):
    return lines(map(" ".join, WORDS[DRAW.zipf(1.3, (count, 20)) % len(WORDS)].tolist()))


def essays(count):
    """Random letters, which are the worst case: they hardly compress, and are stored as file and as predictions."""
    return b"".join(base64.b64encode(DRAW.bytes(1350)) + b"\n" for _ in range(count))


def drain(site):
    wait_for(lambda: site.idle() or time.sleep(0.1), "the queue to drain", 3600)


def send(site, benchmark, system, content, name="run.txt"):
    sent = {"files": {"file": (name, content)}, "data": {"system": system}, "timeout": 900}
    return site.api("POST", f"benchmarks/{benchmark}/submissions", **sent)[0]["id"]


def peak_memory(pid):
    """Linux counts it, in kB."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1000


def report_memory(name, peak):
    stopwatch.line(name, f"{peak / 1e6:.0f} MB", "under 1 GB", peak < 1e9)


def memory_of_command(*arguments):
    process, peak = psutil.Popen([COMMAND, *map(str, arguments)]), 0
    while process.poll() is None:
        if process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"leaderboard {arguments[2]} failed")
    return peak


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def report_scored(site, benchmarks, expected):
    found = Counter(each["status"] for slug in benchmarks for each in site.api("GET", f"benchmarks/{slug}/submissions"))
    if not stopwatch.line("  scored", f"{found['scored']:,}", f"{expected:,}", found == {"scored": expected}):
        raise SystemExit(f"not every upload was scored: {dict(found)}")


def gigabytes(site):
    """Four benchmarks in turn, whose uploads have 9 MB, 0.9 MB, 0.2 MB and 60 lines."""
    kinds = {
        "essays": ({"type": "generation", "metrics": ["wer"]}, lambda: essays(5000)),
        "numbers": ({"type": "regression", "metrics": ["rmse", "mae"]}, lambda: numbers(DRAW.random(ITEMS))),
        "sentences": ({"type": "generation", "metrics": ["bleu", "chrf"]}, lambda: sentences(1500)),
        "labels": ({}, lambda: lines(DRAW.choice(list("abc"), 60))),
    }
    for slug, (task, make) in kinds.items():
        site.create({"benchmark.toml": toml(slug, [task]), "gold.txt": make()})
    server = site.services[0]
    web, sent, count, hundreds = psutil.Process(server.process.pid), 0, 0, []
    while sent < GIGABYTES * 10**9:
        files = [(slug, make()) for _ in range(25) for slug, (_, make) in kinds.items()]
        began, written = time.perf_counter(), web.io_counters().write_chars
        for at, (slug, content) in enumerate(files):
            send(site, slug, f"run-{(count + at) % 200}", content)
        drain(site)
        hundreds.append((time.perf_counter() - began, web.io_counters().write_chars - written))
        sent, count = sent + sum(len(content) for _, content in files), count + len(files)
    print(f"{count:,} uploads of {sent / 1e9:.2f} GB; each hundred took", *(f"{each:.0f}" for each, _ in hundreds), "s")
    print("  and wrote", *(f"{each / 1e9:.1f}" for _, each in hundreds), "GB, to its files, pipes and sockets")
    report_scored(site, kinds, count)
    for name, first, last in zip(("time", "bytes written"), hundreds[0], hundreds[-1], strict=True):
        stopwatch.line(f"  last hundred vs first, {name}", f"{last / first:.2f}x", "under 1.3x", last <= 1.3 * first)
    report_memory("  web process", peak_memory(web.pid))
    full = size_of(site.data)
    stopwatch.line("  folder vs uploads", f"{full / sent:.2f}x", "under 2.5x", full < 2.5 * sent)

    backup = site.folder / "backup.zip"
    report_memory("  backup, the command", memory_of_command("--data", site.data, "backup", backup))
    report_memory("  backup, the web process", peak_memory(web.pid))
    report_memory("  restore", memory_of_command("--data", site.folder / "restored", "restore", backup))
    site.request("DELETE", "benchmarks/essays", params={"confirm": "essays"}).raise_for_status()
    server.stop()
    server.start()
    taken = stopwatch.seconds(server.wait_until_ready)
    left = size_of(site.data) / full
    measured = f"{left:.0%} left; start {taken:.0f} s"
    stopwatch.line("  after deleting 89% of the uploads' bytes", measured, "under 15%", left < 0.15)


def regression(site):
    gold = DRAW.random(ITEMS)
    site.create(
        {
            "benchmark.toml": toml("numbers", [{"type": "regression", "metrics": ["rmse", "mae", "pearson"]}]),
            "gold.txt": numbers(gold),
        }
    )
    began = time.perf_counter()
    for at in range(2000):
        send(site, "numbers", f"run-{at}", numbers(gold + DRAW.normal(0, 0.1, ITEMS)))
    drain(site)
    print(f"2,000 uploads to a regression task of {ITEMS:,} items took {time.perf_counter() - began:.0f} s")
    report_scored(site, ["numbers"], 2000)
    report_memory("  web process", peak_memory(site.services[0].process.pid))


def _probabilities(site):
    classes, gold = [f"c{at}" for at in range(100)], DRAW.integers(100, size=ITEMS).tolist()
    task = {"type": "probabilities", "gold": "gold.csv", "slices": ["part"]}
    rows = lines(["id,label,part", *(f"{at},c{label},{'ab'[at % 2]}" for at, label in enumerate(gold))])
    site.create({"benchmark.toml": toml("probabilities", [task]), "gold.csv": rows})
    for system, skill in (("a", 3), ("b", 2)):
        scores = DRAW.random((ITEMS, 100))
        scores[np.arange(ITEMS), gold] *= skill
        table = (scores / scores.sum(axis=1, keepdims=True)).round(6)
        rows = (f"{at}," + ",".join(map(str, row.tolist())) for at, row in enumerate(table))
        yield send(site, "probabilities", system, lines(["id," + ",".join(classes), *rows]), "run.csv")


def _tagging(site):
    tags = np.array(["O"] * 12 + ["B-PER", "B-LOC", "B-ORG"])

    def sentences_of_tags():
        return map(" ".join, tags[DRAW.integers(len(tags), size=(5 * ITEMS, 14))].tolist())

    task = {"type": "tagging", "gold": "gold.csv", "metrics": ["span_f1"], "slices": ["part"]}
    rows = lines(["id,tags,part", *(f"{at},{each},{'ab'[at % 2]}" for at, each in enumerate(sentences_of_tags()))])
    site.create({"benchmark.toml": toml("tagging", [task]), "gold.csv": rows})
    for system in "ab":
        rows = (f"{at},{each}" for at, each in enumerate(sentences_of_tags()))
        yield send(site, "tagging", system, lines(["id,prediction", *rows]), "run.csv")


def views(site):
    """Probabilities of 100,000 items and 100 classes, and 500,000 tagged sentences."""
    headers = {"Authorization": f"Bearer {site.admin}"}

    def seconds(address):
        return stopwatch.seconds(lambda: site.http.get(address, headers=headers).raise_for_status())

    for slug, fill in (("probabilities", _probabilities), ("tagging", _tagging)):
        submission, _ = fill(site)
        drain(site)
        pages = {
            "report": f"/submissions/{submission}",
            "comparison": f"/benchmarks/{slug}/compare?first=a&second=b",
            "slice": f"/benchmarks/{slug}?slice=part%3Da",
        }
        for name, address in pages.items():
            began, others = time.perf_counter(), [0.0]
            while site.http.get(address, headers=headers).raise_for_status().status_code == 202:
                others.append(seconds(f"/benchmarks/{slug}"))
            print(
                f"{slug}, {name}: {time.perf_counter() - began:.0f} s at first; the board {max(others):.2f} s meanwhile"
            )
            stopwatch.report_limit("  a second view", taken=seconds(address), limit=0.3)
    report_memory("  web process", peak_memory(site.services[0].process.pid))


PARTS = {"gigabytes": gigabytes, "regression": regression, "views": views}

if __name__ == "__main__":
    print(f"a filling site on {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}", flush=True)
    for part in sys.argv[1:] or PARTS:
        with deployed("embedded") as deployment:
            deployment.server().wait_until_ready()
            PARTS[part](deployment)
