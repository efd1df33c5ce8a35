"""A scoring process as its parent sees it: started on need, watched, and killed at a limit."""

import io
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, TypeVar, cast

import psutil

from leaderboard.scoring_process.printed import Printed
from leaderboard.scoring_process.work import Call, Computed, MetricFailed, Work
from leaderboard.settings import settings

T = TypeVar("T")

_WATCH_SECONDS = 0.2
_START_SECONDS = 120
_START = """
import pickle, sys
try:
    from leaderboard.scoring_process.child import main
except Exception as error:
    pickle.dump(("broken", f"{type(error).__name__}: {error}"), sys.stdout.buffer)
    raise
main()
"""
_HARMLESS = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ", "PYTHONPATH", "SYSTEMROOT", "LD_LIBRARY_PATH")
# Left alone, glibc gives each job's arrays back to the system, and the next job waits for fresh pages.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**25)}


def harmless_environment() -> dict[str, str]:
    """What a program needs to start. The site's secrets are in the environment too, and stay behind."""
    return {name: os.environ[name] for name in _HARMLESS if name in os.environ}


class Crashed(Exception):
    """The process died. The job may be innocent, so it is tried again."""


class Postponed(Crashed):
    """The process cannot start, or lacks a download for now. That is no fault of the job's."""


class PastLimit(MetricFailed):
    @classmethod
    def of_time(cls, limits: "JobLimits") -> "PastLimit":
        return cls(f"scoring was stopped at the time limit of {limits.seconds} seconds")


class PastMemoryLimit(PastLimit):
    pass


@dataclass(frozen=True)
class JobLimits:
    seconds: int
    megabytes: int

    @classmethod
    def from_env(cls, queue_name: str) -> "JobLimits":
        current = settings()
        if queue_name == "slow":
            return cls(current.slow_job_seconds, current.slow_job_memory_mb)
        return cls(current.job_seconds, current.job_memory_mb)


class ScoringProcess:
    def __init__(self, queue_name: str, limits: JobLimits | None = None, *, for_scorer: bool = False) -> None:
        self.queue_name, self._for_scorer = queue_name, for_scorer
        self.limits = limits or JobLimits.from_env(queue_name)
        self._child: subprocess.Popen[bytes] | None = None
        self._used = False
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()

    def start(self, waiting: Callable[[], None] = lambda: None) -> None:
        """Have a live process ready, so that no job is blamed for one that died while idle."""
        if self._child and self._child.poll() is None:
            return
        self.stop()
        fast = self.queue_name == "fast"
        # Fast jobs run side by side, one to a core; a model gets all the cores.
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1") if fast else {}
        command = [sys.executable, "-P", "-c", _START, "24" if fast else "4"]
        environment = (harmless_environment() if self._for_scorer else dict(os.environ)) | threads | _KEEP_MEMORY
        try:
            self._child = child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
            )
        except OSError as error:
            raise Postponed(f"the scoring process could not start: {error.strerror}") from None
        self._replies, self._used = queue.SimpleQueue(), False
        self._printed = Printed(cast(io.BufferedReader, child.stderr))
        threading.Thread(target=_relay, args=(self._child.stdout, self._replies), daemon=True).start()
        kind, cause, deadline = (
            "",
            f"it was not ready after {_START_SECONDS} seconds",
            time.monotonic() + _START_SECONDS,
        )
        try:
            while not kind and time.monotonic() < deadline:
                with suppress(queue.Empty):
                    kind, cause = self._replies.get(timeout=_WATCH_SECONDS)
                waiting()
        finally:
            if kind != "ready":
                self.stop()
        if kind != "ready":
            raise Postponed(f"the scoring process could not start: {cause or f'exit status {child.wait()}'}")

    def compute(
        self, work: Work, references: Callable[[str], Sequence[Any]], waiting: Callable[[float | None], None]
    ) -> list[Computed]:
        """Score the work. `waiting` is called several times a second meanwhile, with the progress if there is any."""
        if work.program and not self._for_scorer:
            # An organiser's code gets a process of its own, which holds no other task's gold and is not used again.
            alone = ScoringProcess(self.queue_name, self.limits, for_scorer=True)
            try:
                return alone.compute(work, references, waiting)
            finally:
                alone.stop()
        self.start(lambda: waiting(None))
        used, self._used = self._used, True
        try:
            return list(self._converse(work, references, waiting))
        except BaseException as error:
            if type(error) is not MetricFailed:
                self.stop()
            if not (used and isinstance(error, PastMemoryLimit)):
                raise
        # What earlier jobs left in its caches must not count against this one.
        return self.compute(work, references, waiting)

    def call(self, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Run a module's function in the process, within the limits."""
        self.start()
        answer: T = self._converse(Call(partial(function, *arguments, **options)), lambda _: (), lambda _: None)
        return answer

    def call_talking(
        self, function: Callable[..., T], answer: Callable[[Any], Any], waiting: Callable[[float | None], None]
    ) -> T:
        """The same for a function that asks for its input bit by bit, and tells its progress. See `Call.talks`."""
        self.start()
        result: T = self._converse(Call(function, talks=True), answer, waiting)
        return result

    def _converse(
        self, work: Work | Call, references: Callable[[str], Sequence[Any]], waiting: Callable[[float | None], None]
    ) -> Any:
        child = self._child
        assert child
        self._printed.begin_job()
        _send(child, work)
        began = watched = time.monotonic()
        progress = None
        while True:
            try:
                kind, value = self._replies.get(timeout=_WATCH_SECONDS)
            except queue.Empty:
                # A process that the metric forked can keep the pipe open after this one has died.
                kind, value = "progress" if child.poll() is None else "ended", progress
            match kind:
                case "done":
                    return value
                case "failed":
                    raise value[0](*value[1:])
                case "later":
                    raise Postponed(value)
                case "ended":
                    raise Crashed(f"the scoring process died (exit status {child.wait()})")
                case "references":
                    _send(child, references(value))
                case "progress":
                    progress = value
            if time.monotonic() - watched >= _WATCH_SECONDS:
                watched = time.monotonic()
                self._enforce_limits(child.pid, watched - began)
            waiting(progress)

    def _enforce_limits(self, pid: int, seconds: float) -> None:
        if seconds > self.limits.seconds:
            raise PastLimit.of_time(self.limits)
        with suppress(psutil.Error):
            # Finding children means reading about every process of the machine, which most jobs are too short for.
            family = _family(pid) if seconds > 2 else [psutil.Process(pid)]
            if _use_more_than(family, self.limits.megabytes * 2**20):
                raise PastMemoryLimit(f"scoring was stopped at the memory limit of {self.limits.megabytes} MB")

    def stop(self) -> None:
        child, self._child = self._child, None
        if child and child.stdin:
            for each in _family(child.pid) if child.poll() is None else ():
                with suppress(psutil.Error):
                    each.kill()
            child.kill()
            child.wait()
            with suppress(OSError):
                child.stdin.close()


def _family(pid: int) -> list[psutil.Process]:
    """A plug-in may start programs of its own, and the limits cover them too."""
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _use_more_than(family: list[psutil.Process], limit: int) -> bool:
    if sum(each.memory_info().rss for each in family) <= limit:
        return False
    # Forked processes share most of their pages. Linux can count those once, which takes longer.
    return sys.platform != "linux" or sum(each.memory_full_info().pss for each in family) > limit


def _send(child: subprocess.Popen[bytes], message: object) -> None:
    """From another thread, so that a child which does not read is still watched."""

    def write(pipe: IO[bytes]) -> None:
        with suppress(OSError, ValueError):  # if it has died, the relay says so
            pipe.write(data)
            pipe.flush()

    data = pickle.dumps(message)
    threading.Thread(target=write, args=(child.stdin,), daemon=True).start()


def _relay(pipe: IO[bytes], replies: queue.SimpleQueue[tuple[str, Any]]) -> None:
    try:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                replies.put(pickle.load(pipe))
    finally:
        replies.put(("ended", None))
