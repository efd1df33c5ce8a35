"""A board as it is served: named, searched, sorted and paged."""

from collections import Counter
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from leaderboard import tasks
from leaderboard.benchmarks.record import rules
from leaderboard.errors import Invalid, suggestion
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

    q: str | None = Field(default=None, description="Only rows whose system or team holds this text.")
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
    scores: dict[str, float | None]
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
    late: bool
    self_reported: bool = Field(description="Whether its team computed its items' scores, which are unverified.")
    reported: dict[str, str] = Field(description="Each score that was imported, to its source.")
    note: str | None = Field(description="Why the row has no score, or a computed one has no interval.")
    pending: list[str] = Field(description="The keys of the scores that are still being computed.")
    submissions: dict[str, int] = Field(description="By task.")
    paper_url: str
    code_url: str
    metadata: dict[str, Any] = Field(description="The benchmark's fields. Hidden with the names.")


class Board(BaseModel):
    benchmark: str
    task: str | None
    metric: str = Field(description="The spec that ranks or, on the overall board, the average.")
    split: str
    revision: int
    total: int
    rows: list[BoardRow]
    columns: list[BoardColumn]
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

    @property
    def namesakes(self) -> set[str]:
        """The keys of rows that have the same system, team and track as another."""
        uses = Counter((row.system, row.team, row.track) for row in self.rows)
        return {row.key for row in self.rows if uses[row.system, row.team, row.track] > 1}

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for row in self.rows for source in row.reported.values()))


def board(standings: Standings, listing: Listing) -> Board:
    first, rows = standings.first, _arranged(standings, listing)
    end = None if listing.limit is None else listing.offset + listing.limit
    return Board(
        benchmark=first.facts.rules.slug,
        task=None if standings.aggregate else first.task.slug,
        metric=standings.metric,
        split=standings.split,
        revision=first.facts.revision,
        total=len(rows),
        rows=[board_row(standings, row) for row in rows[listing.offset : end]],
        columns=first.site.caches.views.get(("columns", *standings.key), lambda: _columns(standings)),
        scale=standings.scale,
        higher_is_better=standings.higher_is_better,
        as_of=first.facts.as_of,
        timezone=first.facts.rules.timezone,
        track=listing.track,
        slice=listing.slice,
        where=list(listing.where),
        fields=list(first.today.rules.fields),
        gold_versions={scope.task.slug: scope.gold.version for scope in standings.scopes},
        items=sum(scope.items for scope in standings.scopes),
        hidden=standings.hidden,
        formula=standings.aggregate.formula() if standings.aggregate else [],
        resampled=_resampled(standings),
        method=_PLAIN_METHOD if first.plain_ranges else _METHOD,
        notes=first.site.caches.views.get(("notes", *standings.key), lambda: _notes(standings)),
    )


def _shown_scores(standings: Standings, row: Row) -> dict[str, float | None]:
    if standings.aggregate:
        return {each.task.slug: each.permissions.shown(row.scores[each.task.slug]) for each in standings.scopes}
    return {spec: standings.shown(score) for spec, score in row.scores.items()}


def board_row(standings: Standings, row: Row) -> BoardRow:
    credit, entry = standings.credit(row), row.entry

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
        scores=_shown_scores(standings, row),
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
        late=any(each.late for each in row.entries.values()),
        self_reported=_is_self_reported(standings, row),
        # A source, such as a paper's title, would name an anonymous team.
        reported=row.reported if credit.named else dict.fromkeys(row.reported, "reported"),
        note=row.note,
        pending=row.awaited,
        submissions={task: each.id for task, each in row.entries.items()},
        paper_url=credit.paper_url,
        code_url=credit.code_url,
        metadata=dict(credit.metadata),
    )


def _is_self_reported(standings: Standings, row: Row) -> bool:
    own = (scope for scope in standings.scopes if not tasks.TYPES[scope.task.type].has_gold_values)
    entries = (row.entries.get(scope.task.slug) for scope in own)
    return any(entry and entry.fact.charge != "organiser" for entry in entries)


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
            best=(max if column.higher_is_better else min)(
                (score for scores in ranked if (score := scores[key]) is not None), default=None
            ),
        )
        for key, (title, column, gold_id) in _keyed_columns(standings).items()
    ]


def _arranged(standings: Standings, listing: Listing) -> list[Row]:
    """Search and sort go by the names that the viewer sees, never by hidden ones."""
    rows = standings.rows()
    if listing.q:
        wanted = name_key(listing.q)
        rows = [row for row in rows if any(wanted in name_key(name) for name in standings.credit(row)[:2])]
    if not listing.sort:
        return rows
    key = listing.sort.removeprefix("-")
    columns = _keyed_columns(standings)
    known = ["rank", "system", "team", "date", *columns, *(each.name for each in standings.first.today.rules.fields)]
    if key not in known:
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
    return f"whole groups of items with the same {units}" + ", and elsewhere single items" * (
        len(grouped) < len(standings.scopes)
    )


def _notes(standings: Standings) -> list[str]:
    notes = []
    if standings.hidden:
        notes.append("Scores are hidden until the organisers reveal them.")
    if standings.aggregate and standings.aggregate.rescaled:
        notes.append(
            "The tasks' scales or directions differ, so each is put on 0-100, higher better, before averaging."
        )
    if standings.split == "private":
        notes.append("The private split ranks each team's finals: its picks, or else its choice by the public split.")
    if any(row.tries > 1 for row in standings.rows()):
        notes.append(
            "A row marked “best of” was chosen from that many uploads on these same items"
            + (", in one task at least" if standings.aggregate else "")
            + ". Luck has a part in such a lead, so its range and its interval are wider."
        )
    if own := [scope.task.slug for scope in standings.scopes if scope.task.self_reported]:
        notes.append(f"Scores in {', '.join(own)} may be self-reported: teams compute them, and they are not verified.")
    if skipping := [scope.task.slug for scope in standings.scopes if scope.task.missing == "skip"]:
        notes.append(f"In {', '.join(skipping)}, an item with no score is left out, so rows may rest on other items.")
    first = standings.first
    if not standings.aggregate:
        view, specs = standings.view, [column.spec for column in first.columns]
        if view.average and not view.metric and f"_{view.average}" not in standings.metric:
            notes.append(
                f"This task has no {view.average} average across classes, so it is ranked by {standings.metric}."
            )
        if first.task.rank_by not in (None, *specs):
            notes.append(f"This board will be ranked by {first.task.rank_by} once those scores are imported.")
        notes += first.task.task_type().board_notes(specs)
    entries = (each for scope in standings.scopes for each in scope.facts.entries(scope.task))
    late = sum(each.late and each.standing and not each.practice for each in entries)
    if late and not standings.view.late:
        notes.append(f"Submissions made after the deadline are left out: {late}.")
    for scope in standings.scopes:
        if coming := scope.facts.coming_gold(scope.task.slug):
            notes.append(f"{scope.task.slug} switches to gold version {coming.version} once all are scored on it.")
        if filling := [each.spec for each in scope.columns if each.key in scope.facts.filling(scope.task.slug)]:
            notes.append(f"{', '.join(filling)} will appear once every submission to {scope.task.slug} has it.")
    return notes
