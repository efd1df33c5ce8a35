"""A bounded cache that threads share. Its keys name values that never change, so nothing is ever invalidated."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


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
        with turn:
            with self._lock:
                found |= {key: self._values[key] for key in wanted if key in self._values}
            if missing := [key for key in wanted if key not in found]:
                computed = compute(missing)
                with self._lock, suppress(ValueError):  # a value heavier than the whole cache is not kept
                    self._values.update(computed.items())
                found.update(computed)
        return found
