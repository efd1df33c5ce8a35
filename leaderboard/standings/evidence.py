"""Values, bootstrap samples and statistics of stored results. Slices are reduced from them, never scored again."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import tee
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import InstrumentedAttribute

import scoring
from leaderboard.benchmarks.facts import ResultFact
from leaderboard.benchmarks.rules import Column
from leaderboard.db.models import Evidence
from leaderboard.standings.view import Scope
from scoring import bootstrap

Samples = NDArray[np.floating[Any]]
NO_INTERVAL = "no interval: the scorer is too slow for resampling, or fails on resamples"
_ROWS_AT_ONCE = 250


def _read(
    scope: Scope, field: InstrumentedAttribute[bytes], ids: Sequence[int], *conditions: ColumnElement[bool]
) -> Iterator[tuple[int, bytes]]:
    ids = sorted(ids)
    # Statistics grow with the items, and only a few million items' are held at a time.
    at_once = max(1, min(_ROWS_AT_ONCE, 2**21 // scope.gold.items())) if field is Evidence.statistics else _ROWS_AT_ONCE
    for start in range(0, len(ids), at_once):
        some = ids[start : start + at_once]
        # The range lets DuckDB skip whole blocks of the table.
        wanted = Evidence.result_id.between(some[0], some[-1]) & Evidence.result_id.in_(some)
        with scope.site.database.read() as connection:
            query = select(Evidence.result_id, field).where(wanted, Evidence.split == scope.split, *conditions)
            found = connection.execute(query).all()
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


def _cached(
    scope: Scope, what: Hashable, ids: Iterable[int], compute: Callable[[list[int]], dict[int, bytes]]
) -> dict[int, bytes]:
    part: Hashable = (what, scope.split, scope.slice, scope.facts.rules.row_rules)

    def missing(keys: list[tuple[int, Hashable]]) -> dict[tuple[int, Hashable], bytes]:
        return {(at, part): found for at, found in compute([at for at, _ in keys]).items()}

    held = scope.site.caches.evidence.get_many([(at, part) for at in ids], missing, (scope.gold.id, part))
    return {at: found for (at, _), found in held.items()}


def values(scope: Scope, column: Column, results: Sequence[ResultFact]) -> dict[int, float | None]:
    """Each result's score on the scope's items, by id."""
    if scope.members is None or not results:
        return {result.id: result.value(scope.split) for result in results}

    def reduce(ids: list[int]) -> dict[int, bytes]:
        metric = column.metric()
        return {at: np.float64(value_of(metric, stats)).tobytes() for at, stats in _statistics(scope, ids)}

    held = _cached(scope, "value", (result.id for result in results), reduce)
    return {at: None if np.isnan(value := np.frombuffer(held[at])[0]) else float(value) for at in held}


def samples(scope: Scope, column: Column, results: Sequence[ResultFact]) -> dict[int, Samples]:
    """Each computed result's scores on the shared resamples, by id. Every result must have a value.

    Stored samples serve only if they were drawn as this board's are. Others are drawn again from the statistics.
    """

    def load(ids: list[int]) -> dict[int, bytes]:
        drawn_alike = Evidence.resampled_by.is_not_distinct_from(scope.resampled_by)
        found = dict(_read(scope, Evidence.samples, ids, drawn_alike)) if scope.members is None else {}
        if others := [at for at in ids if at not in found]:
            metric, resamples = column.metric(), bootstrap.resamples(scope.items, scope.seed, scope.groups)
            named, stats = tee(_statistics(scope, others))
            sampled = bootstrap.samples_of_each(metric, (each for _, each in stats), resamples)
            found |= {at: bootstrap.as_bytes(each) for (at, _), each in zip(named, sampled, strict=True)}
        return found

    held = _cached(scope, ("samples", scope.resampled_by), (each.id for each in results if each.source is None), load)
    return {at: np.frombuffer(stored, "<f4") for at, stored in held.items() if stored}
