"""From the current items and an organiser's corrections to the next version's items."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from leaderboard import files
from leaderboard.benchmarks import task_files
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.rules import Task
from leaderboard.errors import Invalid, suggestion
from leaderboard.files import Limits, Upload


@dataclass(frozen=True)
class GoldChanges:
    items: Items
    changed: list[tuple[str, Any, Any]]
    """Id, before, after."""
    added: list[str]
    removed: list[str]
    notes: list[str]


def _all_ids(items: Items) -> list[str]:
    """The ids in their first order, with the removed ones put back."""
    removed = {place: item for item, place in items.dropped.items()}
    kept = iter(items.ids)
    return [removed[place] if place in removed else next(kept) for place in range(len(items.ids) + len(removed))]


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


def _ids_of(gold: files.Gold, old: Items, every: list[str]) -> list[str]:
    if gold.has_ids:
        index = files.Target(old.type, every, old.has_ids, None).index
        ids = [item if (at := index.find(item)) is None else every[at] for item in gold.ids]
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
        "keep every line, and name the items to drop (--drop ID)"
    )


def _in_old_spelling(gold: files.Gold, old: Items) -> files.Gold:
    """Stored predictions are spelled as the old gold was, and would all be wrong against `Sport` for `sport`."""
    known = files.Target(old.type, old.ids, old.has_ids, old.labels).label_set
    if known is None or gold.labels is None:
        return gold
    found = {label: known.find(label) or label for label in gold.labels}
    uses = Counter(found.values())
    spelled = {label: meant if uses[meant] == 1 else label for label, meant in found.items()}
    if not (respelled := [label for label in spelled if spelled[label] != label]):
        return gold
    references = [
        spelled[value] if isinstance(value, str) else tuple(sorted(map(spelled.__getitem__, value)))
        for value in gold.references
    ]
    note = f'kept the spelling of labels, as in "{spelled[respelled[0]]}" for "{respelled[0]}"'
    return replace(gold, references=references, notes=[*gold.notes, note])


def correct(task: Task, old: Items, uploads: Sequence[Upload], drop: Sequence[str], limits: Limits) -> GoldChanges:
    """An item keeps its id, split, tags and source. One that was removed stays removed."""
    every = _all_ids(old)
    before = dict(zip(old.ids, old.references, strict=True))
    gold = _in_old_spelling(files.read_gold(uploads, task.type, limits, labels=task.labels), old) if uploads else None
    given = dict(zip(_ids_of(gold, old, every), gold.references, strict=True)) if gold else before
    if unknown := [item for item in drop if item not in before]:
        raise Invalid(f'there is no item "{unknown[0]}" to drop; {suggestion(unknown[0], old.ids[:10_000])}')
    gone = {*drop, *(item for item in old.ids if item not in given)}
    new = {item: at for at, item in enumerate(given) if item not in before and item not in old.dropped}
    added = list(new)
    if added:
        every = _in_new_order(every, given)
    if not (ids := [item for item in every if item not in gone and item not in old.dropped]):
        raise Invalid("this would leave the task with no items")

    def carried(kept: Sequence[str], of_added: Sequence[str] | None) -> list[str]:
        by_id = dict(zip([*old.ids, *added], [*kept, *(of_added or [""] * len(added))], strict=True))
        return [by_id[item] for item in ids]

    columns = {name: [column[at] for at in new.values()] for name, column in gold.columns.items()} if gold else {}
    splits = task_files.take_splits(columns) or task_files.draw_splits(
        added, [given[item] for item in added], task.private, stratified=task.type != "generation"
    )
    sources = [gold.sources[at] for at in new.values()] if gold and gold.sources else None
    items = Items(
        type=task.type,
        has_ids=old.has_ids or bool(added),
        ids=ids,
        references=[given[item] for item in ids],
        splits=carried(old.splits, splits),
        tags={name: carried(tag, columns.get(name)) for name, tag in old.tags.items()},
        sources=old.sources and carried(old.sources, sources),
        dropped={item: place for place, item in enumerate(every) if item in gone or item in old.dropped},
    )
    notes = list(gold.notes) if gold else []
    if gold and (again := [item for item in given if item in old.dropped]):
        notes.append(f"{len(again)} of the file's items were removed earlier, and stay removed")
    if added and len(ids) == len(old.ids):
        notes.append(
            "the items change and their number does not, so a file without ids that was made for the old ones cannot "
            "be recognised; ask teams to send ids"
        )
    if unseen := sorted(set(items.labels) - set(old.labels)):
        notes.append(f"labels that the gold did not have before: {', '.join(unseen[:20])}")
    changed = [(item, before[item], given[item]) for item in ids if item in before and before[item] != given[item]]
    return GoldChanges(items, changed, added, [item for item in old.ids if item in gone], notes)
