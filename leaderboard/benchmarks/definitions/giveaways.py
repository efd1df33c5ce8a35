"""Tests of whether something that teams get tells them a task's gold. Each gives a yes or a no."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from leaderboard import files, tasks
from leaderboard.benchmarks.record.items import Items
from leaderboard.reading.formats.archives import unpack
from leaderboard.reading.known import NO_IDS
from leaderboard.reading.spelling import fold, number, shape
from leaderboard.reading.upload import File
from leaderboard.tasks import Layout
from scoring.arrays import encode

FEWEST_ITEMS = 20
"""With fewer, a likeness may be chance."""
_MOST_COMPARED = 20_000
_MOST_IDS = 2000
_MOST_COLUMNS = 30
_LONGEST_CYCLE = 200


class Answers(NamedTuple):
    """Some items with their gold, or with what may be their gold."""

    ids: Sequence[str]
    values: Sequence[Any]
    plain: Callable[[Any], Any] = lambda value: value
    """Gives a value in the form in which it is compared."""


def _plain(text: str) -> object:
    """The same for Cat and cat, and for 1 and 1.0."""
    return fold(text) if (value := number(text)) is None else value


def _plain_gold(items: Items) -> Callable[[Any], Any]:
    """The same whichever type of task has the gold."""
    to_texts = items.task_type.to_texts
    return lambda reference: tuple(map(_plain, to_texts(reference)))


def answers_in(items: Items, places: Sequence[int] | None = None) -> Answers:
    if places is None:
        return Answers(items.ids, items.references, _plain_gold(items))
    return Answers([items.ids[at] for at in places], [items.references[at] for at in places], _plain_gold(items))


def _some(values: Sequence[Any], most: int = _MOST_COMPARED) -> Sequence[Any]:
    return values[:: len(values) // most + 1]


def _is_same(first: Any, second: Any) -> bool:
    """One of an item's several references is as bad as all of them."""
    if isinstance(first, tuple) and isinstance(second, tuple) and len(first) != len(second):
        return bool(first and second) and (set(first) <= set(second) or set(second) <= set(first))
    return bool(first == second)


def _agree(pairs: Sequence[tuple[Any, Any]]) -> bool:
    """Whether the pairs agree on three quarters of what chance would get wrong."""
    if len(pairs) < FEWEST_ITEMS:
        return False
    shuffled = np.random.default_rng(0).permutation(len(pairs)).tolist()
    wrong = sum(not _is_same(first, second) for first, second in pairs)
    wrong_by_chance = sum(not _is_same(first, pairs[at][1]) for (first, _), at in zip(pairs, shuffled, strict=True))
    return wrong_by_chance >= 5 and wrong <= wrong_by_chance / 4


def are_alike(gold: Answers, other: Answers) -> bool:
    """By their ids, by their order, or because the other has most of the gold's texts."""
    by_id = dict(zip(other.ids, other.values, strict=True))
    pairings = [[(value, by_id[item]) for item, value in zip(gold.ids, gold.values, strict=True) if item in by_id]]
    if len(gold.ids) == len(other.ids):
        pairings.append(list(zip(gold.values, other.values, strict=True)))
    if any(_agree([(gold.plain(ours), other.plain(theirs)) for ours, theirs in _some(pairs)]) for pairs in pairings):
        return True
    sentences = _sentences(gold.values)
    return len(sentences) >= FEWEST_ITEMS and len(sentences & _sentences(other.values)) > len(sentences) / 2


def _sentences(values: Sequence[Any]) -> set[str]:
    """The texts that are too long to be labels, and occur once."""
    texts = Counter(value[0] for value in values if isinstance(value, tuple) and value and isinstance(value[0], str))
    return {text for text, uses in texts.items() if uses == 1 and len(text) > 30}


def file_holds_gold(file: files.Upload, items: Items, limits: files.Limits) -> bool:
    """The file, or one inside it, reads as much the same gold, or has a column that tells the gold."""
    members: list[File] = []
    with suppress(files.Refused):
        members = unpack(file, limits).files
    gold = answers_in(items)
    if any(are_alike(gold, answers) for member in members for answers in _readings(member, items, limits)):
        return True
    return any(_has_telling_column(member, items, limits) for member in members)


def _readings(file: File, items: Items, limits: files.Limits) -> Iterator[Answers]:
    """Where the reader asks which column is the gold, each that it offers is tried."""
    plain = Layout(label_separator=items.layout.label_separator)
    layouts = [replace(plain, gold_column=items.layout.gold_column), Layout(), replace(plain, id_column=NO_IDS)]
    for layout in layouts:
        try:
            read = files.read_gold([file], items.type, limits, layout=layout)
        except files.Refused as refused:
            if not layout.gold_column:
                offered = [replace(layout, gold_column=(name,)) for name in refused.columns[:_MOST_COLUMNS]]
                layouts += [each for each in offered if each not in layouts]
        else:
            yield Answers(read.ids, read.references, _plain_gold(items))


def _has_telling_column(file: File, items: Items, limits: files.Limits) -> bool:
    """Its rows are matched with the items by their order, and by any column of their ids or their inputs."""
    try:
        table = files.read_gold([file], tasks.WITHOUT_GOLD, limits, layout=Layout(id_column=NO_IDS))
    except files.Refused:
        return False
    columns = list(table.columns.values())[:_MOST_COLUMNS]
    keys = [*items.tags.values(), items.sources or (), items.ids if items.has_ids else ()]
    place_of = {text.strip(): place for key in keys for place, text in enumerate(key)}
    # Each is from an item's place to its row.
    matchings = [{place_of[cell]: row for row, cell in enumerate(column) if cell in place_of} for column in columns]
    if len(table.ids) == len(items.ids):
        matchings.append({place: place for place in range(len(items.ids))})
    for matching in (_some(list(each.items())) for each in matchings if len(each) >= FEWEST_ITEMS):
        references = [items.references[place] for place, _ in matching]
        if any(_tell([column[row] for _, row in matching], references, items) for column in columns):
            return True
    return False


def _tell(hints: Sequence[str], references: Sequence[Any], items: Items) -> bool:
    """The hints are the gold, or follow its numbers, or are a few names that each stand for one label."""
    task_type, plain_hints = items.task_type, list(map(_plain, hints))
    pairs = zip(plain_hints, map(task_type.shown_references, references), strict=True)
    if sum(hint in map(_plain, shown) for hint, shown in pairs) >= 0.95 * len(hints):
        return True
    for values in (references, *task_type.telling_columns(references)):
        if _stand_for(hints, values) or _agree(list(zip(plain_hints, map(_plain, map(str, values)), strict=True))):
            return True
        if _are_numbers(values) and _follow(list(map(number, hints)), values):
            return True
    return False


def _stand_for(hints: Sequence[str], values: Sequence[Any]) -> bool:
    if len(set(hints)) > len(hints) / 10:
        return False
    by_hint: dict[str, Counter[Any]] = defaultdict(Counter)
    for hint, value in zip(hints, values, strict=True):
        by_hint[hint][value] += 1
    likeliest = {hint: counts.most_common(1)[0][0] for hint, counts in by_hint.items()}
    return _agree(list(zip(map(likeliest.get, hints), values, strict=True)))


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, float) for value in values) and len(set(values)) > 2


def _follow(hints: Sequence[Any], values: Sequence[float], closely: float = 0.995) -> bool:
    """Whether both are in the same order, or the opposite one, as rounded or rescaled gold is. A hint may be None."""
    known = [(float(hint), value) for hint, value in zip(hints, values, strict=True) if hint is not None]
    ranks = [np.unique(side, return_inverse=True)[1] for side in zip(*known, strict=True)]
    if len(known) < FEWEST_ITEMS or not all(each.any() for each in ranks):
        return False
    return bool(abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) > closely)


def sources_tell_gold(items: Items) -> bool:
    return bool(items.sources) and _tell(_some(items.sources or ()), _some(items.references), items)


def ids_tell_gold(items: Items) -> bool:
    """A word of the ids goes with the gold, as in `cat.17.jpg`, `cat17` or `17_1`."""
    ids, references = _some(items.ids, _MOST_IDS), _some(items.references, _MOST_IDS)
    if len(ids) < FEWEST_ITEMS or all(map(str.isdecimal, ids)):
        return False
    words = [re.findall(r"[^\W_]+", item) or [""] for item in ids]
    parts = [list(map(shape, ids))]
    for at in range(min(map(len, words))):
        parts += [[each[at] for each in words], [each[-1 - at] for each in words]]
    return any(_tell(part, references, items) for part in parts[:_MOST_COLUMNS])


def order_tells_gold(items: Items, places: Sequence[int]) -> bool:
    """In this order, numbers rise or fall, or labels come in a few long runs."""
    for values in _values_in_order(items, places):
        if _repeat_after(values, [1]) or (_are_numbers(values) and _follow(range(len(values)), values, closely=0.8)):
            return True
    return False


def comes_in_turns(items: Items) -> bool:
    """The labels follow a fixed cycle, as where each text by a person is followed by one by a machine."""
    places = range(min(len(items.ids), _MOST_COMPARED))
    steps = range(2, min(len(places) // 4, _LONGEST_CYCLE) + 1)
    return any(_repeat_after(values, steps) for values in _values_in_order(items, places))


def _values_in_order(items: Items, places: Sequence[int]) -> list[Sequence[Any]]:
    if len(places) < FEWEST_ITEMS:
        return []
    return items.task_type.telling_columns([items.references[at] for at in places])


def _repeat_after(values: Sequence[Any], steps: Sequence[int]) -> bool:
    """Whether, for one of these steps, a value differs from that so far before it a fifth as often as by chance."""
    codes = encode(values)[1]
    changes_by_chance = len(codes) - (np.bincount(codes) ** 2).sum() / len(codes)
    if changes_by_chance < 10:
        return False
    return any((codes[step:] != codes[:-step]).mean() * len(codes) <= changes_by_chance / 5 for step in steps)


def places_by_id(items: Items) -> list[int]:
    """The items in the order of their ids, with 9 before 10."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), item) for item in items.ids]
    return sorted(range(len(padded)), key=padded.__getitem__)
