"""Call an organiser's scorer, which has Kaggle's form, on a whole split, on its slices and on resamples.

A scorer gives no statistics for single items. So its answers are recorded, and boards look them up.
"""

import hashlib
import json
import math
import numbers
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from leaderboard.packing import pack
from leaderboard.scoring_process.work import Computed, MetricFailed, Part, Program, Rejected, SplitScore, Work
from scoring import Metric, Statistics, bootstrap
from scoring.arrays import Array, Floats, Ints
from scoring.protocol import Progress
from scoring.weights import Weights, Whole

_FILE = "<scorer>"
_MODULE = "organiser_scorer"
MOST_FAILURES = 50
"""Resamples on which a scorer may fail, as AUC does on one class. Each then counts as the score itself."""


def _stopwatch() -> Callable[[], float]:
    """Counts processor time, so that a busy machine costs no row its interval, or a quarter of the time that passes."""
    worked, began = time.thread_time(), time.monotonic()
    return lambda: max(time.thread_time() - worked, (time.monotonic() - began) / 4)


def digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()[:16]


def _key(members: Ints) -> str:
    return hashlib.sha256(np.asarray(members, "<i8").tobytes()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Recorded(Statistics):
    """One metric's answers on a set of items, and then on parts of it. NaN stands for none."""

    kind = "recorded"
    parts: tuple[str, ...]
    sizes: Ints  # (parts,)
    values: Floats  # (parts,)
    samples: Floats  # (parts, 1000)

    def __len__(self) -> int:
        return int(self.sizes[0])

    def _take(self, indices: Ints) -> "Recorded":
        known = (key := _key(indices)) in self.parts
        at, blank = [self.parts.index(key) if known else 0], 0 if known else np.nan
        return Recorded((key,), np.array([len(indices)]), self.values[at] + blank, self.samples[at] + blank)


class RecordedMetric(Metric):
    name = title = "score"
    scale: ClassVar[tuple[float, float] | None] = None
    undefined_when = "the scorer gave no number for these items"

    def measure(self, index: Any, predictions: Any, progress: Progress) -> Array:
        raise NotImplementedError("a scorer runs only in a scoring process")

    def evaluate(self, stats: Statistics, weights: Weights) -> Floats:
        assert isinstance(stats, Recorded)
        return stats.values[:1] if isinstance(weights, Whole) else stats.samples[0][np.isfinite(stats.samples[0])]

    def details(self, stats: Statistics) -> dict[str, Any]:
        return {}

    def item_scores(self, stats: Statistics) -> Floats:
        return np.full(len(stats), np.nan)


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise MetricFailed("the scorer ran out of memory") from None
    except (Exception, SystemExit) as error:
        if any(kind.__name__ == "ParticipantVisibleError" for kind in type(error).__mro__):
            raise Rejected(str(error) or "the scorer refused these predictions") from None
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _FILE]
        detail = f"{type(error).__name__}: {error}" + "".join(f" (line {line})" for line in lines[-1:])
        raise MetricFailed("the organisers' scorer met an error, which only they can see", detail) from None


@contextmanager
def importable(program: Program) -> Iterator[None]:
    """Where `multiprocessing` does not fork, as on macOS and from Python 3.14, its workers import the scorer anew."""
    with TemporaryDirectory() as folder:
        Path(folder, f"{_MODULE}.py").write_text(program.code, encoding="utf-8")
        sys.path.append(folder)
        try:
            yield
        finally:
            sys.path.remove(folder)


class Scorer:
    """The scorer, with one system's predictions beside the gold."""

    def __init__(self, program: Program, references: Sequence[str], predictions: Sequence[str]) -> None:
        import pandas

        self._program, self._frame = program, pandas.DataFrame
        frames = [pandas.DataFrame(list(map(json.loads, rows))) for rows in (references, predictions)]
        ids = frames[0].get(program.id_column)
        self._ids = np.arange(1, len(references) + 1) if ids is None else ids.to_numpy()
        self._sides = [{name: each[name].array for name in each if name != program.id_column} for each in frames]
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        with _running():
            exec(compile(program.code, _FILE, "exec"), vars(module))
        if not callable(function := getattr(module, "score", None)):
            raise MetricFailed("the scorer has no function score(solution, submission, row_id_column_name)")
        self._function: Callable[..., Any] = function

    def answer(self, rows: Ints) -> Any:
        """The rows are in order, and may repeat."""
        column, ids, again = self._program.id_column, self._ids[rows], np.flatnonzero(rows[1:] == rows[:-1]) + 1
        if len(again):
            # An item that is drawn again gets a new id, or a scorer that joins on ids would miscount it.
            ids[again] = self._ids.max() + again if ids.dtype.kind in "iuf" else [f"{ids[at]}#{at}" for at in again]
        sides = ({column: ids.copy(), **{name: cells[rows] for name, cells in side.items()}} for side in self._sides)
        frames = [self._frame(side, copy=False) for side in sides]
        with _running():
            return self._function(*frames, column)

    def scores(self, rows: Ints) -> list[float]:
        """One for each of the program's metrics."""
        answer, names = self.answer(rows), self._program.metrics
        named = answer if isinstance(answer, Mapping) else {names[0]: answer}
        for name in names:
            if name not in named:
                raise MetricFailed(f'the scorer gave no "{name}"; it must return a dict with each of the metrics')
            if not isinstance(named[name], numbers.Real) or isinstance(named[name], bool):
                raise MetricFailed(f"the scorer gave a {type(named[name]).__name__} for {name}, and not a number")
            if not math.isfinite(named[name]):
                raise MetricFailed(f"the scorer gave {'NaN' if math.isnan(named[name]) else 'infinity'} for {name}")
        return [float(named[name]) for name in names]

    def samples(self, part: Part, scores: Floats, seconds: float) -> Floats | None:
        """(metrics, 1000). None as soon as it is plain that they will not all come in time."""
        resamples, spent = bootstrap.resamples(len(part.members), part.seed or 0, part.groups), _stopwatch()
        found, failures = [], 0
        for counts in (row for some in resamples.per_item() for row in some):
            try:
                found.append(self.scores(part.members.repeat(counts.astype(int))))
            except MetricFailed:
                found.append(scores.tolist())
                failures += 1
            needed = spent() * bootstrap.RESAMPLES / len(found) if spent() > 1 else spent()
            if needed > seconds or failures > MOST_FAILURES:
                return None
        return np.array(found).T


def record(program: Program, jobs: Sequence[tuple[Scorer, Sequence[Part]]]) -> list[dict[str, Recorded]]:
    """For each scorer, by metric. A scorer's first part is all its items, and only that must have a score."""
    shapes = [(len(program.metrics), len(parts)) for _, parts in jobs]
    values, samples = ([np.full(shape + more, np.nan) for shape in shapes] for more in ((), (bootstrap.RESAMPLES,)))
    for table, (scorer, parts) in zip(values, jobs, strict=True):
        table[:, 0] = scorer.scores(parts[0].members)
    spent = _stopwatch()
    # The slices' scores come first, then the intervals of whole splits, and those of slices last.
    turns = sorted((at, number) for number, (_, parts) in enumerate(jobs) for at in range(len(parts)))
    for at, number in (turn for turn in turns[len(jobs) :] if spent() < program.seconds):
        with suppress(MetricFailed):
            values[number][:, at] = jobs[number][0].scores(jobs[number][1][at].members)
    for at, number in (turn for turn in turns if spent() < program.seconds):
        scorer, part, scores = jobs[number][0], jobs[number][1][at], values[number][:, at]
        if part.seed is not None and np.isfinite(scores).all():
            samples[number][:, at] = scorer.samples(part, scores, program.seconds - spent())
    return [
        {
            name: Recorded(
                tuple(_key(part.members) for part in parts), np.array([len(part.members) for part in parts]), *own
            )
            for name, *own in zip(program.metrics, values[number], samples[number], strict=True)
        }
        for number, (_, parts) in enumerate(jobs)
    ]


def samples_of(recorded: Recorded, whole: Part) -> bootstrap.Samples:
    """The samples that were recorded on all the items, with their interval."""
    resamples = bootstrap.resamples(len(whole.members), whole.seed or 0, whole.groups)
    return bootstrap.samples(RecordedMetric({}), recorded, resamples)


def signature(program: Program, metric: str) -> str:
    return f"{metric}|scorer={digest(program.code)}|v=1"


def compute(
    work: Work, program: Program, references: Callable[[str], Sequence[Any]], predictions: Mapping[str, Sequence[Any]]
) -> list[Computed]:
    wholes = {split.name: Part(np.arange(len(split.places)), split.seed, split.groups) for split in work.splits}
    jobs = [
        (Scorer(program, references(split.name), predictions[split.name]), [wholes[split.name], *split.slices])
        for split in work.splits
    ]
    by_split = dict(zip((split.name for split in work.splits), record(program, jobs), strict=True))

    def score(split: str, metric: str) -> SplitScore:
        recorded = by_split[split]
        if metric not in recorded:  # it was added after this gold version's scorer was replaced
            return SplitScore(None, b"", pack(next(iter(recorded.values())).take([]).to_bytes()))
        own = recorded[metric]
        samples = b""
        if np.isfinite(own.samples[0]).all():
            samples = bootstrap.as_bytes(samples_of(own, wholes[split]))
        return SplitScore(float(own.values[0]), samples, pack(own.to_bytes()))

    return [
        Computed(
            wanted.key,
            signature(program, wanted.spec),
            {split: score(split, wanted.spec) for split in by_split},
            work.resampled_by,
        )
        for wanted in work.metrics
    ]
