"""Values, bootstrap samples and statistics of stored results. Slices are reduced from them, never scored again."""

from collections.abc import Iterator, Sequence
from itertools import tee
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import InstrumentedAttribute

import scoring
from leaderboard.benchmarks.facts import ResultFact
from leaderboard.benchmarks.rules import Column
from leaderboard.db.models import Evidence
from leaderboard.standings.view import Scope
from scoring import bootstrap

Samples = NDArray[np.floating[Any]]
_ROWS_AT_ONCE = 250


def _read(scope: Scope, field: InstrumentedAttribute[bytes], ids: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    ids = sorted(ids)
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        some = ids[start : start + _ROWS_AT_ONCE]
        # The range lets DuckDB skip whole blocks of the table.
        wanted = Evidence.result_id.between(some[0], some[-1]) & Evidence.result_id.in_(some)
        with scope.site.database.read() as connection:
            rows = connection.execute(select(Evidence.result_id, field).where(wanted, Evidence.split == scope.split))
            found = rows.all()
        yield from found


def _statistics(scope: Scope, ids: Sequence[int]) -> Iterator[tuple[int, scoring.Statistics]]:
    for result_id, stored in _read(scope, Evidence.statistics, ids):
        whole = scoring.Statistics.from_bytes(stored)
        yield result_id, whole if scope.members is None else whole.take(scope.members)


def statistics(scope: Scope, result: ResultFact) -> scoring.Statistics:
    """The per-item statistics of the scope's items."""
    return next(_statistics(scope, [result.id]))[1]


def value_of(metric: scoring.Metric, statistics: scoring.Statistics) -> float | None:
    """None where the metric is undefined."""
    try:
        return metric.reduce(statistics)
    except scoring.UndefinedScore:
        return None


def values(scope: Scope, column: Column, results: Sequence[ResultFact]) -> dict[int, float | None]:
    """Each result's score on the scope's items, by id."""
    if scope.members is None or not results:
        return {result.id: result.value(scope.split) for result in results}

    def reduce(keys: list[tuple[int, str, str | None]]) -> dict[tuple[int, str, str | None], bytes]:
        metric = column.metric()
        found = _statistics(scope, [key[0] for key in keys])
        return {(at, *keys[0][1:]): np.float64(value_of(metric, stats)).tobytes() for at, stats in found}

    held = scope.site.caches.evidence.get_many(
        [(result.id, f"{scope.split} value", scope.slice) for result in results], reduce
    )
    return {key[0]: None if np.isnan(value := np.frombuffer(held[key])[0]) else float(value) for key in held}


def samples(scope: Scope, column: Column, results: Sequence[ResultFact]) -> dict[int, Samples]:
    """Each computed result's scores on the shared resamples, by id. Every result must have a value."""

    def load(keys: list[tuple[int, str, str | None]]) -> dict[tuple[int, str, str | None], bytes]:
        ids = [key[0] for key in keys]
        if scope.members is None:
            return {(at, *keys[0][1:]): stored for at, stored in _read(scope, Evidence.samples, ids)}
        metric, resamples = column.metric(), bootstrap.resamples(scope.items, scope.seed)
        named, found = tee(_statistics(scope, ids))
        sampled = bootstrap.samples_of_each(metric, (stats for _, stats in found), resamples)
        return {(at, *keys[0][1:]): bootstrap.as_bytes(each) for (at, _), each in zip(named, sampled, strict=True)}

    keys = [(result.id, scope.split, scope.slice) for result in results if result.source is None]
    return {key[0]: np.frombuffer(held, "<f4") for key, held in scope.site.caches.evidence.get_many(keys, load).items()}
