"""Work that many threads bring at once, done by one of them for all."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass
class _Batch:
    items: list[Any] = field(default_factory=list)
    closed: threading.Event = field(default_factory=threading.Event)
    outcomes: Future[Sequence[Any]] = field(default_factory=Future)


class Batches:
    def __init__(self, most: int, seconds: float) -> None:
        """A batch takes up to `most` items, and stays open for up to `seconds`."""
        self._most, self._seconds = most, seconds
        self._open: dict[Hashable, _Batch] = {}
        self._lock = threading.Lock()

    def join(self, key: Hashable, item: Item, run: Callable[[list[Item]], Sequence[Outcome]], *, last: bool) -> Outcome:
        """Add an item to the key's batch, and wait for its outcome. With `last`, the batch waits for no more.

        The thread that brought the first item calls `run` with all of them. If that raises, every thread does.
        """
        with self._lock:
            batch = self._open.setdefault(key, _Batch())
            place = len(batch.items)
            batch.items.append(item)
            if last or len(batch.items) == self._most:
                self._close(key, batch)
        if place == 0:
            try:
                batch.closed.wait(self._seconds)
                with self._lock:
                    self._close(key, batch)
                batch.outcomes.set_result(run(batch.items))
            except BaseException as error:
                batch.outcomes.set_exception(error)
        outcome: Outcome = batch.outcomes.result()[place]
        return outcome

    def _close(self, key: Hashable, batch: _Batch) -> None:
        if not batch.closed.is_set():
            batch.closed.set()
            del self._open[key]
