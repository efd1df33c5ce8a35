"""A shuffled CSV of a million labels, from disk to macro-F1: `python -m bench.files`.

Each side is a whole process, as a user would run it. The pandas side also times its own work without its imports, and
`leaderboard score`, start-up included, is compared with that too.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench import stopwatch

ITEMS = 1_000_000
MEMORY_LIMIT = 10**9

OURS = "from leaderboard.cli import main; main()"
THEIRS = """
import json, sys, time
import pandas
from sklearn.metrics import f1_score

start = time.perf_counter()
merged = pandas.read_csv(sys.argv[1]).merge(pandas.read_csv(sys.argv[2]), on="id")
value = f1_score(merged["label_x"], merged["label_y"], average="macro")
print(json.dumps({"value": value, "seconds": time.perf_counter() - start}))
"""
# The ids, the labels, and how many runs to take the best of. scikit-learn takes many seconds over text labels.
CASES = {
    "text labels": ("item-{:07d}", "topic_{}", 1),
    "integer labels": ("{}", "{}", 3),
}


def write_files(folder, id_format, label_format):
    random = np.random.default_rng(0)
    gold = random.integers(20, size=ITEMS)
    predicted = np.where(random.random(ITEMS) < 0.8, gold, random.integers(20, size=ITEMS))
    row = f"{id_format},{label_format}\n"
    paths = [folder / "gold.csv", folder / "run.csv"]
    for path, labels, order in zip(
        paths, (gold, predicted), (np.arange(ITEMS), random.permutation(ITEMS)), strict=True
    ):
        with path.open("w") as file:
            file.write("id,label\n")
            file.writelines(map(row.format, order, labels[order]))
    return list(map(str, paths))


def run(code, *arguments):
    """The process's JSON output, seconds and peak memory in bytes."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", code, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        output, errors = child.stdout.read(), child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(errors.decode())
    return json.loads(output), time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def case(name, id_format, label_format, repeats):
    with tempfile.TemporaryDirectory() as folder:
        gold, submission = write_files(Path(folder), id_format, label_format)
        command = ("score", "--gold", gold, "-m", "f1_macro", "--format", "json", submission)
        ours, theirs = zip(*((run(OURS, *command), run(THEIRS, gold, submission)) for _ in range(repeats)), strict=True)
    values = ours[0][0][0]["scores"]["f1_macro"], theirs[0][0]["value"]
    if not math.isclose(*values, rel_tol=0, abs_tol=1e-9):
        raise SystemExit(f"{name}: the scores differ: {values}")
    taken, memory = min(seconds for _, seconds, _ in ours), max(peak for *_, peak in ours)
    stopwatch.report(f"1M rows, {name}, vs pandas", ours=taken, theirs=min(run[1] for run in theirs), target=1)
    work = min(output["seconds"] for output, *_ in theirs)
    print(f"  without its imports, pandas takes {work:.2f} s: {work / taken:.1f}x our whole process")
    fits = memory < MEMORY_LIMIT
    print(f"  peak memory {memory / 1e6:.0f} MB, target under 1 GB: {'met' if fits else 'MISSED'}", flush=True)


if __name__ == "__main__":
    for name, formats in CASES.items():
        case(name, *formats)
