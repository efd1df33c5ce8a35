"""Revise or restore a task's gold: preview what would move, or score everything again and then switch in one step."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, Field

from leaderboard import validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.definitions import task_files
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Invalid, NotFound, Wording, as_key
from leaderboard.files import Upload
from leaderboard.notices import announcements
from leaderboard.reading.refusal import count
from leaderboard.rescoring import gold_changes, preview, rereading
from leaderboard.rescoring.gold_changes import GoldChanges
from leaderboard.rescoring.preview import ChangedFinals
from leaderboard.standings.history import Move
from leaderboard.submissions import jobs

MOST_LISTED = 200


class ChangedItem(BaseModel):
    id: str
    before: Any
    after: Any


class GoldRevision(BaseModel):
    task: str
    version: int
    preview: bool
    fingerprint: str = Field(description="Send it as `previewed` to apply exactly this, or nothing.")
    changed: int = 0
    added: int = 0
    removed: int = 0
    changed_items: list[ChangedItem] = Field(default=[], description=f"The first {MOST_LISTED}, as in the next two.")
    added_items: list[str] = []
    removed_items: list[str] = []
    metric: str
    scale: tuple[float, float] | None
    ranks: list[Move] = Field(default=[], description="In a preview: today's ranked rows, before and after.")
    splits: dict[str, list[Move]] = Field(default={}, description="In a preview: the same for each split.")
    finals: list[ChangedFinals] = Field(default=[], description="In a preview: those that would change.")
    submissions: int = Field(default=0, description="How many are being scored again.")
    notes: list[str]


@dataclass(frozen=True)
class Intent:
    reason: str = ""
    preview: bool = False
    previewed: str | None = None
    confirmation: Confirmation = field(default_factory=Confirmation)
    wording: Wording = as_key


def open_task(site: Site, viewer: Viewer, slug: str, task_slug: str | None) -> tuple[Snapshot, Task]:
    today = site.today(slug)
    viewer.require_organiser(today.id)
    task = today.rules.task(task_slug)
    if coming := today.coming_gold(task.slug):
        raise Conflict(f"version {coming.version} is not active yet; revise again once a server has scored it")
    return today, task


def revise(
    site: Site,
    viewer: Viewer,
    slug: str,
    task: str | None,
    files: Sequence[Upload],
    drop: Sequence[str],
    intent: Intent,
) -> GoldRevision:
    today, revised = open_task(site, viewer, slug, task)
    current = items_of(site, revised, today.gold(revised.slug))
    changes = gold_changes.correct(revised, current, files, drop, site.limits, intent.wording)
    if changes.left_out and not _changes_anything(changes):
        raise Invalid(
            f"this file differs only by {count(changes.left_out, 'item')} that an earlier version removed; "
            "to bring them back, restore a version that had them"
        )
    return _carry_out(site, viewer, today, revised, changes, intent, "no reason was given", drop)


def correct_items(
    site: Site, viewer: Viewer, slug: str, task: str, corrections: Mapping[str, Any], intent: Intent
) -> GoldRevision:
    """Give some items, by id, other references."""
    today, revised = open_task(site, viewer, slug, task)
    current = items_of(site, revised, today.gold(revised.slug))
    references = [corrections.get(item, old) for item, old in zip(current.ids, current.references, strict=True)]
    changes = gold_changes.between(current, replace(current, references=references), [])
    return _carry_out(site, viewer, today, revised, changes, intent, "errors in the gold were corrected")


def restore(site: Site, viewer: Viewer, slug: str, task: str | None, version: int, intent: Intent) -> GoldRevision:
    """An earlier version comes back as a new one, so every past board stays as it was."""
    today, restored = open_task(site, viewer, slug, task)
    golds = today.golds(restored.slug)
    if not 1 <= version <= len(golds):
        raise NotFound(f"{restored.slug} has no gold version {version}; its latest is {len(golds)}")
    current, earlier = (items_of(site, restored, golds[at]) for at in (-1, version - 1))
    changes = gold_changes.between(current, replace(earlier, layout=current.layout), [])
    return _carry_out(site, viewer, today, restored, changes, intent, f"restored version {version}")


def _changes_anything(changes: GoldChanges) -> bool:
    return bool(changes.changed or changes.added or changes.removed or changes.retagged)


def _outcome(today: Snapshot, task: Task, changes: GoldChanges, intent: Intent) -> GoldRevision:
    items, current = changes.items, today.gold(task.slug)
    content = (current.id, list(items.ids), list(items.references), items.splits, items.tags, items.sources)
    notes = changes.notes + task_files.check(task, items, intent.wording)
    if changes.retagged:
        notes.append(f"{count(changes.retagged, 'item')} will get another source or slice")
    return GoldRevision(
        task=task.slug,
        version=current.version + 1,
        preview=intent.preview,
        fingerprint=hashlib.sha256(ascii(content).encode()).hexdigest()[:20],
        changed=len(changes.changed),
        added=len(changes.added),
        removed=len(changes.removed),
        changed_items=[ChangedItem(id=item, before=old, after=new) for item, old, new in changes.changed[:MOST_LISTED]],
        added_items=changes.added[:MOST_LISTED],
        removed_items=changes.removed[:MOST_LISTED],
        metric=task.columns[0].spec,
        scale=task.columns[0].scale,
        notes=notes,
    )


def _carry_out(
    site: Site,
    viewer: Viewer,
    today: Snapshot,
    task: Task,
    changes: GoldChanges,
    intent: Intent,
    usual_reason: str,
    drop: Collection[str] = (),
) -> GoldRevision:
    if not _changes_anything(changes):
        raise Invalid("nothing would change: give corrected gold files, or items to drop")
    reason = validation.text(intent.reason, "the reason") or usual_reason
    current, outcome = today.gold(task.slug), _outcome(today, task, changes, intent)
    reread = rereading.with_added_items(site, today, task, changes.items) if changes.added else {}
    if changes.added:
        outcome.notes.append("submissions that lack the added items will be listed as not comparable")
    removed = f"{len(changes.removed):,} of the {current.items():,} items are removed"
    removal = [f"{removed}; restoring version {current.version} brings them back"] if changes.removed else []
    findings = Exposure.of(site, viewer, today).after(new_items={task.slug: changes.items})
    outcome.notes += findings + removal
    if intent.preview:
        shown = preview.of_gold(site, viewer, today, task, changes.items, reread)
        return outcome.model_copy(update=shown._asdict())
    if intent.previewed is None:
        if set(changes.removed) <= set(drop):
            intent.confirmation.require(removal, grave=findings)
        else:
            intent.confirmation.require(grave=findings + removal)
    elif intent.previewed != outcome.fingerprint:
        raise Conflict("nothing was revised, because this is not what was previewed; preview it again")
    with site.change(today.id, "gold revision") as change:
        if change.before.golds(task.slug)[-1] != current:
            raise Conflict("someone else revised this gold just now; look at it and try again")
        outcome.submissions = begin(change, change.before.rules.task(task.slug), changes.items, reason, reread)
        if not outcome.submissions:
            change.change_kind("gold")
        if task.opens is None or task.opens <= change.now:
            announcements.of_change(change, _news(task, outcome, reason))
        summary = f"{outcome.changed} changed, {outcome.added} added, {outcome.removed} removed"
        change.audit(viewer, "revise gold", f"{task.slug} version {outcome.version} ({summary}): {reason}")
    return outcome


def _news(task: Task, outcome: GoldRevision, reason: str) -> list[str]:
    """It does not say how many items changed, which would tell a team whose score moves what they are."""
    lines = [f"The gold of {task.title} is corrected, as version {outcome.version}.", f"Reason: {reason}"]
    if outcome.submissions:
        lines.append("Every submission is scored again, and the board switches once that is done.")
    return lines


def begin(
    change: Change, task: Task, items: Items, reason: str, reread: Mapping[int, Sequence[Any]] | None = None
) -> int:
    """Store a gold version, which becomes active once all are scored on it. Returns how many submissions that is."""
    today = change.before
    gold_id = change.add_gold(task.slug, items, reason)
    rereading.store(change, gold_id, reread or {})
    # Withdrawn submissions too: a past board under the latest gold needs them.
    work = [
        jobs.PendingWork(entry.id, entry.fact.team_id, gold_id, task.columns)
        for entry in today.entries(today.rules.task(task.slug))
        if entry.fact.upload_id and entry.failure is None
    ]
    if not (submissions := jobs.enqueue_rescoring(change, work)):
        change.event("gold", gold_id, task=task.slug)
    return submissions
