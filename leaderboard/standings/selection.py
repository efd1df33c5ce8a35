"""Which submissions are a board's rows. Filter first, then choose."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence

from leaderboard.benchmarks.rules import Column
from leaderboard.benchmarks.snapshot import Entry
from leaderboard.standings.view import Scope, View


def system_of(entry: Entry) -> Hashable:
    return entry.fact.team_id, entry.system, entry.fact.baseline


def row_of(scope: Scope, entry: Entry) -> Hashable:
    """What a submission competes as. A baseline is always a row of its own."""
    return entry.fact.team_id if scope.facts.rules.rows == "team" and not entry.fact.baseline else system_of(entry)


def eligible(scope: Scope, view: View) -> list[Entry]:
    return [
        entry
        for entry in scope.facts.entries(scope.task)
        if entry.standing and (view.late or not entry.late) and (not view.track or entry.track == view.track)
    ]


def _grouped(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    groups: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def having(scope: Scope, entries: list[Entry], column: Column) -> list[Entry]:
    """Those with a score. A system's reported number never replaces its computed one."""
    results = [(entry, result) for entry in entries if (result := scope.result(entry, column))]
    computed = {entry.system for entry, result in results if result.source is None}
    return [entry for entry, result in results if result.source is None or entry.system not in computed]


def _best_first(scope: Scope, entries: list[Entry], column: Column, split: str) -> list[Entry]:
    """The earlier of two equal submissions is the better."""

    def badness(entry: Entry) -> tuple[bool, float]:
        result = scope.result(entry, column, split)
        value = result and result.value(split)
        return value is None, round((value or 0) * (-1 if column.higher_is_better else 1), 12)

    return sorted(entries, key=badness)


def _finals(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """A team's picks for one track or, if it made none, its best (or last) public submissions.

    They are judged by the task's first metric, so that they are the same whichever metric ranks.
    """
    rules, first = scope.facts.rules, scope.task.columns[0]
    if picked := [entry for entry in entries if entry.picked]:
        return picked[-rules.final_picks :]
    scored = having(scope, entries, first) or entries
    ordered = _best_first(scope, scored, first, "public") if rules.counts == "best" else scored[::-1]
    if rules.rows == "system":
        ordered = [group[0] for group in _grouped(ordered, system_of)]
    return sorted(ordered[: rules.final_picks], key=lambda entry: entry.order)


def _representative(scope: Scope, entries: list[Entry], *, by_team: bool) -> Entry:
    rules = scope.facts.rules
    if not (scored := having(scope, entries, scope.column)):
        return entries[-1]
    if scope.split == "private" and not entries[0].fact.baseline:
        return _best_first(scope, scored, scope.column, "private")[0]
    picked = [entry for entry in scored if entry.picked]
    if by_team and rules.counts == "best" and not entries[0].fact.baseline:
        return _best_first(scope, picked or scored, scope.column, "public")[0]
    return (picked or scored)[-1]


def _by_team_and_track(entries: Iterable[Entry]) -> list[list[Entry]]:
    return _grouped((each for each in entries if not each.fact.baseline), lambda each: (each.fact.team_id, each.track))


def finals(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """What the private split ranks, so that many tries bring no luck: each team's finals, and the baselines."""
    chosen = {entry.id for team in _by_team_and_track(entries) for entry in _finals(scope, team)}
    return [entry for entry in entries if entry.fact.baseline or entry.id in chosen]


def passed_over(scopes: Sequence[Scope], view: View, merit: Callable[[list[float]], float]) -> set[Hashable]:
    """The systems that a final overall board leaves out, where a row is a system.

    Choosing finals task by task could leave a team with no system that has every task. So a team is shown by the
    systems that it picked or, if none, by those with the best public average (or its last ones).
    """
    rules, tasks = scopes[0].facts.rules, {scope.task.slug: scope for scope in scopes}
    if rules.rows == "team" or all(scope.split == "public" for scope in scopes):
        return set()

    def standing(entries: list[Entry]) -> tuple[bool, float]:
        scores = {}
        for task in _grouped(entries, lambda entry: entry.fact.task):
            scope = tasks[task[0].fact.task]
            result = scope.result(_finals(scope, task)[0], scope.column, "public")
            if result and result.public is not None:
                scores[scope.task.slug] = result.public
        if len(scores) < len(tasks):
            return False, 0
        latest = max(entry.fact.submitted_at for entry in entries).timestamp()
        return True, merit([scores[slug] for slug in tasks]) if rules.counts == "best" else latest

    kept: set[Hashable] = set()
    teams = _by_team_and_track(entry for scope in scopes for entry in eligible(scope, view))
    for team in teams:
        picked = {system_of(entry) for entry in team if entry.picked}
        best = sorted(_grouped(team, system_of), key=standing, reverse=True)[: rules.final_picks]
        kept |= picked or {system_of(entries[0]) for entries in best}
    return {system_of(entry) for team in teams for entry in team} - kept


def rows(scope: Scope, view: View, without: Container[Hashable] = ()) -> list[Entry]:
    """One submission for each row, leaving out some systems."""
    entries = [entry for entry in eligible(scope, view) if system_of(entry) not in without]
    if scope.split == "private":
        entries = finals(scope, entries)
    by_team = scope.facts.rules.rows == "team"
    groups = _grouped(entries, lambda entry: row_of(scope, entry))
    return [_representative(scope, group, by_team=by_team) for group in groups]


def latest_of_each_system(scope: Scope, view: View) -> list[Entry]:
    """Every system, also those that the board's rules leave out."""
    groups = _grouped(eligible(scope, view), system_of)
    return [(having(scope, group, scope.column) or group)[-1] for group in groups]
