"""Putting a submission's rows in the task's order, by id or by counting."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.files.ids import DROPPED, UNKNOWN, with_dropped
from leaderboard.files.model import Target
from leaderboard.formats.cells import as_text, texts
from leaderboard.formats.headers import (
    PREAMBLE,
    Hints,
    Role,
    is_comment,
    is_total,
    role,
)
from leaderboard.formats.normalise import number
from leaderboard.formats.refusal import Problem, Problems, count, listing, quote, refusal
from leaderboard.formats.sheet import Sheet
from leaderboard.formats.text import with_header
from leaderboard.formats.wmt import segment_id
from leaderboard.tasks import Rows, TaskType

Positions = NDArray[np.intp]


def match_ids(sheet: Sheet, column: int, target: Target, problems: Problems) -> tuple[Sheet, Positions]:
    """The rows that are meant for scored items, and (rows,) each one's position in the task."""
    ids = texts(sheet.columns[column])
    positions, respelled = target.index.find_all(ids)
    if respelled is not None:
        example = f"{quote(ids[respelled])} as {quote(target.ids[int(positions[respelled])])}"
        sheet = sheet.noting(f"matched ids that are spelled differently, such as {example}")
    scored = positions >= 0
    # UNKNOWN and DROPPED are negative, and so mark the two spare places at the end.
    given = np.zeros(len(target.ids) + 2, bool)
    given[positions] = True
    missing = np.flatnonzero(~given[:-2]).tolist()
    if scored.all():
        _report_ids(sheet, ids, [], missing, target, problems)
        return sheet, positions
    ids, firsts = list(ids), list(texts(sheet.columns[0]))
    strays = np.flatnonzero(positions == UNKNOWN).tolist()
    unknown = [row for row in strays if not _is_aside(sheet, column, ids[row], firsts[row], row)]
    _report_ids(sheet, ids, unknown, missing, target, problems)
    dropped = int((positions == DROPPED).sum()) + sum(ids[row] in sheet.unscored for row in strays)
    if dropped:
        sheet = sheet.noting(f"ignored {count(dropped, 'item')} that this task does not score")
    if asides := int((~scored).sum()) - dropped - len(unknown):
        sheet = sheet.noting(f"ignored {count(asides, 'comment, header or totals row')}")
    # Rows of unknown ids stay, so that their other problems are reported in the same go.
    rows = sorted([*np.flatnonzero(scored).tolist(), *unknown])
    return sheet.take(rows), positions[rows]


def with_the_tasks_items(sheet: Sheet, column: int, target: Target) -> Sheet:
    """Without the rows of other ids, and with an empty row for each missing id. One with none of the ids is left."""
    positions = target.index.find_all(texts(sheet.columns[column]))[0]
    if not (known := np.flatnonzero(positions >= 0).tolist()):
        return sheet
    if others := len(sheet) - len(known):
        sheet = sheet.take(known, f"ignored {count(others, 'id')} that this task does not score")
    missing = [target.ids[at] for at in np.setdiff1d(np.arange(len(target.ids)), positions)]
    columns = [
        [*cells, *(missing if at == column else [None] * len(missing))] for at, cells in enumerate(sheet.columns)
    ]
    line = sheet.line
    return replace(sheet, columns=columns, line=lambda row: line(row) if row < len(known) else None)


def _is_aside(sheet: Sheet, column: int, value: str, first: str, row: int) -> bool:
    if value in sheet.unscored or first.startswith(("# ", "//")):
        return True
    is_header = sheet.header is not None and value.strip("\ufeff ") == sheet.header[column] != ""
    return is_header or (row == len(sheet) - 1 and any(is_total(as_text(cells[row])) for cells in sheet.columns[:2]))


def _report_ids(
    sheet: Sheet, ids: Sequence[str], unknown: list[int], missing: list[int], target: Target, problems: Problems
) -> None:
    if unknown and missing and (cause := _cause(ids, unknown, missing, target)):
        problems.add("cause", [Problem(None, cause)])

    def stray(row: int) -> Problem:
        if not ids[row].strip():
            return Problem(sheet.line(row), "this row has no id; add it, or remove the row")
        return Problem(sheet.line(row), f"id {quote(ids[row])} is not in this task; correct it, or remove the row")

    problems.add("unknown", map(stray, unknown), len(unknown))
    absent = (Problem(None, f"id {quote(target.ids[at])} is missing; add a prediction for it") for at in missing)
    problems.add("missing", absent, len(missing))


def _cause(ids: Sequence[str], unknown: list[int], missing: list[int], target: Target) -> str | None:
    """The one mistake behind both the unknown and the missing ids, where there is one."""
    theirs, ours = [ids[row] for row in unknown[:1000]], [target.ids[at] for at in missing[:3]]
    if len(unknown) == len(missing) == 1 and len(ids) > 2:
        numbers = [number(one) for one in target.ids]
        known = [one for one in numbers if one is not None]
        stray, lacking = number(theirs[0]), numbers[missing[0]]
        if len(known) == len(numbers) and max(known) - min(known) == len(known) - 1:
            low, high = min(known), max(known)
            for step, edge, other in ((-1, low, high), (1, high, low)):
                if stray == edge + step and lacking == other:
                    return (
                        f"the file's ids run from {low + step} to {high + step} and the task's from {low} to {high}; "
                        f"{'add 1 to' if step < 0 else 'subtract 1 from'} each id if they count the same items"
                    )
    if any("e+" in one.lower() and number(one) for one in theirs) or all(
        len(one) > 15 and one.isdigit() and one.endswith("0") for one in theirs
    ):
        return "a spreadsheet seems to have rounded the long ids; write the file again with the ids as text"
    if len(unknown) <= len(ids) / 2:
        return None
    if not target.has_ids:
        return (
            f"the file has ids such as {quote(theirs[0])}, but this task's items have only numbers, from 1; "
            "use those, or send one prediction a line, without ids, in the order of the test set"
        )
    return (
        f"{'none' if len(unknown) == len(ids) else 'few'} of the file's ids ({listing(theirs[:3])}) are this task's "
        f"({listing(ours)}); check that the file is for this test set, and not for another split or task"
    )


def rows_by_id(ids: Sequence[Any], values: Sequence[Any] | None) -> tuple[dict[Any, list[int]], list[int]]:
    """Each id's rows, and the rows whose value differs from that of their id's first."""
    groups: dict[Any, list[int]] = {}
    for row, item in enumerate(ids):
        groups.setdefault(item, []).append(row)
    repeats = (row for row, item in enumerate(ids) if row != groups[item][0])
    return groups, [row for row in repeats if values and values[row] != values[groups[ids[row]][0]]]


def in_task_order(
    values: Sequence[Any], places: Positions, rows: Rows, target: Target, join: Callable[[list[Any]], Any] | None
) -> Sequence[Any]:
    """Raises all the problems found so far, with those of repeated ids. `join` makes one value of an id's rows."""
    sheet, problems = rows.sheet, rows.problems
    if not problems.total and len(places) == len(target.ids):
        # Nothing is unknown or missing, so the positions are a permutation.
        if (places[:-1] < places[1:]).all():
            return values
        sheet.notes.append("put the rows in the task's order by their ids")
        ordered = np.empty(len(places), dtype=object)
        ordered[places] = np.fromiter(values, dtype=object, count=len(places))
        aligned: list[Any] = ordered.tolist()
        return aligned
    positions = places.tolist()
    groups, clashes = rows_by_id(positions, None if join else values)
    clashes = [row for row in clashes if positions[row] >= 0]

    def clash(row: int) -> Problem:
        earlier = sheet.line(groups[positions[row]][0])
        where = "earlier" if earlier in (None, sheet.line(row)) else f"on line {earlier}"
        item = quote(target.ids[positions[row]])
        return Problem(sheet.line(row), f"id {item} has a different prediction {where}; keep one of them")

    problems.add("conflicts", map(clash, clashes), len(clashes))
    problems.raise_any()
    if join:
        sheet.notes.append("read the rows that share an id as one item's labels")
        return [join([values[row] for row in groups[at]]) for at in range(len(target.ids))]
    sheet.notes.append(f"ignored {count(len(positions) - len(groups), 'repeated row')}")
    return [values[groups[at][0]] for at in range(len(target.ids))]


def match_rows(sheet: Sheet, target: Target, task_type: TaskType, hints: Hints, problems: Problems) -> Sheet:
    """The rows of a file without ids that are the task's items, one each."""
    size, full = len(target.ids), len(target.ids) + len(target.dropped)
    given = len(sheet)
    if sheet.bare:
        sheet = _without_heading(sheet, task_type, hints, (size, full))
    has_heading = len(sheet) < given
    if len(sheet.columns) == 1 and len(sheet) != size:
        sheet = _without_padding(sheet, size, full, not task_type.may_be_empty)
    if len(sheet) == full != size:
        skipped = set(target.dropped.values())
        rows = [row for row in range(full) if row not in skipped]
        sheet = sheet.take(rows, f"ignored {count(len(skipped), 'item')} that this task does not score")
    if len(sheet) != size:
        problems.add("count", [Problem(None, _wrong_count(sheet, len(target.ids), task_type, has_heading))])
    return sheet


def _without_heading(sheet: Sheet, task_type: TaskType, hints: Hints, sizes: tuple[int, int]) -> Sheet:
    if (named := with_header(sheet, hints)).header:
        return named
    if hints.is_value is None or len(sheet) in sizes:
        return sheet
    cells = texts(sheet.columns[0])
    comments = {cell for cell in set(cells) if is_comment(cell) and not hints.is_value(cell)}
    if comments:
        sheet = sheet.take([row for row, cell in enumerate(cells) if cell not in comments], "ignored comment lines")
        cells = texts(sheet.columns[0])
    start = next((row for row, cell in enumerate(cells[:PREAMBLE]) if cell.strip() and hints.is_value(cell)), 0)
    if task_type.may_be_empty:
        while start and not cells[start - 1].strip():
            start -= 1
    filled = len(cells) - start if task_type.may_be_empty else sum(map(bool, cells[start:]))
    # Where unknown labels are allowed, a first line that is no label may be a prediction as well as a title.
    if start and filled in sizes and len(cells) not in sizes and task_type.unknown_labels == "refuse":
        return sheet.take(range(start, len(sheet)), f"ignored {count(start, 'line')} above the predictions")
    return sheet


def _without_padding(sheet: Sheet, size: int, full: int, never_empty: bool) -> Sheet:
    """An empty line is an empty output, except past the last item, or where no prediction can be empty."""
    if not sheet.bare and not sheet.header:
        return sheet
    cells = texts(sheet.columns[0])
    if never_empty:
        rows = [row for row, cell in enumerate(cells) if cell.strip()]
        if len(rows) in (size, full) and len(rows) < len(cells):
            return sheet.take(rows, f"ignored {count(len(cells) - len(rows), 'empty line')}")
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    if end <= size < full <= len(cells) and end:
        raise refusal(
            f"the file ends in empty lines, so it could be for the {size} items of today or the {full} of before; "
            f"send exactly {size} lines, or give each line its id"
        )
    wanted = size if end <= size else full
    if end <= wanted < len(cells):
        return sheet.take(range(wanted), f"ignored {count(len(cells) - wanted, 'empty line')} at the end")
    return sheet


def _wrong_count(sheet: Sheet, size: int, task_type: TaskType, has_heading: bool) -> str:
    cells = texts(sheet.columns[-1])
    found = count(len(sheet), "line" if sheet.bare else "prediction") + " besides its header or comments" * has_heading
    advice = "give exactly one for each item, in the order of the test set"
    empty = sum(not cell.strip() for cell in cells)
    if len(sheet) < size and task_type.may_be_empty:
        advice += ", with an empty line for an empty prediction"
    elif len(sheet) == size + 1 and (cells[0] == "0" or role(cells[0]) not in (Role.UNKNOWN, Role.UNNAMED)):
        advice += ", and remove the first line if it is a header"
    elif len(sheet) > size and empty:
        advice += f"; {count(empty, 'line')} of the file {'is' if empty == 1 else 'are'} empty, and each counts"
    elif len(sheet) > size and task_type.hints().free_text:
        advice += ", with no line breaks inside an output"
    return f"the file has {found} and the task has {count(size, 'item')}; {advice}"


def with_segments_as_numbered(sheet: Sheet, target: Target) -> Sheet:
    """WMT's tools number a document's outputs from 1, whatever numbers the test set gives its segments."""

    def by_document(ids: Sequence[str]) -> dict[str, list[str]]:
        return {
            document: [ids[row] for row in rows]
            for document, rows in rows_by_id([each.rpartition(":")[0] for each in ids], None)[0].items()
        }

    ids, ours = texts(sheet.columns[0]), by_document(with_dropped(target.ids, target.dropped))
    renamed: dict[str, str] = {}
    for document, theirs in by_document(ids).items():
        from_one = [segment_id(document, str(at)) for at in range(1, len(ours.get(document, ())) + 1)]
        if theirs == from_one and set(theirs) != set(ours[document]):
            renamed.update(zip(theirs, ours[document], strict=True))
    note = "matched segments that are numbered from 1 in each document by their order" if renamed else None
    return replace(sheet, columns=[[renamed.get(item, item) for item in ids], *sheet.columns[1:]]).noting(note)
