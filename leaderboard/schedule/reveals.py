"""Reveal hidden scores and names, now or at a set time, and keep a task open for practice afterwards."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sqlalchemy import select

from leaderboard import times
from leaderboard.accounts import teams
from leaderboard.accounts.viewer import STRANGER, Viewer
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.rules import Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db.models import Event
from leaderboard.errors import Conflict, Invalid, NotFound
from leaderboard.notices import announcements
from leaderboard.schedule import deadlines

LOOK_SECONDS = 2.0
"""How often a server looks for reveals that are due."""
_SCHEDULE = Viewer("the schedule")
_EVER_SCHEDULED = select(Event.benchmark_id).where(Event.kind == "reveal time").distinct()


class _Reveal:
    """What revealing some tasks at one time comes to.

    A task whose scores were hidden closes for every team, since whoever uploads from then on has seen them.
    """

    def __init__(self, today: Snapshot, tasks: Sequence[Task], now: datetime) -> None:
        self.today, self.now = today, now
        self.tasks = [each for each in tasks if not today.revealed(each.slug)]
        hiding = [each for each in self.tasks if each.blind or today.gold(each.slug).private_items]
        self.closing = [each for each in hiding if each.closes is None or each.closes > now]
        self.cut_short = [
            (task, team_id)
            for task in hiding
            for team_id, closes in today.own_deadlines(task.slug).items()
            if closes > now
        ]
        # Another machine's clock may be a little ahead, and nothing that is stored may become late.
        stored = (entry.fact.submitted_at for each in hiding for entry in today.entries(each) if not entry.late)
        self.closes = max([now, *stored])
        self.rules: Rules = today.rules.with_tasks(self.closing, closes=self.closes)

    def findings(self, site: Site, viewer: Viewer = STRANGER) -> list[str]:
        """With a viewer, also of the other benchmarks that they organise."""
        exposure = replace(Exposure.of(site, viewer, self.today), now=self.now)
        return exposure.after(rules=self.rules, revealing=[each.slug for each in self.tasks], only_twins=True)

    def carry_out(self, change: Change, viewer: Viewer, due_at: datetime | None = None) -> None:
        if self.closing:
            change.set_rules(self.rules)
        for task, team_id in self.cut_short:
            deadlines.record_team_deadline(change, task, team_id, self.closes)
        for task in self.tasks:
            change.event("reveal", task=task.slug)
            change.audit(viewer, "reveal", task.slug)
        announcements.of_change(change, self._news(), due_at=due_at)

    def _news(self) -> list[str]:
        titles = ", ".join(task.title for task in self.tasks)
        lines = [f"The results of {titles} are revealed."] if self.tasks else []
        lines += [f"{task.title} is now closed: later uploads are not ranked." for task in self.closing]
        practising = (task for task in self.tasks if task.practice_per_day)
        return lines + [_of_practice(task.title, task.practice_per_day) for task in practising]


def _of_practice(title: str, per_day: int | None) -> str:
    return f"After its deadline {title} is open for practice, with a quota of {per_day} a day."


def _named(today: Snapshot, task: str | None, time: datetime) -> list[Task]:
    """One task, or all that have opened by then."""
    named = [today.rules.task(task)] if task else today.rules.tasks
    if not (opened := [each for each in named if not (each.opens and each.opens >= time)]):
        raise Conflict(f"{named[0].slug} has not opened yet, so there is nothing to reveal")
    return opened


def reveal(site: Site, viewer: Viewer, slug: str, task: str | None, confirmation: Confirmation) -> list[str]:
    """Open blind and private scores and anonymous names, of one task or of all that have opened, for good."""
    with site.change(slug, "reveal") as change:
        viewer.require_organiser(change.before.id)
        tasks = _named(change.before, task, change.now)
        planned, slugs = _Reveal(change.before, tasks, change.now), [each.slug for each in tasks]
        found = [f"Everyone sees the hidden scores of {', '.join(slugs)}. That cannot be undone."]
        found += [f"{each.slug} closes now. Later uploads are scored, but not ranked." for each in planned.closing]
        for each, team_id in planned.cut_short:
            found.append(f"The extension of {teams.name_of(change.connection, team_id)} in {each.slug} ends now.")
        # One benchmark's reveal does not wait for another's end. A program is only told of a twin there.
        grave = planned.findings(site)
        found += [each for each in planned.findings(site, viewer) if each not in grave]
        confirmation.require(found, grave=grave)
        planned.carry_out(change, viewer)
    return slugs


def after_reveal(site: Site, slug: str) -> list[str]:
    """What an organiser should know once something is revealed."""
    today, warnings = site.today(slug), []
    revealed = [task for task in today.rules.tasks if today.revealed(task.slug)]
    if waiting := [task.slug for task in revealed if not today.shows_names(task.slug)]:
        warnings.append(
            f"names stay hidden in {', '.join(waiting)} until the other tasks with submissions are revealed, because "
            "upload times would tie them to those tasks' anonymous rows"
        )
    return warnings


def schedule(site: Site, viewer: Viewer, slug: str, task: str | None, at: str, confirmation: Confirmation) -> None:
    """Have one task revealed at a time, or all that will have opened. A date alone means the end of that day."""
    with site.change(slug, "schedule") as change:
        today, timezone = change.before, change.before.rules.timezone
        viewer.require_organiser(today.id)
        time = times.moment(at, timezone)
        if time <= change.now:
            raise Invalid(f"{times.shown(time, timezone)} is in the past; choose a later time, or reveal now")
        planned, when = _Reveal(today, _named(today, task, time), time), times.shown(time, timezone)
        if not planned.tasks:
            raise Conflict(f"{task or 'every task'} is revealed already")
        for each in planned.tasks:
            # A reveal in the deadline's own minute waits for the end of that minute.
            if each.closes and each.closes.replace(second=0, microsecond=0) > time:
                closes = times.shown(each.closes, timezone)
                raise Invalid(f"{each.slug} is open until {closes}; schedule its reveal for then or later")
        slugs, findings = ", ".join(each.slug for each in planned.tasks), planned.findings(site, viewer)
        said = [f"At {when}, everyone will see the hidden scores of {slugs}."]
        for each in planned.tasks:
            if (extended := max(today.extensions(each).values(), default=time)) > time:
                said.append(f"{each.slug} waits for one team's extension, until {times.shown(extended, timezone)}.")
        confirmation.require(said, grave=findings)
        for each in planned.tasks:
            change.event("reveal time", {"at": times.iso(time), "agreed": findings}, task=each.slug)
        change.audit(viewer, "schedule reveal", f"{slugs} at {when}")


def cancel(site: Site, viewer: Viewer, slug: str, task: str | None) -> None:
    with site.change(slug, "schedule") as change:
        today = change.before
        viewer.require_organiser(today.id)
        named = [today.rules.task(task)] if task else today.rules.tasks
        if not (slugs := [each.slug for each in named if today.reveal_time(each)]):
            raise Conflict(f"no reveal is scheduled for {task or 'any task'}")
        for each in slugs:
            change.event("reveal time", None, task=each)
        change.audit(viewer, "cancel reveal", ", ".join(slugs))


def _due(today: Snapshot, now: datetime) -> dict[Task, datetime]:
    opened = (task for task in today.rules.tasks if today.status != "draft" and not (task.opens and task.opens >= now))
    return {task: time for task in opened if (time := today.reveal_time(task)) and time < now}


def held_back(site: Site, today: Snapshot, now: datetime) -> list[str]:
    """Why the reveals that are due wait: since they were scheduled, they have come to give something away."""
    if not (due := list(_due(today, now))):
        return []
    agreed = {finding for task in due for finding in today.events("reveal time", task.slug)[-1].value["agreed"]}
    return [finding for finding in _Reveal(today, due, now).findings(site) if finding not in agreed]


def run_due(site: Site) -> None:
    """Any number of processes may call this. Whichever gets the benchmark's lock first reveals."""

    def ready(today: Snapshot, now: datetime) -> dict[Task, datetime]:
        return {} if held_back(site, today, now) else _due(today, now)

    with site.database.read() as connection:
        benchmarks = connection.scalars(_EVER_SCHEDULED).all()
    for benchmark_id in benchmarks:
        with suppress(NotFound):  # it was deleted just now
            if ready(site.today(benchmark_id), site.clock()):
                with site.change(benchmark_id, "reveal") as change:
                    if due := ready(change.before, change.now):
                        _Reveal(change.before, list(due), change.now).carry_out(change, _SCHEDULE, max(due.values()))


def set_practice(
    site: Site, viewer: Viewer, slug: str, task: str | None, per_day: int | None, confirmation: Confirmation
) -> None:
    """Set the daily quota for practice in one task, or in all. With none, late uploads use the evaluation's quota."""
    with site.change(slug, "rules") as change:
        today, rules = change.before, change.before.rules
        viewer.require_organiser(today.id)
        if per_day is not None and not 1 <= per_day <= 10**9:
            raise Invalid("allow at least one practice upload a day")
        tasks = [rules.task(task)] if task else rules.live_tasks
        if (changed := rules.with_tasks(tasks, practice_per_day=per_day)) != rules:
            confirmation.require(grave=Exposure.of(site, viewer, today).after(rules=changed, only_twins=True))
            change.set_rules(changed)
            change.audit(viewer, "practice", f"{task or 'every task'}: {per_day or 'none'} a day")
