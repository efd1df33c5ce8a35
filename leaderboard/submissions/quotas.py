"""Quotas, counted from the facts: per team, task and track."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from leaderboard import times
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.facts import FREE_PRACTICE, PRACTICE
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import OverQuota
from leaderboard.reading.refusal import count


@dataclass(frozen=True)
class Quota:
    left_today: int | None
    left_in_total: int | None
    extra: int
    """Uploads that an organiser granted. They are used once either limit is reached."""
    resets_at: datetime | None
    track: str | None
    timezone: str
    practice: bool = False

    @property
    def left(self) -> int | None:
        """How many uploads would be accepted now; None for no limit."""
        limits = [left for left in (self.left_today, self.left_in_total) if left is not None]
        return min(limits) + self.extra if limits else None


def _was_seen(today: Snapshot, entry: Entry) -> bool:
    """A slow metric can fail after the others' scores were shown."""
    return entry.failure is None or any(result.revision < entry.failed_in for result in today.results_of(entry.id))


def paid_for(today: Snapshot, task: Task, team_id: int, *, practice: bool = False) -> tuple[list[Entry], int]:
    """The team's submissions that count against its quota, or that for practice, and how many grants are used."""
    counted, granted = [], 0
    paid, free = (PRACTICE, FREE_PRACTICE) if practice else ("quota", "free")
    known: set[str] = set()
    for entry in sorted(today.team_entries(task, team_id), key=lambda entry: entry.id):
        if _was_seen(today, entry) and entry.practice == practice:
            digests = set(entry.fact.digest.split())
            # A repeat is no longer free if what it repeated has since failed, and so was refunded.
            if entry.fact.charge == paid or (entry.fact.charge == free and known.isdisjoint(digests)):
                counted.append(entry)
            granted += entry.fact.charge == "grant"
            known |= digests
    return counted, granted


def granted(today: Snapshot, task: Task, team_id: int) -> int:
    return sum(event.value["uploads"] for event in today.events("grant", task.slug) if event.value["team"] == team_id)


def could_share(today: Snapshot, task: Task, team_ids: Collection[int], now: datetime) -> bool:
    """Whether one team could have made all these teams' uploads in the days that the task has been open."""
    counted = [entry for team_id in team_ids for entry in paid_for(today, task, team_id)[0]]
    if not counted:
        return True
    opened = task.opens or min(entry.fact.submitted_at for entry in today.entries(task))
    first, last = (times.local(each, today.rules.timezone).date() for each in (opened, min(now, task.closes or now)))
    limits = [task.max_total, task.max_per_day and task.max_per_day * max(1, (last - first).days + 1)]
    most_in_a_track = max(Counter(entry.track for entry in counted).values())
    return all(most_in_a_track <= limit for limit in limits if limit)


def terms_for(today: Snapshot, task: Task, team_id: int | None, now: datetime) -> Task:
    """The task with the deadline and the limits that hold for this team's next upload."""
    terms: dict[str, object] = {"closes": today.deadline(task, team_id)}
    if today.is_practice(task, team_id, now):
        terms |= {"max_per_day": task.practice_per_day, "max_total": None}
    return task.model_copy(update=terms)


def unused_grants(today: Snapshot, task: Task, team_id: int) -> int:
    return max(0, granted(today, task, team_id) - paid_for(today, task, team_id)[1])


def quota(today: Snapshot, task: Task, team_id: int, track: str | None, now: datetime) -> Quota:
    """A failed submission costs nothing. A withdrawn one is not refunded, since its score was seen."""
    zone = ZoneInfo(today.rules.timezone)
    day = now.astimezone(zone).date()
    practice = today.is_practice(task, team_id, now)
    counted, grants_used = paid_for(today, task, team_id, practice=practice)
    if practice:
        task = terms_for(today, task, team_id, now)

    def left(most: int | None, entries: list[Entry]) -> int | None:
        if most is None:
            return None
        # Moving an entry into a track that is used up must not make room in the one that it left.
        in_any_track = most * max(1, len(today.rules.tracks)) - len(entries)
        return max(0, min(in_any_track, most - sum(entry.track == track for entry in entries)))

    left_in_total = left(task.max_total, counted)
    midnight = datetime.combine(day + timedelta(days=1), time.min, zone).astimezone(UTC)
    of_today = [entry for entry in counted if entry.fact.submitted_at.astimezone(zone).date() == day]
    return Quota(
        left_today=left(task.max_per_day, of_today),
        left_in_total=left_in_total,
        extra=0 if practice else max(0, granted(today, task, team_id) - grants_used),
        resets_at=None if task.max_per_day is None or left_in_total == 0 else midnight,
        track=track,
        timezone=today.rules.timezone,
        practice=practice,
    )


def charge(allowance: Quota, task: Task, earlier_in_upload: int) -> str:
    """What the next submission is paid from."""
    if allowance.left is None or earlier_in_upload < allowance.left - allowance.extra:
        return PRACTICE if allowance.practice else "quota"
    if earlier_in_upload < allowance.left:
        return "grant"
    where = task.slug + (f" in the {allowance.track} track" if allowance.track else "")
    if allowance.left:
        message = f"this file holds more systems than the {allowance.left} left in your quota for {where}"
    elif allowance.practice:
        message = f"your team has used its {count(task.practice_per_day or 0, 'practice upload')} a day for {where}"
    elif allowance.resets_at:
        message = f"your team has used its {count(task.max_per_day or 0, 'upload')} a day for {where}"
    elif task.max_total == 1:
        message = f"your team has used its only upload for {where}"
    else:
        message = f"your team has used all its {task.max_total} uploads for {where}"
    remedy = "it does not reset"
    if allowance.resets_at:
        remedy = f"it resets at midnight in {allowance.timezone} ({times.iso(allowance.resets_at)})"
    if not allowance.practice:
        remedy += ", but an organiser can grant more"
    raise OverQuota(f"{message}; {remedy}", allowance.resets_at)
