"""Scores: numbers for each item that were computed elsewhere, as by a judge, unit tests or raters. There is no gold."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import scoring
from leaderboard.reading.cells import Cell, NoText, as_text, printed, to_cell
from leaderboard.reading.known import Known
from leaderboard.reading.refusal import Problem, Problems, count, listing, quote, refusal, refuse_each
from leaderboard.reading.table import Table, mostly
from leaderboard.tasks import samples
from leaderboard.tasks.base import Fit, Rows, TaskType
from leaderboard.tasks.numbers import is_meant_as_number, read_numbers

MAIN = ""
"""In a prediction, the name of the column that a metric takes if it names none."""
_MAIN_NAME = re.compile("scores?|pass(?:ed|es)?|(?:is_)?correct|success|ratings?|grades?|values?|results?|predictions?")
_VERDICTS = dict.fromkeys(("true", "yes", "pass", "passed"), "1") | dict.fromkeys(
    ("false", "no", "fail", "failed"), "0"
)
_NO_SCORE = ("", "na", "n/a", "nan", "none", "null")

Numbers = list[float]


class Scores(TaskType):
    """A reference is None. A prediction maps each column's name to the item's numbers in it."""

    name = "scores"
    title = "Scores of items, computed elsewhere"
    default_metrics = ("mean",)
    keys = ("self_reported", "missing", "lower_is_better")
    template = "tasks/scores.html"
    has_gold_values = False
    takes_samples = True
    id_names = "task_id|doc_id"

    @cached_property
    def _metrics(self) -> list[scoring.Metric]:
        return list(samples.built_in(self.metrics or self.default_metrics, "mean", "pass_at").values())

    @property
    def run_columns(self) -> list[str]:
        return list(dict.fromkeys(metric.settings["column"] or MAIN for metric in self._metrics)) or [MAIN]

    @property
    def skips_missing(self) -> bool:
        return self.layout.missing == "skip"

    # The list of items.

    def gold_known(self) -> Known:
        return Known(rows_share_ids=True, lists_items=True)

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        return [None] * len(rows.table)

    def pool(self, rows: Rows, columns: list[int], values: Sequence[Any], *, gold: bool) -> bool:
        return True

    def to_texts(self, reference: None) -> Sequence[str]:
        return ("",)

    def from_texts(self, stored: tuple[str, ...]) -> None:
        return None

    def gold_records(self, reference: None) -> list[dict[str, Any]]:
        return [{}]

    def stratum(self, reference: None) -> str:
        return ""

    def described(self) -> dict[str, str]:
        return {"gold": "none; the file only lists the items"}

    # Finding a run's columns.

    def known(self) -> Known:
        return Known(is_value=_is_score, rows_share_ids=True)

    @property
    def rows_per_item(self) -> int:
        return samples.ROWS_PER_ITEM

    def fit(self, table: Table, column: int) -> Fit:
        filled = [text for cell in table.some(column) for text in _parts(cell) if text.strip()]
        return Fit.GOOD if mostly(map(_is_score, filled)) else Fit.NO

    def prediction_spread(self, table: Table, free: list[int]) -> list[int]:
        """The first is the main one."""
        named = [at for name in self.run_columns if name != MAIN and (at := table.find(name)) is not None]
        if MAIN not in self.run_columns:
            return named or free
        others = [at for at in free if at not in named and not samples.COUNTER_NAME.fullmatch(table.plain_names[at])]
        by_name = [at for at in free if _MAIN_NAME.fullmatch(table.plain_names[at])]
        fitting = [at for at in by_name if self.fit(table, at)] or [at for at in others if self.fit(table, at)]
        possible = fitting or by_name or others
        if not possible:
            raise refusal('no column is left for the scores; add one named "score"')
        table.refuse_duplicates(possible)
        if table.differ(possible):
            raise self.ambiguous(table, possible, "prediction", ", or name each in a metric, as in mean:column=NAME")
        return [possible[0], *(at for at in named if at != possible[0])]

    # Reading a run.

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        table, read = rows.table, {}
        for name in self.run_columns:
            if (at := columns[0] if name == MAIN else table.find(name)) is None:
                choices = table.choices(table.all_columns)
                raise refusal(f"the task's metrics need a column {quote(name)}, and the file has {listing(choices)}")
            read[name] = self._numbers(rows, at, may_lack=self.skips_missing or at in table.optional)
        # Any other column of numbers is kept too, so that a metric can be added for it later.
        for at in table.all_columns:
            name = table.given_name(at)
            is_spare = name and name not in read and table.text(at) != rows.ids and self.fit(table, at)
            if is_spare:
                trial = replace(rows, problems=Problems())
                numbers = self._numbers(trial, at, may_lack=self.skips_missing)
                if not trial.problems.total:
                    read[name] = numbers
        return [dict(zip(read, row, strict=True)) for row in zip(*read.values(), strict=True)]

    def _numbers(self, rows: Rows, column: int, *, may_lack: bool) -> list[Numbers]:
        """Each row's. All of a column are read together, since it has one decimal mark."""
        table = rows.table
        where = f" in {quote(table.name(column))}" if table.given_name(column) else ""
        parts = [_parts(cell) for cell in table.columns[column]]
        if may_lack:
            parts = [[text for text in each if text.strip().lower() not in _NO_SCORE] for each in parts]
        owners = [row for row, each in enumerate(parts) for _ in each]
        ids = rows.ids or self.ids
        flat = Rows(
            Table(None, [owners], lambda at: table.line(owners[at])),  # type: ignore[list-item]
            [ids[row] for row in owners] if len(ids) == len(parts) else None,
            rows.problems,
        )
        written = [_VERDICTS.get(text.strip().lower(), text) for each in parts for text in each]
        numbers = iter(read_numbers(flat, written, where).tolist())
        return [list(islice(numbers, len(each))) for each in parts]

    def join(self, values: Sequence[Any]) -> Any:
        if not values or values[0] is None:  # an item that the run lacks, or rows of the list of items
            return None
        return {name: [number for value in values for number in value[name]] for name in values[0]}

    def check_run(self, predictions: Sequence[Any], notes: list[str]) -> None:
        items = [each or {} for each in predictions]
        for metric in self._metrics:
            self._check_numbers(metric, [item.get(metric.settings["column"] or MAIN, []) for item in items])
        for name in self.run_columns:
            lacking = [at for at, item in enumerate(items) if not item.get(name)]
            if 0 < len(lacking) < len(items):  # with no score at all, the metric says that it is undefined
                where = f" in {quote(name)}" if name else ""
                example = quote(self.ids[lacking[0]])
                notes.append(f"left out {count(len(lacking), 'item')} with no score{where}, such as {example}")

    def _check_numbers(self, metric: scoring.Metric, numbers: list[Numbers]) -> None:
        if metric.name == "pass_at":
            samples.require_samples(self.ids, list(map(len, numbers)), metric.settings["k"])
            odd = [at for at, each in enumerate(numbers) if not set(each) <= {0, 1}]
            wanted = "0 or 1, as pass_at needs"
        elif metric.scale:
            low, high = metric.scale
            odd = [at for at, each in enumerate(numbers) if each and not low <= min(each) <= max(each) <= high]
            wanted = f"from {low:g} to {high:g}"
        else:
            return
        refuse_each(odd, lambda at: Problem(None, f"id {quote(self.ids[at])} has a score that is not {wanted}"))

    def sample_rows(self) -> list[dict[str, Any]]:
        row: dict[str, Any] = {name or "score": 0 for name in self.run_columns}
        for metric in self._metrics:
            if metric.name == "mean" and metric.scale:
                row[metric.settings["column"] or "score"] = metric.scale[0]
        for metric in sorted(self._metrics, key=lambda metric: metric.settings.get("k", 0)):
            if metric.settings.get("k", 1) > 1:
                row[metric.settings["column"] or "score"] = [0] * metric.settings["k"]
        return [row]

    # Showing.

    def is_exact(self, prediction: Any, reference: None) -> bool:
        return False

    def shown(self, value: Any) -> str:
        if isinstance(value, dict):
            # The main column is there a second time, under its own name.
            named = {name: numbers for name, numbers in value.items() if name != MAIN} or value
            if len(named) == 1:
                return self.shown(next(iter(named.values())))
            return "; ".join(f"{name} {self.shown(numbers)}" for name, numbers in named.items())
        return ", ".join(f"{number:.6g}" for number in ([value] if isinstance(value, int | float) else value or ()))

    def shown_references(self, reference: None) -> list[str]:
        return [""]

    def final_answers(self, references: Sequence[Any], predictions: Sequence[Any]) -> Sequence[Any]:
        """Two systems that fail one item have not given the same answer."""
        return [None] * len(predictions)

    def prediction_record(self, prediction: Any) -> dict[str, Any]:
        """Beside a main column, only those that the metrics name are written, so that it is found again."""
        columns = prediction or {name: [] for name in self.run_columns}
        named = {name: numbers for name, numbers in columns.items() if name != MAIN}
        if MAIN not in columns:
            return named
        others = {name: numbers for name, numbers in named.items() if name in self.run_columns}
        return others | {"score": columns[MAIN]}


def _parts(cell: Cell) -> list[str]:
    """A cell's scores as they are written. One that has none gives an empty text."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        listed = printed(cell.replace("nan", "None")) or re.findall(r"[^\s\[\]]+", cell.replace(",", " "))
        cell = to_cell(listed)
    if isinstance(cell, tuple):
        return list(cell) or [""]
    return [cell.what if isinstance(cell, NoText) else as_text(cell)]


def _is_score(text: str) -> bool:
    first = _parts(text)[0]
    return first.strip().lower() in _VERDICTS or is_meant_as_number(first)
