"""From a task's files to its items: gold, sources, per-item columns and the private split."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import scoring
from leaderboard import files, validation
from leaderboard.benchmarks.bundle import Bundle
from leaderboard.benchmarks.definition import TaskDefinition
from leaderboard.benchmarks.items import SPLITS, Items
from leaderboard.benchmarks.rules import Task
from leaderboard.errors import Invalid, suggestion
from leaderboard.files import Limits, Upload


def assemble(task: TaskDefinition, bundle: Bundle, limits: Limits) -> tuple[Items, list[str]]:
    gold = files.read_gold([bundle.file(path) for path in task.gold], task.type, limits, labels=task.labels)
    ids, references, notes = list(gold.ids), list(gold.references), list(gold.notes)
    tags = {name: list(column) for name, column in gold.columns.items()}
    if task.items:
        tags |= _item_columns(bundle.file(task.items), ids, gold.has_ids, limits)
    sources = files.read_lines(bundle.file(task.source), limits) if task.source else gold.sources
    if task.source and sources and len(sources) == len(ids) + len(gold.unscored):
        unscored = set(gold.unscored.values())
        sources = [source for place, source in enumerate(sources) if place not in unscored]
    if sources is not None and len(sources) != len(ids):
        raise Invalid(f"{task.source} has {len(sources)} lines, and the gold has {len(ids)} items")
    splits = take_splits(tags)
    if splits is None:
        splits = draw_splits(ids, references, task.private, stratified=task.type != "generation")
    elif task.private:
        raise Invalid("it has both a split column and the key `private`; keep one")
    if task.private and "private" not in splits:
        raise Invalid(f"private = {task.private} of {len(ids)} items is none")
    return Items(
        task.type, gold.has_ids, ids, references, splits, tags, sources and list(sources), gold.unscored
    ), notes


def _item_columns(upload: Upload, ids: list[str], has_ids: bool, limits: Limits) -> dict[str, list[str]]:
    table = files.read_table(upload, limits)
    columns = {name: [row[at].strip() for row in table.rows] for at, name in enumerate(table.columns)}
    key = next((name for name in columns if name.lower() in ("id", "item", "item_id", "image_id")), None)
    index = files.Target("classification", ids, has_ids, None).index
    named = [item if (at := index.find(item)) is None else ids[at] for item in columns.get(key or "", ())]
    if key is None or not (has_ids or set(named) == set(ids)):
        if len(table.rows) != len(ids):
            raise Invalid(f"{upload.name} has {len(table.rows)} rows, and the gold has {len(ids)} items")
        return columns
    place: dict[str, int] = {}
    for at, item in enumerate(named):
        if place.setdefault(item, at) != at:
            raise Invalid(f'{upload.name}, line {table.lines[at]}: id "{item}" is there twice')
    if missing := [item for item in ids if item not in place]:
        raise Invalid(f"{upload.name} lacks {len(missing)} of the gold's ids, such as {', '.join(missing[:5])}")
    return {name: [column[place[item]] for item in ids] for name, column in columns.items() if name != key}


def take_splits(tags: dict[str, list[str]]) -> list[str] | None:
    """Remove and return the column that says public or private. One that says neither (train, test) is a plain tag."""
    for name in [name for name in tags if name.lower() in ("split", "usage")]:
        splits = [value.strip().lower() for value in tags[name]]
        if set(splits) & set(SPLITS):
            if others := sorted(set(splits) - set(SPLITS)):
                raise Invalid(f'the column {name} holds "{others[0]}"; each item must be public or private')
            del tags[name]
            return splits
    return None


def draw_splits(ids: Sequence[str], references: Sequence[Any], share: float | None, *, stratified: bool) -> list[str]:
    """Make a share of the items private, evenly within each label.

    The seed is a hash of the gold itself: the same files always give the same split, and nobody who lacks the gold
    can work it out.
    """
    splits = ["public"] * len(ids)
    if share:
        seed = hashlib.sha256(repr(sorted(zip(ids, references, strict=True))).encode()).digest()
        draws = [hashlib.blake2b(item.encode(), key=seed, digest_size=8).digest() for item in ids]
        order = sorted(range(len(ids)), key=lambda at: (references[at] if stratified else "", draws[at]))
        for rank, at in enumerate(order):
            if int((rank + 1) * share + 0.5) > int(rank * share + 0.5):
                splits[at] = "private"
    return splits


def check(task: Task, items: Items) -> list[str]:
    """Refuse rules that do not fit the gold, now and not at the first upload. Returns warnings."""
    if "public" not in items.positions:
        raise Invalid("it has no public item; to hide all scores, set blind = true")
    _check_slices(task.slices, items.tags)
    if task.labels is not None and (unlisted := sorted(set(items.labels) - set(task.labels))):
        raise Invalid(f'the gold has the label "{unlisted[0]}", which `labels` does not list')
    warnings = []
    for name in task.slices:
        spellings = Counter(validation.name_key(value).rstrip(".") for value in set(items.tags[name]))
        if alike := sorted(key for key, count in spellings.items() if count > 1):
            warnings.append(f'the column {name} spells "{alike[0]}" in several ways, and each is a slice of its own')
    for column in task.columns:
        if not column.slow:
            warnings += scoring.metric(column.spec, language=column.language).prepare(items.references).warnings
    if task.publish_gold and (task.blind or "private" in items.positions):
        warnings.append("publish_gold lets anyone download the gold, and so work out the hidden scores")
    return list(dict.fromkeys(warnings))


def _check_slices(slices: Sequence[str], tags: Mapping[str, Sequence[str]]) -> None:
    for name in slices:
        if name not in tags:
            raise Invalid(f'slices names the column "{name}", which its items lack; {suggestion(name, tags)}')
