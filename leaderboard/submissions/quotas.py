"""Quotas, counted from the facts: per team, task and track."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from leaderboard import times
from leaderboard.benchmarks.rules import Task
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.errors import OverQuota


@dataclass(frozen=True)
class Quota:
    left_today: int | None
    left_in_total: int | None
    extra: int
    """Uploads that an organiser granted. They are used once either limit is reached."""
    resets_at: datetime | None
    track: str | None
    timezone: str

    @property
    def left(self) -> int | None:
        """How many uploads would be accepted now; None for no limit."""
        limits = [left for left in (self.left_today, self.left_in_total) if left is not None]
        return min(limits) + self.extra if limits else None


def quota(today: Snapshot, task: Task, team_id: int, track: str | None, now: datetime) -> Quota:
    """A failed submission costs nothing. A withdrawn one is not refunded, since its score was seen."""
    zone = ZoneInfo(today.rules.timezone)
    day = now.astimezone(zone).date()
    entries = [entry for entry in today.team_entries(task, team_id) if entry.failure is None]
    counted = [entry for entry in entries if entry.fact.charge == "quota" and entry.track == track]
    used_today = sum(entry.fact.submitted_at.astimezone(zone).date() == day for entry in counted)
    granted = sum(
        event.value["uploads"] for event in today.events("grant", task.slug) if event.value["team"] == team_id
    )
    left_in_total = None if task.max_total is None else max(0, task.max_total - len(counted))
    midnight = datetime.combine(day + timedelta(days=1), time.min, zone).astimezone(UTC)
    return Quota(
        left_today=None if task.max_per_day is None else max(0, task.max_per_day - used_today),
        left_in_total=left_in_total,
        extra=max(0, granted - sum(entry.fact.charge == "grant" for entry in entries)),
        resets_at=None if task.max_per_day is None or left_in_total == 0 else midnight,
        track=track,
        timezone=today.rules.timezone,
    )


def charge(allowance: Quota, task: Task, earlier_in_upload: int) -> str:
    """What the next submission is paid from."""
    if allowance.left is None or earlier_in_upload < allowance.left - allowance.extra:
        return "quota"
    if earlier_in_upload < allowance.left:
        return "grant"
    where = task.slug + (f" in the {allowance.track} track" if allowance.track else "")
    if allowance.left:
        message = f"this file holds more systems than the {allowance.left} left in your quota for {where}"
    elif allowance.resets_at:
        message = f"your team has used its {task.max_per_day} uploads a day for {where}"
    else:
        message = f"your team has used all its {task.max_total} uploads for {where}"
    remedy = "it does not reset"
    if allowance.resets_at:
        remedy = f"it resets at midnight in {allowance.timezone} ({times.iso(allowance.resets_at)})"
    raise OverQuota(f"{message}; {remedy}, but an organiser can grant more", allowance.resets_at)
