"""Revise a task's gold: preview what would move, or score everything again and then switch in one step."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from leaderboard import validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks import task_files
from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.site import Site
from leaderboard.errors import Conflict, Invalid, Wording, as_key
from leaderboard.files import Upload
from leaderboard.rescoring.gold_changes import correct
from leaderboard.rescoring.preview import rank_moves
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
    changed: int
    added: int
    removed: int
    changed_items: list[ChangedItem] = Field(description=f"The first {MOST_LISTED}, as in the next two.")
    added_items: list[str]
    removed_items: list[str]
    metric: str
    scale: tuple[float, float] | None
    ranks: list[Move] = Field(default=[], description="In a preview: every ranked row, before and after.")
    submissions: int = Field(default=0, description="How many are being scored again.")
    notes: list[str]


def revise(
    site: Site,
    viewer: Viewer,
    slug: str,
    task_slug: str | None,
    uploads: Sequence[Upload],
    drop: Sequence[str] = (),
    reason: str = "",
    *,
    preview: bool = False,
    wording: Wording = as_key,
) -> GoldRevision:
    today = site.today(slug)
    viewer.require_organiser(today.id)
    task = today.rules.task(task_slug)
    reason = validation.text(reason, "the reason") or "no reason was given"
    current = today.gold(task.slug)
    if today.coming_gold(task.slug):
        raise Conflict(f"version {current.version + 1} is not active yet; revise again once a server has scored it")
    changes = correct(task, items_of(site, task, current), uploads, drop, site.limits, wording)
    if not (changes.changed or changes.added or changes.removed):
        raise Invalid("nothing would change: give corrected gold files, or items to drop")
    outcome = GoldRevision(
        task=task.slug,
        version=current.version + 1,
        preview=preview,
        changed=len(changes.changed),
        added=len(changes.added),
        removed=len(changes.removed),
        changed_items=[ChangedItem(id=item, before=old, after=new) for item, old, new in changes.changed[:MOST_LISTED]],
        added_items=changes.added[:MOST_LISTED],
        removed_items=changes.removed[:MOST_LISTED],
        metric=task.columns[0].spec,
        scale=task.columns[0].scale,
        notes=changes.notes + task_files.check(task, changes.items),
    )
    if changes.added:
        outcome.notes.append("submissions that lack the added items will be listed as not comparable")
    if preview:
        outcome.ranks = rank_moves(site, viewer, today, task, changes.items)
        return outcome
    with site.change(slug, "gold revision") as change:
        if change.before.golds(task.slug)[-1] != current:
            raise Conflict("someone else revised this gold just now; look at it and try again")
        task = change.before.rules.task(task.slug)
        gold_id = change.add_gold(task.slug, changes.items, reason)
        # Withdrawn submissions too: a past board under the latest gold needs them.
        work = [
            jobs.PendingWork(entry.id, entry.fact.team_id, gold_id, task.columns)
            for entry in change.before.entries(task)
            if entry.fact.upload_id and entry.failure is None
        ]
        outcome.submissions = jobs.enqueue_rescoring(change, work)
        if not outcome.submissions:
            change.change_kind("gold")
            change.event("gold", gold_id, task=task.slug)
        summary = f"{outcome.changed} changed, {outcome.added} added, {outcome.removed} removed"
        change.audit(viewer, "revise gold", f"{task.slug} version {outcome.version} ({summary}): {reason}")
    return outcome
