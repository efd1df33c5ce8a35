"""Regression: a number for each item, or one in each of several columns."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from leaderboard.errors import Invalid
from leaderboard.formats.cells import Cell
from leaderboard.formats.headers import Hints
from leaderboard.formats.refusal import count, listing, quote, refusal
from leaderboard.formats.roles import Role
from leaderboard.formats.sheet import Sheet
from leaderboard.plots import Axis, Dot, Plot, diagonal
from leaderboard.tasks.base import Fit, Rows, TaskType, named_gold
from leaderboard.tasks.numbers import is_meant_as_number, is_numeric, read_numbers

MOST_POINTS = 1000
_GOLD_NAMES = ("score", "value", "rating")
_NOT_GOLD = re.compile(r"fold|split|usage|weight|(?:\w+_)?(?:confidence|conf|std|stdev|sd)")


class Regression(TaskType):
    """With one gold column an item's value is a number, and with several a tuple of them."""

    name = "regression"
    title = "Regression"
    default_metrics = ("rmse", "mae", "pearson")
    template = "tasks/regression.html"

    @property
    def _names(self) -> Sequence[str]:
        """The gold's columns, if it has several."""
        return self.layout.gold_column if len(self.layout.gold_column) > 1 else ()

    def hints(self) -> Hints:
        return Hints(is_value=is_meant_as_number)

    def gold_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        names, numeric = sheet.plain_names, [at for at in free if is_numeric(sheet, at)]
        named = named_gold(sheet, numeric)
        if not sheet.having(named, Role.GOLD):
            named += [at for at in numeric if names[at] in _GOLD_NAMES]
        found = (
            named
            or [at for at in numeric if not _NOT_GOLD.fullmatch(names[at])]
            or numeric
            or named_gold(sheet, free)
            or free
        )
        numbered = len({re.sub(r"_?\d+$|_[a-e]$", "", names[at]) for at in found}) == 1
        if len(found) > 1 and not (sheet.header and numeric and (numbered or not named)):
            raise self.ambiguous(sheet, found, "gold", "; it takes several columns too")
        return found

    def fit(self, sheet: Sheet, columns: list[int]) -> Fit:
        sample = [text for at in columns for text in sheet.sample(at)]
        if not all(is_numeric(sheet, at) for at in columns):
            return Fit.NO
        if any(re.search(r"\.\d*[1-9]", text) for text in sample):
            return Fit.SURE
        return Fit.LIKELY if any("," in text for text in sample) else Fit.POSSIBLE

    def could_predict(self, sheet: Sheet, column: int) -> bool:
        return is_numeric(sheet, column)

    def could_rival(self, sample: Sequence[str]) -> bool:
        return len(set(sample)) > 1

    def prediction_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        if not self._names:
            return super().prediction_columns(sheet, free)
        if not sheet.header and len(free) in (1, len(self._names)):
            return free
        named = [at for at in map(sheet.find, self._names) if at in free]
        listed = [at for at in free if isinstance(sheet.columns[at][0], tuple)]
        if len(named) < len(self._names) and len(listed) != 1:
            message = f"the task predicts {listing(self._names)}; name a column after each, or list yours in that order"
            raise refusal(f"{message} with {self.wording('prediction_column')}", columns=sheet.choices(free))
        return named if len(named) == len(self._names) else listed

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        if len(columns) > 1 and not self.layout.gold_column:
            names = listing(list(map(rows.sheet.name, columns)))
            rows.note(f"each of {names} is scored as gold; to choose, give {self.wording('gold_column')}", warning=True)
        return self._read(rows, {rows.sheet.name(at): rows.sheet.columns[at] for at in columns})

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        sheet, wanted = rows.sheet, len(self._names)
        if not wanted:
            return self._read(rows, {"": self.only_column(rows, columns, "prediction")})
        cells = [sheet.columns[at] for at in columns]
        if len(cells) == 1 and all(isinstance(cell, tuple) and len(cell) == wanted for cell in cells[0]):
            cells = list(zip(*cells[0], strict=True))
        if len(cells) != wanted:
            raise refusal(f"each item needs {wanted} numbers, for {listing(self._names)}; give a column for each")
        return self._read(rows, dict(zip(self._names, cells, strict=True)))

    def _read(self, rows: Rows, columns: dict[str, Sequence[Cell]]) -> Sequence[Any]:
        sheet = rows.sheet
        if sheet.bare and not sheet.header and len(sheet) > 1:
            first, *rest = sheet.text(0)
            if first == "0" and rows.sheet.may_have_header and all("." in text for text in rest):
                raise refusal('"0" could be the header that pandas writes, or a value; add a header, or write 0.0', 1)
            pairs = [re.fullmatch(r"(\d+),(\d+)", text) for text in sheet.text(0)]
            if len({pair[1] for pair in pairs if pair}) == len(pairs):
                raise refusal("each line could be an id and a value, or a number with a decimal comma; add a header")
        read = [read_numbers(rows, cells, f" in {quote(name)}" * (len(columns) > 1)) for name, cells in columns.items()]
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

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        gold, predicted = (np.array(side, np.float64).reshape(len(side), -1) for side in (references, predictions))
        return {"plots": list(map(_plot, self._names or [""], gold.T, predicted.T))}

    def plots(self, report: Any) -> list[Plot]:
        return list(map(_drawn, getattr(report, "plots", ())))


def _drawn(plot: dict[str, Any]) -> Plot:
    values, shown = [value for point in plot["points"] for value in point], len(plot["points"])
    gold, predicted = Axis.spanning("Gold", values), Axis.spanning("Prediction", values)
    some = f" ({shown:,} of {plot['items']:,} items, with the 100 largest errors)" * (shown < plot["items"])
    dots = [Dot(x, y, f"gold {x:.6g}, predicted {y:.6g}", "faint") for x, y in plot["points"]]
    caption = (plot["column"] or "Prediction against gold") + some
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
