"""Gold that has a file for each reference, in any of which an item may have none."""

from collections.abc import Sequence
from dataclasses import replace

from leaderboard.reading.model import Gold
from leaderboard.reading.notes import prefixed
from leaderboard.reading.refusal import Problem, about, count, listing, printable, quote, refusal, refuse_each
from leaderboard.reading.table import Table, filled_length
from leaderboard.reading.upload import File, Upload
from leaderboard.tasks import TaskType


def merged(parts: Sequence[Gold], files: Sequence[Upload | File]) -> Gold:
    """The files are matched by id where both have ids, and else by order."""
    base = next((part for part in parts if part.has_ids), max(parts, key=lambda part: len(part.ids)))
    size = len(base.ids) if base.has_ids else max(filled_length(part.references) for part in parts)
    lined_up = []
    notes: list[str] = []
    for part, file in zip(parts, files, strict=True):
        with about(file.name):
            lined_up.append(_lined_up(part, base, size))
        notes += [prefixed(printable(file.name), note) for note in part.notes]
    references = [sum(each, ()) for each in zip(*lined_up, strict=True)]
    columns, sources = {name: each[:size] for name, each in base.columns.items()}, base.sources and base.sources[:size]
    return replace(base, ids=base.ids[:size], references=references, sources=sources, columns=columns, notes=notes)


def _lined_up(part: Gold, base: Gold, size: int) -> Sequence[tuple[str, ...]]:
    if not part.has_ids:
        if not filled_length(part.references) <= size <= len(part.ids):
            message = f"the file has {count(len(part.ids), 'line')} and another gold file has {size}"
            raise refusal(f"{message}; give one reference a line, with an empty line where an item has none")
        return part.references[:size]
    found = dict(zip(part.ids, part.references, strict=True))
    ordered = [found.pop(item, ()) for item in base.ids]
    if found:
        raise refusal(f"the ids {listing(list(found))} are not in the first gold file; use the same ids in each")
    return ordered


def complete(gold: Gold, table: Table, task_type: TaskType) -> Gold:
    """Refuse the items that no file gives a reference, unless the metrics take those. `table` is the first file's."""
    rows = [row for row, references in enumerate(gold.references) if not references]
    if rows and task_type.takes_empty_references:
        gold.notes.append(f"the right output is an empty one for {count(len(rows), 'item')}")
        return replace(gold, references=[references or ("",) for references in gold.references])

    def lacking(row: int) -> Problem:
        message = f"item {quote(gold.ids[row])} has no reference; give it one, or remove the item"
        return Problem(table.line(row) if row < len(table) else None, message)

    refuse_each(rows, lacking)
    return gold
