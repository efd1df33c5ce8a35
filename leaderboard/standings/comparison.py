"""Two systems side by side, and every pair among the top ones."""

import json
import math
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from leaderboard.benchmarks.access.permissions import Resource, scores_of
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.errors import Invalid, NoEarlierUpload, NotFound, suggestion
from leaderboard.standings import captions, evidence, findings, item_work, selection
from leaderboard.standings.boards import Standings
from leaderboard.standings.ranking import Row
from leaderboard.standings.schemas import BoardRow, board_row
from leaderboard.standings.view import Scope
from scoring import bootstrap

_ITEMS_AT_ONCE = 200


class Output(BaseModel):
    text: str
    score: float | None = Field(description="Null if the metric gives single items no score.")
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
    p_value: float = Field(description="Of this one pair, with no correction.")
    significant: bool = Field(
        description="Whether p < 0.05. In `pairwise`, whether it survives the board's correction."
    )


class Comparison(Difference):
    caption: str = Field(description="The view in words.")
    metric: str
    title: str
    scale: tuple[float, float] | None
    higher_is_better: bool
    worse: bool = Field(description="Whether the first system is significantly the worse.")
    first: BoardRow
    second: BoardRow
    wins: int | None = Field(
        description="Items on which the first system does better. Null if the metric gives single items no score."
    )
    ties: int | None
    losses: int | None
    differing: int | None = Field(description="Items with unlike outputs. Null where the gold is hidden from you.")
    items: list[Item] = Field(description="Those that differ most. Empty where the gold is hidden from you.")


class Pairwise(BaseModel):
    caption: str = Field(description="The view in words.")
    total: int = Field(description="How many of the board's rows can be tested.")
    offset: int = Field(description="How many of those come before the first of `systems`.")
    metric: str
    title: str
    scale: tuple[float, float] | None
    higher_is_better: bool
    corrected: bool = Field(description="False only on a board that was published with uncorrected tests.")
    systems: list[BoardRow]
    cells: list[list[Difference | None]] = Field(description="The row's system against the column's.")


def difference_of(standings: Standings, first: Row, second: Row) -> Difference:
    assert first.value is not None and second.value is not None
    a, b = np.asarray(first.samples, np.float64), np.asarray(second.samples, np.float64)
    p_value = bootstrap.p_value(a, b)
    difference, (low, high) = first.value - second.value, bootstrap.interval(a - b)
    if not all(scope.permissions.sees(Resource.DIGITS) for scope in standings.scopes):
        # A small difference would show digits that neither score does.
        base = standings.shown(second.value)
        difference, low, high = (
            standings.shown(standings.shown(second.value + gap) - base) for gap in (difference, low, high)
        )
    return Difference(
        difference=difference,
        interval=(low, high),
        p_value=p_value,
        significant=p_value < bootstrap.SIGNIFICANCE and first.value != second.value,
    )


def pairwise(standings: Standings, top: int, offset: int = 0) -> Pairwise:
    tested = [row for row in standings.rows() if row.samples is not None]
    rows, ranked_before = tested[offset : offset + top], sum(row.beats is not None for row in tested[:offset])
    # Two ranked rows have the verdict that their ranges are made of. A baseline is judged among the rows shown.
    wins = standings.judge(rows).copy()
    ranked = [at for at, row in enumerate(rows) if row.beats is not None]
    for at, row in enumerate(rows):
        if row.beats is not None:
            wins[at, ranked] = row.beats[ranked_before : ranked_before + len(ranked)]

    def cell(first: int, second: int) -> Difference | None:
        if first == second:
            return None
        difference = difference_of(standings, rows[first], rows[second])
        difference.significant = bool(wins[first, second] or wins[second, first])
        return difference

    return Pairwise(
        caption=captions.in_full(standings),
        total=len(tested),
        offset=offset,
        metric=standings.metric,
        title=standings.title,
        scale=standings.scale,
        higher_is_better=standings.higher_is_better,
        corrected=not standings.first.plain_ranges,
        systems=[board_row(standings, row) for row in rows],
        cells=[[cell(first, second) for second in range(len(rows))] for first in range(len(rows))],
    )


def find(standings: Standings, name: str) -> Row:
    """The row of SYSTEM, TEAM/SYSTEM or #SUBMISSION, by the names that the viewer sees."""
    for scope in standings.scopes:
        scope.permissions.require(scores_of(scope.split))

    def named(rows: list[Row]) -> list[Row]:
        return [row for row in rows if name in _names(standings, row)]

    def scored(rows: list[Row]) -> list[Row]:
        return standings.scored([row.entries for row in rows])

    found = named(standings.rows())
    if not found:
        systems = named(list(map(Row, standings.systems())))
        is_key = any(row.key == name for row in systems)
        found = scored(systems) if is_key else _by_number(standings, name) or scored(systems)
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
    every = (scope.latest.entries(scope.latest.rules.task(scope.task.slug)) for scope in standings.scopes)
    asked = [each for entries in every for each in entries if str(each.id) in numbers]
    then = [each for scope in standings.scopes for each in first.facts.entries(scope.task) if str(each.id) in numbers]
    for entry in then:
        if standings.view.track not in (None, entry.track) or not first.admits(entry):
            view = ", ".join(captions.filters(standings))
            raise NotFound(f'"{standings.credit(Row({entry.fact.task: entry})).system}" is not in this view: {view}')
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
    return of_pair(standings, pair, limit, offset)


def of_pair(standings: Standings, pair: tuple[Row, Row], limit: int, offset: int = 0) -> Comparison:
    """Both rows have a score and samples."""
    difference = difference_of(standings, *pair)
    counts = []
    differing = None
    items: list[Item] = []
    for scope in standings.scopes:
        with_items = not standings.aggregate and scope.permissions.sees(Resource.GOLD)
        found = _differences(scope, pair, offset, limit, with_items=with_items)
        counts.append((found["wins"], found["losses"]))
        if with_items:
            differing, items = found["differing"], [_item(scope, *each) for each in found["items"]]
    wins = ties = losses = None
    if (None, None) not in counts:
        wins, losses = map(sum, zip(*counts, strict=True))
        ties = sum(scope.items for scope in standings.scopes) - wins - losses
    return Comparison(
        **dict(difference),
        caption=captions.in_full(standings),
        worse=difference.significant and ((pair[0].value or 0) < (pair[1].value or 0)) == standings.higher_is_better,
        metric=standings.metric,
        title=standings.title,
        scale=standings.scale,
        higher_is_better=standings.higher_is_better,
        first=board_row(standings, pair[0]),
        second=board_row(standings, pair[1]),
        wins=wins,
        ties=ties,
        losses=losses,
        differing=differing,
        items=items,
    )


def _differences(scope: Scope, pair: tuple[Row, Row], offset: int, limit: int, *, with_items: bool) -> dict[str, Any]:
    """What `item_work.differences` gives. Several pages of items are worked out together."""
    entries = [row.entries[scope.task.slug] for row in pair]
    results = [result for entry in entries if (result := scope.result(entry, scope.column))]
    start = offset - offset % _ITEMS_AT_ONCE
    end = math.ceil((offset + limit) / _ITEMS_AT_ONCE) * _ITEMS_AT_ONCE

    def compute() -> bytes:
        sources = evidence.statistics_of(scope, results)
        if with_items:
            predictions = evidence.predictions_of(scope, [entry.id for entry in entries])
            sources += [predictions[entry.id] for entry in entries]
        task_type = items_of(scope.site, scope.task, scope.gold).task_type
        arguments = (scope.column, scope.members, task_type, slice(start, end))
        return findings.run(scope, item_work.differences, sources, *arguments)

    key = ("differences", results[0].id, results[1].id, (start, end) if with_items else None)
    found: dict[str, Any] = json.loads(findings.one(scope, key, compute))
    if with_items:
        found["items"] = found["items"][offset - start :][:limit]
    return found


def _item(scope: Scope, within_split: int, first: tuple[str, float], second: tuple[str, float]) -> Item:
    gold = items_of(scope.site, scope.task, scope.gold)
    place, task_type = gold.positions[scope.split][within_split], gold.task_type
    references = task_type.shown_references(gold.references[place])
    outputs = [
        Output(text=text, score=None if math.isnan(score) else score, spans=task_type.spans(text, references))
        for text, score in (first, second)
    ]
    source = gold.sources[place] if gold.sources else None
    return Item(id=gold.ids[place], source=source, references=references, first=outputs[0], second=outputs[1])
