"""On a quiet site, two scoring processes share a job's metrics, so that a team waits less for its scores."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from leaderboard.scoring_process.parent import ScoringProcess
from leaderboard.scoring_process.work import Computed, Wanted, Work

QUICK_SECONDS = 1.0
"""Only work that last took less than this is shared, since the next upload may be waiting for the helper."""
PATIENCE_SECONDS = 3.0
"""A helper that takes longer all the same is ended."""
_LEAST_SAVING_SECONDS = 0.005

_References = Callable[[str], Sequence[Any]]
_Waiting = Callable[[float | None], None]


class SharingProcess(ScoringProcess):
    def __init__(self, queue_name: str, pool: Sequence[Self]) -> None:
        super().__init__(queue_name)
        self.in_use = threading.Lock()
        """Held by its own thread while that has work, and by a job that it helps."""
        self._pool = pool
        self._seconds: dict[tuple[str, str], float] = {}  # by gold version and metric, of those it has prepared

    def compute(self, work: Work, references: _References, waiting: _Waiting) -> list[Computed]:
        for helper in self._pool:
            if helper is not self and helper.in_use.acquire(blocking=False):
                if theirs := self._share_of(helper, work):
                    return self._with_help(helper, theirs, work, references, waiting)
                helper.in_use.release()
        return self._alone(work, references, waiting)

    def _with_help(
        self, helper: Self, theirs: list[Wanted], work: Work, references: _References, waiting: _Waiting
    ) -> list[Computed]:
        ours = [wanted for wanted in work.metrics if wanted not in theirs]
        with ThreadPoolExecutor(1) as thread:
            helped = thread.submit(helper._help, work._replace(metrics=theirs), references)
            computed = self._alone(work._replace(metrics=ours), references, waiting)
        # Whatever went wrong in the helper is tried again here, where it counts against the job.
        if helped.exception():
            return computed + self._alone(work._replace(metrics=theirs), references, waiting)
        return computed + helped.result()

    def _help(self, work: Work, references: _References) -> list[Computed]:
        deadline = time.monotonic() + PATIENCE_SECONDS

        def waiting(progress: float | None) -> None:
            if time.monotonic() > deadline:
                raise TimeoutError

        try:
            return self._alone(work, references, waiting)
        finally:
            self.in_use.release()

    def _alone(self, work: Work, references: _References, waiting: _Waiting) -> list[Computed]:
        computed = super().compute(work, references, waiting)
        self._seconds.update({(work.gold, each.key): each.seconds for each in computed})
        return computed

    def _share_of(self, helper: Self, work: Work) -> list[Wanted]:
        """About half of the work, if both processes have prepared all its references."""

        def seconds(wanted: Wanted) -> float:
            return max(each._seconds.get((work.gold, wanted.key), QUICK_SECONDS) for each in (self, helper))

        shares: tuple[list[Wanted], list[Wanted]] = [], []
        for wanted in sorted(work.metrics, key=seconds, reverse=True):
            min(shares, key=lambda share: sum(map(seconds, share))).append(wanted)
        is_quick = sum(map(seconds, work.metrics)) < QUICK_SECONDS
        return shares[1] if is_quick and sum(map(seconds, shares[1])) > _LEAST_SAVING_SECONDS else []

    def stop(self) -> None:
        self._seconds = {}
        super().stop()
