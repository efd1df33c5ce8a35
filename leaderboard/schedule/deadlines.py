"""Move a deadline, for all teams or for one."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from pydantic import BaseModel

from leaderboard import times, validation
from leaderboard.accounts import teams
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.changes import consequences
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Invalid
from leaderboard.notices import announcements, team_news
from leaderboard.reading.refusal import count
from leaderboard.submissions import team_actions


class Extension(BaseModel):
    team: str
    task: str
    closes: datetime


def set_deadline(
    site: Site, viewer: Viewer, slug: str, task: str | None, closes: str | None, confirmation: Confirmation
) -> None:
    """Set or remove the deadline of one task, or of all. Lateness follows the rules, so an extension clears it."""
    with site.change(slug, "rules") as change:
        today, rules = change.before, change.before.rules
        viewer.require_organiser(today.id)
        moved = [rules.task(task)] if task else rules.tasks
        time = times.deadline(closes, rules.timezone) if closes else None
        if time and (early := [each for each in moved if each.opens and time <= each.opens]):
            raise Invalid(f"{early[0].slug} would close before it opens")
        if (changed := rules.with_tasks(moved, closes=time)) != rules:
            exposure = Exposure.of(site, viewer, today)
            grave = consequences.what_opens(today, changed, change.now)
            grave += exposure.after(rules=changed, only_twins=True)
            grave += consequences.of_late_uploads(exposure, today, changed.tasks)
            confirmation.require(consequences.of_rules(today, changed, change.now), grave=grave)
            change.set_rules(changed)
            announcements.of_change(change, announcements.moved_deadlines(rules, changed))
            when = times.shown(time, rules.timezone) if time else "never"
            change.audit(viewer, "deadline", f"{task or 'every task'} closes {when}")


def set_team_deadline(
    site: Site,
    viewer: Viewer,
    slug: str,
    task: str | None,
    team: str,
    closes: str | None,
    reason: str,
    confirmation: Confirmation,
) -> None:
    """Give one team a later deadline in a task, or in all that close before it. With no time, that is taken back."""
    with site.change(slug, "extension") as change:
        today, rules = change.before, change.before.rules
        viewer.require_organiser(today.id)
        team_id = team_actions.taking_part(change, team)
        reason = validation.text(reason, "the reason") or "no reason was given"
        time = times.deadline(closes, rules.timezone) if closes else None
        named = [rules.task(task)] if task else rules.live_tasks
        if time is None:
            if not (tasks := [each for each in named if team_id in today.own_deadlines(each.slug)]):
                raise Conflict(f"{team} has no extension to take back")
        elif not (tasks := [each for each in named if each.is_late(time)]):
            raise Invalid(f"{task or 'every task'} is open until then for all teams; an extension must be later")
        if not (tasks := [each for each in tasks if today.own_deadlines(each.slug).get(team_id) != time]):
            return
        ordinary = [text for each in tasks for text in _of_extension(today, each, team_id, time)]
        confirmation.require(ordinary, grave=_what_opens(site, viewer, today, tasks, team_id, time) if time else ())
        for each in tasks:
            record_team_deadline(change, each, team_id, time)
        team_news.of_deadline(change, team_id, tasks, time)
        when = times.shown(time, rules.timezone) if time else "as for all teams"
        change.audit(viewer, "team deadline", f"{', '.join(each.slug for each in tasks)} for {team} {when}: {reason}")


def record_team_deadline(change: Change, task: Task, team_id: int, time: datetime | None) -> None:
    change.event("extension", {"team": team_id, "closes": time and times.iso(time)}, task=task.slug)


def _of_extension(today: Snapshot, task: Task, team_id: int, time: datetime | None) -> Iterator[str]:
    closes = time or task.closes
    ranked = (each for each in today.team_entries(task, team_id) if each.standing and not (each.late or each.excused))
    if closes and (lost := sum(each.fact.submitted_at > closes and not each.fact.baseline for each in ranked)):
        yield f"{count(lost, 'submission')} to {task.slug} would leave the board as late."
    if time and (due := today.reveal_time(task)) and time > due:
        until = times.shown(time, today.rules.timezone)
        yield f"The scheduled reveal of {task.slug} waits for this team, until {until}."


def _what_opens(
    site: Site, viewer: Viewer, today: Snapshot, tasks: Sequence[Task], team_id: int, time: datetime
) -> list[str]:
    later = [task for task in tasks if today.is_late(task, team_id, time)]
    exposure = Exposure.of(site, viewer, today)
    found = exposure.after(extending={task.slug: time for task in later}, only_twins=True)
    for task in later:
        if today.revealed(task.slug):
            found.append(f"{task.slug} is revealed, so this team has seen its final scores, and would still be ranked.")
        late = (each for each in today.team_entries(task, team_id) if each.late and not each.practice)
        covered = [each.fact.submitted_at for each in late if each.standing and each.fact.submitted_at <= time]
        found += exposure.of_late_uploads(task.slug, covered)
    return found


def extensions(site: Site, viewer: Viewer, slug: str) -> list[Extension]:
    today = site.today(slug)
    viewer.require_organiser(today.id)
    with site.database.read() as connection:
        return [
            Extension(team=teams.name_of(connection, team_id), task=task.slug, closes=closes)
            for task in today.rules.tasks
            for team_id, closes in today.extensions(task).items()
        ]
