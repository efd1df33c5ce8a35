"""How many uploads a row was chosen from, by scores on the very items that its board ranks.

The best of many equally good uploads looks better than it is, so ranges and intervals allow for that number. A row that
simply shows its latest upload was not chosen, and neither was a final by the private split's items.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from leaderboard.benchmarks.record.entry import Entry
from leaderboard.standings import selection
from leaderboard.standings.view import Scope, View


def of_each(scope: Scope, view: View, shown: Sequence[Entry], *, is_final: bool) -> dict[int, int]:
    """For each shown submission, by its id. `is_final` says whether the board is made of the teams' finals."""
    rules, standing = scope.facts.rules, selection.contenders(scope, view)
    if scope.split == "private":
        if rules.rows == "system":
            return {entry.id: 1 for entry in shown}
        standing = selection.finals(scope, standing)

    def team_of(entry: Entry) -> Hashable:
        return entry.fact.team_id, entry.track

    def row_of(entry: Entry) -> Hashable:
        # Finals are chosen among all of a team's systems.
        return team_of(entry) if is_final else selection.row_of(scope, entry)

    uploads: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in _scored(scope, standing):
        uploads[row_of(entry)].append(entry)
    # A withdrawn upload was a try too. If its system has no row left, it was one for each of its team's rows.
    withdrawn: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in _scored(scope, _withdrawn(scope, view)):
        withdrawn[row_of(entry) if row_of(entry) in uploads else team_of(entry)].append(entry)

    by_score = scope.split == "private" or (rules.counts != "last" and (rules.rows == "team" or is_final))
    found = {}
    for entry in shown:
        own = uploads.get(row_of(entry), [])
        tried = own if by_score or _was_gone_back_to(scope, entry, own) else [entry]
        tried = [*tried, *withdrawn.get(row_of(entry), ()), *withdrawn.get(team_of(entry), ())]
        found[entry.id] = 1 if entry.fact.baseline else len({each.predictions for each in [entry, *tried]})
    return found


def _scored(scope: Scope, entries: Sequence[Entry]) -> list[Entry]:
    """Those that could have been a team's row."""
    return [
        entry
        for entry in entries
        if not entry.fact.baseline
        and scope.admits(entry)
        and (result := scope.result(entry, scope.column))
        and result.source is None
    ]


def _withdrawn(scope: Scope, view: View) -> list[Entry]:
    """Those whose teams had seen their scores on these items."""
    if scope.split == "private" or scope.task.blind:
        return []
    entries = scope.facts.entries(scope.task)
    return [entry for entry in entries if entry.withdrawn_at and (view.late or not entry.late)]


def _was_gone_back_to(scope: Scope, entry: Entry, uploads: Sequence[Entry]) -> bool:
    """Whether its team, seeing the scores, preferred it to a later upload: by a pick, or by sending it again."""
    in_order_of_first_sending = list(dict.fromkeys(each.predictions for each in uploads))
    return not scope.task.blind and entry.predictions in in_order_of_first_sending[:-1]
