"""Regression: a number for each item, or one in each of several columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from leaderboard.errors import Invalid
from leaderboard.plots import Axis, Dot, Plot, diagonal
from leaderboard.reading.cells import Cell
from leaderboard.reading.columns import matching
from leaderboard.reading.known import Known
from leaderboard.reading.refusal import count, listing, quote, refusal
from leaderboard.reading.table import Table
from leaderboard.tasks.base import Fit, Rows, TaskType
from leaderboard.tasks.numbers import is_meant_as_number, is_numeric, read_numbers
from scoring.arrays import Floats

MOST_POINTS = 1000
_SAME_WITHIN = 0.01
"""Of the gold's standard deviation: numbers this close are one answer, so that rounding hides no copy."""


class Regression(TaskType):
    """With one gold column an item's value is a number, and with several a tuple of them."""

    name = "regression"
    title = "Regression"
    default_metrics = ("rmse", "mae", "pearson")
    template = "tasks/regression.html"
    real_valued = True
    takes_several_columns = True
    gold_names = "score|value|rating"
    suggests_gold = "mean"

    @property
    def _names(self) -> Sequence[str]:
        """The gold's columns, if it has several."""
        return self.layout.gold_column if len(self.layout.gold_column) > 1 else ()

    def known(self) -> Known:
        return Known(is_value=is_meant_as_number)

    def fit(self, table: Table, column: int) -> Fit:
        return Fit.GOOD if is_numeric(table, column) else Fit.NO

    def claims(self, table: Table, columns: list[int]) -> bool:
        """Whole numbers are taken for labels."""
        has_decimals = any(matching(table.sample(at), r"[.,]\d*[1-9]") for at in columns)
        return has_decimals and all(is_numeric(table, at) for at in columns)

    def prediction_spread(self, table: Table, free: list[int]) -> list[int]:
        if not self._names:
            return []
        if not table.header and len(free) in (1, len(self._names)):
            return free
        named = [at for at in map(table.find, self._names) if at in free]
        listed = [at for at in free if isinstance(table.columns[at][0], tuple)]
        if len(named) < len(self._names) and len(listed) != 1:
            message = f"the task predicts {listing(self._names)}; name a column after each, or list yours in that order"
            raise refusal(f"{message} with {self.wording('prediction_column')}", columns=table.choices(free))
        return named if len(named) == len(self._names) else listed

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        return self._read(rows, {rows.table.name(at): rows.table.columns[at] for at in columns})

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        table, wanted = rows.table, len(self._names)
        if not wanted:
            return self._read(rows, {"": self.only_column(rows, columns, "prediction")})
        cells = [table.columns[at] for at in columns]
        if len(cells) == 1 and all(isinstance(cell, tuple) and len(cell) == wanted for cell in cells[0]):
            cells = list(zip(*cells[0], strict=True))
        if len(cells) != wanted:
            raise refusal(f"each item needs {wanted} numbers, for {listing(self._names)}; give a column for each")
        return self._read(rows, dict(zip(self._names, cells, strict=True)))

    def _read(self, rows: Rows, columns: dict[str, Sequence[Cell]]) -> Sequence[Any]:
        read = []
        for name, cells in columns.items():
            read.append(read_numbers(rows, cells, f" in {quote(name)}" if len(columns) > 1 else "").tolist())
        return read[0] if len(read) == 1 else list(zip(*read, strict=True))

    def to_texts(self, reference: Any) -> Sequence[str]:
        return tuple(map(repr, _row(reference)))

    def from_texts(self, stored: tuple[str, ...]) -> Any:
        return float(stored[0]) if len(stored) == 1 else tuple(map(float, stored))

    def as_revision_of(self, old: Sequence[Any], references: Sequence[Any], notes: list[str]) -> Sequence[Any]:
        if (had := len(_row(old[0]))) != (has := len(_row(references[0]))):
            raise Invalid(f"the task has {count(had, 'gold column')} and this file has {has}; keep the same columns")
        return references

    def gold_records(self, reference: Any) -> list[dict[str, Any]]:
        return [dict(zip(self._names or ["target"], _row(reference), strict=True))]

    def sample_rows(self) -> list[dict[str, Any]]:
        return [dict.fromkeys(self._names or ["prediction"], value) for value in (0.5, 1.5, 2.5)]

    def shown(self, value: Any) -> str:
        return ", ".join(f"{each:.10g}" for each in _row(value))

    def final_answers(self, references: Sequence[Any], predictions: Sequence[Any]) -> Sequence[Any]:
        """Each error as a whole number of small steps."""
        gold, predicted = (self.as_numbers(side).reshape(len(side), -1) for side in (references, predictions))
        step = _SAME_WITHIN * np.where(gold.std(axis=0) > 0, gold.std(axis=0), 1)
        steps = np.round((predicted - gold) / step) + 0.0  # which makes -0.0 plain
        return list(map(tuple, steps.tolist()))

    def are_right(self, references: Sequence[Any], answers: Sequence[Any]) -> Iterable[bool]:
        return (not any(steps) for steps in answers)

    def as_gold(self, answer: Any, reference: Any) -> Any:
        return self.from_texts(tuple(f"{each:.6g}" for each in _row(answer)))

    def as_numbers(self, predictions: Sequence[Any]) -> Floats:
        return np.array(predictions, np.float64)

    def prediction_record(self, prediction: Any) -> dict[str, Any]:
        return dict(zip(self._names or ["prediction"], _row(prediction), strict=True))

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        gold, predicted = (np.array(side, np.float64).reshape(len(side), -1) for side in (references, predictions))
        return {"plots": list(map(_plot, self._names or [""], gold.T, predicted.T))}

    def plots(self, report: Any) -> list[Plot]:
        return list(map(_drawn, getattr(report, "plots", ())))


def _drawn(plot: dict[str, Any]) -> Plot:
    values, shown = [value for point in plot["points"] for value in point], len(plot["points"])
    gold, predicted = Axis.spanning("Gold", values), Axis.spanning("Prediction", values)
    dots = [Dot(x, y, f"gold {x:.6g}, predicted {y:.6g}", "faint") for x, y in plot["points"]]
    caption = plot["column"] or "Prediction against gold"
    if shown < plot["items"]:
        caption += f" ({shown:,} of {plot['items']:,} items, with the 100 largest errors)"
    return Plot(caption, gold, predicted, [diagonal(gold, "An exact prediction")], dots, square=True)


def _row(value: Any) -> Sequence[float]:
    return value if isinstance(value, list | tuple) else (value,)


def _plot(column: str, gold: Any, predicted: Any) -> dict[str, Any]:
    """Predictions against the gold. Of many items it has the hundred largest errors, and an even share of the rest."""
    worst = np.argsort(np.abs(predicted - gold))[-100:]
    chosen = np.union1d(worst, np.linspace(0, len(gold) - 1, min(len(gold), MOST_POINTS - 100)).round().astype(int))
    return {
        "column": column,
        "items": len(gold),
        "points": np.column_stack([gold[chosen], predicted[chosen]]).tolist(),
    }
