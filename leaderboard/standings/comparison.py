"""Two systems side by side, and every pair among the top ones."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.permissions import Resource, scores_of
from leaderboard.errors import Invalid, NoEarlierUpload, NotFound, suggestion
from leaderboard.standings import evidence, selection
from leaderboard.standings.boards import Standings
from leaderboard.standings.ranking import Row
from leaderboard.standings.schemas import BoardRow, board_row
from leaderboard.standings.view import Scope
from leaderboard.submissions import storage
from scoring import bootstrap


class Output(BaseModel):
    text: str
    score: float
    spans: list[tuple[str, bool]] = Field(description="The text in pieces; true where it follows a reference.")


class Item(BaseModel):
    id: str
    source: str | None
    references: list[str]
    first: Output
    second: Output


class Difference(BaseModel):
    difference: float = Field(description="The first system's score minus the second's.")
    interval: tuple[float, float]
    p_value: float
    significant: bool


class Comparison(Difference):
    metric: str
    title: str
    scale: tuple[float, float] | None
    higher_is_better: bool
    worse: bool = Field(description="Whether the first system is significantly the worse.")
    first: BoardRow
    second: BoardRow
    wins: int = Field(description="Items on which the first system does better.")
    ties: int
    losses: int
    differing: int | None = Field(description="Items with unlike outputs. Null where the gold is hidden from you.")
    items: list[Item] = Field(description="Those that differ most. Empty where the gold is hidden from you.")


class Pairwise(BaseModel):
    metric: str
    title: str
    scale: tuple[float, float] | None
    higher_is_better: bool
    systems: list[BoardRow]
    cells: list[list[Difference | None]] = Field(description="The row's system against the column's.")


def _difference(first: Row, second: Row) -> Difference:
    assert first.value is not None and second.value is not None
    a, b = np.asarray(first.samples, np.float64), np.asarray(second.samples, np.float64)
    p_value = bootstrap.p_value(a, b)
    return Difference(
        difference=first.value - second.value,
        interval=bootstrap.interval(a - b),
        p_value=p_value,
        significant=p_value < bootstrap.SIGNIFICANCE and first.value != second.value,
    )


def pairwise(standings: Standings, top: int) -> Pairwise:
    rows = [row for row in standings.rows() if row.samples is not None][:top]
    return Pairwise(
        metric=standings.metric,
        title=standings.title,
        scale=standings.scale,
        higher_is_better=standings.higher_is_better,
        systems=[board_row(standings, row) for row in rows],
        cells=[[None if row is other else _difference(row, other) for other in rows] for row in rows],
    )


def find(standings: Standings, name: str) -> Row:
    """The row of SYSTEM, TEAM/SYSTEM or #SUBMISSION, by the names that the viewer sees."""
    for scope in standings.scopes:
        scope.permissions.require(scores_of(scope.split))

    def named(rows: list[Row]) -> list[Row]:
        return [row for row in rows if name in _names(standings, row)]

    found = named(standings.rows()) or _by_number(standings, name) or named(standings.scored(standings.systems()))
    if not found:
        known = (standings.credit(row).system for row in standings.rows())
        raise NotFound(f'this board has no system "{name}"; {suggestion(name, known)}')
    if len(found) > 1:
        teams = [_names(standings, row)[1] for row in found]
        choices = teams if len(set(teams)) == len(teams) else [row.key for row in found]
        raise Invalid(f'several systems are named "{name}"; write {" or ".join(choices)}')
    return _comparable(name, found[0])


def _comparable(name: str, row: Row) -> Row:
    if row.value is None or row.samples is None:
        raise Invalid(f"{name} cannot be compared: {row.note or 'it has no interval, as a reported score has none'}")
    return row


def _names(standings: Standings, row: Row) -> tuple[str, ...]:
    credit = standings.credit(row)
    return credit.system, f"{credit.team}/{credit.system}", f"#{row.entry.id}", row.key


def _by_number(standings: Standings, name: str) -> list[Row]:
    """A submission that is no row. On the overall board, or before it was made, its system stands in for it."""
    first, numbers = standings.first, name.removeprefix("#").split("+") if name.startswith("#") else ()
    asked = [each for scope in standings.scopes for each in first.today.entries(scope.task) if str(each.id) in numbers]
    then = [each for scope in standings.scopes for each in first.facts.entries(scope.task) if str(each.id) in numbers]
    if len(lineup := {each.fact.task: each for each in then if each.failure is None}) == len(standings.scopes):
        # Submissions of two teams, put side by side, would not be anyone's row.
        return standings.scored([lineup]) if len({each.fact.team_id for each in then}) == 1 else []
    wanted = {selection.system_of(first, entry) for entry in asked[:1]}
    rows = [row for row in standings.rows() if selection.system_of(first, row.entry) in wanted]
    others = (each for each in standings.systems() if selection.system_of(first, next(iter(each.values()))) in wanted)
    return rows[:1] or standings.scored(list(others))


def _with_previous(standings: Standings, name: str) -> tuple[Row, Row]:
    """A system's latest submission, or the one that is named by its number, and the system's upload before that."""
    first, named = standings.first, find(standings, name)
    latest, earlier = {}, {}
    for scope in standings.scopes:
        own = named.entries[scope.task.slug]
        counting = selection.having(scope, selection.eligible(scope, standings.view.but(late=True)), scope.column)
        versions = [each for each in counting if selection.system_of(first, each) == selection.system_of(first, own)]
        versions = [each for each in versions if each.order <= own.order or not name.startswith("#")] or [own]
        latest[scope.task.slug], earlier[scope.task.slug] = versions[-1], versions[-2:][0]
    if latest == earlier:
        raise NoEarlierUpload(f"{name} has no earlier upload to be compared with")
    now, before = map(partial(_comparable, name), standings.scored([latest, earlier]))
    return now, before


def compare(standings: Standings, first_name: str, second_name: str | None, limit: int, offset: int = 0) -> Comparison:
    """With no second name, the first system is compared with its own previous upload."""
    pair = (
        (find(standings, first_name), find(standings, second_name))
        if second_name
        else _with_previous(standings, first_name)
    )
    difference = _difference(*pair)
    wins = losses = 0
    differing = None
    items: list[Item] = []
    for scope in standings.scopes:
        a, b = (_item_scores(scope, row) for row in pair)
        gain = np.where(np.isclose(a, b, rtol=0, atol=1e-12), 0, a - b) * (1 if scope.column.higher_is_better else -1)
        wins, losses = wins + int(np.count_nonzero(gain > 0)), losses + int(np.count_nonzero(gain < 0))
        if not standings.aggregate and scope.permissions.sees(Resource.GOLD):
            differing, items = _items(scope, pair, (a, b), slice(offset, offset + limit))
    return Comparison(
        **dict(difference),
        worse=difference.significant and (difference.difference < 0) == standings.higher_is_better,
        metric=standings.metric,
        title=standings.title,
        scale=standings.scale,
        higher_is_better=standings.higher_is_better,
        first=board_row(standings, pair[0]),
        second=board_row(standings, pair[1]),
        wins=wins,
        ties=sum(scope.items for scope in standings.scopes) - wins - losses,
        losses=losses,
        differing=differing,
        items=items,
    )


def _item_scores(scope: Scope, row: Row) -> NDArray[np.float64]:
    result = scope.result(row.entries[scope.task.slug], scope.column)
    assert result
    return np.asarray(scope.column.metric().item_scores(evidence.statistics(scope, result)), np.float64)


def _items(
    scope: Scope, pair: tuple[Row, Row], scores: tuple[NDArray[np.float64], ...], page: slice
) -> tuple[int, list[Item]]:
    gold = items_of(scope.site, scope.task, scope.gold)
    places = np.array(gold.positions[scope.split])
    places = places if scope.members is None else places[scope.members]
    first, second = (storage.predictions(scope.site, scope.today, scope.task, row.entry.id, scope.gold) for row in pair)
    assert first is not None and second is not None
    by_gap = np.argsort(-np.abs(scores[0] - scores[1]), kind="stable")
    differing = [
        (at, place) for at, place in zip(by_gap, places[by_gap].tolist(), strict=True) if first[place] != second[place]
    ]
    items, task_type = [], gold.task_type
    for at, place in differing[page]:
        references = task_type.shown_references(gold.references[place])
        outputs = [
            Output(text=text, score=each[at], spans=task_type.spans(text, references))
            for text, each in zip(map(task_type.shown, (first[place], second[place])), scores, strict=True)
        ]
        source = gold.sources[place] if gold.sources else None
        items.append(
            Item(id=gold.ids[place], source=source, references=references, first=outputs[0], second=outputs[1])
        )
    return len(differing), items
