"""Putting a submission's rows in the task's order, by id or by counting."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.files.ids import DROPPED, UNKNOWN, scored_rows, with_dropped
from leaderboard.files.model import Target
from leaderboard.formats.cells import as_text
from leaderboard.formats.headers import PREAMBLE, Hints
from leaderboard.formats.looks import is_comment
from leaderboard.formats.normalise import number
from leaderboard.formats.refusal import Problem, Problems, count, listing, quote, refusal
from leaderboard.formats.roles import Role, is_total, role
from leaderboard.formats.sheet import Sheet, filled_length, rows_by
from leaderboard.formats.text import with_header
from leaderboard.formats.wmt import segment_id
from leaderboard.tasks import Rows, TaskType

Positions = NDArray[np.intp]
_UNSCORED = " that this task does not score"


def match_ids(sheet: Sheet, column: int, target: Target, problems: Problems) -> tuple[Sheet, Positions]:
    """The rows that are meant for scored items, and (rows,) each one's position in the task."""
    ids = sheet.text(column)
    positions, respelled = target.index.find_all(ids)
    if respelled is not None:
        example = f"{quote(ids[respelled])} as {quote(target.ids[int(positions[respelled])])}"
        sheet = sheet.noting(f"matched ids that are spelled differently, such as {example}")
    # UNKNOWN and DROPPED are negative, and so mark the two spare places at the end.
    given = np.zeros(len(target.ids) + 2, bool)
    given[positions] = True
    missing = np.flatnonzero(~given[:-2]).tolist()
    strays = np.flatnonzero(positions == UNKNOWN).tolist()
    ids, firsts = (list(ids), list(sheet.text(0))) if strays else (ids, [])
    unknown = [row for row in strays if not _is_aside(sheet, column, ids[row], firsts[row], row)]
    if unknown and missing and (cause := _cause(ids, unknown, missing, target)):
        problems.add("cause", [Problem(None, cause)])
    problems.add("unknown", (Problem(sheet.line(row), _unknown_id(ids[row])) for row in unknown), len(unknown))
    absent = (Problem(None, f"id {quote(target.ids[at])} is missing; add a prediction for it") for at in missing)
    problems.add("missing", absent, len(missing))
    if (scored := positions >= 0).all():
        return sheet, positions
    if dropped := int((positions == DROPPED).sum()) + sum(ids[row] in sheet.unscored for row in strays):
        sheet = sheet.noting(f"ignored {count(dropped, 'item')}{_UNSCORED}")
    if asides := int((~scored).sum()) - dropped - len(unknown):
        sheet = sheet.noting(f"ignored {count(asides, 'comment, header or totals row')}")
    # Rows of unknown ids stay, so that their other problems are reported in the same go.
    rows = sorted([*np.flatnonzero(scored).tolist(), *unknown])
    return sheet.take(rows), positions[rows]


def with_the_tasks_items(sheet: Sheet, column: int, target: Target) -> Sheet:
    """Without the rows of other ids, and with an empty row for each missing id. One with none of the ids is left."""
    positions = target.index.find_all(sheet.text(column))[0]
    if not (known := np.flatnonzero(positions >= 0).tolist()):
        return sheet
    sheet, size = sheet.only(known, "id", _UNSCORED), len(known)
    missing = [target.ids[at] for at in np.setdiff1d(np.arange(len(target.ids)), positions)]
    columns = [[*sheet.columns[at], *(missing if at == column else [None] * len(missing))] for at in sheet.all_columns]
    return replace(sheet, columns=columns, line=lambda row: sheet.line(row) if row < size else None)


def _is_aside(sheet: Sheet, column: int, value: str, first: str, row: int) -> bool:
    if value in sheet.unscored or first.startswith(("# ", "//")):
        return True
    is_header = sheet.header is not None and value.strip("\ufeff ") == sheet.header[column] != ""
    return is_header or (row == len(sheet) - 1 and any(is_total(as_text(cells[row])) for cells in sheet.columns[:2]))


def _unknown_id(value: str) -> str:
    cause = f"id {quote(value)} is not in this task; correct it" if value.strip() else "this row has no id; add it"
    return f"{cause}, or remove the row"


def _cause(ids: Sequence[str], unknown: list[int], missing: list[int], target: Target) -> str | None:
    """The one mistake behind both the unknown and the missing ids, where there is one."""
    theirs, ours = [ids[row] for row in unknown[:1000]], [target.ids[at] for at in missing[:3]]
    numbers = [number(one) for one in target.ids] if len(unknown) == len(missing) == 1 and len(ids) > 2 else []
    if (known := [one for one in numbers if one is not None]) and len(known) == len(numbers):
        low, high = min(known), max(known)
        swap = number(theirs[0]), known[missing[0]]
        if (step := (swap == (high + 1, low)) - (swap == (low - 1, high))) and high - low == len(known) - 1:
            return (
                f"the file's ids run from {low + step} to {high + step} and the task's from {low} to {high}; "
                f"{'add 1 to' if step < 0 else 'subtract 1 from'} each id if they count the same items"
            )
    are_cut = all(len(one) > 15 and one.isdigit() and one.endswith("0") for one in theirs)
    if are_cut or any("e+" in one.lower() and number(one) for one in theirs):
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


def conflicting(groups: dict[Any, list[int]], values: Sequence[Any]) -> list[int]:
    """The rows whose value differs from that of their group's first."""
    return sorted(row for first, *others in groups.values() for row in others if values[row] != values[first])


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
        return ordered.tolist()
    groups = rows_by(positions := places.tolist())
    clashes = [] if join else [row for row in conflicting(groups, values) if positions[row] >= 0]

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
    given, size, full = len(sheet), len(target.ids), len(target.ids) + len(target.dropped)
    if sheet.bare:
        sheet = _without_heading(sheet, task_type, hints, (size, full))
    has_heading = len(sheet) < given
    if len(sheet.columns) == 1 and len(sheet) != size and (sheet.bare or sheet.header):
        sheet = _without_padding(sheet, size, full, not task_type.may_be_empty)
    if len(sheet) == full != size:
        sheet = sheet.only(scored_rows(full, target.dropped), "item", _UNSCORED)
    if len(sheet) != size:
        problems.add("count", [Problem(None, _wrong_count(sheet, len(target.ids), task_type, has_heading))])
    return sheet


def _without_heading(sheet: Sheet, task_type: TaskType, hints: Hints, sizes: tuple[int, int]) -> Sheet:
    if (named := with_header(sheet, hints)).header:
        return named
    if hints.is_value is None or len(sheet) in sizes:
        return sheet
    cells = sheet.text(0)
    comments = {cell for cell in set(cells) if is_comment(cell) and not hints.is_value(cell)}
    sheet = sheet.only([row for row, cell in enumerate(cells) if cell not in comments], "comment line")
    cells = sheet.text(0)
    start = next((row for row, cell in enumerate(cells[:PREAMBLE]) if cell.strip() and hints.is_value(cell)), 0)
    if task_type.may_be_empty:
        start = filled_length(cells[:start], str.strip)
    filled = len(cells) - start if task_type.may_be_empty else sum(map(bool, cells[start:]))
    # Where unknown labels are allowed, a first line that is no label may be a prediction as well as a title.
    if start and filled in sizes and len(cells) not in sizes and task_type.unknown_labels == "refuse":
        return sheet.only(range(start, len(sheet)), "line", " above the predictions")
    return sheet


def _without_padding(sheet: Sheet, size: int, full: int, never_empty: bool) -> Sheet:
    """An empty line is an empty output, except past the last item, or where no prediction can be empty."""
    cells = sheet.text(0)
    if never_empty and len(rows := [row for row, cell in enumerate(cells) if cell.strip()]) in (size, full):
        return sheet.only(rows, "empty line")
    end = filled_length(cells, str.strip)
    if end <= size < full <= len(cells) and end:
        raise refusal(
            f"the file ends in empty lines, so it could be for the {size} items of today or the {full} of before; "
            f"send exactly {size} lines, or give each line its id"
        )
    wanted = size if end <= size else full
    return sheet.only(range(wanted), "empty line", " at the end") if end <= wanted else sheet


def _wrong_count(sheet: Sheet, size: int, task_type: TaskType, has_heading: bool) -> str:
    cells = sheet.text(-1)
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
        groups = rows_by(each.rpartition(":")[0] for each in ids)
        return {document: [ids[row] for row in rows] for document, rows in groups.items()}

    ids, ours = sheet.text(0), by_document(with_dropped(target.ids, target.dropped))
    renamed: dict[str, str] = {}
    for document, theirs in by_document(ids).items():
        from_one = [segment_id(document, str(at)) for at in range(1, len(ours.get(document, ())) + 1)]
        if theirs == from_one and set(theirs) != set(ours[document]):
            renamed.update(zip(theirs, ours[document], strict=True))
    note = "matched segments that are numbered from 1 in each document by their order" if renamed else None
    return replace(sheet, columns=[[renamed.get(item, item) for item in ids], *sheet.columns[1:]]).noting(note)
