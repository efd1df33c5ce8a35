"""Which column of a table holds the ids."""

import re
from collections.abc import Sequence

from leaderboard.reading import suggest
from leaderboard.reading.cells import all_text
from leaderboard.reading.columns import are_distinct, matching
from leaderboard.reading.formats.wmt import segment_id
from leaderboard.reading.ids import UNKNOWN
from leaderboard.reading.known import NO_IDS, Known
from leaderboard.reading.model import Target
from leaderboard.reading.names import GROUP_ID, Role
from leaderboard.reading.refusal import listing, quote, refusal
from leaderboard.reading.spelling import counts_rows, is_fraction, is_mark, number
from leaderboard.reading.table import Table, mostly, mostly_distinct
from leaderboard.tasks import TaskType

_DOCUMENT = re.compile("doc(?:ument)?(?:_?id)?")
_SEGMENT = re.compile("seg(?:ment)?_?id|seg")


def with_segment_ids(table: Table) -> Table:
    """Add an id column to a table that, like WMT's XML, numbers segments within documents."""
    names = table.plain_names
    documents, segments = ([at for at, name in enumerate(names) if p.fullmatch(name)] for p in (_DOCUMENT, _SEGMENT))
    if not (documents and segments) or "id" in names or are_distinct(table.text(segments[0])):
        return table
    pairs = zip(table.text(documents[0]), table.text(segments[0]), strict=True)
    return table.with_column("id", [segment_id(document.strip(), segment.strip()) for document, segment in pairs])


def _marked(table: Table, task_type: TaskType) -> int | None:
    """By the format or the type. In COCO's layout, "id" numbers the caption and "image_id" is the item."""
    names = table.plain_names
    if table.id_column is not None:
        return table.id_column
    if "image_id" in names and "caption" in names:
        return names.index("image_id")
    named = [at for at, name in enumerate(names) if name and re.fullmatch(task_type.id_names, name)]
    return named[0] if named and "id" not in names else None


def of_gold(table: Table, taken: Sequence[int], task_type: TaskType) -> int | None:
    """`taken` are the columns that were declared to be something else."""
    if len(table.columns) == 1 and not task_type.has_gold_values:
        return 0 if _lists_items(table) else None
    if table.part_line or len(table.columns) == 1:
        return table.id_column
    free = [at for at in table.all_columns if at not in taken]
    if (marked := _marked(table, task_type)) in free:
        return marked
    if (named := _named_in_gold(table, free, task_type)) is not None:
        return named
    if 0 in free and table.roles[0] is Role.UNNAMED:
        return None if counts_rows(table.columns[0]) else 0
    return _unnamed_in_gold(table, table.having(free, Role.UNKNOWN, Role.EXTRA, Role.TEXT), task_type)


def _lists_items(table: Table) -> bool:
    """Whether a lone column holds ids, and not a run's scores."""
    if table.roles[0] in (Role.ID, Role.INDEX):
        return True
    sample = table.sample(0)
    if table.header and mostly(number(cell) is not None or is_mark(cell) for cell in sample):
        return False
    return all_text(table.some(0)) and are_distinct(table.text(0)) and not any(map(is_fraction, sample))


def _named_in_gold(table: Table, free: list[int], task_type: TaskType) -> int | None:
    names = table.plain_names
    if plainly := [at for at in free if names[at] == "id"]:
        return plainly[0]
    named = table.having(free, Role.ID)
    distinct = [at for at in named if are_distinct(table.text(at))]
    repeating = [at for at in named if at not in distinct and not GROUP_ID.fullmatch(names[at])]
    if distinct and repeating and task_type.pools_rows:
        choices = table.choices(sorted(distinct + repeating))
        raise refusal(f"the ids could be in any of {listing(choices)}; say which with {task_type.wording('id_column')}")
    return next(iter([*distinct, *repeating, *table.having(free, Role.INDEX)]), None)


def _unnamed_in_gold(table: Table, unknown: list[int], task_type: TaskType) -> int | None:
    """The first column holds the ids if its values are distinct single words. Without a header, so may the last."""
    for at in (0,) if table.header else (0, len(table.columns) - 1):
        if at in unknown and _are_keys(table, at, task_type):
            return at
    for at in unknown if task_type.pools_rows and table.header else ():
        distinct = list(dict.fromkeys(table.sample(at)))
        if len(distinct) > 2 and suggest.looks_like_ids(distinct) and not are_distinct(table.text(at)):
            key = task_type.wording("id_column")
            cause = f"rows with the same {quote(table.name(at))} could be one item"
            raise refusal(f"{cause}; if they are, give that column as {key}, and if not, give {key} {NO_IDS}")
    return None


def _are_keys(table: Table, at: int, task_type: TaskType) -> bool:
    """With no header to go by, words that have no digit could as well be labels or texts."""
    sample = table.sample(at)
    if not all_text(table.some(at)):
        return False
    if at == 0 and task_type.gold_known().rows_share_ids and not are_distinct(table.text(at)):
        return True
    if any(map(is_fraction, sample)) or matching(sample, r"\S\s+\S") or all(map(is_mark, sample)):
        return False
    if table.header:
        is_key = are_distinct(table.text(at)) or (mostly_distinct(sample) and not task_type.pools_rows)
        return is_key and table.roles[at] is not Role.TEXT
    return _are_unheaded_keys(table, at, task_type)


def _are_unheaded_keys(table: Table, at: int, task_type: TaskType) -> bool:
    sample, free_text = table.sample(at), task_type.known().free_text
    have_digits = len(matching(sample, r"\d")) > 0.8 * len(sample)
    if at == 0 and have_digits and task_type.pools_rows:
        return True
    return not free_text and mostly_distinct(sample) and (have_digits or at == 0)


def of_run(table: Table, target: Target, task_type: TaskType, known: Known) -> int | None:
    """None only for a table that has no ids at all: one whose ids are wrong must not be read by row order."""
    if table.part_line or len(table.columns) == 1:
        return None
    marked = _marked(table, task_type)
    return _found_in_run(table, target, known) if marked is None else marked


def _found_in_run(table: Table, target: Target, known: Known) -> int | None:
    named = table.having(table.all_columns, Role.ID)
    keys = [at for at in named if not GROUP_ID.fullmatch(table.plain_names[at]) or mostly_distinct(table.sample(at))]
    for group in _possible(table, named, bool(keys), target):
        if found := [at for at in group if known.holds_ids(table.sample(at))]:
            return _best_match(table, found, target)
    if wrong := keys or (named if len(table.columns) == 2 else []):
        return min(wrong, key=lambda at: table.plain_names[at] != "id")
    return _with_other_ids(table, target, known)


def _possible(table: Table, named: list[int], has_keys: bool, target: Target) -> list[list[int]]:
    """The columns that could hold the task's ids, from the likeliest."""
    indexes, unnamed = table.having(table.all_columns, Role.INDEX), table.having(table.all_columns, Role.UNNAMED)
    others = table.having(table.all_columns, Role.UNKNOWN, Role.SOURCE, Role.TEXT, Role.EXTRA)
    others = [at for at in others if table.given_name(at) not in (target.labels or ())]
    if not table.header:
        return [[0], others]
    if has_keys and target.has_ids:
        # Small numbers match by chance, so a column of them never stands in for one that is named as the ids.
        return [named, [at for at in indexes + unnamed + others if not mostly(map(number, table.sample(at)))]]
    return [named, indexes, table.having(others, Role.UNKNOWN, Role.SOURCE, Role.TEXT), [] if has_keys else unnamed]


def _best_match(table: Table, found: Sequence[int], target: Target) -> int | None:
    column = found[0] if len(found) == 1 else _most_complete(table, found, target)
    if table.roles[column] not in (Role.UNNAMED, Role.INDEX) or not counts_rows(table.columns[column]):
        return column
    if table.roles[column] is Role.INDEX:
        return column if target.has_ids else None
    positions = target.index.find_all(table.text(column))[0].tolist()
    if UNKNOWN in positions:
        return None
    scored = [position for position in positions if position >= 0]
    if scored != sorted(scored):
        raise refusal(
            "the unnamed first column could be ids or only row numbers, and the two put the rows in different "
            'orders; name it "id" or remove it'
        )
    return column


def _most_complete(table: Table, found: Sequence[int], target: Target) -> int:
    positions = {at: target.index.find_all(table.text(at))[0].tolist() for at in found}
    covered = {at: len(set(positions[at]) - {UNKNOWN}) for at in found}
    best = [at for at in found if covered[at] == max(covered.values())]
    # Row numbers that happen to be ids give way to a column that is plainly called "id".
    best = [at for at in best if table.plain_names[at] == "id"] or best
    if any(positions[at] != positions[best[0]] for at in best):
        raise refusal(f'the ids could be in any of {listing(table.choices(best))}; name the right one "id"')
    return best[0]


def _with_other_ids(table: Table, target: Target, known: Known) -> int | None:
    """A column that looks like ids and has none of the task's. The run is then refused for them."""
    for at in table.having(range(len(table.columns) - 1), Role.INDEX, Role.UNNAMED):
        if not counts_rows(table.columns[at]) or (table.roles[at] is Role.INDEX and target.has_ids):
            return at
    if known.as_is or len(table) < 2:
        return None
    others = table.having(table.all_columns, Role.UNKNOWN, Role.TEXT, Role.SOURCE)
    return next((at for at in others if _looks_like_other_ids(table, at, target, known)), None)


def _looks_like_other_ids(table: Table, at: int, target: Target, known: Known) -> bool:
    sample, is_first = table.sample(at), at == 0
    if all(map(is_mark, sample)) or (known.free_text and not is_first):
        return False
    if known.is_value and mostly(map(known.is_value, sample)):
        return is_first and not table.header and len(table.columns) == 2 and suggest.looks_like_ids(sample)
    if is_first and suggest.are_rounded(sample):
        return True
    return suggest.looks_like_ids(sample, digits=not target.has_ids or table.roles[at] is not Role.UNKNOWN)
