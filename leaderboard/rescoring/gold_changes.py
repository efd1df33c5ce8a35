"""From the current items and an organiser's corrections to the next version's items."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from leaderboard import files
from leaderboard.benchmarks.definitions import task_files
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.errors import Invalid, Wording, suggestion
from leaderboard.files import Limits, Upload
from leaderboard.reading.ids import IdIndex, with_dropped
from leaderboard.reading.model import Gold
from leaderboard.reading.names import plain
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import listing

SPLIT_IS_FIXED = (
    "its split column differs from the stored split, which cannot change: the scores before and after would tell of "
    "the items that moved. Keep the column as it was, or add a new task"
)


@dataclass(frozen=True)
class GoldChanges:
    items: Items
    changed: list[tuple[str, Any, Any]]
    """Id, before, after."""
    added: list[str]
    removed: list[str]
    notes: list[str]
    retagged: int = 0
    """How many items have another source, or another value in one of their columns."""
    left_out: int = 0
    """How many of the file's items were removed earlier."""


def between(old: Items, new: Items, notes: list[str], left_out: int = 0) -> GoldChanges:
    def described(items: Items) -> dict[str, tuple[str, ...]]:
        return {
            item: tuple(rest)
            for item, *rest in zip(items.ids, *items.tags.values(), *filter(None, [items.sources]), strict=True)
        }

    before, after = (dict(zip(each.ids, each.references, strict=True)) for each in (old, new))
    was, now = described(old), described(new)
    changed = [(item, before[item], after[item]) for item in after if item in before and before[item] != after[item]]
    new.task_type.check_revision(changed)
    return GoldChanges(
        new,
        changed,
        [item for item in after if item not in before],
        [item for item in before if item not in after],
        notes,
        sum(was[item] != now[item] for item in now if item in was),
        left_out,
    )


def _in_new_order(every: list[str], given: Mapping[str, object]) -> list[str]:
    """Files without ids will follow the revised gold. An id that it leaves out stays behind the one before it."""
    behind: dict[str | None, list[str]] = defaultdict(list)
    last = None
    for item in every:
        if item in given:
            last = item
        else:
            behind[last].append(item)
    return [*behind[None], *(each for item in given for each in (item, *behind.get(item, ())))]


def _ids_of(gold: Gold, old: Items, every: list[str]) -> list[str]:
    if gold.has_ids:
        ids = IdIndex(every, {}).as_spelled(gold.ids)
        ids = ids if len(set(ids)) == len(ids) else list(gold.ids)
        unknown = sorted(set(ids) - set(every))
        if len(unknown) == len(ids):
            raise Invalid(f'none of this file\'s ids, such as "{ids[0]}", is in the gold; is it for another task?')
        if unknown and not old.has_ids and not set(old.ids) <= set(ids):
            raise Invalid(f'the task\'s items are numbered from 1 to {len(every)}, and this file has id "{unknown[0]}"')
        return ids
    for in_order in (old.ids, every):
        if len(in_order) == len(gold.ids):
            return list(in_order)
    raise Invalid(
        f"this gold has {len(gold.ids)} lines and no ids, and the task has {len(old.ids)} items; "
        "keep every line, and name the items to drop by their numbers"
    )


def _read(task: Task, old: Items, uploads: Sequence[Upload], limits: Limits, wording: Wording) -> Gold:
    """The task's columns are used if the file has them. The gold as it is downloaded has others."""
    layout = task.layout.over(old.layout)
    options: dict[str, Any] = {
        "labels": task.labels,
        "unknown_labels": task.unknown_labels,
        "not_gold": task.slices,
        "wording": wording,
        "metrics": task.specs,
    }
    gold = files.read_gold(uploads, task.type, limits, earlier=layout, **options)
    new = [name for name in gold.columns if name not in old.tags and plain(name) not in ("split", "usage")]
    if new and not task.gold_column:
        # A further reference or label counts, as it would have from the start.
        with suppress(files.Refused):
            afresh = files.read_gold(uploads, task.type, limits, earlier=replace(layout, gold_column=()), **options)
            gold = afresh if set(afresh.layout.gold_column) > set(gold.layout.gold_column) else gold
    if ignored := [name for name in new if name in gold.columns]:
        gold.notes.append(warning(f"ignored {listing(ignored)}, which the task's gold did not have"))
    had, has = ([plain(name) for name in each.gold_column] for each in (layout, gold.layout))
    if had and has and had != has and not any("." in name or name.isdigit() for name in layout.gold_column):
        gold.notes.append(f"read the gold from {listing(gold.layout.gold_column)}, not {listing(layout.gold_column)}")
    return replace(gold, references=task.task_type().as_revision_of(old.references, gold.references, gold.notes))


def correct(
    task: Task, old: Items, uploads: Sequence[Upload], drop: Sequence[str], limits: Limits, wording: Wording
) -> GoldChanges:
    """An item keeps its id and split. One that was removed stays removed."""
    every = with_dropped(old.ids, old.dropped)
    before = dict(zip(old.ids, old.references, strict=True))
    gold = _read(task, old, uploads, limits, wording) if uploads else None
    given = dict(zip(_ids_of(gold, old, every), gold.references, strict=True)) if gold else before
    if unknown := [item for item in drop if item not in before]:
        raise Invalid(f'there is no item "{unknown[0]}" to drop; {suggestion(unknown[0], old.ids[:10_000])}')
    gone = {*drop, *(item for item in old.ids if item not in given)}
    if added := [item for item in given if item not in before and item not in old.dropped]:
        every = _in_new_order(every, given)
    if not (ids := [item for item in every if item not in gone and item not in old.dropped]):
        raise Invalid("this would leave the task with no items")

    def merged(kept: Sequence[str], in_file: Sequence[str] | None) -> list[str]:
        by_id = dict(zip(old.ids, kept, strict=True)) | dict(zip(given, in_file or (), strict=False))
        return [by_id.get(item, "") for item in ids]

    columns = {name: list(column) for name, column in gold.columns.items()} if gold else {}
    splits = dict(zip(given, task_files.take_splits(columns) or (), strict=False))
    if any(splits.get(item, split) != split for item, split in zip(old.ids, old.splits, strict=True)):
        raise Invalid(f"nothing was revised: {SPLIT_IS_FIXED}")
    splits = splits or dict(
        zip(added, task_files.draw_splits(added, [given[item] for item in added], task), strict=True)
    )
    splits |= zip(old.ids, old.splits, strict=True)
    has_an_old_size = bool(added) and len(ids) in (len(old.ids), len(old.ids) + len(old.dropped))
    items = Items(
        type=task.type,
        has_ids=old.has_ids or bool(added),
        ids=ids,
        references=[given[item] for item in ids],
        splits=[splits[item] for item in ids],
        tags={name: merged(tag, columns.get(name)) for name, tag in old.tags.items()},
        sources=old.sources and merged(old.sources, gold.sources if gold else None),
        dropped={item: place for place, item in enumerate(every) if item in gone or item in old.dropped},
        layout=replace(old.layout, needs_ids=old.layout.needs_ids or has_an_old_size),
    )
    notes = list(gold.notes) if gold else []
    if left_out := sum(item in old.dropped for item in given):
        notes.append(f"{left_out} of the file's items were removed earlier, and stay removed")
    if has_an_old_size:
        notes.append("the items change and their number does not, so from now on an upload must give their ids")
    if unseen := sorted(set(items.labels or ()) - set(old.labels or ())):
        notes.append(f"labels that the gold did not have before: {', '.join(unseen[:20])}")
    return between(old, items, notes, left_out)
