"""Putting a run's rows in the task's order, by id or by counting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leaderboard.reading import suggest
from leaderboard.reading.columns import Derived, Indices, take
from leaderboard.reading.formats.delimited import is_comment
from leaderboard.reading.formats.wmt import segment_id
from leaderboard.reading.header import PREAMBLE
from leaderboard.reading.ids import DROPPED, UNKNOWN, scored_rows, with_dropped
from leaderboard.reading.known import Known
from leaderboard.reading.model import Target
from leaderboard.reading.names import is_total
from leaderboard.reading.refusal import Problem, Problems, count, quote, refusal
from leaderboard.reading.table import Table, filled_length, rows_by
from leaderboard.tasks import Rows, TaskType

_UNSCORED = " that this task does not score"


def by_id(table: Table, column: int, target: Target, task_type: TaskType, problems: Problems) -> tuple[Table, Indices]:
    """The rows that are meant for scored items, and (rows,) each one's position in the task."""
    ids = table.text(column)
    positions, respelled = target.index.find_all(ids)
    if respelled is not None:
        example = f"{quote(ids[respelled])} as {quote(target.ids[int(positions[respelled])])}"
        table = table.noting(f"matched ids that are spelled differently, such as {example}")
    strays = np.flatnonzero(positions == UNKNOWN).tolist()
    if task_type.may_omit_items and len(strays) < len(ids):
        positions[strays], unknown = DROPPED, []
    else:
        positions[[row for row in strays if table.unscored and ids[row] in table.unscored]] = DROPPED
        unknown = _without_asides(table, [row for row in strays if positions[row] == UNKNOWN])
        if unknown or not task_type.skips_missing:
            _report_ids(table, ids, unknown, positions, target, problems)
    return _scored(table, positions, unknown)


def _without_asides(table: Table, strays: list[int]) -> list[int]:
    """Comments, and a last row of totals, have no ids of the task's."""
    firsts = take(table.text(0), strays) if strays else ()
    kept = [row for row, first in zip(strays, firsts, strict=True) if not first.startswith(("# ", "//"))]
    return kept[:-1] if kept[-1:] == [len(table) - 1] and any(map(is_total, table.row(kept[-1])[:2])) else kept


def _report_ids(
    table: Table, ids: Sequence[str], unknown: list[int], positions: Indices, target: Target, problems: Problems
) -> None:
    given = np.zeros(len(target.ids), bool)
    given[positions[positions >= 0]] = True
    if given.all() and not unknown:
        return
    theirs, ours = take(ids, unknown), take(target.ids, np.flatnonzero(~given))
    if theirs and ours and (cause := suggest.cause_of_ids(theirs, ours, len(ids), target.ids, target.has_ids)):
        problems.add("cause", [Problem(None, cause)])

    def stray(row: int, value: str) -> Problem:
        cause = f"id {quote(value)} is not in this task; correct it" if value.strip() else "this row has no id; add it"
        return Problem(table.line(row), f"{cause}, or remove the row")

    problems.add("unknown", map(stray, unknown, theirs), len(unknown))
    problems.add(
        "missing", (Problem(None, f"id {quote(one)} is missing; add a prediction for it") for one in ours), len(ours)
    )


def _scored(table: Table, positions: Indices, unknown: list[int]) -> tuple[Table, Indices]:
    """Rows of unknown ids stay, so that their other problems are reported in the same go."""
    kept = positions >= 0
    kept[unknown] = True
    if kept.all():
        return table, positions
    if dropped := int((positions == DROPPED).sum()):
        table = table.noting(f"ignored {count(dropped, 'item')}{_UNSCORED}")
    if asides := int((~kept).sum()) - dropped:
        table = table.noting(f"ignored {count(asides, 'comment or totals row')}")
    return table.take(np.flatnonzero(kept)), positions[kept]


def conflicting(groups: dict[Any, list[int]], values: Sequence[Any]) -> list[int]:
    """The rows whose value differs from that of their group's first."""
    return sorted(row for first, *others in groups.values() for row in others if values[row] != values[first])


def in_task_order(
    values: Sequence[Any], rows: Rows, target: Target, task_type: TaskType, pooled: bool
) -> Sequence[Any]:
    """One value for each item. Raises all the problems found so far, with those of repeated ids."""
    positions, notes = np.asarray(rows.items), rows.table.notes
    source = np.full(len(target.ids), -1)  # each item's first row
    source[positions[::-1].clip(min=0)] = np.arange(len(positions))[::-1]
    if rows.problems.total or (source >= 0).sum() < len(positions):
        groups = rows_by(positions.tolist())
        _report_conflicts({} if pooled else groups, values, rows, target)
        if pooled:
            notes.append("read the rows that share an id as one item's")
            return [task_type.join([values[row] for row in groups.get(at, ())]) for at in range(len(target.ids))]
        notes.append(f"ignored {count(len(positions) - len(groups), 'repeated row')}")
    elif (positions[1:] < positions[:-1]).any():
        notes.append("put the rows in the task's order by their ids")
    elif len(positions) == len(target.ids):
        return values
    if source.min() < 0:
        return Derived(len(source), lambda item: values[source[item]] if source[item] >= 0 else ())
    return take(values, source)


def _report_conflicts(groups: dict[int, list[int]], values: Sequence[Any], rows: Rows, target: Target) -> None:
    table = rows.table

    def clash(row: int) -> Problem:
        earlier = table.line(groups[rows.items[row]][0])
        where = "earlier" if earlier in (None, table.line(row)) else f"on line {earlier}"
        item = quote(target.ids[rows.items[row]])
        return Problem(table.line(row), f"id {item} has a different prediction {where}; keep one of them")

    clashes = [row for row in conflicting(groups, values) if rows.items[row] >= 0]
    rows.problems.add("conflicts", map(clash, clashes), len(clashes))
    rows.problems.raise_any()


def by_count(table: Table, target: Target, task_type: TaskType, known: Known, problems: Problems) -> Table:
    """The rows of a file without ids that are the task's items, one each."""
    size, full = target.sizes
    if table.is_grid and len(table.columns) == 1 and len(table) != size:
        if known.is_value and len(table) != full:
            table = _without_remarks(table, task_type, known)
        table = _without_padding(table, size, full, task_type.may_be_empty)
    if len(table) == full != size:
        table = table.only(scored_rows(full, target.dropped), "item", _UNSCORED)
    if len(table) != size:
        found = count(len(table), "line" if table.is_grid and len(table.columns) == 1 else "prediction")
        if table.header and table.is_grid:
            found += " besides its header"
        advice = suggest.advice_on_count(table.text(-1), size, known)
        problems.add("count", [Problem(None, f"the file has {found} and the task has {count(size, 'item')}; {advice}")])
    return table


def _without_remarks(table: Table, task_type: TaskType, known: Known) -> Table:
    """Comments and titles are no values, and the task's number of items shows that they are no faulty ones either."""
    comments = [row for row, cell in enumerate(table.text(0)) if is_comment(cell) and not known.has_value([cell])]
    table = table.without(comments, "comment line")
    cells = table.text(0)
    start = next((row for row, cell in enumerate(cells[:PREAMBLE]) if known.has_value([cell])), 0)
    if task_type.may_be_empty:
        start = filled_length(cells[:start], str.strip)
    filled = len(cells) - start if task_type.may_be_empty else sum(map(bool, cells[start:]))
    # Where unknown labels are allowed, a first line that is no label may be a prediction as well as a title.
    if filled in known.sizes and len(cells) not in known.sizes and task_type.unknown_labels == "refuse":
        return table.only(range(start, len(table)), "line", " above the predictions")
    return table


def _without_padding(table: Table, size: int, full: int, may_be_empty: bool) -> Table:
    """An empty line is an empty output, except past the last item, or where no prediction can be empty."""
    cells = table.text(0)
    filled = [row for row, cell in enumerate(cells) if cell.strip()]
    if not may_be_empty and len(filled) in (size, full):
        return table.only(filled, "empty line")
    end = filled[-1] + 1 if filled else 0
    if 0 < end <= size < full <= len(cells):
        raise refusal(
            f"the file ends in empty lines, so it could be for the {size} items of today or the {full} of before; "
            f"send exactly {size} lines, or give each line its id"
        )
    wanted = size if end <= size else full
    return table.only(range(wanted), "empty line", " at the end") if end <= wanted else table


def with_segments_as_numbered(table: Table, target: Target) -> Table:
    """WMT's tools number a document's outputs from 1, whatever numbers the test set gives its segments."""

    def by_document(ids: Sequence[str]) -> dict[str, list[str]]:
        groups = rows_by(each.rpartition(":")[0] for each in ids)
        return {document: [ids[row] for row in rows] for document, rows in groups.items()}

    ids, ours = table.text(0), by_document(with_dropped(target.ids, target.dropped))
    renamed: dict[str, str] = {}
    for document, theirs in by_document(ids).items():
        from_one = [segment_id(document, str(at)) for at in range(1, len(ours.get(document, ())) + 1)]
        if theirs == from_one and set(theirs) != set(ours[document]):
            renamed.update(zip(theirs, ours[document], strict=True))
    if not renamed:
        return table
    table = replace(table, columns=[[renamed.get(item, item) for item in ids], *table.columns[1:]])
    return table.noting("matched segments that are numbered from 1 in each document by their order")
