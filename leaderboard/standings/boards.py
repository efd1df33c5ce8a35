"""A board is a pure function of the facts, the view and what the viewer may see. Those three are its cache key."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import Resource, Score
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Forbidden
from leaderboard.standings import means, overall, ranking, row_facts, selection, tries
from leaderboard.standings.aggregates import Aggregate
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import Scope, View, cut, is_overall, scopes
from leaderboard.submissions.names import Credit
from scoring import bootstrap, ranks
from scoring.arrays import Bools
from scoring.intervals import Interval
from scoring.spread import Spread


@dataclass(frozen=True)
class Standings:
    """One viewer's board, with all its rows."""

    view: View
    scopes: Sequence[Scope]
    aggregate: Aggregate | None
    """None on a task's board."""

    @property
    def first(self) -> Scope:
        return self.scopes[0]

    @property
    def higher_is_better(self) -> bool:
        return self.aggregate.higher_is_better if self.aggregate else self.first.column.higher_is_better

    @property
    def metric(self) -> str:
        return self.aggregate.average if self.aggregate else self.first.column.spec

    @property
    def title(self) -> str:
        return f"{self.metric.capitalize()} average" if self.aggregate else self.first.title_of(self.first.column)

    @property
    def scale(self) -> tuple[float, float] | None:
        return self.aggregate.scale if self.aggregate else self.first.column.scale

    @property
    def split(self) -> str:
        return "private" if any(scope.split == "private" for scope in self.scopes) else "public"

    @property
    def hidden(self) -> bool:
        return any(scope.hidden for scope in self.scopes)

    @property
    def key(self) -> tuple[object, ...]:
        facts = self.first.facts
        return facts.id, facts.revision, self.view, tuple(scope.permissions.of_all for scope in self.scopes)

    @property
    def shows_names(self) -> bool:
        """And so the facts that teams give."""
        return self.first.permissions.sees(Resource.NAMES)

    def shown(self, score: Score) -> Score:
        """With as many digits as the viewer may see of all its tasks."""
        for scope in self.scopes:
            score = scope.permissions.shown(score)
        return score

    def shown_interval(self, interval: Interval | None) -> Interval | None:
        return interval and (self.shown(interval[0]), self.shown(interval[1]))

    def is_reported(self, row: Row) -> bool:
        """Whether the score that ranks it was, in any part, computed elsewhere."""
        return bool(row.reported) if self.aggregate else self.metric in row.reported

    def rows(self) -> list[Row]:
        return self.first.site.caches.views.get(("board", *self.key), self._rank)

    def _rank(self) -> list[Row]:
        if self.aggregate:
            rows = self.scored(overall.lineups(self.aggregate, self.view))
        else:
            rows = self.scored([{self.first.task.slug: entry} for entry in selection.rows(self.first, self.view)])
        # A submission that is only waiting for its first score is not yet a row.
        shown = [row for row in rows if not row.pending or any(each is not None for each in row.scores.values())]
        if not self.first.plain_ranges:
            self._count_tries([row for row in shown if row.samples is not None])
        return ranking.rank(shown, self.judge, higher_is_better=self.higher_is_better)

    def _count_tries(self, rows: Sequence[Row]) -> None:
        counts: dict[int, int] = {}
        for scope in self.scopes:
            shown = [row.entries[scope.task.slug] for row in rows]
            counts |= tries.of_each(scope, self.view, shown, is_final=self.split == "private")
        for row in rows:
            row.best_of = [counts[entry.id] for entry in row.entries.values()]

    def judge(self, rows: Sequence[Row]) -> Bools:
        """(N, N): which of these rows, which all have samples, beat which."""
        if len(rows) < 2:
            return np.zeros((len(rows), len(rows)), bool)
        values, samples = np.array([row.value for row in rows]), np.array([row.samples for row in rows])
        if self.first.plain_ranges:
            # The first edition, which permalinks depend on: each pair's plain p-value decides.
            merits = [bootstrap.merit(value, self.higher_is_better) for value in values]
            return ranks.plainly_significant(samples, np.greater.outer(merits, merits))
        edges = np.array([row.interval if row.at_edge else ranks.NO_EDGE for row in rows])
        best_of = np.array([row.tries for row in rows])
        spreads = [row.spread for row in rows]
        units = self.aggregate.units() if self.aggregate else self.first.units

        def step_down() -> Bools:
            return ranks.step_down(
                values, samples, self.higher_is_better, edges=edges, units=units, best_of=best_of, spreads=spreads
            )

        # Other views, other viewers and later revisions often have the very same rows.
        deciding = (values, samples, edges, best_of, np.array(spreads))
        digest = hashlib.sha256(b"".join(each.tobytes() for each in deciding)).digest()
        return self.first.site.caches.verdicts.get((digest, units, self.higher_is_better), step_down)

    def scored(self, lineups: Sequence[overall.Lineup]) -> list[Row]:
        """Rows with scores and without ranks."""
        if not self.aggregate:
            rows = ranking.task_rows(self.first, [each[self.first.task.slug] for each in lineups])
            for row in rows:
                row.include(Spread.of(row.runs), self.scale, self.higher_is_better)
            return rows
        parts: dict[int, Row] = {}
        for scope in self.scopes:
            entries = {each[scope.task.slug].id: each[scope.task.slug] for each in lineups if scope.task.slug in each}
            parts |= {row.entry.id: row for row in ranking.task_rows(scope, list(entries.values()), every_column=False)}
        return [self.aggregate.row({slug: parts[entry.id] for slug, entry in each.items()}) for each in lineups]

    def systems(self) -> list[overall.Lineup]:
        """The latest submissions of every system, also of those that the board's rules leave out."""
        latest = [selection.latest_of_each_system(scope, self.view) for scope in self.scopes]
        return overall.joined(latest, lambda entry: selection.system_of(self.first, entry))

    def other_systems(self) -> list[Row]:
        """Those that have no row of their own, such as a team's second best. These rows are not scored yet."""
        systems = ({selection.system_of(self.first, entry) for entry in row.entries.values()} for row in self.rows())
        on_board = {own.pop() for own in systems if len(own) == 1}
        others = []
        for row in map(Row, self.systems()):
            is_scored = len(row.entries) == len(self.scopes) and all(
                scope.result(row.entries[scope.task.slug], scope.column) for scope in self.scopes
            )
            if is_scored and selection.system_of(self.first, row.entry) not in on_board:
                others.append(row)
        return others

    def credits(self, row: Row) -> list[Credit]:
        """Of each submission that the row is made of."""
        return [
            scope.names.of(upload)
            for scope in self.scopes
            if scope.task.slug in row.entries
            for upload in means.uploads_of(row.entries[scope.task.slug])
        ]

    def credit(self, row: Row) -> Credit:
        credits = self.credits(row)
        if len(credits) == 1 or not credits[0].named:
            return credits[0]
        # A board that was published with the first edition keeps the facts of the row's latest submission.
        facts = self.first.names.of(row.entry).metadata if self.first.plain_ranges else row_facts.combined(credits)
        system = " / ".join(dict.fromkeys(credit.system for credit in credits))
        return self.first.names.of(next(iter(row.entries.values())))._replace(metadata=facts, system=system)


def standings(site: Site, viewer: Viewer, benchmark: str | Snapshot, view: View) -> Standings:
    today = site.today(benchmark) if isinstance(benchmark, str) else benchmark
    view = view.but(track=view.track and cut(today, view).track_once_named(view.track))
    found = scopes(site, viewer, today, view)
    if not is_overall(found[0].facts, view):
        return Standings(view, found, None)
    if len({scope.permissions.sees(Resource.NAMES) for scope in found}) > 1:
        # A row would tie a name from a revealed task to an anonymous team's scores in another.
        raise Forbidden("the overall board is hidden until all its tasks are revealed; each task's own board is open")
    return Standings(view, found, Aggregate(found, view))


def visible_splits(board: Standings) -> list[str]:
    split = [scope for scope in board.scopes if scope.gold.private_items]
    sees_private = split and all(scope.permissions.sees(Resource.PRIVATE_SCORES) for scope in split)
    return ["public", "private"] if sees_private else ["public"]
