"""Gold files to a test set."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from leaderboard import tasks
from leaderboard.errors import Wording, as_flag
from leaderboard.files import columns
from leaderboard.files.alignment import conflicting
from leaderboard.files.model import Gold, TaskType
from leaderboard.files.references import complete, merged
from leaderboard.formats import is_named_as_table, one_sheet, read_sheets
from leaderboard.formats.archives import unpack
from leaderboard.formats.arrow import are_distinct, are_plain, matching
from leaderboard.formats.cells import Unusable, as_text
from leaderboard.formats.headers import Hints
from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import looks_like_ids
from leaderboard.formats.normalise import trim
from leaderboard.formats.refusal import Caution, Problem, Problems, Refused, about, count, listing, quote, refusal
from leaderboard.formats.roles import LABEL_NAME, TEXT_NAME, Role, header_strength, is_total
from leaderboard.formats.sheet import Sheet, filled_length, has_text, rows_by
from leaderboard.formats.text import with_header
from leaderboard.formats.upload import Upload
from leaderboard.tasks import Fit, Layout, Rows
from leaderboard.tasks.base import check_lengths, named_gold

Types = Sequence[tasks.TaskType]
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
    layout = layout or Layout()
    make = partial(tasks.get, labels=labels, limits=limits, wording=wording, metrics=metrics)
    every = {name: make(name, layout=layout.over(earlier or Layout())) for name in (*tasks.TYPES, *names)}
    types, parts = [every[name] for name in names], []
    # A file that fits none of the likely types may fit another.
    fallback = [every[name] for name in tasks.TYPES] if not task_type and len(files) == 1 else []
    for file in files:
        with about(file.name):
            parts.append(_read(_sheet(file, types, limits), types, fallback, layout, not_gold))
    gold = parts[0][0] if len(parts) == 1 else merged([part for part, _ in parts], files)
    with about(files[0].name):
        return complete(gold, parts[0][1]) if every[gold.type].several_gold_files else gold


def _sheet(upload: Upload, types: Types, limits: Limits) -> Sheet:
    layout, unpacked = types[0].layout, unpack(upload, limits)
    names = [name for name in (layout.id_column, layout.source_column, *layout.gold_column) if name]
    hints = replace(replace(types[0], labels=None).hints() if len(types) == 1 else _hints_of_any(types), names=names)
    sheets, _ = read_sheets(unpacked.only(), "ref", hints, limits, unpacked.notes)
    strengths = [(hints.names_any(sheet.header or []), header_strength(sheet.header or [])) for sheet in sheets]
    sheet = one_sheet(sheets, [sheet for sheet, each in zip(sheets, strengths, strict=True) if each == max(strengths)])
    sheet = with_header(sheet, hints) if sheet.bare else sheet
    if not any(has_text(cells) or (cells and isinstance(cells[0], Unusable)) for cells in sheet.columns):
        raise refusal(_EMPTY)
    is_table = len(sheet.columns) > 1 or is_named_as_table(unpacked.only())
    numbered = any(map(str.isdigit, as_text(sheet.columns[0][0]))) and len(sheet.columns) > 1
    unsure = is_table and not (sheet.header or numbered or any(map(str.isdigit, names)))
    return replace(sheet, may_have_header=unsure).with_paths(names, limits)


def _hints_of_any(types: Types) -> Hints:
    def own_format(text: str, _: Hints, limits: Limits) -> Any:
        hints = next((each.hints() for each in types if each.recognises(text)), Hints())
        return hints.own_format and hints.own_format(text, hints, limits)

    return Hints(own_format=own_format)


def _read(
    sheet: Sheet, types: Types, fallback: Types, declared: Layout, not_gold: Collection[str]
) -> tuple[Gold, Sheet]:
    """One file, and the rows that its items start on. With `fallback`, the type is inferred."""
    wording, layout = types[0].wording, types[0].layout

    def named(key: str) -> list[int]:
        names = [given] if isinstance(given := getattr(layout, key), str) else given or ()
        is_there = getattr(declared, key) or columns.present(sheet, names)
        return columns.declared_columns(sheet, names, wording(key)) if is_there else []

    if not (declared_ids := named("id_column")):
        sheet = columns.with_segment_ids(sheet)
    values, sources = named("gold_column"), named("source_column")
    ids = declared_ids[0] if declared_ids else columns.gold_id_column(sheet)
    if ids in values + sources and not declared_ids:
        ids = None
    if ids is not None:
        sheet = _without_ignored(_without_asides(sheet, ids), ids)
    free = [at for at in columns.free_columns(sheet, ids) if at not in sources and sheet.name(at) not in not_gold]
    if not len(sheet):
        raise refusal(_EMPTY)
    if not (values or (free := [at for at in free if sheet.plain_names[at] not in ("split", "usage")])):
        raise refusal(f'no column holds the gold; name it "label" or "reference", or give {wording("gold_column")}')
    task_type, found = _infer(sheet, free, values, types, fallback) if fallback else (types[0], values)
    found = found or task_type.gold_columns(sheet, free)
    if not values:
        task_type = replace(task_type, layout=replace(layout, gold_column=()))
        _note_choice(sheet, ids, found, free, task_type)
    nested = [at for at in found if isinstance(sheet.columns[at][0], Unusable) and len(sheet.choices([at])) > 1]
    if nested and not sheet.typed:
        raise task_type.ambiguous(sheet, found, "gold")
    if sheet.bare and not task_type.several_gold_files:
        sheet = _without_padding(sheet, task_type)
    columns.refuse_gold_as_sources(sheet, sources, layout.gold_column, wording)
    withheld = {*not_gold, *(name.partition(".")[0] for name in layout.gold_column)}
    rest = [at for at in sheet.all_columns if at not in found and sheet.name(at) not in withheld]
    sources += [at for at in rest if sheet.roles[at] is Role.SOURCE or sheet.plain_names[at] in task_type.source_names]
    gold, sheet = _items(sheet, ids, found, next(iter(sources), None), task_type)
    task_type.check_gold(gold.references, gold.notes, inferred=bool(fallback))
    return gold, sheet


def _infer(
    sheet: Sheet, free: list[int], declared: list[int], types: Types, fallback: Types
) -> tuple[tasks.TaskType, list[int]]:
    """The type that fits best, and its gold columns. A type that passes over a column named as the gold fits badly."""
    readings, refusals, named = [], [], set(declared or named_gold(sheet, free))
    for each in types:
        try:
            found = declared or each.gold_columns(sheet, free)
        except Refused as refused:
            refusals.append(refused)
        else:
            fit = each.fit(sheet, found)
            readings.append((min(fit, Fit.POSSIBLE) if named and named.isdisjoint(found) else fit, each, found))
    best = max((fit for fit, _, _ in readings), default=Fit.NO)
    fitting = [(each, found) for fit, each, found in readings if fit == best]
    if refusals and (best < Fit.LIKELY or (best < Fit.SURE and len(fitting[0][1]) > 1)):
        raise refusals[0]
    if best is Fit.NO and len(types) < len(fallback):
        return _infer(sheet, free, declared, fallback, fallback)
    if best >= Fit.LIKELY and len(fitting) > 1:
        cells = sheet.text(fitting[0][1][0])
        row = next((row for row, cell in enumerate(cells) if "," in cell), 0)
        names = " or ".join(each.name for each, _ in fitting)
        message = f"gold such as {quote(cells[row])} could be for {names}; say which with {types[0].wording('type')}"
        raise refusal(message, sheet.line(row))
    return fitting[0]


def _note_choice(sheet: Sheet, ids: int | None, found: list[int], free: list[int], task_type: tasks.TaskType) -> None:
    """Say what a guess passed over, and warn if that looks like gold or like ids."""
    names, chosen = sheet.plain_names, sheet.names(found)
    others = [at for at in free if at not in found and names[at] not in task_type.source_names]
    # Beside a column that is plainly called the gold, "category" or "topic" is a slice.
    is_plain = sheet.roles[found[0]] is Role.GOLD or names[found[0]] in ("label", "labels")
    label_name = re.compile("label") if is_plain else LABEL_NAME
    # Beside a column that is called a prediction, one of any unknown name is likelier to be the gold.
    likely = (Role.GOLD, Role.UNKNOWN) if sheet.roles[found[0]] is Role.PREDICTION else (Role.GOLD,)
    named = {at for at in others if TEXT_NAME.search(names[at]) or label_name.search(names[at])}
    if alike := sorted(named.union(sheet.having(others, *likely))):
        message = f"read the gold from {chosen}, and not from {listing(sheet.choices(alike))}"
        sheet.notes.append(Caution(f"{message}; if that is gold too, give {task_type.wording('gold_column')}"))
    elif (unknown := sheet.having(others, Role.UNKNOWN)) and sheet.header and not is_plain:
        sheet.notes.append(f"read the gold from {chosen}, not {sheet.names(unknown)}")
    for at in sheet.having(others, Role.UNKNOWN) if ids is None and task_type.several_gold_files else ():
        if len(distinct := list(dict.fromkeys(sheet.sample(at)))) > 2 and looks_like_ids(distinct):
            message = f"each row is an item; if rows with the same {quote(sheet.name(at))} are one item's references"
            sheet.notes.append(Caution(f"{message}, give that column as {task_type.wording('id_column')}"))


def _without_asides(sheet: Sheet, ids: int) -> Sheet:
    names = sheet.text(ids)
    header = sheet.header[ids] if sheet.header else None
    if ids == 0 and ((header and header in names) or (not are_plain(names) and matching(names, "^# "))):
        top, cells = tuple(sheet.header or ()), enumerate(zip(*sheet.columns, strict=True))
        rows = [at for at, row in cells if row != top and not as_text(row[0]).startswith("# ")]
        sheet = sheet.only(rows, "comment or header row") if rows else sheet
    if (last := len(sheet) - 1) and is_total(as_text(sheet.columns[ids][last])):
        raise refusal("the last row looks like a total, not an item; remove it, or rename it", sheet.line(last))
    return sheet


def _without_ignored(sheet: Sheet, ids: int) -> Sheet:
    """Kaggle's solution files mark the rows that are in the test set only to hide the real ones."""
    usages = sheet.text(sheet.plain_names.index("usage")) if "usage" in sheet.plain_names else ()
    if not (ignored := {row for row, usage in enumerate(usages) if usage.strip().lower() == "ignored"}):
        return sheet
    unscored = {item.strip(): row for row, item in enumerate(sheet.text(ids)) if row in ignored}
    return replace(sheet.take([row for row in range(len(sheet)) if row not in ignored]), unscored=unscored)


def _without_padding(sheet: Sheet, task_type: tasks.TaskType) -> Sheet:
    cells, is_value = sheet.text(0), replace(task_type, labels=None).hints().is_value
    start = next((row for row, cell in enumerate(cells) if not cell.startswith("# ")), 0)
    sheet, cells = sheet.only(range(start, len(cells)), "comment line"), cells[start:]
    if is_value and not sheet.header and cells[0].strip() and not is_value(cells[0]) and any(map(is_value, cells[1:2])):
        sheet, cells = sheet.take(range(1, len(cells)), Caution(f"read {quote(cells[0])} as a header")), cells[1:]
    if (end := filled_length(cells, str.strip)) < len(cells) and task_type.may_be_empty:
        return sheet.noting(f"read the {count(len(cells) - end, 'empty line')} at the end as items with no labels")
    return sheet.only(range(end), "empty line", " at the end")


def _items(
    sheet: Sheet, at: int | None, values: list[int], source: int | None, task_type: tasks.TaskType
) -> tuple[Gold, Sheet]:
    problems = Problems()
    ids = None if at is None else _ids(sheet, at, task_type.limits, problems)
    rows = Rows(sheet, ids, problems)
    references = task_type.references(rows, values)
    if ids is not None and not problems.total and not are_distinct(ids):
        groups = rows_by(ids)
        ids, firsts = list(groups), [each[0] for each in groups.values()]
        if task_type.pool(rows, values, references, gold=True):
            references = [task_type.join([references[row] for row in each]) for each in groups.values()]
            sheet = sheet.take(firsts)
        else:
            remedy = f"keep one, or name a column of distinct ids with {task_type.wording('id_column')}"
            clashes = conflicting(groups, references)
            rows.report("conflicts", clashes, lambda _: f"an earlier row gives this id another value; {remedy}")
            references, sheet = [references[row] for row in firsts], sheet.only(firsts, "repeated row")
    problems.raise_any()
    if left := len(sheet.unscored):
        sheet.notes.append(f"left out {count(left, 'item')} that the file gives no reference or does not score")
    used = {at, source, *values, *sheet.having(sheet.all_columns, Role.UNNAMED)}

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
        {sheet.name(each): list(map(str.strip, sheet.text(each))) for each in sheet.all_columns if each not in used},
        sheet.notes,
        sheet.unscored,
        task_type.settled(sheet, values, references, layout.over(task_type.layout)),
    )
    return gold, sheet


def _ids(sheet: Sheet, column: int, limits: Limits, problems: Problems) -> Sequence[str]:
    ids = sheet.text(column)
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
