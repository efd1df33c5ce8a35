"""Averages across tasks: macro counts every task by its weight, and micro every item the same."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leaderboard.standings.evidence import Samples
from leaderboard.standings.measures import CommonScale
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import Scope, View
from scoring import intervals
from scoring.intervals import Interval
from scoring.spread import Spread

AVERAGES = ("micro", "macro")


class Aggregate:
    """How tasks' scores become one."""

    def __init__(self, scopes: Sequence[Scope], view: View) -> None:
        rules = scopes[0].facts.rules
        self.scopes = scopes
        self._common = CommonScale.of([scope.measure for scope in scopes], rules.rescale)
        self.scale, self.higher_is_better = self._common.scale, self._common.higher_is_better
        self.rescaled = self._common.rescaled or any(scope.measure.rescaled for scope in scopes)
        self.average: str = view.average or (view.metric if view.metric in AVERAGES else None) or rules.average
        members: dict[str, list[Scope]] = {}
        for scope in scopes:
            if scope.task.group and not view.group:
                members.setdefault(scope.task.group, []).append(scope)
        self.groups = {name: Aggregate(own, view.but(group=name)) for name, own in members.items()}
        """What each group's own board averages."""
        sizes = {name: len(own) for name, own in members.items()}
        self.weights: dict[str, list[float]] = {
            "micro": [scope.items for scope in scopes],
            "macro": [scope.task.weight / sizes.get(scope.task.group or "", 1) for scope in scopes],
        }

    def mean(self, scores: Sequence[Any], average: str | None = None) -> Any:
        """One number, or one array of samples, for each task."""
        return self._common.mean(scores, self.weights[average or self.average])

    def merit(self, scores: Sequence[float]) -> float:
        """The average, turned so that higher is better."""
        return float(self.mean(scores) * (1 if self.higher_is_better else -1))

    def formula(self) -> list[str]:
        """Both averages in words and symbols."""

        def term(weight: float, name: str) -> str:
            return name if weight == 1 else f"{weight:,.10g} × {name}"

        groups: dict[tuple[bool, str], list[str]] = {}
        for task in (scope.task for scope in self.scopes):
            group = task.group if task.group in self.groups else None
            groups.setdefault((bool(group), group or task.slug), []).append(term(task.weight, task.slug))
        macro = [f"({' + '.join(terms)}) / {len(terms)}" if len(terms) > 1 else terms[0] for terms in groups.values()]
        micro = [term(scope.items, scope.task.slug) for scope in self.scopes]
        tasks: dict[str, list[str]] = {}
        for scope in self.scopes:
            specs = [column.spec for column in scope.measure.columns]
            score = f"the mean of {' and '.join(specs)}" if len(specs) > 1 else specs[0]
            tasks.setdefault(score, []).append(scope.task.slug)
        return [
            f"Macro average = ({' + '.join(macro)}) / {sum(self.weights['macro']):,.10g}.",
            f"Micro average = ({' + '.join(micro)}) / {sum(self.weights['micro']):,}, by the tasks' numbers of items.",
            f"A task's score is {'; '.join(what + ' for ' + ', '.join(slugs) for what, slugs in tasks.items())}.",
        ]

    def row(self, parts: Mapping[str, Row]) -> Row:
        """An overall row, from one row of each task that it has."""
        row = Row({slug: part.entry for slug, part in parts.items()})
        for scope in self.scopes:
            part = parts.get(scope.task.slug)
            row.scores[scope.task.slug] = part.value if part else None
            if part and (
                sources := [part.reported[each.spec] for each in scope.measure.columns if each.spec in part.reported]
            ):
                row.reported[scope.task.slug] = sources[0]
        for name, group in self.groups.items():
            scores = [row.scores[scope.task.slug] for scope in group.scopes]
            row.groups[name] = None if None in scores else group.mean(scores)
        if lacking := [slug for slug, score in row.scores.items() if score is None]:
            if any(scope.hidden for scope in self.scopes):
                row.note = "hidden"
            else:
                row.pending = all(slug in parts and parts[slug].pending for slug in lacking)
                row.note = "pending" if row.pending else f"lacks {', '.join(lacking)}"
            return row
        row.averages = {average: self.mean(list(row.scores.values()), average) for average in AVERAGES}
        row.value = row.averages[self.average]
        if all(part.samples is not None for part in parts.values()):
            samples = [np.asarray(parts[slug].samples, np.float64) for slug in row.scores]
            averaged = {average: self.mean(samples, average) for average in AVERAGES}
            in_order = [parts[slug] for slug in row.scores]
            row.average_intervals = {each: self._interval(averaged[each], in_order, each) for each in AVERAGES}
            row.samples, row.interval = averaged[self.average], row.average_intervals[self.average]
            row.at_edge = any(part.at_edge for part in in_order)
            spreads = {average: self._spread(in_order, average) for average in AVERAGES}
            row.include(spreads[self.average], self.scale, self.higher_is_better)
            for average, spread in spreads.items():
                if spread.error:
                    interval = row.average_intervals[average]
                    row.average_intervals[average] = spread.widened(
                        row.averages[average], interval, self.scale, self.higher_is_better
                    )
        else:
            row.note = next(filter(None, (part.note for part in parts.values())), None)
        return row

    def _interval(self, samples: Samples, parts: Sequence[Row], average: str) -> Interval:
        """The tasks' own intervals carry what their samples lack, such as the doubt in a perfect score."""
        plain = intervals.percentiles(samples)
        if self.scopes[0].plain_ranges:
            return plain
        scores, ends = [part.value for part in parts], [part.interval for part in parts if part.interval]
        return intervals.spanning(plain, self._common.interval_of_independent(scores, ends, self.weights[average]))

    def _spread(self, parts: Sequence[Row], average: str) -> Spread:
        """One seed can be good in every task. So where tasks have equally many uploads, those are paired in order."""
        spreads = []
        for count in sorted({len(part.runs) for part in parts if part.runs}):
            scores = [np.array(part.runs) if len(part.runs) == count else part.value for part in parts]
            spreads.append(Spread.of(self.mean(scores, average)))
        return Spread.together(spreads)

    def units(self) -> float:
        """What the tasks' units are worth together, by Satterthwaite's rule, if a unit varies as much in each task."""
        units = np.array([scope.units for scope in self.scopes], np.float64)
        variances = np.square(self.weights[self.average]) / units
        return float(1 + variances.sum() ** 2 / (variances**2 / np.maximum(units - 1, 1)).sum())
