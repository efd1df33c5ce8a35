"""Finding answers in raw outputs against a bare loop, and the memory that importing a large harness log takes."""

import gzip
import json
import random
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import psutil

import scoring
from bench import stopwatch
from leaderboard import files
from leaderboard.tasks import Layout
from scoring.metrics.extracted import judged

MMLU_PRO = stopwatch.SHARED_DATA / "mmlu-pro"
OUTPUTS = MMLU_PRO / "systems" / "Meta-Llama-3-70B.jsonl.gz"
AUTHORS_PATTERN = r"answer is \(?([A-J])\)?"
LOG_BYTES = 500 * 10**6


def upload(path: Path) -> files.Upload:
    return files.Upload(path.name, path.read_bytes())


def race(name: str, layout: Layout, tolerance: float) -> bool:
    """Both sides have the gold at hand, and read the file of outputs."""
    gold = files.read_gold([upload(MMLU_PRO / "gold.csv.gz")], "answers", files.Limits(), layout=layout)
    target, letters = files.Target.of(gold), dict(zip(gold.ids, gold.references, strict=True))
    options = target.task_type().metric_options()

    def ours() -> float:
        [entry] = files.read_submission(upload(OUTPUTS), {"test": target}, "test", files.Limits())
        scorers = [
            scoring.metric(spec, chosen=options).prepare(gold.references) for spec in ("answer_match", "unparsed")
        ]
        scores = [scorer.score(entry.predictions).value for scorer in scorers]
        return scores[0]

    def bare_loop() -> float:
        pattern, right = re.compile(AUTHORS_PATTERN), 0
        with gzip.open(OUTPUTS, "rt", encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                found = pattern.search(record["output"])
                right += bool(found and found[1] == letters[str(record["id"])][0])
        return right / len(letters)

    return stopwatch.race(
        name,
        ours=ours,
        theirs=bare_loop,
        clock=time.process_time,
        tolerance=tolerance,
        target=0.334,
        repeats=9,
        before=judged.cache_clear,
    )


def write_log(folder: Path) -> None:
    """As lm-evaluation-harness writes one. Nearly half of it is outputs, which is close to their limit."""
    chance, stamp = random.Random(0), "2026-01-01T00-00-00.000000"
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(2, 9))) for _ in range(5000)]
    scores = []
    with (folder / f"samples_long_{stamp}.jsonl").open("w") as samples:
        while samples.tell() < LOG_BYTES:
            output, question = (" ".join(chance.choices(words, k=length)) for length in (2000, 50))
            row = {"doc_id": len(scores), "doc": {"question": question}, "target": "1"}
            row |= {"arguments": {"gen_args_0": {"arg_0": question}}, "resps": [[output]], "filtered_resps": [output]}
            scores.append(chance.randint(0, 1))
            samples.write(json.dumps(row | {"filter": "none", "metrics": ["acc"], "acc": scores[-1]}) + "\n")
    results = {"results": {"long": {"acc,none": sum(scores) / len(scores)}}, "configs": {"long": {}}}
    (folder / f"results_{stamp}.json").write_text(json.dumps(results))


def resident_bytes(process: psutil.Process) -> int:
    """With its children's. One that has only just been forked still shows its parent's memory as its own."""
    started = [child for child in process.children(recursive=True) if child.cmdline() != process.cmdline()]
    return sum(each.memory_info().rss for each in (process, *started))


def large_log() -> bool:
    """The command, the site and its scoring processes together, with no server running."""
    with tempfile.TemporaryDirectory() as name:
        logs = Path(name, "logs")
        logs.mkdir()
        write_log(logs)
        command = [Path(sysconfig.get_path("scripts"), "leaderboard"), "--data", Path(name, "site"), "import-logs"]
        began, peak = time.perf_counter(), 0
        process = psutil.Popen([*command, "evals", logs], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                peak = max(peak, resident_bytes(process))
            except psutil.Error:
                continue
            time.sleep(0.02)
    measured = f"{peak / 1e6:,.0f} MB, {time.perf_counter() - began:.0f} s"
    return stopwatch.line("import-logs, a log of 500 MB", measured, "under 1 GB", not process.returncode and peak < 1e9)


def main() -> bool:
    met = []
    if OUTPUTS.exists():
        met.append(race("MMLU-Pro by the usual rule, against a bare loop", Layout(), 0.005))
        by_pattern = Layout(answer_pattern=AUTHORS_PATTERN, answer_position="first")
        met.append(race("MMLU-Pro by its authors' pattern, likewise", by_pattern, 1e-12))
    else:
        stopwatch.skip("MMLU-Pro", f"there is no {OUTPUTS}")
    return all([*met, large_log()])


if __name__ == "__main__":
    sys.exit(not main())
