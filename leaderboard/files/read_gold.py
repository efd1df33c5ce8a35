"""Gold files to a test set."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, get_args

from leaderboard.files.columns import marked_labels, names_of, with_segment_ids
from leaderboard.files.gold_columns import check_first_row, gold_id_column, gold_value_columns, infer_type
from leaderboard.files.ids import are_distinct
from leaderboard.files.labels import LabelSet
from leaderboard.files.model import Gold, TaskType
from leaderboard.files.values import LabelReader, Place, check_lengths
from leaderboard.formats import decode, is_named_as_table, one_sheet, read_sheets
from leaderboard.formats.archives import unpack
from leaderboard.formats.headers import Hints, Role, header_strength, is_total
from leaderboard.formats.limits import Limits
from leaderboard.formats.normalise import fold, is_fraction, number, trim, unambiguous
from leaderboard.formats.packed import Packed
from leaderboard.formats.refusal import Problem, Problems, about, count, listing, printable, quote, refusal
from leaderboard.formats.sheet import Cell, Sheet, Unusable, as_text, has_text, texts
from leaderboard.formats.text import header_row
from leaderboard.formats.upload import Upload

_EMPTY = "the file is empty of items; check that it was written and saved in full"


def read_gold(
    files: Sequence[Upload],
    task_type: TaskType | None,
    limits: Limits,
    *,
    labels: Sequence[str] | None = None,
    among: Collection[TaskType] = get_args(TaskType),
) -> Gold:
    """Read one gold file, or one for each reference.

    With `labels`, the gold must keep to them, and comes back in their spelling. Without `task_type`, the type is
    inferred, and `among` narrows it where the file could be read either way.
    """
    if not files:
        raise refusal("there is no gold file; give at least one")
    if len(files) > 1 and task_type not in (None, "generation"):
        with about(files[1].name):
            raise refusal(f"a {task_type} task has one gold file; only references for generated text can be several")
    parts = []
    for file in files:
        with about(file.name):
            parts.append(_read_one(file, "generation" if len(files) > 1 else task_type, limits, labels, among))
    gold = parts[0][0] if len(parts) == 1 else _merged([part for part, _ in parts], files)
    with about(files[0].name):
        return _complete(gold, parts[0][1]) if gold.type == "generation" else gold


def _read_one(
    upload: Upload,
    task_type: TaskType | None,
    limits: Limits,
    labels: Sequence[str] | None,
    among: Collection[TaskType],
) -> tuple[Gold, Sheet]:
    """One file, and the rows that its items start on. A generation item may still lack a reference."""
    hints = Hints(
        free_text=task_type == "generation" or set(among) == {"generation"}, multilabel=task_type == "multilabel"
    )
    unpacked = unpack(upload, limits)
    fallback = decode.spelling_out(lambda: labels) if labels else decode.western
    sheets, _ = read_sheets(unpacked.only(), "ref", hints, fallback, limits, unpacked.notes)
    strongest = max(header_strength(sheet.header or []) for sheet in sheets)
    sheet = one_sheet(sheets, [sheet for sheet in sheets if header_strength(sheet.header or []) == strongest])
    if sheet.bare and (named := header_row(sheet, hints)) is not None:
        name = as_text(sheet.columns[0][named]).strip()
        sheet = replace(sheet.take(range(named + 1, len(sheet)), f"read {quote(name)} as a header"), header=[name])
    if not any(map(has_text, sheet.columns)):
        raise refusal(_EMPTY)
    sheet = with_segment_ids(sheet)
    ids = gold_id_column(sheet)
    if ids is not None:
        sheet = _without_asides(sheet, ids)
    values = gold_value_columns(sheet, ids, task_type)
    task_type = task_type or infer_type(sheet, values, among)
    sheet = _noting_choice(_without_ignored(sheet, ids), ids, values)
    if task_type == "generation":
        # The code page that was good enough for labels is a guess for references.
        if any(re.match("read the file as (?!UTF)", note) for note in sheet.notes):
            read_sheets(unpacked.only(), "ref", hints, decode.never, limits, [])
    elif len(sheet.columns) == 1:
        sheet = _without_padding(sheet, task_type)
    if not sheet.header and (len(sheet.columns) > 1 or is_named_as_table(unpacked.only())):
        check_first_row(sheet, ids, values[0], task_type)
    return _items(sheet, ids, values, task_type, limits, labels)


def _without_asides(sheet: Sheet, ids: int) -> Sheet:
    names = texts(sheet.columns[ids])
    header = sheet.header[ids] if sheet.header else None
    if isinstance(names, Packed) and names.is_plain and names.has_distinct_keys:
        suspect = names.position(header or "") is not None
    else:
        suspect = "\n# " in "\n".join(names) or (header or None) in names
    if ids == 0 and suspect:
        top = tuple(sheet.header or ())
        cells = enumerate(zip(*sheet.columns, strict=True))
        rows = [at for at, row in cells if row != top and not as_text(row[0]).startswith("# ")]
        if rows and len(rows) < len(sheet):
            sheet = sheet.take(rows, f"ignored {count(len(sheet) - len(rows), 'comment or header row')}")
    last = len(sheet) - 1
    if last and is_total(as_text(sheet.columns[ids][last])):
        raise refusal(
            "the last row looks like a total, not an item; remove it, or give it another id", sheet.line(last)
        )
    return sheet


def _without_ignored(sheet: Sheet, ids: int | None) -> Sheet:
    """Kaggle's solution files mark the rows that are in the test set only to hide the real ones."""
    if ids is None or "usage" not in (names := names_of(sheet)):
        return sheet
    ignored = [usage.strip().lower() == "ignored" for usage in texts(sheet.columns[names.index("usage")])]
    if not any(ignored):
        return sheet
    unscored = {item.strip(): row for row, item in enumerate(texts(sheet.columns[ids])) if ignored[row]}
    return replace(sheet.take([row for row, skip in enumerate(ignored) if not skip]), unscored=unscored)


def _noting_choice(sheet: Sheet, ids: int | None, values: list[int]) -> Sheet:
    """A name such as "category" fits the gold and a slice alike."""
    roles, name = sheet.roles(), names_of(sheet)[values[0]]
    others = [sheet.name(at) for at, role in enumerate(roles) if role is Role.UNKNOWN and at not in (ids, *values)]
    if others and roles[values[0]] is Role.VALUE and name not in ("label", "labels"):
        return sheet.noting(f"read the gold from {quote(sheet.name(values[0]))}, not {listing(others)}")
    return sheet


def _without_padding(sheet: Sheet, task_type: TaskType) -> Sheet:
    cells = texts(sheet.columns[0])
    if sheet.bare and (start := next((row for row, cell in enumerate(cells) if not cell.startswith("# ")), 0)):
        sheet, cells = sheet.take(range(start, len(cells)), f"ignored {count(start, 'comment line')}"), cells[start:]
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    if end == len(cells) or not sheet.bare:
        return sheet
    empty = count(len(cells) - end, "empty line")
    if task_type == "multilabel":
        return sheet.noting(f"read the {empty} at the end as items with no labels")
    return sheet.take(range(end), f"ignored {empty} at the end")


def _items(
    sheet: Sheet, at: int | None, values: list[int], task_type: TaskType, limits: Limits, labels: Sequence[str] | None
) -> tuple[Gold, Sheet]:
    if not len(sheet):
        raise refusal(_EMPTY)
    problems = Problems()
    ids = None if at is None else _ids(sheet, at, limits, problems)
    place = Place(sheet, ids)
    if task_type == "generation":
        references: Sequence[Any] = _references(place, values, limits, problems)
    else:
        cells: Sequence[Cell] = sheet.columns[values[0]]
        if len(values) > 1:
            cells = marked_labels(sheet, {column: sheet.name(column) for column in values})
        references = _labels(cells, place, task_type == "multilabel", labels, limits, problems)
    if ids is not None and not are_distinct(ids):
        sheet, ids, references = _grouped(place, ids, references, task_type == "generation", problems)
    problems.raise_any()

    roles, names = sheet.roles(), names_of(sheet)
    rest = [column for column in range(len(roles)) if column not in values]
    source = next((c for c in rest if roles[c] is Role.SOURCE or names[c] == "mr"), None)
    named = [c for c in rest if c not in (at, source) and sheet.header and roles[c] is not Role.UNNAMED]
    if sheet.unscored:
        sheet.notes.append(
            f"left out {count(len(sheet.unscored), 'item')} that the file gives no reference or marks as ignored"
        )
    gold = Gold(
        task_type,
        list(map(str, range(1, len(sheet) + 1))) if ids is None else ids,
        ids is not None,
        references,
        None if source is None else list(texts(sheet.columns[source])),
        {sheet.name(column): [value.strip() for value in texts(sheet.columns[column])] for column in named},
        sheet.notes,
        sheet.unscored,
    )
    return gold, sheet


def _ids(sheet: Sheet, column: int, limits: Limits, problems: Problems) -> Sequence[str]:
    ids = texts(sheet.columns[column])
    if ids[0].endswith(".0") and all(re.fullmatch(r"\d+\.0", one) for one in ids):
        sheet.notes.append(f"read ids such as {quote(ids[0])} as whole numbers")
        return [one.removesuffix(".0") for one in ids]
    if isinstance(ids, Packed) and ids.is_plain:
        return ids
    check_lengths(ids, sheet, limits)
    ids = list(map(str.strip if "".join(ids).isascii() else trim, ids))
    if not all(ids):
        rows = [row for row, one in enumerate(ids) if not one]
        problems.add("ids", (Problem(sheet.line(row), "this row has no id; add it") for row in rows), len(rows))
    return ids


def _references(place: Place, values: list[int], limits: Limits, problems: Problems) -> list[tuple[str, ...]]:
    found: list[tuple[str, ...]] = [()] * len(place.sheet)
    for column in values:
        cells = place.sheet.columns[column]
        check_lengths(texts(cells), place.sheet, limits)
        for row, cell in enumerate(cells):
            if isinstance(cell, Unusable):
                problems.add("values", [place.problem(row, f"the reference is {cell.what}; give it as text")])
            elif cell:
                found[row] += tuple(text for text in ((cell,) if isinstance(cell, str) else cell) if text.strip())
    return found


def _labels(
    cells: Sequence[Cell], place: Place, multi: bool, declared: Sequence[str] | None, limits: Limits, problems: Problems
) -> Sequence[Any]:
    read = LabelReader(LabelSet(declared) if declared else None, multi, False).read(cells, place, limits, problems)
    if declared or problems.total:
        return read
    distinct = set(read)
    labels = sorted(set().union(*distinct) if multi else distinct)
    spelled = _canonical(labels)
    if changed := [label for label in labels if spelled[label] != label]:
        place.sheet.notes.append(f"read the label {quote(changed[0])} as {quote(spelled[changed[0]])}")
        whole = {one: tuple(sorted({spelled[label] for label in one})) if multi else spelled[one] for one in distinct}
        read = [whole[one] for one in read]
    final = sorted(set(spelled.values()))
    keys = {label: fold(label).rstrip(".") for label in final}
    folded = unambiguous(final, keys.get)
    if alike := [label for label in final if folded[keys[label]] is None]:
        place.sheet.notes.append(f"kept {listing(alike)} as different labels, although they are spelled alike")
    return read


def _canonical(labels: Sequence[str]) -> dict[str, str]:
    """One spelling for labels that are the same Unicode text, and 1 for 1.0 where all labels are whole numbers."""
    numbers = {label: parsed for label in labels if (parsed := number(label)) is not None and not is_fraction(label)}
    if len(numbers) == len(labels):
        floats = {label for label in labels if re.search(r"[.,]0{1,2}$|\.0{4,}$|[eE][+-]", label)}
        return {label: str(int(numbers[label])) if label in floats else label for label in labels}
    composed = {label: unicodedata.normalize("NFC", label) for label in labels}
    return {label: form if form in composed else label for label, form in composed.items()}


def _grouped(
    place: Place, ids: Sequence[str], values: Sequence[Any], pool: bool, problems: Problems
) -> tuple[Sheet, list[str], list[Any]]:
    """Rows that share an id are references for one item if `pool`, and otherwise have to agree."""
    groups: dict[str, list[int]] = {}
    for row, item in enumerate(ids):
        groups.setdefault(item, []).append(row)
    firsts = [rows[0] for rows in groups.values()]
    if pool:
        pooled = [tuple(text for row in rows for text in values[row]) for rows in groups.values()]
        return place.sheet.take(firsts), list(groups), pooled
    clashes = [row for row, item in enumerate(ids) if item and values[row] != values[groups[item][0]]]
    place.report("conflicts", clashes, lambda _: "an earlier row gives this id another label; keep one", problems)
    sheet = place.sheet.take(firsts, f"ignored {count(len(ids) - len(groups), 'repeated row')}")
    return sheet, list(groups), [values[row] for row in firsts]


def _merged(parts: Sequence[Gold], files: Sequence[Upload]) -> Gold:
    """One file for each reference, matched by id where both have ids and else by order."""
    size = max(len(part.ids) if part.has_ids else _filled(part) for part in parts)
    base = next((part for part in parts if part.has_ids), max(parts, key=lambda part: len(part.ids)))
    size = len(base.ids) if base.has_ids else size
    references: list[tuple[str, ...]] = [()] * size
    for part, file in zip(parts, files, strict=True):
        with about(file.name):
            for row, more in enumerate(_lined_up(part, base, size)):
                references[row] += more
    notes = [f"{printable(file.name)}: {note}" for part, file in zip(parts, files, strict=True) for note in part.notes]
    return replace(_cut(base, size), references=references, notes=notes)


def _lined_up(part: Gold, base: Gold, size: int) -> Sequence[tuple[str, ...]]:
    if not part.has_ids:
        if not _filled(part) <= size <= len(part.ids):
            raise refusal(
                f"the file has {count(len(part.ids), 'line')} and another gold file has {size}; "
                "give one reference a line, with an empty line where an item has none"
            )
        return part.references[:size]
    found = dict(zip(part.ids, part.references, strict=True))
    ordered = [found.pop(item, ()) for item in base.ids]
    if found:
        raise refusal(f"the ids {listing(list(found))} are not in the first gold file; use the same ids in each")
    return ordered


def _filled(gold: Gold) -> int:
    """The number of items before any empty lines at the end."""
    return next((row + 1 for row in reversed(range(len(gold.ids))) if gold.references[row]), 0)


def _cut(gold: Gold, size: int) -> Gold:
    return replace(
        gold,
        ids=gold.ids[:size],
        references=gold.references[:size],
        sources=gold.sources and gold.sources[:size],
        columns={name: values[:size] for name, values in gold.columns.items()},
    )


def _complete(gold: Gold, sheet: Sheet) -> Gold:
    if sheet.bare and not gold.has_ids and 0 < (size := _filled(gold)) < len(gold.ids):
        gold.notes.append(f"ignored {count(len(gold.ids) - size, 'empty line')} at the end")
        gold = _cut(gold, size)
    lacking = [row for row, references in enumerate(gold.references) if not references]
    message = "has no reference; give it one, or remove the item"
    found = (
        Problem(sheet.line(row) if row < len(sheet) else None, f"item {quote(gold.ids[row])} {message}")
        for row in lacking
    )
    problems = Problems()
    problems.add("references", found, len(lacking))
    problems.raise_any()
    return gold
