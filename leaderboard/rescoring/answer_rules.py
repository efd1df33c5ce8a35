"""Change the rule that finds a task's answers. It is part of a gold version, so the board switches in one step."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from leaderboard import validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.definitions.definition import TaskDefinition
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Invalid, Wording
from leaderboard.files import Refused
from leaderboard.notices import announcements
from leaderboard.rescoring import gold_revision, preview
from leaderboard.rescoring.gold_revision import GoldRevision, Intent
from leaderboard.standings.reply_tables import shown

KEYS = ("answer", "answer_pattern", "answer_position", "gold_pattern")
REASON = "the rule that finds the answers changed"
_MOST_MOVES = 20


def under(task: Task, items: Items, wording: Wording) -> Items:
    """Stored items, with the rule that the task now states."""
    try:
        layout = task.task_type(layout=items.layout, wording=wording).under_rules(
            task.layout, items.ids, items.references
        )
    except Refused as refused:
        raise Invalid("\n".join(f"task {task.slug}: {problem}" for problem in refused.problems[:5])) from None
    return items if layout == items.layout else replace(items, layout=layout)


def consequences(site: Site, viewer: Viewer, today: Snapshot, slug: str, items: Items) -> list[str]:
    """What a new rule would do to the task's board, a row at a time."""
    task = today.rules.task(slug)
    column, found = task.columns[0], []
    for move in preview.of_gold(site, viewer, today, task, items, {}).ranks:
        if (move.score_before, move.rank_before) != (move.score_after, move.rank_after):
            values = (move.score_before, move.score_after)
            scores = " to ".join("none" if value is None else shown(value, column.scale) for value in values)
            ranks = f"{move.rank_before or 'none'} to {move.rank_after or 'none'}"
            found.append(f"In {slug}, {move.system} would go from {scores}, and its rank from {ranks}.")
    more = [f"So would {len(found) - _MOST_MOVES} more rows."] if len(found) > _MOST_MOVES else []
    return [f"Every submission to {slug} is scored again by the new rule.", *found[:_MOST_MOVES], *more]


def news(task: Task, reason: str = REASON) -> list[str]:
    return [f"{task.title} is scored again, and no team needs to send anything.", f"Reason: {reason}"]


def revise(
    site: Site, viewer: Viewer, slug: str, task_slug: str | None, keys: Mapping[str, str], intent: Intent
) -> GoldRevision:
    """`keys` are those to change. An empty text gives one its default."""
    today, old = gold_revision.open_task(site, viewer, slug, task_slug)
    if not set(KEYS) <= set(old.task_type().keys):
        raise Invalid(f"{old.slug} is a {old.type} task, which has no rule for finding answers")
    task, current = old.model_copy(update=_checked(old, keys, intent.wording)), today.gold(old.slug)
    stored = items_of(site, old, current)
    if (items := under(task, stored, intent.wording)) is stored:
        raise Invalid("nothing would change: that is the task's rule already")
    outcome = GoldRevision(
        task=task.slug,
        version=current.version + 1,
        preview=intent.preview,
        fingerprint=hashlib.sha256(ascii((current.id, items.layout)).encode()).hexdigest()[:20],
        metric=task.columns[0].spec,
        scale=task.columns[0].scale,
        notes=[f"{subject} is {text}" for subject, text in items.task_type.described().items()],
    )
    if intent.preview:
        return outcome.model_copy(update=preview.of_gold(site, viewer, today, old, items, {})._asdict())
    if intent.previewed not in (None, outcome.fingerprint):
        raise Conflict("nothing was revised, because this is not what was previewed; preview it again")
    reason = validation.text(intent.reason, "the reason") or REASON
    with site.change(today.id, "gold revision") as change:
        rules = change.before.rules
        if change.before.golds(task.slug)[-1] != current or rules.task(task.slug) != old:
            raise Conflict("someone else changed this task just now; look at it and try again")
        change.set_rules(rules.with_tasks([old], **task.model_dump(include=set(KEYS))))
        outcome.submissions = gold_revision.begin(change, task, items, reason)
        if outcome.submissions:
            announcements.of_change(change, news(task, reason))
        change.audit(viewer, "revise gold", f"{task.slug} version {outcome.version}: {'; '.join(outcome.notes)}")
    return outcome


def _checked(task: Task, keys: Mapping[str, str], wording: Wording) -> dict[str, Any]:
    given = {key: value for key, value in keys.items() if value}
    try:
        checked = TaskDefinition.model_validate({"slug": task.slug, "type": task.type, "gold": "stored", **given})
    except ValidationError as error:
        problem = error.errors()[0]
        raise Invalid(f"{wording(str(problem['loc'][0]))}: {problem['msg'].removeprefix('Value error, ')}") from None
    return checked.model_dump(include=set(keys))
