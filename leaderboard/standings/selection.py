"""Which submissions are a task's rows, and which are a team's finals.

Past revisions and revealed tasks may have a first edition of these rules, which their permalinks depend on. Under it a
system's entries in two tracks are one row, a pick replaces the newest submission on the public board, and each picked
system is a final overall row by itself. Under the first and the second, each system has one automatic final at most.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean

from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Column
from leaderboard.standings import means
from leaderboard.standings.measures import Measure
from leaderboard.standings.view import Scope, View


def system_of(scope: Scope, entry: Entry) -> Hashable:
    return entry.fact.team_id, entry.system, entry.fact.baseline, scope.first_edition or entry.track


def row_of(scope: Scope, entry: Entry) -> Hashable:
    """What a submission competes as. A baseline is always a row of its own."""
    if scope.facts.rules.rows == "team" and not entry.fact.baseline:
        return entry.fact.team_id, scope.first_edition or entry.track
    return system_of(scope, entry)


def eligible(scope: Scope, view: View) -> list[Entry]:
    return [
        entry
        for entry in scope.facts.entries(scope.task)
        if entry.standing and (view.late or not entry.late) and (not view.track or entry.track == view.track)
    ]


def contenders(scope: Scope, view: View) -> list[Entry]:
    """What a row or a final can be: an eligible submission or, under `counts = "mean"`, a system's together."""
    entries = eligible(scope, view)
    if scope.facts.rules.counts != "mean":
        return entries
    systems = grouped(entries, lambda entry: system_of(scope, entry))
    return sorted((_mean_of(scope, uploads) for uploads in systems), key=lambda entry: entry.order)


def _mean_of(scope: Scope, uploads: list[Entry]) -> Entry:
    """Of those that have a score. A reported number is no run: the latest replaces the others."""
    scored = having(scope, uploads, scope.column) or uploads
    if scored[-1].fact.upload_id is None:
        scored = scored[-1:]
    return means.averaged(scored, picked=any(each.picked for each in uploads))


def admitted(scope: Scope, entries: Iterable[Entry]) -> list[Entry]:
    """Those that meet the view's conditions. A mean is then of the uploads that do."""
    if not scope.where:
        return list(entries)
    found = []
    for entry in entries:
        if uploads := list(filter(scope.admits, means.uploads_of(entry))):
            found.append(means.averaged(uploads, picked=entry.picked) if isinstance(entry, means.Averaged) else entry)
    return found


def grouped(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    groups: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def by_team_and_track(entries: Iterable[Entry]) -> list[list[Entry]]:
    return grouped((each for each in entries if not each.fact.baseline), lambda each: (each.fact.team_id, each.track))


def having(scope: Scope, entries: list[Entry], column: Column) -> list[Entry]:
    """Those with a score. A system's reported number never replaces its computed one."""
    results = [(entry, result) for entry in entries if (result := scope.result(entry, column))]
    computed = {entry.system for entry, result in results if result.source is None}
    return [entry for entry, result in results if result.source is None or entry.system not in computed]


def score_of(scope: Scope, entry: Entry, measure: Measure, split: str) -> float | None:
    values = []
    for upload in means.uploads_of(entry):
        results = (scope.result(upload, column, split) for column in measure.columns)
        values.append(measure.value([result and result.value(split) for result in results]))
    return None if None in values else fmean(values)


def _best_first(scope: Scope, entries: list[Entry], measure: Measure, split: str) -> list[Entry]:
    """The earlier of two equal submissions is the better."""

    def badness(entry: Entry) -> tuple[bool, float]:
        value = score_of(scope, entry, measure, split)
        return value is None, round((value or 0) * (-1 if measure.higher_is_better else 1), 12)

    return sorted(entries, key=badness)


def preferred(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """In the order in which they would become finals unasked: the best on the public split first, or the last.

    They are judged by the task's first metric, so that the finals are the same whichever metric ranks.
    """
    first = scope.task.columns[0]
    scored = having(scope, entries, first) or entries
    if scope.facts.rules.counts == "last":
        return scored[::-1]
    return _best_first(scope, scored, Measure.of([first], rescale=False), "public")


def picks(scope: Scope, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.picked][-scope.facts.rules.final_picks :]


def candidates(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """Those that may become finals unasked, the preferred first. A system's repeat of its predictions is left out."""
    ordered = preferred(scope, entries)
    if scope.task.row_rules >= 3:
        return [group[0] for group in grouped(ordered, lambda entry: (entry.system, entry.predictions))]
    if scope.facts.rules.rows == "system":
        return [group[0] for group in grouped(ordered, lambda entry: system_of(scope, entry))]
    return ordered


def team_finals(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """Of one team in one track: its picks or, if it made none, its preferred submissions."""
    if picked := picks(scope, entries):
        return picked
    return sorted(candidates(scope, entries)[: scope.facts.rules.final_picks], key=lambda entry: entry.order)


def finals(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """Each team's finals, and the baselines. A team cannot improve its private score by uploading more often."""
    chosen = {entry.id for team in by_team_and_track(entries) for entry in team_finals(scope, team)}
    return [entry for entry in entries if entry.fact.baseline or entry.id in chosen]


def representative(scope: Scope, entries: list[Entry]) -> Entry:
    """The one of a row's submissions that it shows."""
    rules, is_baseline = scope.facts.rules, entries[0].fact.baseline
    if not (scored := having(scope, entries, scope.column)):
        return entries[-1]
    if scope.split == "private" and not is_baseline:
        return _best_first(scope, scored, scope.measure, "private")[0]
    # A pick is for the final board, which is the public one only where there is no private split.
    if scope.first_edition or not scope.gold.private_items:
        scored = [entry for entry in scored if entry.picked] or scored
    if rules.rows == "team" and rules.counts != "last" and not is_baseline:
        return _best_first(scope, scored, scope.measure, "public")[0]
    return scored[-1]


def rows_among(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """One submission for each row."""
    is_final = scope.split == "private"
    own_rows = is_final and scope.facts.rules.rows == "system" and not scope.first_edition
    groups = grouped(
        admitted(scope, finals(scope, entries) if is_final else entries),
        lambda entry: entry.id if own_rows and not entry.fact.baseline else row_of(scope, entry),
    )
    return [representative(scope, group) for group in groups]


def rows(scope: Scope, view: View) -> list[Entry]:
    return rows_among(scope, contenders(scope, view))


def latest_of_each_system(scope: Scope, view: View) -> list[Entry]:
    """Every system, also those that the board's rules leave out."""
    groups = grouped(admitted(scope, contenders(scope, view)), lambda entry: system_of(scope, entry))
    return [(having(scope, group, scope.column) or group)[-1] for group in groups]
