"""One table to one system's predictions for one task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from typing import Any

from leaderboard.errors import Wording
from leaderboard.reading import align, choice, id_column, order
from leaderboard.reading.cells import as_text, value_of
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.model import Target
from leaderboard.reading.names import Role
from leaderboard.reading.refusal import Problems, Refused, quote, refusal
from leaderboard.reading.table import SAMPLE, Table
from leaderboard.tasks import Rows, TaskType

_SCORE = re.compile("score|prob|logit")
_TOO_MANY_FOR_LUCK = 30


@dataclass(frozen=True)
class RunReader:
    target: Target
    limits: Limits
    wording: Wording
    prediction_column: Sequence[str]
    """The sender's own choice, which must be in the file. The task's is used only if it is there."""
    as_is: bool

    @cached_property
    def task_type(self) -> TaskType:
        return self.target.task_type(limits=self.limits, wording=self.wording, as_is=self.as_is)

    @cached_property
    def known(self) -> Known:
        layout = self.target.layout
        return replace(
            self.task_type.known(),
            id_column=layout.id_column,
            value_columns=self.prediction_column or layout.prediction_column,
            other_columns=[name for name in layout.gold_column if not name.isdecimal() or name == "0"],
            wording=self.wording,
            are_ids=self.target.index.has,
            sizes=self.target.sizes,
            as_is=self.as_is,
        )

    def read(self, table: Table) -> tuple[Sequence[Any], list[str]]:
        """The predictions in the order of the target's ids, and the notes."""
        if not len(table):
            raise refusal(
                f"the file is empty of predictions; give one for each of the task's {len(self.target.ids)} items"
            )
        self.task_type.check_encoding(table)
        table = replace(table, notes=list(table.notes)).with_paths(self.known.declared)
        rows, ids = self._rows(table)
        columns, values = self._values(rows, ids)
        others = [at for at in rows.table.all_columns if at != ids and at not in columns]
        if ids is not None:
            repeats = len(rows.items) > len(self.target.ids) and not rows.problems.total
            pooled = self.task_type.takes_samples or (
                repeats and self.task_type.pool(rows, columns, values, gold=False)
            )
            values = align.in_task_order(values, rows, self.target, self.task_type, pooled)
        rows.problems.raise_any()
        self._check_choice(rows, columns, others, values)
        self.task_type.check_run(values, rows.table.notes)
        if ids is None and not rows.table.part_line:
            values = self._in_order(rows.table, columns, others, values)
        if self.target.hidden_labels:
            values = self.task_type.respelled(values, self.target.hidden_labels)
        return values, rows.table.notes

    def _rows(self, table: Table) -> tuple[Rows, int | None]:
        """The rows that are for the task's items, and their column of ids."""
        problems, task_type = Problems(), self.task_type
        table, ids = self._with_ids(table)
        if ids is None:
            if self.target.layout.needs_ids and len(table) < self.target.sizes[1] and not self.as_is:
                cause = "the task's items have changed, and a file without ids could be for the earlier ones"
                raise refusal(f"{cause}; add the ids or, if it is for today's, give {self.wording('as_is')}")
            table = align.by_count(table, self.target, task_type, self.known, problems)
            return Rows(table, None, problems, range(len(table))), None
        table = task_type.gathered(table, ids)
        table, positions = align.by_id(table, ids, self.target, task_type, problems)
        return Rows(table, table.text(ids), problems, positions), ids

    def _with_ids(self, table: Table) -> tuple[Table, int | None]:
        known, name = self.known, self.known.id_column
        declared = table.find(name) if name and choice.present(table, [name]) and not table.part_line else None
        if declared is not None and known.has_id(table.sample(declared)):
            return table, declared
        table = id_column.with_segment_ids(table)
        found = id_column.of_run(table, self.target, self.task_type, known)
        if found is None or found in map(table.find, self.prediction_column):
            return table, declared
        return (self._without_ids(table, found), None) if known.has_no_ids else (table, found)

    def _without_ids(self, table: Table, ids: int) -> Table:
        """For a task that was declared to have none."""
        positions = self.target.index.find_all(table.text(ids))[0]
        if positions.min() >= 0 and (positions[1:] < positions[:-1]).any():
            cause = f"this task goes by the order of the rows, and the column {quote(table.name(ids))} gives another"
            raise refusal(f"{cause}; sort the rows, or remove the column")
        return table.with_columns([at for at in table.all_columns if at != ids])

    def _declared(self, table: Table) -> Sequence[str]:
        names = self.target.layout.prediction_column
        return self.prediction_column or (names if choice.present(table, names) else ())

    def _values(self, rows: Rows, ids: int | None) -> tuple[list[int], Sequence[Any]]:
        """The columns of predictions, and each row's. A refusal also lists the problems that were found before it."""
        table, task_type = rows.table, self.task_type
        free, names = choice.free_columns(table, ids), self._declared(table)
        try:
            if not len(table):
                raise refusal("the file has no prediction for any of the task's items; check that it is the right one")
            columns = choice.declared_columns(table, names, self.wording("prediction_column"))
            columns = columns or choice.prediction_columns(table, free, task_type)
            if task_type.needs_path(value_of(table.columns[columns[0]][0])):
                raise task_type.ambiguous(table, columns, "prediction")
            before, values = rows.problems.total, task_type.predictions(rows, columns)
            if not names and rows.problems.total - before > len(table) / 2:
                self._offer_others(table, columns, free)
            return columns, values
        except Refused as refused:
            rows.problems.add("columns", refused.problems, refused.total)
            rows.problems.raise_any()
            raise

    def _offer_others(self, table: Table, misfits: list[int], free: list[int]) -> None:
        if rivals := [at for at in free if at not in misfits and self.task_type.fit(table, at)]:
            raise self.task_type.ambiguous(table, misfits + rivals, "prediction")

    def _check_choice(self, rows: Rows, columns: list[int], others: list[int], values: Sequence[Any]) -> None:
        """A column that only repeats the sample file or the gold is not scored if another could be the predictions."""
        table, task_type = rows.table, self.task_type
        if self._declared(table) or table.part_line or not (others and task_type.has_gold_values):
            return
        possible = table.having(others, Role.UNKNOWN, Role.VALUE, Role.PREDICTION, Role.EXTRA)
        rivals = [at for at in possible if self._could_replace(table, columns[0], at)]
        if rivals and not self.as_is and (cause := self._why_doubtful(rows, columns, values)):
            raise task_type.ambiguous(table, sorted([*columns, *rivals]), "prediction", f" ({cause})")
        if not self.as_is and (passed_over := self._beside_a_copy_of_the_gold(table, columns, others, values)):
            cause = f" ({table.names(columns)} equals the gold)"
            raise task_type.ambiguous(table, sorted([*columns, *passed_over]), "prediction", cause)
        if len(columns) == 1:
            rows.note(f"read the predictions from {table.names(columns)}, not {table.names(others)}")

    def _beside_a_copy_of_the_gold(
        self, table: Table, columns: list[int], others: list[int], values: Sequence[Any]
    ) -> list[int]:
        """If a column that is not called the predictions is perfect: the others that a system may have written."""
        gold = self.target.gold or self.target.seen_gold
        if gold is None or len(gold) < _TOO_MANY_FOR_LUCK or table.having(columns, Role.PREDICTION):
            return []
        found = [at for at in others if self._may_be_output(table, at) and table.differ([columns[0], at])]
        return found if found and all(map(self.task_type.is_exact, values, gold)) else []

    def _may_be_output(self, table: Table, at: int) -> bool:
        layout, role = self.target.layout, table.roles[at]
        if table.name(at) in (*self.target.columns, *layout.gold_column, layout.source_column):
            return False
        by_type = role in (Role.TEXT, Role.GOLD) if self.known.free_text else _SCORE.search(table.plain_names[at])
        return bool(by_type or role in (Role.UNKNOWN, Role.VALUE, Role.PREDICTION)) and len(set(table.some(at))) > 1

    def _could_replace(self, table: Table, chosen: int, other: int) -> bool:
        is_score = not self.known.free_text and _SCORE.search(table.plain_names[other])
        if table.roles[other] is Role.EXTRA and not is_score:
            return False
        if self.target.gold is not None and table.name(other) in self.target.columns:
            return False
        return (
            len(set(table.some(other))) > 1 and bool(self.task_type.fit(table, other)) and table.differ([chosen, other])
        )

    def _why_doubtful(self, rows: Rows, columns: list[int], values: Sequence[Any]) -> str | None:
        table, task_type, gold = rows.table, self.task_type, self.target.gold
        name = quote(table.name(columns[0]))
        sample = [task_type.shown(next(iter(each.values()))) for each in task_type.sample_rows()[:SAMPLE]]
        shown = list(map(task_type.shown, values[:SAMPLE]))
        # The sample's values as it has them, or each in turn.
        placeholders = [list(islice(cycle(each), len(shown))) for each in (sample, dict.fromkeys(sample))]
        if len(set(map(as_text, table.some(columns[0])))) == 1 or shown in placeholders:
            return f"{name} only holds a placeholder, as in the sample file"
        if gold is not None and all(map(task_type.is_exact, values, gold)):
            return f"{name} equals the gold"
        return None

    def _in_order(self, table: Table, columns: list[int], others: list[int], values: Sequence[Any]) -> Sequence[Any]:
        # An organiser's own scorer takes every column, the copied inputs too.
        copies = [*others, *columns] if self.known.has_header else others
        if not copies:
            return values
        order.check(table, copies, self.target)
        table.notes.append("the file has no ids, so its rows are taken to be in the test set's order")
        return values if self.target.gold is not None else order.sorted_in_silence(values, table, copies, self.target)
