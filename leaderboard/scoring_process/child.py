"""The work of a scoring process, which never opens the database."""

import io
import math
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO, cast

from cachetools import LRUCache

import scoring
from leaderboard.packing import pack, unpack_predictions
from leaderboard.scoring_process import custom
from leaderboard.scoring_process.stop_signals import StopSignals
from leaderboard.scoring_process.work import Call, Computed, MetricFailed, SplitScore, Wanted, Work
from scoring import bootstrap


class Computer:
    """Scores work, keeping the references of recent gold versions prepared."""

    def __init__(self, scorers_kept: int) -> None:
        self._scorers: LRUCache[tuple[str, str, str], scoring.Scorer] = LRUCache(scorers_kept)

    def compute(
        self, work: Work, references: Callable[[str], Sequence[Any]], progress: Callable[[float], None]
    ) -> list[Computed]:
        stored = unpack_predictions(work.predictions)
        predictions = {split.name: [stored[at] for at in split.places.tolist()] for split in work.splits}
        if work.program:
            with custom.importable(work.program):
                return custom.compute(work, work.program, references, predictions)
        computed = []
        for wanted in work.metrics:
            try:
                computed.append(self._metric(work, wanted, references, predictions, progress))
            except scoring.TemporarilyUnavailable:
                raise
            except MemoryError:
                raise MetricFailed(f"{wanted.spec} ran out of memory") from None
            except (Exception, SystemExit) as error:
                cause = str(error) if isinstance(error, scoring.ScoringError) else f"{type(error).__name__}: {error}"
                raise MetricFailed(f"{wanted.spec} failed: {cause}") from error
        return computed

    def _metric(
        self,
        work: Work,
        wanted: Wanted,
        references: Callable[[str], Sequence[Any]],
        predictions: Mapping[str, Sequence[Any]],
        progress: Callable[[float], None],
    ) -> Computed:
        metric = scoring.metric(
            wanted.spec,
            language=wanted.language,
            gold_labels=True,
            labels=wanted.labels,
            origin=wanted.origin,
            chosen=dict(wanted.chosen),
        )
        scores, signatures = {}, []
        for split in work.splits:
            if (scorer := self._scorers.get(key := (work.gold, wanted.key, split.name))) is None:
                scorer = self._scorers[key] = metric.prepare(references(split.name))
            statistics = scorer.statistics(predictions[split.name], lambda done, total: progress(done / max(total, 1)))
            kept = None if metric.statistics_are_copies else pack(statistics.to_bytes())
            try:
                value = metric.reduce(statistics)
            except scoring.UndefinedScore:
                scores[split.name] = SplitScore(None, b"", kept)
            else:
                if not math.isfinite(value):
                    raise scoring.ScoringError(f"its score is {value}")
                samples = b""
                if split.seed is not None:
                    resamples = bootstrap.resamples(len(statistics), split.seed, split.groups)
                    samples = bootstrap.as_bytes(bootstrap.samples(metric, statistics, resamples))
                scores[split.name] = SplitScore(value, samples, kept)
            signatures.append(scorer.signature)
        return Computed(wanted.key, signatures[0], scores, work.resampled_by)


def _called(call: Call, ask: Callable[[Any], Any], progress: Callable[[float], None]) -> Any:
    try:
        return call.function(ask, progress) if call.talks else call.function()
    except Exception as error:
        raise MetricFailed(f"{type(error).__name__}: {error}") from error


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def serve(requests: BinaryIO, replies: BinaryIO, scorers_kept: int, signals: StopSignals) -> None:
    """Both pipes lead to the parent alone, which is why pickle is safe on them."""

    def say(kind: str, value: object = None) -> None:
        pickle.dump((kind, value), replies)
        replies.flush()

    def references(split: str) -> Any:
        say("references", split)
        return pickle.load(requests)

    computer = Computer(scorers_kept)
    say("ready")
    while True:
        try:
            work = pickle.load(requests)
        except EOFError:
            return
        signals.received = False
        try:
            if isinstance(work, Call):
                say("done", _called(work, references, lambda share: say("progress", share)))
            else:
                say("done", computer.compute(work, references, lambda share: say("progress", share)))
        except scoring.TemporarilyUnavailable as cause:
            say("later", str(cause))
        except MetricFailed as failure:
            if signals.received:  # the same signal has ended the programs that the metric started
                say("later", "the scoring process was told to stop")
            else:
                say("failed", (type(failure), str(failure), failure.detail))


def main() -> None:
    signals = StopSignals()
    if sys.platform != "win32":
        os.nice(5)  # on a busy machine, uploads and readers come first
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a plug-in prints must not land among the replies
    # What is printed goes to the log in whole lines, and at once, since a scorer's process is killed after its job.
    for stream in (sys.stdout, sys.stderr):
        cast(io.TextIOWrapper, stream).reconfigure(
            encoding="utf-8", errors="backslashreplace", line_buffering=True, write_through=False
        )
    serve(sys.stdin.buffer, replies, int(sys.argv[1]), signals)
