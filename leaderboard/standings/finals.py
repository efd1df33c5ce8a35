"""What a team is told before the deadline: which of its submissions will count, and why it might get no rank."""

from typing import NamedTuple

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Forbidden, Invalid
from leaderboard.standings import boards, means, overall, selection
from leaderboard.standings.view import Scope, View

# What counts unasked, by the rule `counts`.
_CHOSEN = {
    "best": "your best on the public split",
    "last": "your latest",
    "mean": "the mean of a system's uploads, for your best system on the public split",
}
_OF_EACH_SYSTEM = {
    "best": "the latest of each system",
    "last": "the latest of each system",
    "mean": "the mean of each system's uploads",
}


class Counted(NamedTuple):
    """On one final board, in one track."""

    board: str
    track: str | None
    rows: list[list[Entry]]
    """Each row's submissions."""
    why: str


def of_team(site: Site, viewer: Viewer, today: Snapshot, team_id: int) -> list[Counted]:
    """Everything is worked out on the public split, as the choice of finals is."""
    entered = [task for task in today.rules.live_tasks if today.team_entries(task, team_id)]
    found = []
    for task in entered:
        scope = boards.standings(site, viewer, today, View(task=task.slug, split="public")).first
        own = [entry for entry in selection.contenders(scope, View()) if entry.fact.team_id == team_id]
        found += [_in_task(scope, entries) for entries in selection.by_team_and_track(own)]
        if not own:
            found.append(Counted(task.title, None, [], "none, because all are late, withdrawn, failed or disqualified"))
    try:
        board = boards.standings(site, viewer, today, View(split="public"))
    except (Invalid, Forbidden):
        return found
    own = [
        each for scope in board.scopes for each in selection.contenders(scope, View()) if each.fact.team_id == team_id
    ]
    return found + [_overall(board, entries) for entries in selection.by_team_and_track(own) if board.aggregate]


def _is_hidden_choice(scope: Scope, entries: list[Entry]) -> bool:
    """Naming the best of several would tell of scores that are hidden."""
    rules = scope.facts.rules
    by_score = rules.counts != "last" and (rules.rows == "team" or bool(scope.gold.private_items))
    return by_score and scope.hidden and len(entries) > 1 and not selection.picks(scope, entries)


def _in_task(scope: Scope, entries: list[Entry]) -> Counted:
    rules, where = scope.facts.rules, (scope.task.title, entries[0].track)
    if _is_hidden_choice(scope, entries):
        return Counted(*where, [], "automatic: your best on the public split, which is hidden; pick one to be sure")
    is_split = bool(scope.gold.private_items)
    chosen = selection.team_finals(scope, entries) if is_split else _shown(scope, entries)
    why = f"automatic: {(_CHOSEN if is_split or rules.rows == 'team' else _OF_EACH_SYSTEM)[rules.counts]}"
    rows = [list(means.uploads_of(entry)) for entry in chosen]
    return Counted(*where, rows, "picked" if selection.picks(scope, entries) else why)


def _shown(scope: Scope, entries: list[Entry]) -> list[Entry]:
    rows = selection.grouped(entries, lambda entry: selection.row_of(scope, entry))
    return [selection.representative(scope, selection.picks(scope, group) or group) for group in rows]


def _overall(board: boards.Standings, team: list[Entry]) -> Counted:
    assert board.aggregate
    tasks = {scope: [entry for entry in team if entry.fact.task == scope.task.slug] for scope in board.scopes}
    where, first = ("Overall", team[0].track), board.first
    if lacking := [scope.task.title for scope, entries in tasks.items() if not entries]:
        return Counted(*where, [], f"no rank, because nothing counts in {', '.join(lacking)}")
    if first.facts.rules.rows == "team" or any(_is_hidden_choice(*each) for each in tasks.items()):
        return Counted(*where, [], "from your finals in each task")
    if not any(scope.gold.private_items for scope in tasks):
        lineups = overall.joined([_shown(*each) for each in tasks.items()], lambda entry: entry.system)
    elif first.first_edition:
        systems = overall.first_edition_systems(board.aggregate, team)
        kept = [(scope, [entry for entry in entries if entry.system in systems]) for scope, entries in tasks.items()]
        lineups = overall.joined([selection.team_finals(*each) for each in kept if each[1]], lambda entry: entry.system)
    else:
        lineups = overall.of_team(board.aggregate, team)
    whole = [means.every_upload(lineup.values()) for lineup in lineups if len(lineup) == len(tasks)]
    return Counted(
        *where,
        whole,
        ""
        if whole
        else "no rank, because no one system counts in every task; to join two systems, give them the same name",
    )
