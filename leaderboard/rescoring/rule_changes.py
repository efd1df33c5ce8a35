"""Change a benchmark's rules. An added metric is filled in for the submissions already there."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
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
from leaderboard.files import Refused
from leaderboard.notices import announcements
from leaderboard.reading.notes import prefixed
from leaderboard.reading.refusal import count
from leaderboard.rescoring import drafts, gold_revision, replacing, stored_gold
from leaderboard.rescoring.gold_changes import SPLIT_IS_FIXED
from leaderboard.rescoring.merging import Merged, merge
from leaderboard.submissions import jobs
from scoring import ScoringError

_LONG = ("description", "labels", "terms")


def update(site: Site, viewer: Viewer, slug: str, bundle: Bundle, confirmation: Confirmation) -> list[str]:
    """Returns what changed, and notes on the files. A task that a team has submitted to keeps its gold."""
    today = site.today(slug)
    viewer.require_organiser(today.id)
    bundle = replace(bundle, stored=partial(attachments.parts, site.database, today.id))
    sent, is_draft = bundle.rules(today.past_rules()), today.status == "draft"
    if not is_draft:
        if sent.slug not in today.slugs:
            raise Invalid(f'this benchmark.toml is of "{sent.slug}", not of "{slug}"')
        sent = sent.model_copy(update={"slug": today.rules.slug})
    last = last_file.of(today)
    rules, kept_notes, conflicts = merge(last.rules, today.rules, sent) if bundle.is_file else Merged(sent, [], [])
    # The tasks whose files the update has a say in.
    edited = [task for task in sent.tasks if not bundle.is_file or last.differs(bundle, task.slug)]
    if is_draft:
        outdated = drafts.outdated_tasks(today, bundle, rules, {task.slug for task in edited})
    else:
        outdated = replacing.outdated_tasks(site, today, bundle, rules, {task.slug for task in edited})
    kept = {task.slug for task in today.rules.tasks} - set(outdated)
    _check_nothing_is_lost(today, rules, kept)
    whole = drafts.with_stored_files(site, today, bundle, kept) if is_draft or outdated else bundle
    stored = {slug: items_of(site, today.rules.task(slug), today.golds(slug)[-1]) for slug in kept}
    rescored = _with_new_scorers(today, bundle, rules, stored, edited)
    if any(task.has_scorer and (task.slug in rescored or task.slug not in kept) for task in rules.tasks):
        viewer.require(viewer.admin, "a scorer is code that runs on the server, so only an admin may add or change one")
    added = {task.slug: creation.read_task(whole, task, site.limits) for task in rules.tasks if task.slug not in kept}
    files = {each: creation.stored_files(today, each) for each in kept} | {each: added[each].files for each in added}
    notes = list(kept_notes)
    for task in rules.tasks:
        if task.slug in kept:
            notes += _check_task(task, today.rules.task(task.slug), stored[task.slug], bundle)
    unused_gold = []
    for task in edited:
        if task.slug in kept:
            unused_gold += _check_files(site, today, bundle, rules.task(task.slug))
    trials = {
        slug: scorer_trial.run(rules.task(slug), items, bundle, site.limits)
        for slug, items in (stored | rescored).items()
        if slug in rescored or _needs_trial(today.rules.task(slug), rules.task(slug))
    }
    notes += [prefixed(slug, note) for slug, trial in trials.items() for note in trial.notes]
    rules = creation.with_trials(rules, trials | {slug: each.trial for slug, each in added.items()})
    notes += creation.notes_on(added) + creation.check_attachments(rules, files)
    rules = creation.with_own_splits(rules, bundle, added)
    rules = rules.with_tasks([rules.task(slug) for slug in added], **EDITIONS)
    new_items = {slug: each.items for slug, each in added.items()}
    rules = task_files.fitted(rules, stored | new_items, [today.rules.task(slug) for slug in kept])
    grave = conflicts + unused_gold + consequences.what_opens(today, rules, site.clock())
    exposure = Exposure.of(site, viewer, today)
    grave += exposure.after(rules=rules, new_items=new_items, new_files=bundle.files.values(), replacing=outdated)
    grave += consequences.of_late_uploads(exposure, today, [task for task in rules.tasks if task.slug in kept])
    latest = {slug: today.golds(slug) for slug in (*rescored, *outdated)}
    with site.change(today.id, "rules") as change:
        if (change.before.rules, change.before.status) != (today.rules, today.status) or any(
            change.before.golds(slug) != golds for slug, golds in latest.items()
        ):
            raise Conflict("someone else changed the rules just now; look at them and try again")
        today = change.before
        if taken := [slug for slug in outdated if today.has_team_entries(today.rules.task(slug))]:
            raise Conflict(f"a team has submitted to {taken[0]} just now, so it can no longer be replaced or removed")
        _check_nothing_is_lost(today, rules, kept)
        if bundle.is_file:
            last_file.keep(change, bundle, sent)
        if rules == today.rules and not (outdated or rescored):
            confirmation.require(grave=unused_gold)
            return [*notes, "the rules are unchanged"]
        if rules.slug != today.rules.slug:
            directory.require_free(site, change.connection, rules.slug, today.id)
        grave += drafts.losses(today, outdated) if is_draft else replacing.losses(today, outdated, added)
        confirmation.require(consequences.of_rules(today, rules, change.now), grave=grave)
        if not is_draft:
            replacing.retire(change, outdated, added)
        elif outdated:
            erasure.erase_tasks(change, outdated)
        change.set_rules(rules, afresh=is_draft and bool(outdated))
        news = replacing.news(today, outdated, added, change.now) + announcements.moved_deadlines(today.rules, rules)
        announcements.of_change(change, news)
        creation.store_attachments(change, rules, whole, files.values() if is_draft else ())
        changes = _differences(today.rules, rules, "", rules.timezone)
        changes += [f"removed the task {each}" for each in outdated if each not in added]
        for task in rules.tasks:
            if task.slug in added:
                creation.add_task(change, task.slug, added[task.slug])
                changes.append(f"{'replaced' if task.slug in outdated else 'added'} the task {task.slug}")
            else:
                changes += _differences(today.rules.task(task.slug), task, f"{task.slug}: ", rules.timezone)
                notes += _fill_in(change, task)
                if task.slug in rescored:
                    owed = gold_revision.begin(change, task, rescored[task.slug], "the scorer changed")
                    changes.append(f"{task.slug}: the scorer changed; scoring {count(owed, 'submission')} again")
                if rules.tracks and not today.rules.tracks:
                    change.events(
                        "track", rules.tracks[0], (entry.id for entry in today.entries(today.rules.task(task.slug)))
                    )
        if rules.timezone != today.rules.timezone:
            closing = [(task.slug, times.local(task.closes, rules.timezone)) for task in rules.tasks if task.closes]
            notes += [f"{slug} closes at {time:%Y-%m-%d %H:%M} in {rules.timezone}" for slug, time in closing]
        change.audit(viewer, "update", "; ".join(changes))
    return changes + notes


def _needs_trial(old: Task, task: Task) -> bool:
    return (old.sample, old.prediction_column) != (task.sample, task.prediction_column)


def _check_nothing_is_lost(today: Snapshot, rules: Rules, kept: Container[str]) -> None:
    tasks = {task.slug: task for task in rules.tasks}
    for old in (task for task in today.rules.tasks if task.slug in kept):
        if old.slug not in tasks:
            raise Invalid(
                f"the task {old.slug} is missing; teams have submitted to it, so it cannot be removed, only archived"
            )
        if (tasks[old.slug].type, tasks[old.slug].private) != (old.type, old.private):
            raise Invalid(
                f"the type and the private share of {old.slug} cannot change once a team has submitted; add a new task"
            )
        if tasks[old.slug].blind and not old.blind and today.revealed(old.slug):
            raise Invalid(f"{old.slug} is already revealed, so it cannot be made blind")
        imported = {column.spec: column for column in today.columns(old) if column.reported}
        for column in (column for column in tasks[old.slug].columns if column.spec in imported):
            if (column.scale, column.higher_is_better) != (
                imported[column.spec].scale,
                imported[column.spec].higher_is_better,
            ):
                raise Invalid(
                    f"{old.slug} has an imported column {column.spec} on another scale, and the two cannot be ranked "
                    "together; name the metric with one of its options to give it a column of its own"
                )
        if gone := {entry.track for entry in today.entries(old) if entry.track} - set(rules.tracks):
            raise Invalid(f'the track "{min(gone)}" has submissions, so it cannot be removed')


def _with_new_scorers(
    today: Snapshot, bundle: Bundle, rules: Rules, stored: Mapping[str, Items], edited: Sequence[Task]
) -> dict[str, Items]:
    """The items of the tasks whose scorer, or its list of metrics, has changed. Each becomes a new gold version."""
    slugs = {task.slug for task in edited}
    slugs |= {slug for slug in stored if rules.task(slug).specs != today.rules.task(slug).specs}
    now = {slug: scorers.with_scorer(rules.task(slug), bundle, stored[slug]) for slug in stored if slug in slugs}
    changed = {slug: items for slug, items in now.items() if items.layout != stored[slug].layout}
    if busy := [slug for slug in changed if today.coming_gold(slug)]:
        raise Conflict(f"{busy[0]} is still being scored again; change its scorer once that is done")
    return changed


def _check_task(task: Task, old: Task, stored: Items, bundle: Bundle) -> list[str]:
    """The new rules must fit the stored gold. Returns warnings."""
    if key := stored_gold.other_column(task, old, stored):
        raise Invalid(
            f"task {task.slug}: {bundle.wording(key)} cannot change once a team has submitted. To score "
            "against other values or hand out other sources, revise the gold with a file that has them there"
        )
    try:
        return [f"{task.slug}: {note}" for note in task_files.check(task, stored, bundle.wording)]
    except (Invalid, Refused, ScoringError) as error:
        raise Invalid(f"task {task.slug}: {error}") from None


def _check_files(site: Site, today: Snapshot, bundle: Bundle, task: Task) -> list[str]:
    """Files that were edited after a team submitted. Returns what the organiser must agree to."""
    on_file = stored_gold.read(site, bundle, task)
    versions = (items_of(site, task, gold) for gold in reversed(today.golds(task.slug)))
    differing = stored_gold.differing(on_file, next(versions))
    if "gold" in differing:
        if any("gold" not in stored_gold.differing(on_file, earlier) for earlier in versions):
            return []  # the gold was revised on the site, and the folder still has what it had
        return [
            f"The gold files of {task.slug} differ from its stored gold, and an update does not apply them: every "
            "score would stay as it is. To correct the gold, use `gold revise`."
        ]
    if "splits" in differing and not task.private:
        raise Invalid(f"task {task.slug}: {SPLIT_IS_FIXED}")
    if differing := [name for name in differing if name != "splits"]:
        raise Invalid(
            f"task {task.slug}: its {' and '.join(differing)} differ from the stored ones, which an update cannot "
            "change; send them with `gold revise`, as columns beside the gold"
        )
    return []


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
