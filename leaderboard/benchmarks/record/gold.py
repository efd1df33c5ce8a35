"""A stored gold version's items, through the site's cache."""

import json
from dataclasses import replace
from typing import NamedTuple

from leaderboard.benchmarks.record import items as item_rows
from leaderboard.benchmarks.record.facts import GoldFact
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.files import Target
from leaderboard.tasks import Layout
from leaderboard.tasks.groups import group_column


def items_of(site: Site, task: Task, gold: GoldFact) -> Items:
    def load() -> Items:
        with site.database.read() as connection:
            return item_rows.load(site.database, connection, gold, task.type)

    return site.caches.gold.get(gold.id, load)


def resampling_column(site: Site, task: Task, gold: GoldFact) -> str | None:
    """The column whose items are resampled together. Most tasks have none, and their gold is not loaded."""
    if not (task.resample_by or json.loads(gold.layout or "{}").get("document_column")):
        return None
    items = items_of(site, task, gold)
    return group_column(task.resample_by, items.layout, items.tags)


def target_for(task: Task, items: Items) -> Target:
    """What a file is checked against. It holds no item's gold."""
    # The stored references, and so the predictions, follow the gold columns that were read, not later rules.
    layout = Layout(gold_column=items.layout.gold_column).over(task.layout).over(items.layout)
    labels, are_hidden = task.labels or items.labels, items.labels_give_items_away
    return Target(
        task.type,
        items.ids,
        items.has_ids,
        None if are_hidden else labels,
        task.unknown_labels,
        items.dropped,
        items.sources,
        layout,
        metrics=task.specs,
        form=items.task_type.form_of(items.references),
        hidden_labels=labels if are_hidden else None,
        columns=items.tags,
    )


def target_of(site: Site, task: Task, gold: GoldFact, *, gold_is_seen: bool = False) -> Target:
    items, key = items_of(site, task, gold), (task.labels, task.unknown_labels, task.layout, task.specs)
    target = items.derived.get(key, lambda: target_for(task, items))
    if not gold_is_seen:
        return target
    return items.derived.get((key, "seen"), lambda: replace(target, seen_gold=items.references))


class Outline(NamedTuple):
    labels: list[str] | None
    labels_give_items_away: bool
    has_sources: bool


def outline_of(site: Site, task: Task, gold: GoldFact, at_hand: Items | None = None) -> Outline:
    def outline() -> Outline:
        items = at_hand or items_of(site, task, gold)
        return Outline(items.labels, items.labels_give_items_away, items.sources is not None)

    return site.caches.outlines.get(gold.id, outline)
