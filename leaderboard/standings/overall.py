"""Which submissions make up each row of the overall board."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from leaderboard.benchmarks.record.entry import Entry
from leaderboard.standings import selection
from leaderboard.standings.aggregates import Aggregate
from leaderboard.standings.view import Scope, View

Lineup = dict[str, Entry]
"""One row's submission to each task that it has."""


def joined(tasks: Sequence[Sequence[Entry]], key: Callable[[Entry], Hashable]) -> list[Lineup]:
    groups = selection.grouped((entry for entries in tasks for entry in entries), key)
    return [{entry.fact.task: entry for entry in group} for group in groups]


def lineups(aggregate: Aggregate, view: View) -> list[Lineup]:
    scopes, first = aggregate.scopes, aggregate.scopes[0]
    eligible = [selection.contenders(scope, view) for scope in scopes]

    def task_by_task(keep: Callable[[Entry], bool]) -> list[Lineup]:
        rows = [
            selection.rows_among(scope, list(filter(keep, each))) for scope, each in zip(scopes, eligible, strict=True)
        ]
        return joined(rows, partial(selection.row_of, first))

    if first.facts.rules.rows == "team" or all(scope.split == "public" for scope in scopes):
        return task_by_task(lambda entry: True)
    teams = selection.by_team_and_track(entry for entries in eligible for entry in entries)
    if not first.first_edition:
        finals = []
        for lineup in (each for team in teams for each in of_team(aggregate, team)):
            if len(admitted := selection.admitted(first, lineup.values())) == len(lineup):
                finals.append(dict(zip(lineup, admitted, strict=True)))
        return finals + task_by_task(lambda entry: entry.fact.baseline)
    kept = {(team[0].fact.team_id, system) for team in teams for system in first_edition_systems(aggregate, team)}
    return task_by_task(lambda entry: entry.fact.baseline or (entry.fact.team_id, entry.system) in kept)


def first_edition_systems(aggregate: Aggregate, team: list[Entry]) -> set[str]:
    """Those that a team picked in any task, or else its best. Each is a row, and has no rank if it lacks a task."""
    picked = {entry.system for entry in team if entry.picked}
    return picked or {system for _, system in _best_systems(aggregate, team)}


def _in(scope: Scope, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.fact.task == scope.task.slug]


def _versions(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """Those of one system's submissions to a task that may be in a final row, the preferred first."""
    found = selection.candidates(scope, entries)
    return found if scope.gold.private_items else found[:1]


def _nth(versions: list[Entry], number: int) -> Entry:
    """A task with too few versions gives its preferred one again."""
    return versions[number] if number < len(versions) else versions[0]


def _best_systems(aggregate: Aggregate, team: list[Entry]) -> list[tuple[bool, str]]:
    """The system of each of a team's finals, by public average or by date, each with whether it has every task.

    A system comes up twice if its second-best uploads are among the team's best too.
    """
    rules = aggregate.scopes[0].facts.rules

    def standing(entries: list[Entry], lineup: dict[Scope, Entry], number: int) -> tuple[bool, float]:
        scores = [selection.score_of(scope, entry, scope.measure, "public") for scope, entry in lineup.items()]
        if len(known := [score for score in scores if score is not None]) < len(aggregate.scopes):
            return False, 0
        if rules.counts != "last":
            return True, aggregate.merit(known)
        if number == 0:
            return True, max(entry.fact.submitted_at for entry in entries).timestamp()
        # An older version is as old as the uploads that tell it from the system's last.
        last = [_versions(scope, _in(scope, entries))[0] for scope in lineup]
        return True, max(entry.fact.submitted_at for entry in lineup.values() if entry not in last).timestamp()

    found = []
    for entries in selection.grouped(team, lambda entry: entry.system):
        versions = {scope: _versions(scope, own) for scope in aggregate.scopes if (own := _in(scope, entries))}
        for number in range(min(rules.final_picks, max(map(len, versions.values())))):
            lineup = {scope: _nth(each, number) for scope, each in versions.items()}
            found.append((standing(entries, lineup, number), entries[0].system))
    best = sorted(found, key=lambda each: each[0], reverse=True)[: rules.final_picks]
    return [(complete, system) for (complete, _), system in best]


def of_team(aggregate: Aggregate, team: list[Entry]) -> list[Lineup]:
    """One team's rows on the final board, from its submissions to one track. No private score has a say.

    A row keeps to one system where it can: one that was picked, or else the best that has every task. Otherwise it is
    made of the team's finals in each task.
    """
    tasks = {scope: entries for scope in aggregate.scopes if (entries := _in(scope, team))}
    chosen = {scope: selection.picks(scope, entries) for scope, entries in tasks.items()}
    finals = {scope: selection.team_finals(scope, own) for scope, own in tasks.items() if scope.gold.private_items}
    whole = set.intersection(*({entry.system for entry in _in(scope, team)} for scope in aggregate.scopes))
    has_specialist = any(entry.system not in whole for each in finals.values() for entry in each)
    # With two deadlines, a team could see one task's private scores and then steer which of its systems counts there.
    in_phases = len({scope.task.closes for scope in aggregate.scopes}) > 1
    in_phases = in_phases or _has_extension_past_a_reveal(aggregate.scopes, team[0].fact.team_id)
    if in_phases or (has_specialist and not any(chosen.values())):
        chosen |= finals
    leading = [entry.system for entry in max(chosen.values(), key=len)]
    systems = leading or [system for complete, system in _best_systems(aggregate, team) if complete] or [""]
    rows: list[Lineup] = [{} for _ in systems]
    for scope, entries in tasks.items():
        counted = _matched(systems, chosen[scope]) if chosen[scope] else _unasked(scope, systems, entries)
        for row, entry in zip(rows, counted, strict=True):
            row[scope.task.slug] = entry
    return rows


def _has_extension_past_a_reveal(scopes: Sequence[Scope], team_id: int) -> bool:
    extended = [time for scope in scopes if (time := scope.facts.extensions(scope.task).get(team_id))]
    split = (scope for scope in scopes if scope.gold.private_items)
    reveals = [event.happened_at for scope in split for event in scope.facts.events("reveal", scope.task.slug)]
    return bool(extended and reveals) and min(reveals) < max(extended)


def _matched(systems: Sequence[str], picks: list[Entry]) -> list[Entry]:
    """A pick for each row: one of the row's own system first, and each pick before any is used twice."""
    left, own = list(picks), []
    for system in systems:
        own.append(next((entry for entry in left if entry.system == system), None))
        left = [entry for entry in left if entry is not own[-1]]
    return [entry or (left.pop(0) if left else picks[0]) for entry in own]


def _unasked(scope: Scope, systems: Sequence[str], entries: list[Entry]) -> list[Entry]:
    """A submission for each row. A system's second row gets its second-best."""
    chosen = []
    for at, system in enumerate(systems):
        among = [entry for entry in entries if entry.system == system] or entries
        if len({entry.system for entry in among}) > 1:
            chosen.append(selection.preferred(scope, among)[0])
        elif scope.gold.private_items:
            chosen.append(_nth(_versions(scope, among), systems[:at].count(system)))
        else:
            chosen.append(selection.representative(scope, among))
    return chosen
