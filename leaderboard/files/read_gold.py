"""Gold files to a test set."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from leaderboard import tasks
from leaderboard.errors import Wording, as_flag
from leaderboard.files.alignment import rows_by_id
from leaderboard.files.columns import (
    declared_columns,
    free_columns,
    gold_id_column,
    present,
    refuse_gold_as_sources,
    with_segment_ids,
)
from leaderboard.files.model import Gold, TaskType
from leaderboard.formats import is_named_as_table, one_sheet, read_sheets
from leaderboard.formats.archives import unpack
from leaderboard.formats.arrow import are_distinct, are_plain, matching
from leaderboard.formats.cells import Unusable, as_text, texts
from leaderboard.formats.headers import LABEL_NAME, TEXT_NAME, Hints, Role, header_strength, is_total, looks_like_ids
from leaderboard.formats.limits import Limits
from leaderboard.formats.normalise import trim
from leaderboard.formats.refusal import (
    Caution,
    Problem,
    Problems,
    Refused,
    about,
    count,
    listing,
    printable,
    quote,
    refusal,
)
from leaderboard.formats.sheet import Sheet, has_text
from leaderboard.formats.text import with_header
from leaderboard.formats.upload import Upload
from leaderboard.tasks import Fit, Layout, Rows
from leaderboard.tasks.base import check_lengths, named_gold

_EMPTY = "the file is empty of items; check that it was written and saved in full"


def read_gold(
    files: Sequence[Upload],
    task_type: TaskType | None,
    limits: Limits,
    *,
    labels: Sequence[str] | None = None,
    among: Collection[TaskType] = tuple(tasks.TYPES),
    layout: Layout | None = None,
    earlier: Layout | None = None,
    not_gold: Collection[str] = (),
    wording: Wording = as_flag,
    metrics: Sequence[str] = (),
) -> Gold:
    """Read one gold file, or one for each reference.

    With `labels`, the gold must keep to them, and comes back in their spelling. Without `task_type`, the type is
    inferred, and `among` narrows it where the file could be read either way. The columns of `layout` must be in the
    file; those of `earlier`, an earlier version's, are used if they are. No guess takes one of `not_gold`.
    """
    if not files:
        raise refusal("there is no gold file; give at least one")
    names = [task_type] if task_type else list(among)
    if len(files) > 1 and not (names := [name for name in names if tasks.get(name).several_gold_files]):
        with about(files[1].name):
            raise refusal("this type of task has one gold file; only references for generated text can be several")
    layout, earlier = layout or Layout(), earlier or Layout()
    options = {
        "labels": labels,
        "layout": layout.over(earlier),
        "limits": limits,
        "wording": wording,
        "metrics": metrics,
    }
    types = [tasks.get(name, **options) for name in names]
    parts = []
    for file in files:
        with about(file.name):
            sheet = _sheet(file, types, limits)
            parts.append(_read(sheet, types, layout, not_gold, inferring=not task_type and len(files) == 1))
    gold = parts[0][0] if len(parts) == 1 else _merged([part for part, _ in parts], files)
    with about(files[0].name):
        return _complete(gold, parts[0][1]) if tasks.get(gold.type).several_gold_files else gold


def _sheet(upload: Upload, types: Sequence[tasks.TaskType], limits: Limits) -> Sheet:
    layout, unpacked = types[0].layout, unpack(upload, limits)
    names = [name for name in (layout.id_column, layout.source_column, *layout.gold_column) if name]
    hints = replace(replace(types[0], labels=None).hints() if len(types) == 1 else _hints_of_any(types), names=names)
    sheets, _ = read_sheets(unpacked.only(), "ref", hints, limits, unpacked.notes)
    strengths = [(hints.names_any(sheet.header or []), header_strength(sheet.header or [])) for sheet in sheets]
    sheet = one_sheet(sheets, [sheet for sheet, each in zip(sheets, strengths, strict=True) if each == max(strengths)])
    sheet = with_header(sheet, hints) if sheet.bare else sheet
    if not any(map(has_text, sheet.columns)) and not any(
        isinstance(cells[0], Unusable) for cells in sheet.columns if cells
    ):
        raise refusal(_EMPTY)
    is_table = len(sheet.columns) > 1 or is_named_as_table(unpacked.only())
    numbered = any(map(str.isdigit, as_text(sheet.columns[0][0]))) and len(sheet.columns) > 1
    unsure = is_table and not (sheet.header or numbered or any(map(str.isdigit, names)))
    return replace(sheet, may_have_header=unsure).with_paths(names, limits)


def _hints_of_any(types: Sequence[tasks.TaskType]) -> Hints:
    def own_format(text: str, _: Hints, limits: Limits) -> Any:
        hints = next((each.hints() for each in types if each.recognises(text)), Hints())
        return hints.own_format and hints.own_format(text, hints, limits)

    return Hints(own_format=own_format)


def _read(
    sheet: Sheet, types: Sequence[tasks.TaskType], declared: Layout, not_gold: Collection[str], *, inferring: bool
) -> tuple[Gold, Sheet]:
    """One file, and the rows that its items start on. Where there may be more files, an item may lack a reference."""
    wording, layout = types[0].wording, types[0].layout

    def columns(key: str) -> list[int]:
        names = [given] if isinstance(given := getattr(layout, key), str) else given or ()
        return declared_columns(sheet, names, wording(key)) if getattr(declared, key) or present(sheet, names) else []

    if not columns("id_column"):
        sheet = with_segment_ids(sheet)
    values, sources = columns("gold_column"), columns("source_column")
    ids = columns("id_column")[0] if columns("id_column") else gold_id_column(sheet)
    if ids in values + sources and not columns("id_column"):
        ids = None
    if ids is not None:
        sheet = _without_ignored(_without_asides(sheet, ids), ids)
    free = [at for at in free_columns(sheet, ids) if at not in sources and sheet.name(at) not in not_gold]
    if not len(sheet):
        raise refusal(_EMPTY)
    if not (values or (free := [at for at in free if sheet.plain_names[at] not in ("split", "usage")])):
        raise refusal(f'no column holds the gold; name it "label" or "reference", or give {wording("gold_column")}')
    task_type, found = (
        _infer(sheet, free, values, types) if inferring else (types[0], values or types[0].gold_columns(sheet, free))
    )
    if not values:
        task_type = replace(task_type, layout=replace(layout, gold_column=()))
        _note_choice(sheet, ids, found, free, task_type)
    if not sheet.typed and any(
        len(sheet.choices([at])) > 1 and isinstance(sheet.columns[at][0], Unusable) for at in found
    ):
        raise task_type.ambiguous(sheet, found, "gold")
    if sheet.bare and not task_type.several_gold_files:
        sheet = _without_padding(sheet, task_type)
    refuse_gold_as_sources(sheet, sources, layout.gold_column, wording)
    withheld = {*not_gold, *(name.partition(".")[0] for name in layout.gold_column)}
    rest = [at for at in range(len(sheet.columns)) if at not in found and sheet.name(at) not in withheld]
    sources += [at for at in rest if sheet.roles[at] is Role.SOURCE or sheet.plain_names[at] in task_type.source_names]
    gold, sheet = _items(sheet, ids, found, next(iter(sources), None), task_type)
    task_type.check_gold(gold.references, gold.notes, inferred=inferring)
    return gold, sheet


def _infer(
    sheet: Sheet, free: list[int], declared: list[int], types: Sequence[tasks.TaskType]
) -> tuple[tasks.TaskType, list[int]]:
    """The type that fits best, and its gold columns. A type that passes over a column named as the gold fits badly."""
    readings, refusals, named = [], [], set(declared or named_gold(sheet, free))
    for each in types:
        try:
            columns = declared or each.gold_columns(sheet, free)
        except Refused as refused:
            refusals.append(refused)
        else:
            fit = each.fit(sheet, columns)
            readings.append((min(fit, Fit.POSSIBLE) if named and named.isdisjoint(columns) else fit, each, columns))
    best = max((fit for fit, _, _ in readings), default=Fit.NO)
    fitting = [(each, columns) for fit, each, columns in readings if fit == best]
    if refusals and (best < Fit.LIKELY or (best < Fit.SURE and len(fitting[0][1]) > 1)):
        raise refusals[0]
    if best is Fit.NO and len(types) < len(tasks.TYPES):
        return _infer(sheet, free, declared, [tasks.get(name, **_options(types[0])) for name in tasks.TYPES])
    if best >= Fit.LIKELY and len(fitting) > 1:
        cells = texts(sheet.columns[fitting[0][1][0]])
        row = next((row for row, cell in enumerate(cells) if "," in cell), 0)
        names = " or ".join(each.name for each, _ in fitting)
        message = f"gold such as {quote(cells[row])} could be for {names}; say which with {types[0].wording('type')}"
        raise refusal(message, sheet.line(row))
    return fitting[0]


def _options(task_type: tasks.TaskType) -> dict[str, Any]:
    return {key: getattr(task_type, key) for key in ("labels", "layout", "limits", "wording", "metrics")}


def _note_choice(sheet: Sheet, ids: int | None, found: list[int], free: list[int], task_type: tasks.TaskType) -> None:
    """Say what a guess passed over, and warn if that looks like gold or like ids."""
    names, chosen = sheet.plain_names, listing(list(map(sheet.name, found)))
    others = [at for at in free if at not in found and names[at] not in task_type.source_names]
    # Beside a column that is plainly called the gold, "category" or "topic" is a slice.
    is_plain = sheet.roles[found[0]] is Role.GOLD or names[found[0]] in ("label", "labels")
    label_name = re.compile("label") if is_plain else LABEL_NAME
    # Beside a column that is called a prediction, one of any unknown name is likelier to be the gold.
    likely = (Role.GOLD, Role.UNKNOWN) if sheet.roles[found[0]] is Role.PREDICTION else (Role.GOLD,)
    alike = [
        at for at in others if sheet.roles[at] in likely or TEXT_NAME.search(names[at]) or label_name.search(names[at])
    ]
    if alike:
        message = f"read the gold from {chosen}, and not from {listing(sheet.choices(alike))}"
        sheet.notes.append(Caution(f"{message}; if that is gold too, give {task_type.wording('gold_column')}"))
    elif (unknown := sheet.having(others, Role.UNKNOWN)) and sheet.header and not is_plain:
        sheet.notes.append(f"read the gold from {chosen}, not {listing(list(map(sheet.name, unknown)))}")
    for at in sheet.having(others, Role.UNKNOWN) if ids is None and task_type.several_gold_files else ():
        if len(distinct := list(dict.fromkeys(sheet.sample(at)))) > 2 and looks_like_ids(distinct):
            message = f"each row is an item; if rows with the same {quote(sheet.name(at))} are one item's references"
            sheet.notes.append(Caution(f"{message}, give that column as {task_type.wording('id_column')}"))


def _without_asides(sheet: Sheet, ids: int) -> Sheet:
    names = texts(sheet.columns[ids])
    header = sheet.header[ids] if sheet.header else None
    if ids == 0 and ((header and header in names) or (not are_plain(names) and matching(names, "^# "))):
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


def _without_ignored(sheet: Sheet, ids: int) -> Sheet:
    """Kaggle's solution files mark the rows that are in the test set only to hide the real ones."""
    if "usage" not in (names := sheet.plain_names):
        return sheet
    ignored = [usage.strip().lower() == "ignored" for usage in texts(sheet.columns[names.index("usage")])]
    if not any(ignored):
        return sheet
    unscored = {item.strip(): row for row, item in enumerate(texts(sheet.columns[ids])) if ignored[row]}
    return replace(sheet.take([row for row, skip in enumerate(ignored) if not skip]), unscored=unscored)


def _without_padding(sheet: Sheet, task_type: tasks.TaskType) -> Sheet:
    cells, is_value = texts(sheet.columns[0]), replace(task_type, labels=None).hints().is_value
    if start := next((row for row, cell in enumerate(cells) if not cell.startswith("# ")), 0):
        sheet, cells = sheet.take(range(start, len(cells)), f"ignored {count(start, 'comment line')}"), cells[start:]
    if is_value and not sheet.header and cells[0].strip() and not is_value(cells[0]) and any(map(is_value, cells[1:2])):
        sheet, cells = sheet.take(range(1, len(cells)), Caution(f"read {quote(cells[0])} as a header")), cells[1:]
    end = next((row + 1 for row in reversed(range(len(cells))) if cells[row].strip()), 0)
    if end == len(cells):
        return sheet
    empty = count(len(cells) - end, "empty line")
    if task_type.may_be_empty:
        return sheet.noting(f"read the {empty} at the end as items with no labels")
    return sheet.take(range(end), f"ignored {empty} at the end")


def _items(
    sheet: Sheet, at: int | None, values: list[int], source: int | None, task_type: tasks.TaskType
) -> tuple[Gold, Sheet]:
    problems = Problems()
    ids = None if at is None else _ids(sheet, at, task_type.limits, problems)
    rows = Rows(sheet, ids, problems)
    references = task_type.references(rows, values)
    if ids is not None and not problems.total and not are_distinct(ids):
        pooled = task_type.pool(rows, values, references, gold=True)
        other_ids = f"name a column of distinct ids with {task_type.wording('id_column')}"
        groups, clashes = rows_by_id(ids, None if pooled else references)
        rows.report(
            "conflicts", clashes, lambda _: f"an earlier row gives this id another value; keep one, or {other_ids}"
        )
        references = [
            task_type.join([references[row] for row in each]) if pooled else references[each[0]]
            for each in groups.values()
        ]
        note = None if pooled else f"ignored {count(len(ids) - len(groups), 'repeated row')}"
        sheet, ids = sheet.take([each[0] for each in groups.values()], note), list(groups)
    problems.raise_any()
    if sheet.unscored:
        sheet.notes.append(
            f"left out {count(len(sheet.unscored), 'item')} that the file gives no reference or does not score"
        )
    others = [
        each for each, role in enumerate(sheet.roles) if each not in (at, source, *values) and role is not Role.UNNAMED
    ]

    def name(column: int | None) -> str | None:
        return (sheet.header[column] or None) if sheet.header and column is not None else None

    gold_names = [name(each) or str(each + 1) for each in values if name(each) or len(values) > 1]
    layout = Layout(name(at), tuple(gold_names), source_column=name(source), document_column=sheet.document_column)
    gold = Gold(
        task_type.name,
        list(map(str, range(1, len(sheet) + 1))) if ids is None else ids,
        ids is not None,
        references,
        None if source is None else list(task_type.source_texts(sheet.columns[source])),
        {sheet.name(column): [value.strip() for value in texts(sheet.columns[column])] for column in others},
        sheet.notes,
        sheet.unscored,
        task_type.settled(sheet, values, references, layout.over(task_type.layout)),
    )
    return gold, sheet


def _ids(sheet: Sheet, column: int, limits: Limits, problems: Problems) -> Sequence[str]:
    ids = texts(sheet.columns[column])
    if ids[0].endswith(".0") and all(re.fullmatch(r"\d+\.0", one) for one in ids):
        sheet.notes.append(f"read ids such as {quote(ids[0])} as whole numbers")
        return [one.removesuffix(".0") for one in ids]
    if are_plain(ids):
        return ids
    check_lengths(ids, sheet, limits)
    ids = list(map(trim, ids))
    rows = [row for row, one in enumerate(ids) if not one]
    problems.add("ids", (Problem(sheet.line(row), "this row has no id; add it") for row in rows), len(rows))
    return ids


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
    notes = [
        type(note)(f"{printable(file.name)}: {note}")
        for part, file in zip(parts, files, strict=True)
        for note in part.notes
    ]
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
