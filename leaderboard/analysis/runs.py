"""What the analysis is given, and how it reads one submission at a time, so that no more than one is in memory."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from leaderboard.benchmarks.record.rules import Column
from leaderboard.packing import Packed, unpack_predictions
from leaderboard.standings.item_work import Loaded, Source
from leaderboard.tasks import TaskType
from scoring.arrays import Floats, Ints


class Run(NamedTuple):
    submission: int
    team: int
    blob_id: int
    """Of its predictions."""
    order: Ints | None
    """Where each item is among those, if they were made for a gold version with other items."""
    statistics: Mapping[str, Source]
    """By split."""


class Job(NamedTuple):
    task_type: TaskType
    column: Column
    references: Sequence[Any]
    splits: Mapping[str, Ints]
    """Each one's places among the items."""
    runs: Sequence[Run]
    """The board's systems, best first, and then the other uploads, which are only searched for copies."""
    systems: int
    best_score: float | None
    """An answer with this item score is right, whatever its type makes of it."""


class _Fetched(dict[int, Packed]):
    """Stays empty: a value is fetched each time that it is asked for."""

    def __init__(self, fetch: Callable[[int], Packed]) -> None:
        self._fetch = fetch

    def __missing__(self, blob_id: int) -> Packed:
        return self._fetch(blob_id)


class Reader:
    def __init__(self, job: Job, fetch: Callable[[int], Packed]) -> None:
        self._job, self._fetch = job, fetch
        self._loaded = {
            split: Loaded(_Fetched(fetch), [job.references[at] for at in places.tolist()])
            for split, places in job.splits.items()
        }

    def predictions(self, run: Run) -> list[Any]:
        stored = unpack_predictions(self._fetch(run.blob_id))
        return stored if run.order is None else [stored[at] for at in run.order.tolist()]

    def item_scores(self, run: Run) -> Floats:
        """(items,), in the metric's direction. They are NaN if it gives single items none."""
        column, scores = self._job.column, np.empty(len(self._job.references))
        for split, places in self._job.splits.items():
            scores[places] = column.metric().item_scores(self._loaded[split].statistics(column, run.statistics[split]))
        return scores

    def references(self, split: str) -> Sequence[Any]:
        return self._loaded[split].references
