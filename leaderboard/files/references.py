"""Gold that has a file for each reference, in any of which an item may have none."""

from collections.abc import Sequence
from dataclasses import replace

from leaderboard.files.model import Gold
from leaderboard.formats.refusal import Problem, about, count, listing, printable, quote, refusal, refuse_each
from leaderboard.formats.sheet import Sheet, filled_length
from leaderboard.formats.upload import Upload


def merged(parts: Sequence[Gold], files: Sequence[Upload]) -> Gold:
    """The files are matched by id where both have ids, and else by order."""
    base = next((part for part in parts if part.has_ids), max(parts, key=lambda part: len(part.ids)))
    size = len(base.ids) if base.has_ids else max(filled_length(part.references) for part in parts)
    columns, notes = [], []
    for part, file in zip(parts, files, strict=True):
        with about(file.name):
            columns.append(_lined_up(part, base, size))
        notes += [type(note)(f"{printable(file.name)}: {note}") for note in part.notes]
    return replace(_cut(base, size), references=[sum(each, ()) for each in zip(*columns, strict=True)], notes=notes)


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


def _cut(gold: Gold, size: int) -> Gold:
    columns, sources = {name: each[:size] for name, each in gold.columns.items()}, gold.sources and gold.sources[:size]
    return replace(gold, ids=gold.ids[:size], references=gold.references[:size], sources=sources, columns=columns)


def complete(gold: Gold, sheet: Sheet) -> Gold:
    """Refuse the items that no file gives a reference. `sheet` is the first file's."""
    if sheet.bare and not gold.has_ids and 0 < (size := filled_length(gold.references)) < len(gold.ids):
        gold.notes.append(f"ignored {count(len(gold.ids) - size, 'empty line')} at the end")
        gold = _cut(gold, size)

    def lacking(row: int) -> Problem:
        message = f"item {quote(gold.ids[row])} has no reference; give it one, or remove the item"
        return Problem(sheet.line(row) if row < len(sheet) else None, message)

    refuse_each([row for row, references in enumerate(gold.references) if not references], lacking)
    return gold
