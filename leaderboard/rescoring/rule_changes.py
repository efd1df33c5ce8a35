"""Change a benchmark's rules. An added metric is filled in for the submissions already there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import BaseModel

from leaderboard import times
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access import directory
from leaderboard.benchmarks.changes import consequences, creation, erasure, last_file
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.definitions import scorer_trial, scorers, task_files
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record import attachments
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import EDITIONS, Attachment, Column, Field, Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Invalid
from leaderboard.notices import announcements
from leaderboard.reading.notes import prefixed
from leaderboard.reading.refusal import count
from leaderboard.rescoring import answer_rules, drafts, gold_revision, kept_tasks, replacing
from leaderboard.rescoring.merging import Merged, merge
from leaderboard.submissions import jobs

_LONG = ("description", "labels", "terms")


@dataclass(frozen=True)
class _Plan:
    """What an update comes to. It is worked out before the write lock is taken, since that can take long."""

    rules: Rules
    kept: dict[str, Items]
    """The tasks that stay, with their stored items."""
    rescored: dict[str, Items]
    """Those of them that get a new gold version."""
    outdated: list[str]
    """The tasks that are removed, or replaced by one of `added`."""
    added: dict[str, creation.Reading]
    whole: Bundle
    """The update's files, with the stored ones that it names and lacks."""
    files: list[creation.TaskFiles]
    notes: list[str]
    unused_gold: list[str]
    """A sentence for each task whose edited gold files are not applied."""

    @property
    def with_new_rule(self) -> list[str]:
        """The tasks that find their answers by another rule."""
        return [slug for slug in self.rescored if not self.rules.task(slug).has_scorer]


def update(site: Site, viewer: Viewer, slug: str, bundle: Bundle, confirmation: Confirmation) -> list[str]:
    """Returns what changed, and notes on the files. A task that a team has submitted to keeps its gold."""
    today = site.today(slug)
    viewer.require_organiser(today.id)
    bundle = replace(bundle, stored=partial(attachments.parts, site.database, today.id))
    sent = _as_sent(today, bundle, slug)
    last = last_file.of(today)
    rules, merge_notes, conflicts = merge(last.rules, today.rules, sent) if bundle.is_file else Merged(sent, [], [])
    # The tasks whose files the update has a say in.
    edited = [task for task in sent.tasks if not bundle.is_file or last.differs(bundle, task.slug)]
    plan = _plan(site, viewer, today, bundle, rules, edited)
    notes = merge_notes + plan.notes
    # Scoring everything on trial takes time, so it is done only for someone who is asked before it happens.
    moves = _moves(site, viewer, today, plan) if confirmation.asks else []
    grave = conflicts + plan.unused_gold + _exposed(site, viewer, today, bundle, plan)
    with site.change(today.id, "rules") as change:
        _require_unchanged(change.before, today, plan)
        today = change.before
        if bundle.is_file:
            last_file.keep(change, bundle, sent)
        if plan.rules == today.rules and not (plan.outdated or plan.rescored):
            confirmation.require(grave=plan.unused_gold)
            return [*notes, "the rules are unchanged"]
        if plan.rules.slug != today.rules.slug:
            directory.require_free(site, change.connection, plan.rules.slug, today.id)
        if today.status == "draft":
            grave += drafts.losses(today, plan.outdated)
        else:
            grave += replacing.losses(today, plan.outdated, plan.added)
        confirmation.require(consequences.of_rules(today, plan.rules, change.now) + moves, grave=grave)
        _store_rules(change, plan)
        changes, scoring_notes = _store_tasks(change, plan)
        change.audit(viewer, "update", "; ".join(changes))
    return changes + notes + scoring_notes + _moved_zone(today.rules, plan.rules)


def _as_sent(today: Snapshot, bundle: Bundle, slug: str) -> Rules:
    """Only a draft takes a new slug from its rules."""
    sent = bundle.rules(today.past_rules())
    if today.status == "draft":
        return sent
    if sent.slug not in today.slugs:
        raise Invalid(f'this benchmark.toml is of "{sent.slug}", not of "{slug}"')
    return sent.model_copy(update={"slug": today.rules.slug})


def _plan(site: Site, viewer: Viewer, today: Snapshot, bundle: Bundle, rules: Rules, edited: Sequence[Task]) -> _Plan:
    is_draft, edited_slugs = today.status == "draft", {task.slug for task in edited}
    if is_draft:
        outdated = drafts.outdated_tasks(today, bundle, rules, edited_slugs)
    else:
        outdated = replacing.outdated_tasks(site, today, bundle, rules, edited_slugs)
    staying = {task.slug: task for task in today.rules.tasks if task.slug not in outdated}
    kept_tasks.check_nothing_is_lost(today, rules, staying)
    whole = drafts.with_stored_files(site, today, bundle, staying) if is_draft or outdated else bundle
    kept = {slug: items_of(site, task, today.golds(slug)[-1]) for slug, task in staying.items()}
    rescored = _with_new_scorers(today, bundle, rules, kept, edited)
    new_tasks = [task for task in rules.tasks if task.slug not in kept]
    if any(task.has_scorer for task in [*new_tasks, *map(rules.task, rescored)]):
        viewer.require(viewer.admin, "a scorer is code that runs on the server, so only an admin may add or change one")
    added = {task.slug: creation.read_task(whole, task, site.limits) for task in new_tasks}
    files = {slug: creation.stored_files(today, slug) for slug in kept} | {slug: added[slug].files for slug in added}

    notes, unused_gold, trials = [], [], {}
    for slug, old in staying.items():
        task = rules.task(slug)
        notes += kept_tasks.check_task(task, old, kept[slug], bundle)
        if slug in edited_slugs:
            unused_gold += kept_tasks.check_files(site, today, bundle, task)
        if slug in rescored or (old.sample, old.prediction_column) != (task.sample, task.prediction_column):
            trials[slug] = scorer_trial.run(task, rescored.get(slug, kept[slug]), bundle, site.limits)
            notes += [prefixed(slug, note) for note in trials[slug].notes]
    rules = creation.with_trials(rules, trials | {slug: each.trial for slug, each in added.items()})
    notes += creation.notes_on(added) + creation.check_attachments(rules, files)
    rules = creation.with_own_splits(rules, bundle, added)
    rules = rules.with_tasks([rules.task(slug) for slug in added], **EDITIONS)
    rules = task_files.fitted(rules, kept | {slug: each.items for slug, each in added.items()}, list(staying.values()))
    return _Plan(rules, kept, rescored, outdated, added, whole, list(files.values()), notes, unused_gold)


def _with_new_scorers(
    today: Snapshot, bundle: Bundle, rules: Rules, stored: Mapping[str, Items], edited: Sequence[Task]
) -> dict[str, Items]:
    """The items of the tasks whose scorer, its metrics or the rule for answers changed. Each is a new gold version."""
    slugs = {task.slug for task in edited}
    slugs |= {slug for slug in stored if rules.task(slug).specs != today.rules.task(slug).specs}
    now = {slug: scorers.with_scorer(rules.task(slug), bundle, stored[slug]) for slug in stored if slug in slugs}
    for slug in stored:
        if rules.task(slug).layout != today.rules.task(slug).layout:
            now[slug] = answer_rules.under(rules.task(slug), now.get(slug, stored[slug]), bundle.wording)
    changed = {slug: items for slug, items in now.items() if items.layout != stored[slug].layout}
    if busy := [slug for slug in changed if today.coming_gold(slug)]:
        raise Conflict(f"{busy[0]} is still being scored again; change its scorer or its rule once that is done")
    return changed


def _moves(site: Site, viewer: Viewer, today: Snapshot, plan: _Plan) -> list[str]:
    """What new rules for answers do to the scores and ranks."""
    moves = []
    for slug in plan.with_new_rule:
        if today.entries(today.rules.task(slug)):
            moves += answer_rules.consequences(site, viewer, today, slug, plan.rescored[slug])
    return moves


def _exposed(site: Site, viewer: Viewer, today: Snapshot, bundle: Bundle, plan: _Plan) -> list[str]:
    """What is hidden today and would get out."""
    exposure, rules = Exposure.of(site, viewer, today), plan.rules
    new_items = {slug: each.items for slug, each in plan.added.items()}
    return [
        *consequences.what_opens(today, rules, site.clock()),
        *exposure.after(rules=rules, new_items=new_items, new_files=bundle.files.values(), replacing=plan.outdated),
        *consequences.of_late_uploads(exposure, today, [task for task in rules.tasks if task.slug in plan.kept]),
    ]


def _require_unchanged(now: Snapshot, planned_on: Snapshot, plan: _Plan) -> None:
    has_other_gold = any(now.golds(slug) != planned_on.golds(slug) for slug in (*plan.rescored, *plan.outdated))
    if (now.rules, now.status) != (planned_on.rules, planned_on.status) or has_other_gold:
        raise Conflict("someone else changed the rules just now; look at them and try again")
    if taken := [slug for slug in plan.outdated if now.has_team_entries(now.rules.task(slug))]:
        raise Conflict(f"a team has submitted to {taken[0]} just now, so it can no longer be replaced or removed")
    kept_tasks.check_nothing_is_lost(now, plan.rules, plan.kept)


def _store_rules(change: Change, plan: _Plan) -> None:
    today, is_draft = change.before, change.before.status == "draft"
    if not is_draft:
        replacing.retire(change, plan.outdated, plan.added)
    elif plan.outdated:
        erasure.erase_tasks(change, plan.outdated)
    change.set_rules(plan.rules, afresh=is_draft and bool(plan.outdated))
    news = replacing.news(today, plan.outdated, plan.added, change.now)
    news += announcements.moved_deadlines(today.rules, plan.rules)
    for task in today.rules.tasks:
        if task.slug in plan.with_new_rule and today.entries(task):
            news += answer_rules.news(task)
    announcements.of_change(change, news)
    creation.store_attachments(change, plan.rules, plan.whole, plan.files if is_draft else ())


def _store_tasks(change: Change, plan: _Plan) -> tuple[list[str], list[str]]:
    """Add the new tasks, and the jobs that the others need. Returns what changed, and notes on those jobs."""
    today, rules, notes = change.before, plan.rules, []
    changes = _differences(today.rules, rules, "", rules.timezone)
    changes += [f"removed the task {slug}" for slug in plan.outdated if slug not in plan.added]
    for task in rules.tasks:
        if task.slug in plan.added:
            creation.add_task(change, task.slug, plan.added[task.slug])
            changes.append(f"{'replaced' if task.slug in plan.outdated else 'added'} the task {task.slug}")
            continue
        old = today.rules.task(task.slug)
        changes += _differences(old, task, f"{task.slug}: ", rules.timezone)
        notes += _fill_in(change, task)
        if task.slug in plan.rescored:
            reason = "the scorer changed" if task.has_scorer else answer_rules.REASON
            owed = gold_revision.begin(change, task, plan.rescored[task.slug], reason)
            changes.append(f"{task.slug}: {reason}; scoring {count(owed, 'submission')} again")
        if rules.tracks and not today.rules.tracks:
            change.events("track", rules.tracks[0], (entry.id for entry in today.entries(old)))
    return changes, notes


def _moved_zone(old: Rules, rules: Rules) -> list[str]:
    """Each deadline as it reads in a new time zone."""
    if rules.timezone == old.timezone:
        return []
    closing = [(task.slug, times.local(task.closes, rules.timezone)) for task in rules.tasks if task.closes]
    return [f"{slug} closes at {time:%Y-%m-%d %H:%M} in {rules.timezone}" for slug, time in closing]


def _fill_in(change: Change, task: Task) -> list[str]:
    today = change.before
    old = today.rules.task(task.slug)
    added = {column.key for column in task.columns} - {column.key for column in old.columns}
    work = jobs.missing_work(change, task, today.entries(old)) if added else []
    if not (queued := jobs.enqueue_rescoring(change, work)):
        return []
    owed = added & {column.key for each in work for column in each.columns}
    change.event("filling", sorted(today.filling(task.slug) | owed), task=task.slug)
    return [f"{task.slug}: scoring {count(queued, 'submission')} on the added metrics"]


def _differences(old: BaseModel, new: BaseModel, prefix: str, timezone: str) -> list[str]:
    return [
        f"{prefix}{'metrics' if key == 'columns' else key.replace('_', ' ')} changed"
        + ("" if key in _LONG else f" from {_shown(getattr(old, key), timezone)} to {_shown(value, timezone)}")
        for key, value in new
        if key != "tasks" and getattr(old, key) != value
    ]


def _shown(value: Any, timezone: str) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(_shown(each, timezone) for each in value)}]"
    if isinstance(value, Column):
        return value.spec
    if isinstance(value, Attachment | Field):
        return value.name
    return times.shown(value, timezone) if isinstance(value, datetime) else "none" if value is None else str(value)
