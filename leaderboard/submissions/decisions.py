"""Whether a submission can be picked or withdrawn now. The actions enforce this, and the pages offer only that."""

from datetime import datetime

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict
from leaderboard.reading.refusal import count


class FinalsFull(Conflict):
    def __init__(self, message: str, picks: list[Entry]) -> None:
        super().__init__(message)
        self.picks = picks


def has_hidden_scores(today: Snapshot, task: Task) -> bool:
    return task.blind or bool(today.gold(task.slug).private_items)


def _is_decided_elsewhere(today: Snapshot, task: Task, team_id: int, now: datetime) -> bool:
    """Whether a task is over for a team, and shares its overall row with one whose final scores the team has seen."""
    peers = (each for each in today.rules.live_tasks if each.overall and each.closes == task.closes)
    is_over = task.overall and (today.is_late(task, team_id, now) or today.revealed(task.slug))
    return is_over and any(today.revealed(each.slug) and has_hidden_scores(today, each) for each in peers)


def why_not_withdraw(today: Snapshot, viewer: Viewer, entry: Entry, now: datetime) -> str | None:
    """A team that sees all its scores could otherwise withdraw entries until its luckiest became its final."""
    if viewer.organises(today.id) or not entry.may_rank:
        return None
    task = today.rules.task(entry.fact.task)
    is_decided = today.revealed(task.slug) and has_hidden_scores(today, task)
    if is_decided or _is_decided_elsewhere(today, task, entry.fact.team_id, now):
        return "the final scores are revealed, so only an organiser can withdraw this now"
    return None


def why_not_pick(today: Snapshot, viewer: Viewer, entry: Entry, now: datetime, *, picked: bool) -> str | None:
    """With `picked=False`, why the pick cannot be undone."""
    task = today.rules.task(entry.fact.task)
    is_decided = today.revealed(task.slug) or _is_decided_elsewhere(today, task, entry.fact.team_id, now)
    if is_decided and not viewer.organises(today.id):
        return "the final scores are revealed, so picks can no longer change"
    if picked and not entry.may_rank:
        return "a late, withdrawn, failed or disqualified submission cannot be a final"
    return None


def picks_beside(today: Snapshot, entry: Entry, track: str | None) -> list[Entry]:
    """Its team's picks in its task and this track."""
    own = today.team_entries(today.rules.task(entry.fact.task), entry.fact.team_id)
    return [each for each in own if each.picked and each.may_rank and each.track == track]


def is_full(today: Snapshot, picks: list[Entry]) -> bool:
    return len(picks) >= today.rules.final_picks


def require_room(today: Snapshot, picks: list[Entry]) -> None:
    """For one more pick beside these."""
    if is_full(today, picks):
        finals = count(today.rules.final_picks, "final")
        if track := picks[0].track:
            finals += f" in the {track} track"
        numbers = " or ".join(str(each.id) for each in picks)
        raise FinalsFull(f"a team may pick {finals}; first unpick submission {numbers}", picks)
