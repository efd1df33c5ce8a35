"""Work on a task's items that a reader asks for is done once, and where it is large, in a process of its own.

What it finds is kept in memory and, if it took long, in the database too, for other processes and later starts.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any, TypeVar

from sqlalchemy import insert, select

from leaderboard.benchmarks.record.gold import items_of
from leaderboard.db import blobs
from leaderboard.db.models import Finding
from leaderboard.db.outages import Outage
from leaderboard.errors import NotFound, Unavailable
from leaderboard.packing import pack, unpack
from leaderboard.scoring_process.parent import Crashed, JobLimits, PastLimit, ScoringProcess
from leaderboard.scoring_process.work import MetricFailed
from leaderboard.settings import settings
from leaderboard.standings.item_work import Loaded, Source
from leaderboard.standings.view import Scope

log = logging.getLogger(__name__)

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

WORTH_STORING_SECONDS = 1.0
LARGE_ITEMS, LARGE_BYTES = 50_000, 2 * 2**20
"""With more items than this, or a larger packed value, the work would stall the web process or swell it."""
_RELEASE = version("eval-leaderboard")


def one(scope: Scope, key: Hashable, compute: Callable[[], bytes]) -> bytes:
    return many(scope, [key], lambda _: [{key: compute()}])[key]


def many(scope: Scope, keys: Iterable[K], compute: Callable[[list[K]], Iterable[Mapping[K, bytes]]]) -> dict[K, bytes]:
    """With the scope's gold, split and slice, a key must name all that decides its value, in plain texts and numbers.

    `compute` is given the keys that are missing, and yields their values a few at a time.
    """
    context: Hashable = (scope.gold.id, scope.split, scope.slice, scope.task.row_rules)

    def load_or_compute(missing: list[tuple[Hashable, K]]) -> Iterator[tuple[tuple[Hashable, K], bytes]]:
        names = {key: hashlib.sha256(ascii((_RELEASE, context, key)).encode()).hexdigest() for _, key in missing}
        stored = _load(scope, set(names.values()))
        yield from (((context, key), stored[name]) for key, name in names.items() if name in stored)
        if left := [key for key, name in names.items() if name not in stored]:
            began = time.monotonic()
            for some in compute(left):
                if time.monotonic() - began > WORTH_STORING_SECONDS:
                    _store(scope, {names[key]: value for key, value in some.items()})
                yield from (((context, key), value) for key, value in some.items())

    found = scope.site.caches.findings.get_many([(context, key) for key in keys], load_or_compute)
    return {key: value for (_, key), value in found.items()}


def _load(scope: Scope, names: set[str]) -> dict[str, bytes]:
    with scope.site.database.read() as connection:
        rows = connection.execute(select(Finding.key, Finding.blob_id).filter_by(gold_id=scope.gold.id)).all()
    if not (wanted := {name: blob_id for name, blob_id in rows if name in names}):
        return {}
    values = blobs.read_all(scope.site.database, wanted.values())
    return {name: unpack(values[blob_id]) for name, blob_id in wanted.items()}


def _store(scope: Scope, values: Mapping[str, bytes]) -> None:
    """A site that takes no writes can still be read, so a failure here is none of the reader's."""
    with suppress(Outage, NotFound), scope.site.change(scope.today.id, "finding") as change:
        if not change.before.has_gold(scope.task.slug, scope.gold.id):
            return
        there = set(change.connection.scalars(select(Finding.key).filter_by(gold_id=scope.gold.id)))
        if new := [name for name in values if name not in there]:
            ids = blobs.store(change.database, change.connection, [pack(values[name]) for name in new])
            rows = [{"gold_id": scope.gold.id, "key": name, "blob_id": at} for name, at in zip(new, ids, strict=True)]
            change.connection.execute(insert(Finding).returning(Finding.key), rows).all()


def run(scope: Scope, function: Callable[..., T], sources: Sequence[Source], *arguments: Any, **options: Any) -> T:
    """Call a function of `item_work` on these stored values."""
    database, ids = scope.site.database, {source.blob_id for source in sources}

    def load() -> Loaded:
        references: Sequence[Any] = ()
        if any(source.places is not None for source in sources):
            references = items_of(scope.site, scope.task, scope.gold).references_in(scope.split)
        return Loaded(blobs.read_all(database, ids), references)

    if scope.gold.items() <= LARGE_ITEMS and max(blobs.sizes(database, ids).values()) <= LARGE_BYTES:
        return function(load(), sources, *arguments, **options)
    with own_process(scope) as process:
        return process.call(function, load(), sources, *arguments, **options)


@contextmanager
def own_process(scope: Scope) -> Iterator[ScoringProcess]:
    """A process for large work, once it is the benchmark's turn."""
    with scope.site.large_work.take(scope.today.id):
        process = ScoringProcess("fast", JobLimits(settings().slow_job_seconds, settings().job_memory_mb))
        try:
            yield process
        except (MetricFailed, Crashed) as error:
            log.error("a view could not be worked out: %s", error)
            cause = error if isinstance(error, PastLimit | Crashed) else "the server's log has the cause"
            raise Unavailable(f"this view could not be worked out: {cause}") from None
        finally:
            process.stop()
