"""Bounded caches that threads share. A key names a value that never changes, so no entry goes out of date."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class StillWorking(Exception):
    """A value was not ready in time. The work goes on, and asking again later will find it."""

    progress: float | None = None
    """From 0 to 1, if the work tells it."""


@contextmanager
def patience(seconds: float) -> Iterator[None]:
    """Within this block, waiting for another thread's value ends with `StillWorking` once the time is up."""
    before = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(before)


def _seconds_left() -> float:
    deadline = _deadline.get()
    return threading.TIMEOUT_MAX if deadline is None else max(0, deadline - time.monotonic())


class Cache:
    def __init__(self, capacity: int, weight: Callable[[Any], int] | None = None) -> None:
        self._values: LRUCache[Hashable, Any] = LRUCache(capacity, weight)
        self._lock = threading.Lock()
        self._computing: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def get(self, key: Hashable, compute: Callable[[], V]) -> V:
        """The value for a key. Threads that ask for the same missing key wait for one of them to compute it."""
        return self.get_many([key], lambda _: {key: compute()}, key)[key]

    def get_many(self, keys: Iterable[K], compute: Callable[[list[K]], Mapping[K, V]], kind: Hashable) -> dict[K, V]:
        """The values for many keys, with one call to compute those that are missing. One thread computes each kind."""
        wanted = list(dict.fromkeys(keys))
        with self._lock:
            found = {key: self._values[key] for key in wanted if key in self._values}
            if len(found) == len(wanted):
                return found
            turn = self._computing.setdefault(kind, threading.Lock())
        if not turn.acquire(timeout=_seconds_left()):
            raise StillWorking
        try:
            with self._lock:
                found |= {key: self._values[key] for key in wanted if key in self._values}
            if missing := [key for key in wanted if key not in found]:
                computed = compute(missing)
                with self._lock, suppress(ValueError):  # a value heavier than the whole cache is not kept
                    self._values.update(computed.items())
                found.update(computed)
        finally:
            turn.release()
        return found


class SlowCache:
    """For bytes that may take minutes to compute. A thread of their own does it, so a reader can stop waiting."""

    def __init__(self, capacity: int) -> None:
        self._values: LRUCache[Hashable, bytes] = LRUCache(capacity, lambda value: 300 + len(value))
        self._coming: dict[Hashable, Future[bytes]] = {}
        self._lock = threading.Lock()

    def get_many(self, keys: Iterable[K], compute: Callable[[list[K]], Iterable[tuple[K, bytes]]]) -> dict[K, bytes]:
        """`compute` is given the keys that nobody has begun, and yields each with its value."""
        wanted = list(dict.fromkeys(keys))
        with self._lock:
            found = {key: self._values[key] for key in wanted if key in self._values}
            new = [key for key in wanted if key not in found and key not in self._coming]
            self._coming.update({key: Future() for key in new})
            awaited = {key: self._coming[key] for key in wanted if key not in found}
        if new:
            threading.Thread(target=self._compute, args=(new, compute), daemon=True).start()
        done, waiting = wait(awaited.values(), _seconds_left(), FIRST_EXCEPTION)
        if failed := [key for key, future in awaited.items() if future in done and future.exception()]:
            # A failure is kept until a reader has been told of it. Then the next one tries again.
            with self._lock:
                for key in failed:
                    if self._coming.get(key) is awaited[key]:
                        del self._coming[key]
            awaited[failed[0]].result()
        if waiting:
            raise StillWorking
        return found | {key: future.result() for key, future in awaited.items()}

    def _compute(self, keys: list[K], compute: Callable[[list[K]], Iterable[tuple[K, bytes]]]) -> None:
        left = set(keys)
        try:
            for key, value in compute(keys):
                left.remove(key)
                with self._lock:
                    with suppress(ValueError):  # a value heavier than the whole cache is not kept
                        self._values[key] = value
                    self._coming.pop(key).set_result(value)
        except BaseException as error:
            with self._lock:
                for key in left:
                    self._coming[key].set_exception(error)
