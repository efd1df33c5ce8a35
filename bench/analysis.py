"""The analysis of many systems, as `leaderboard analyse` runs it: `python -m bench.analysis`."""

import json
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import insert

from bench import stopwatch
from leaderboard.accounts.viewer import ADMIN
from leaderboard.benchmarks.changes import creation
from leaderboard.benchmarks.definitions import parsing
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.site import Site
from leaderboard.cli.local import location
from leaderboard.db import Database, blobs, models
from leaderboard.files import Upload
from leaderboard.scoring_process.child import Computer
from leaderboard.submissions import accept, storage
from leaderboard.worker.work import work_for
from tests.deployment import COMMAND
from tests.harness import lines, toml

SYSTEMS, ITEMS = 200, 100_000
LABELS = np.array([f"topic_{at}" for at in range(10)], object)


def runs_on(gold, draw):
    """Items differ in how hard they are, and each has a favourite wrong label. The last system copies the first."""
    hardness, favourite = draw.beta(0.5, 1.5, len(gold)), draw.integers(len(LABELS), size=len(gold))

    def run():
        wrong = np.where(draw.random(len(gold)) < 0.5, favourite, draw.integers(len(LABELS), size=len(gold)))
        return np.where(draw.random(len(gold)) < hardness * draw.uniform(0.7, 1.5), wrong, gold)

    yield (first := run())
    yield from (run() for _ in range(SYSTEMS - 2))
    yield first


def fill(site, items):
    """A team for each system. They are really scored, but with no bootstrap, which the analysis does not use."""
    draw = np.random.default_rng(0)
    gold = draw.integers(len(LABELS), size=items)
    text = toml(tasks=[{"metrics": ["accuracy"]}])
    creation.create(site, ADMIN, Bundle(parsing.parse(text.encode()), {"gold.txt": lines(LABELS[gold])}))
    today, computer, upload = site.today("topics"), Computer(1), Upload("run.txt", b"").as_file()
    task, version = today.rules.task(None), today.gold("test")
    stored = items_of(site, task, version)
    for number, run in enumerate(runs_on(gold, draw)):
        predictions = storage.StoredPredictions.of(LABELS[run].tolist(), version.id, upload)
        work = work_for("gold", stored, predictions.content, stored.places_among(stored), task.columns)
        [result] = computer.compute(work, stored.references_in, print)
        file, score = storage.StoredFile.of(upload), result.splits["public"]
        new = storage.NewSubmission("test", None, f"system-{number}", site.clock(), file=file, predictions=predictions)
        with site.change("topics", "import") as change:
            submission = storage.store(change, new, accept.team_for(change, ADMIN, None, new), "organiser")
            row = {"gold_id": version.id, "metric": result.key, "signature": result.signature, "public": score.value}
            added = insert(models.Result).values(submission_id=submission, **row, **change.stamp)
            result_id = change.connection.scalar(added.returning(models.Result.id))
            [blob_id] = blobs.store(site.database, change.connection, [score.statistics])
            evidence = {"result_id": result_id, "split": "public", "samples": b"", "blob_id": blob_id}
            change.connection.execute(insert(models.Evidence).values(evidence))


def analysed(folder):
    """The command's seconds, and the most memory that it and its children had together."""
    with tempfile.TemporaryFile() as printed:
        began, peak = time.perf_counter(), 0
        arguments = [COMMAND, "--data", folder, "analyse", "topics", "--format", "json"]
        command = psutil.Popen(arguments, stdout=printed, stdin=subprocess.DEVNULL)
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (command, *command.children())))
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        printed.seek(0)
        pairs = [(each["first"], each["second"]) for each in json.load(printed)["copies"]]
    if pairs != [("system-0", f"system-{SYSTEMS - 1}")]:
        raise SystemExit(f"the copy is not the only pair: {pairs}")
    return seconds, peak


def measured(items):
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(location(Path(folder)))) as database:
            fill(Site(database), items)
        return analysed(folder), analysed(folder)[0]


def main():
    (seconds, peak), again = measured(ITEMS)
    stopwatch.report_limit(f"analysing {SYSTEMS} systems on {ITEMS:,} items", taken=seconds, limit=30)
    stopwatch.line("its memory", f"{peak / 1e6:.0f} MB", "under 1 GB", peak < 1e9)
    stopwatch.report_limit("the same command again", taken=again, limit=5)
    (longer, larger), _ = measured(10 * ITEMS)
    for name, ratio, figure in (
        ("time", longer / seconds, f"{longer:.0f} s"),
        ("memory", larger / peak, f"{larger / 1e6:.0f} MB"),
    ):
        stopwatch.line(f"ten times the items: {name}", f"{figure}, {ratio:.1f} times", "about 10", ratio <= 12)


if __name__ == "__main__":
    main()
