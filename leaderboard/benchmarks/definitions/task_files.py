"""From a task's files to its items: gold, sources, per-item columns and the private split."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leaderboard import files, validation
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.items import SPLITS, Items
from leaderboard.benchmarks.record.rules import Column, Rules, Task
from leaderboard.errors import Invalid, Wording, suggestion
from leaderboard.files import Limits
from leaderboard.reading.notes import warning
from leaderboard.reading.side_files import read_item_columns, read_sources
from leaderboard.reading.table import mostly
from leaderboard.tasks.groups import FEWEST_GROUPS, group_column, with_documents
from scoring import ScoringError, TextMetric


def assemble(task: Task, bundle: Bundle, limits: Limits) -> tuple[Items, list[str]]:
    named, wording = next(each for each in bundle.definition.tasks if each.slug == task.slug), bundle.wording
    gold = files.read_gold(
        [bundle.file(path) for path in named.gold],
        task.type,
        limits,
        labels=task.labels,
        unknown_labels=task.unknown_labels,
        layout=replace(task.layout, source_column=None) if named.source else task.layout,
        not_gold=[*task.slices, *filter(None, [task.resample_by])],
        metrics=task.specs,
        wording=wording,
    )
    ids, references = list(gold.ids), list(gold.references)
    tags = {name: list(column) for name, column in gold.columns.items()}
    if named.items:
        tags |= read_item_columns(bundle.file(named.items), gold, limits)
    sources = gold.sources and list(gold.sources)
    if named.source:
        file, is_gold_file = bundle.file(named.source), named.source in named.gold
        sources = read_sources(file, gold, task.source_column, limits, wording, is_gold_file=is_gold_file)
    task_type = task.task_type(layout=gold.layout)
    some = list(zip(sources, references, strict=True))[:: len(ids) // 1000 + 1] if sources else []
    if mostly([source.strip() in map(str.strip, task_type.shown_references(each)) for source, each in some], 0.95):
        message = "its sources, which teams can download, are its gold"
        if gold.layout.gold_column:
            raise Invalid(f"{message}; check {wording('source_column')}")
        gold.notes.append(warning(f"{message}; check {wording('source')}"))  # no column was chosen, so it may be meant
    splits = take_splits(tags)
    if splits is None:
        splits = draw_splits(ids, references, task)
    elif task.private and task.slug not in bundle.suggested_shares:
        raise Invalid(f"it has both a split column and {wording('private')}; keep one")
    if task.private and "private" not in splits:
        raise Invalid(f"a private share of {task.private} of {len(ids)} items is none")
    layout = with_documents(gold.layout, tags)
    items = Items(task.type, gold.has_ids, ids, references, splits, tags, sources, gold.unscored, layout)
    if not task.resample_by and "public" in splits and items.groups("public", layout.document_column) is not None:
        remedy = f'to resample single items, set {wording("resample_by")} to "none"'
        gold.notes.append(f"items with the same {layout.document_column} are resampled together; {remedy}")
    return items, gold.notes


def fitted(rules: Rules, items: Mapping[str, Items], kept: Sequence[Task] = ()) -> Rules:
    """The rules, with what their metrics need to know of each task's gold. `kept` are stored tasks whose gold stays."""
    tasks = []
    for task in rules.tasks:
        earlier = [column for each in kept if each.slug == task.slug for column in each.columns]
        try:
            tasks.append(_fitted(task, items[task.slug], earlier))
        except ScoringError as error:
            raise Invalid(f"task {task.slug}: {error}") from None
    return rules.model_copy(update={"tasks": tuple(tasks)})


def _with_choices(column: Column, items: Items, earlier: Sequence[Column]) -> Column:
    """A metric that the task has already keeps what was chosen for it."""
    for each in earlier:
        if (each.spec, each.language) == (column.spec, column.language):
            return column.model_copy(update={"chosen": each.chosen})
    metric = column.metric()
    if isinstance(metric, TextMetric) and (chosen := metric.choose(metric.read_references(items.references))):
        column = column.model_copy(update={"chosen": tuple(chosen.items())})
        if not column.slow:
            column.metric().check_installed()
    return column


def _fitted(task: Task, items: Items, earlier: Sequence[Column]) -> Task:
    def variant(*parts: object) -> str:
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]

    def fit(column: Column) -> Column:
        if task.has_scorer:
            # A scorer is asked about each slice. The second edition was the last to change what a slice is.
            slice_rules = min(task.row_rules, 2)
            return column.model_copy(update={"variant": variant(task.slices, task.resample_by, slice_rules)})
        if (column := _with_labels(task, items, column)).labels:
            scale = column.metric().scale_for(items.references)
            return column.model_copy(update={"variant": variant(column.labels), "scale": scale})
        return _with_choices(column, items, earlier)

    return task.model_copy(update={"columns": tuple(map(fit, task.columns))})


def _with_labels(task: Task, items: Items, column: Column) -> Column:
    if not (items.layout.classes or column.metric().uses_label_order):
        return column
    order = task.task_type(labels=task.labels, layout=items.layout).label_order(items.references)
    return column.model_copy(update={"labels": tuple(order) if order else None})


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


def draw_splits(ids: Sequence[str], references: Sequence[Any], task: Task) -> list[str]:
    """Make the task's share of the items private, evenly within each stratum, such as a label.

    The seed is a hash of the gold itself: the same files always give the same split, and nobody who lacks the gold
    can work it out.
    """
    if not (share := task.private):
        return ["public"] * len(ids)
    seed = hashlib.sha256(repr(sorted(zip(ids, references, strict=True))).encode()).digest()
    draws = b"".join([hashlib.blake2b(item.encode(), key=seed, digest_size=8).digest() for item in ids])
    strata = list(map(task.task_type().stratum, references))
    places = {stratum: at for at, stratum in enumerate(sorted(set(strata)))}
    order = np.lexsort((np.frombuffer(draws, ">u8"), np.array(list(map(places.__getitem__, strata)))))
    is_private = np.zeros(len(ids), bool)
    is_private[order] = np.diff(np.floor(np.arange(len(ids) + 1) * share + 0.5)) > 0
    return list(map(SPLITS.__getitem__, is_private.tolist()))


def check(task: Task, items: Items, wording: Wording) -> list[str]:
    """Refuse rules that do not fit the gold, now and not at the first upload. Returns warnings."""
    if "public" not in items.positions:
        raise Invalid(f"it has no public item; to hide all scores, use {wording('blind')}")
    _check_slices(task.slices, items.tags)
    if items.task_type.needs_labels_shown and items.labels_give_items_away:
        raise Invalid(
            f"teams must see its classes, and those would give its items away; check {wording('gold_column')}"
        )
    if task.labels is not None and (unlisted := sorted(set(items.labels or ()) - set(task.labels))):
        raise Invalid(f'the gold has the label "{unlisted[0]}", which {wording("labels")} does not list')
    if items.layout.classes and task.labels not in (None, tuple(items.layout.classes)):
        raise Invalid(f"its classes are {', '.join(items.layout.classes)}, and neither they nor their order can change")
    warnings = []
    if (unit := group_column(task.resample_by, items.layout, items.tags)) and task.resample_by:
        groups = [items.groups(split, unit) for split in items.positions]
        if any(each is None for each in groups):
            warnings.append(
                f"the column {unit} has fewer than {FEWEST_GROUPS} values in a split, so its items are resampled singly"
            )
        elif any(each is not None and each.max() < 19 for each in groups):
            warnings.append(f"the column {unit} has fewer than 20 values in a split, so rank ranges will be wide")
    for name in task.slices:
        spellings = Counter(validation.name_key(value).rstrip(".") for value in set(items.tags[name]))
        if alike := sorted(key for key, count in spellings.items() if count > 1):
            warnings.append(f'the column {name} spells "{alike[0]}" in several ways, and each is a slice of its own')
    for column in (each for each in task.columns if not (each.slow or task.has_scorer)):
        warnings += _with_labels(task, items, column).metric(gold_labels=False).prepare(items.references).warnings
    return list(map(warning, dict.fromkeys(warnings)))


def _check_slices(slices: Sequence[str], tags: Mapping[str, Sequence[str]]) -> None:
    for name in slices:
        if name not in tags:
            raise Invalid(f'its slices include the column "{name}", which its items lack; {suggestion(name, tags)}')
