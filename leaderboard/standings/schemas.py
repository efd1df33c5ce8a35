"""A board as it is served: named, searched, sorted and paged."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from leaderboard import tasks
from leaderboard.benchmarks.record import rules
from leaderboard.errors import Invalid, suggestion
from leaderboard.standings import board_notes, captions, means, row_facts
from leaderboard.standings.aggregates import AVERAGES
from leaderboard.standings.boards import Standings
from leaderboard.standings.measures import Measure
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import View
from leaderboard.validation import name_key
from scoring.intervals import Interval, of_best

_METHOD = (
    "With 95% confidence, every system's true rank is within its range "
    "(a paired bootstrap, corrected for the number of pairs)."
)
_PLAIN_METHOD = (
    "A system's range is the ranks it could hold, given which others are significantly better or worse. This board "
    "keeps the method that it was published with: a paired bootstrap at p < 0.05, with no correction for the number "
    "of pairs."
)


class Listing(View):
    """A view, and which of its rows to show. None of these changes a rank."""

    q: str | None = Field(
        default=None, description="Only rows whose system or team holds this text, and such systems that have no row."
    )
    sort: str | None = Field(
        default=None, description="`system`, `team`, `date` a score's key or a field; `-` first reverses."
    )
    limit: int | None = Field(default=None, ge=0)
    offset: int = Field(default=0, ge=0)


class BoardColumn(BaseModel):
    key: str = Field(description="Its key in each row's `scores`: a spec or, on the overall board, a task.")
    title: str
    metric: str
    scale: tuple[float, float] | None
    higher_is_better: bool
    signature: str | None
    reported: bool
    best: float | None = Field(description="The best score among all the board's ranked rows.")


class BoardGroup(BaseModel):
    name: str = Field(description="Its key in each row's `groups`, and the option `group` for its own board.")
    tasks: list[str]
    scale: tuple[float, float] | None
    higher_is_better: bool
    best: float | None = Field(description="The best score among all the board's ranked rows.")


class BoardRow(BaseModel):
    rank: int | None
    rank_range: tuple[int, int] | None
    system: str
    team: str
    score: float | None
    interval: tuple[float, float] | None
    best_of: int = Field(
        description="How many uploads it was chosen from on these items. On the overall board, the most in one task."
    )
    mean_of: int = Field(
        description="How many uploads its score is the mean of. On the overall board, the fewest in one task."
    )
    uploads: dict[str, list[int]] = Field(description="By task, the submissions that its score is made of.")
    scores: dict[str, float | None]
    groups: dict[str, float | None] = Field(description="On the overall board, the average of each group of tasks.")
    submission: int
    submitted_at: datetime
    micro: float | None = Field(description="On the overall board.")
    macro: float | None = Field(description="On the overall board.")
    micro_interval: tuple[float, float] | None
    macro_interval: tuple[float, float] | None
    key: str = Field(description="Names this row alone, for `compare`.")
    cluster: int | None
    track: str | None
    baseline: bool
    counts: bool = Field(description="False for a system that has no row of its own, and was found by a search.")
    late: bool
    self_reported: bool = Field(description="Whether its team computed its items' scores, which are unverified.")
    reported: dict[str, str] = Field(description="Each score that was imported, to its source.")
    note: str | None = Field(description="Why the row has no score, or a computed one has no interval.")
    pending: list[str] = Field(description="The keys of the scores that are still being computed.")
    submissions: dict[str, int] = Field(description="By task.")
    paper_url: str
    code_url: str
    metadata: dict[str, Any] = Field(
        description="The benchmark's fields. Hidden with the names. Of several numbers, it has the largest."
    )
    mixed_metadata: dict[str, list[Any]] = Field(
        description="Each field on which the row's submissions differ, to its values. Null is a system without one."
    )

    def values_of(self, field: str) -> list[Any]:
        return self.mixed_metadata.get(field) or [self.metadata.get(field)]


class Board(BaseModel):
    benchmark: str
    task: str | None
    group: str | None
    caption: str = Field(description="The view in words.")
    search: str | None
    metric: str = Field(description="The spec that ranks or, on the overall board, the average.")
    split: str
    revision: int
    total: int
    rows: list[BoardRow]
    columns: list[BoardColumn]
    groups: list[BoardGroup] = Field(description="Of tasks, on the overall board.")
    best_averages: dict[str, float | None] = Field(description="On the overall board, among all its ranked rows.")
    counts: str = Field(description="The benchmark's rule: `best`, `last` or `mean`.")
    scale: tuple[float, float] | None
    higher_is_better: bool
    as_of: datetime | None
    timezone: str = Field(description="The benchmark's, in which dates are shown.")
    track: str | None
    slice: str | None
    where: list[str]
    fields: list[rules.Field]
    gold_versions: dict[str, int]
    items: int
    hidden: bool = Field(description="Whether a blind task's scores are withheld.")
    notes: list[str]
    formula: list[str] = Field(description="On the overall board, how its averages are made.")
    resampled: str = Field(description="What the intervals and tests resample.")
    method: str = Field(description="What the rank ranges mean.")

    @property
    def extent(self) -> tuple[float, float]:
        """The span of the ranked rows' scores and intervals. A trivial baseline would squeeze them all together."""
        ends = [end for row in self.rows if row.rank for end in row.interval or ()] + [
            row.score for row in self.rows if row.rank and row.score is not None
        ]
        return min(ends, default=0), max(ends, default=0)

    def source_of(self, row: BoardRow, keys: Iterable[str] | None = None) -> str:
        """Where some of a row's scores were reported, by default those that rank it. Empty if they were computed."""
        if keys is None:
            keys = [self.metric] if self.task else row.scores
        return "; ".join(dict.fromkeys(row.reported[key] for key in keys if key in row.reported))

    @property
    def grouped_tasks(self) -> set[str]:
        return {task for group in self.groups for task in group.tasks}

    @property
    def namesakes(self) -> set[str]:
        """The keys of rows that have the same system, team and track as another."""
        uses = Counter((row.system, row.team, row.track) for row in self.rows)
        return {row.key for row in self.rows if uses[row.system, row.team, row.track] > 1}

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for row in self.rows for source in row.reported.values()))


def board(standings: Standings, listing: Listing) -> Board:
    others = _other_systems(standings, listing.q) if listing.q else []
    first, rows = standings.first, _arranged(standings, listing, others)
    other_keys = {row.key for row in others}
    end = None if listing.limit is None else listing.offset + listing.limit
    return Board(
        benchmark=first.facts.rules.slug,
        task=None if standings.aggregate else first.task.slug,
        group=standings.view.group,
        caption=captions.in_full(standings),
        search=listing.q,
        metric=standings.metric,
        split=standings.split,
        revision=first.facts.revision,
        total=len(rows),
        rows=[board_row(standings, row, counts=row.key not in other_keys) for row in rows[listing.offset : end]],
        columns=first.site.caches.views.get(("columns", *standings.key), lambda: _columns(standings)),
        groups=_groups(standings),
        best_averages=_best_averages(standings),
        counts=first.facts.rules.counts,
        scale=standings.scale,
        higher_is_better=standings.higher_is_better,
        as_of=first.facts.as_of,
        timezone=first.facts.rules.timezone,
        track=standings.view.track,
        slice=listing.slice,
        where=list(listing.where),
        fields=list(first.facts.rules.fields),
        gold_versions={scope.task.slug: scope.gold.version for scope in standings.scopes},
        items=sum(scope.items for scope in standings.scopes),
        hidden=standings.hidden,
        formula=standings.aggregate.formula() if standings.aggregate else [],
        resampled=_resampled(standings),
        method=_PLAIN_METHOD if first.plain_ranges else _METHOD,
        notes=first.site.caches.views.get(("notes", *standings.key), lambda: board_notes.of(standings)),
    )


def _shown_scores(standings: Standings, row: Row) -> dict[str, float | None]:
    if standings.aggregate:
        return {each.task.slug: each.permissions.shown(row.scores[each.task.slug]) for each in standings.scopes}
    return {spec: standings.shown(score) for spec, score in row.scores.items()}


def board_row(standings: Standings, row: Row, *, counts: bool = True) -> BoardRow:
    credit, entry = standings.credit(row), row.entry
    uploads = {task: [each.id for each in means.uploads_of(own)] for task, own in row.entries.items()}

    def allowing_for_tries(value: float | None, interval: Interval | None) -> Interval | None:
        if value is None or interval is None or row.tries == 1:
            return standings.shown_interval(interval)
        return standings.shown_interval(
            of_best(value, interval, row.tries, standings.scale, standings.higher_is_better)
        )

    intervals = {name: allowing_for_tries(row.averages[name], each) for name, each in row.average_intervals.items()}
    return BoardRow(
        rank=row.rank,
        rank_range=row.rank_range,
        system=credit.system,
        team=credit.team,
        score=standings.shown(row.value),
        interval=allowing_for_tries(row.value, row.interval),
        best_of=max(row.best_of),
        mean_of=min(map(len, uploads.values())),
        uploads=uploads,
        scores=_shown_scores(standings, row),
        groups={name: standings.shown(score) for name, score in row.groups.items()},
        submission=entry.id,
        submitted_at=entry.fact.submitted_at,
        micro=standings.shown(row.averages.get("micro")),
        macro=standings.shown(row.averages.get("macro")),
        micro_interval=intervals.get("micro"),
        macro_interval=intervals.get("macro"),
        key=row.key,
        cluster=row.cluster,
        track=entry.track,
        baseline=entry.fact.baseline,
        counts=counts,
        late=any(each.late for each in row.uploads),
        self_reported=_is_self_reported(standings, row),
        # A source, such as a paper's title, would name an anonymous team.
        reported=row.reported if credit.named else dict.fromkeys(row.reported, "reported"),
        note=row.note,
        pending=row.awaited,
        submissions={task: each.id for task, each in row.entries.items()},
        paper_url=credit.paper_url,
        code_url=credit.code_url,
        metadata=dict(credit.metadata),
        mixed_metadata=row_facts.differing(standings.credits(row)),
    )


def _is_self_reported(standings: Standings, row: Row) -> bool:
    unverified = {scope.task.slug for scope in standings.scopes if not tasks.TYPES[scope.task.type].has_gold_values}
    return any(each.fact.task in unverified and each.fact.charge != "organiser" for each in row.uploads)


def _keyed_columns(standings: Standings) -> dict[str, tuple[str, Measure, int]]:
    """Each key of a row's scores, to its title, what it measures and its gold version's id."""
    if standings.aggregate:
        return {scope.task.slug: (scope.task.title, scope.measure, scope.gold.id) for scope in standings.scopes}
    first = standings.first
    return {
        column.spec: (first.title_of(column), Measure.of([column], rescale=False), first.gold.id)
        for column in first.columns
    }


def _columns(standings: Standings) -> list[BoardColumn]:
    ranked, facts = [_shown_scores(standings, row) for row in standings.rows() if row.rank], standings.first.facts
    return [
        BoardColumn(
            key=key,
            title=title,
            metric=column.spec,
            scale=column.scale,
            higher_is_better=column.higher_is_better,
            signature=" & ".join(filter(None, (facts.signature(gold_id, each.key) for each in column.columns))) or None,
            reported=any(each.reported for each in column.columns),
            best=_best((scores[key] for scores in ranked), column.higher_is_better),
        )
        for key, (title, column, gold_id) in _keyed_columns(standings).items()
    ]


def _best(scores: Iterable[float | None], higher_is_better: bool) -> float | None:
    choose = max if higher_is_better else min
    return choose((score for score in scores if score is not None), default=None)


def _groups(standings: Standings) -> list[BoardGroup]:
    if not (standings.aggregate and standings.aggregate.groups):
        return []
    ranked = [row for row in standings.rows() if row.rank]
    return [
        BoardGroup(
            name=name,
            tasks=[scope.task.slug for scope in group.scopes],
            scale=group.scale,
            higher_is_better=group.higher_is_better,
            best=standings.shown(_best((row.groups[name] for row in ranked), group.higher_is_better)),
        )
        for name, group in standings.aggregate.groups.items()
    ]


def _best_averages(standings: Standings) -> dict[str, float | None]:
    if not standings.aggregate:
        return {}
    ranked = [row for row in standings.rows() if row.rank]
    return {
        average: standings.shown(_best((row.averages[average] for row in ranked), standings.higher_is_better))
        for average in AVERAGES
    }


def _other_systems(standings: Standings, searched: str) -> list[Row]:
    wanted = name_key(searched)
    found = (row for row in standings.other_systems() if wanted in name_key(standings.credit(row).system))
    return standings.scored([row.entries for row in found])


def sort_keys(standings: Standings) -> list[str]:
    fields = (each.name for each in standings.first.facts.rules.fields)
    return ["rank", "system", "team", "date", *_keyed_columns(standings), *fields]


def _arranged(standings: Standings, listing: Listing, others: Sequence[Row]) -> list[Row]:
    """Search and sort go by the names that the viewer sees, never by hidden ones."""
    rows = standings.rows()
    if listing.q:
        wanted = name_key(listing.q)
        rows = [row for row in rows if any(wanted in name_key(name) for name in standings.credit(row)[:2])]
        rows += others
    if not listing.sort:
        return rows
    key = listing.sort.removeprefix("-")
    columns = _keyed_columns(standings)
    if key not in (known := sort_keys(standings)):
        raise Invalid(f'cannot sort by "{key}"; {suggestion(key, known)}')

    def place(row: Row) -> Any:
        if key in columns:
            score = row.scores[key]
            return score and score * (-1 if columns[key][1].higher_is_better else 1)
        if key in ("system", "team"):
            return getattr(standings.credit(row), key).casefold()
        if key in ("rank", "date"):
            return row.rank if key == "rank" else row.entry.order
        value = standings.credit(row).metadata.get(key)
        return (
            value if value is None else (isinstance(value, str), value.casefold() if isinstance(value, str) else value)
        )

    placed = sorted((row for row in rows if place(row) is not None), key=place, reverse=key != listing.sort)
    return placed + [row for row in rows if place(row) is None]


def _resampled(standings: Standings) -> str:
    grouped = [scope for scope in standings.scopes if not scope.hidden and scope.groups is not None]
    if not grouped:
        return "single items"
    units = " or ".join(dict.fromkeys(f'"{scope.resampled_by}"' for scope in grouped))
    groups = f"whole groups of items with the same {units}"
    return groups if len(grouped) == len(standings.scopes) else f"{groups}, and elsewhere single items"
