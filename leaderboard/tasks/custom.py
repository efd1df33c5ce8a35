"""A task that the organiser's own scorer judges. An item's gold and its prediction are whole rows, as JSON texts."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from leaderboard.reading import suggest
from leaderboard.reading.cells import Cell, as_text, value_of
from leaderboard.reading.known import NO_IDS, Known
from leaderboard.reading.names import Role
from leaderboard.reading.refusal import Refused, listing, quote, refusal
from leaderboard.reading.spelling import shape
from leaderboard.reading.table import Table
from leaderboard.tasks.base import Fit, Rows, TaskType, check_lengths
from leaderboard.tasks.layout import Layout

_MISSING_TO_PANDAS = ("NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None")
_ITEMS_FOR_SHAPE = 1000


class _Form(NamedTuple):
    with_missing_words: set[str]
    """The columns in which the gold has a word such as NA as a text, as JSON can.

    A run's table is then read the same way. That changes no reply, so the sample file need not show it.
    """
    placeholders: list[dict[str, Any]]
    """Two rows in the gold's shape. They differ, since a correlation is undefined for one constant."""


def _placeholder(values: Sequence[Any], number: int) -> Any:
    """A value of the shape that all these have. What only some of them have would tell of those."""
    values = [each for each in values if each is not None] or [0]
    if all(isinstance(each, dict) for each in values):
        shared = [key for key in values[0] if all(key in each for each in values)]
        return {key: _placeholder([each[key] for each in values], number) for key in sorted(shared)}
    if all(isinstance(each, list) for each in values):
        if len(set(map(len, values))) == 1:
            return [_placeholder(parts, number) for parts in zip(*values, strict=True)]
        return [_placeholder([part for each in values for part in each], number)]
    if all(isinstance(each, bool) for each in values):
        return bool(number)
    return number if all(isinstance(each, int | float) for each in values) else "text"


def _as_pandas_reads(cells: Sequence[Cell], keeps_text: bool) -> list[Any]:
    """A column of a table of texts. With `keeps_text`, words such as NA stay as they are."""
    import pandas

    csv.writer(written := io.StringIO(), quoting=csv.QUOTE_ALL).writerows([as_text(cell)] for cell in cells)
    written.seek(0)
    options = {"keep_default_na": not keeps_text, "na_values": [""], "skip_blank_lines": False, "low_memory": False}
    column = pandas.read_csv(written, header=None, **options)[0]
    values: list[Any] = column.astype(object).where(column.notna(), None).tolist()
    return values


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300


def _is_split(table: Table, at: int) -> bool:
    name, values = table.plain_names[at], {text.strip().lower() for text in table.sample(at)}
    return name == "usage" or (name == "split" and values <= {"public", "private"})


class Custom(TaskType):
    name = "custom"
    title = "Custom, with your own scorer"
    default_metrics = ("score",)
    keys = ("scorer", "sample", "lower_is_better")
    template = "tasks/custom.html"
    real_valued = True

    def known(self) -> Known:
        return Known(typed=True, mappings=True, has_header=True)

    def fit(self, table: Table, column: int) -> Fit:
        return Fit.GOOD

    def gold_spread(self, table: Table, free: list[int]) -> list[int]:
        return free

    def prediction_spread(self, table: Table, free: list[int]) -> list[int]:
        return free

    def needs_path(self, value: Any) -> bool:
        return False

    def check_encoding(self, table: Table) -> None:
        if table.not_unicode:
            raise Refused("", [table.not_unicode])

    def form_of(self, references: Sequence[Any]) -> _Form:
        records = (json.loads(each) for each in references if any(f'"{word}"' in each for word in _MISSING_TO_PANDAS))
        columns = {name for record in records for name, value in record.items() if value in _MISSING_TO_PANDAS}
        some = list(map(json.loads, references[:: len(references) // _ITEMS_FOR_SHAPE + 1]))
        return _Form(columns, [_placeholder(some, number) for number in (0, 1)])

    def _values(self, table: Table, column: int, name: str | None) -> list[Any]:
        cells = table.columns[column]
        check_lengths(cells, table, self.limits)
        if table.typed:
            return list(map(value_of, cells))
        return _as_pandas_reads(cells, bool(self.form) and name in self.form.with_missing_words)

    def _records(self, rows: Rows, lone_name: str | None) -> list[dict[str, Any]]:
        """Every column, whichever were declared. `lone_name` is for the values of a plain list or mapping."""
        table, last = rows.table, len(rows.table.columns) - 1
        named = [at for at in table.all_columns if table.roles[at] is not Role.UNNAMED and table.given_name(at)]
        values = {table.name(at): self._values(table, at, table.name(at)) for at in named if not _is_split(table, at)}
        if not table.given_name(last):
            lone = self._values(table, last, lone_name)
            if all(isinstance(value, dict) for value in lone):
                return lone
            if not lone_name or last > (rows.ids is not None):
                raise refusal("the scorer needs the columns by their names; add a header, or write JSON records")
            values[lone_name] = lone
        return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        table = rows.table
        for at, name in enumerate(table.header or () if not table.typed else ()):
            if name and (suggest.are_sentences([name]) or shape(name) in map(shape, table.sample(at))):
                raise refusal(
                    f"{quote(name)} looks like a value; add a header, since the scorer needs the columns' names", 1
                )
        records = self._records(rows, "target" if table.typed else None)
        return [json.dumps(record, ensure_ascii=False, default=str) for record in records]

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        names = self._predicted
        records = self._records(rows, names[0] if len(names) == 1 else None)
        if lacking := [name for name in self.layout.needed_columns if not any(name in each for each in records)]:
            raise refusal(f"the file has no column {listing(lacking)}; this task needs {listing(names, 50)}")
        return [json.dumps(record, ensure_ascii=False, default=str) for record in records]

    @property
    def _predicted(self) -> Sequence[str]:
        return self.layout.needed_columns or self.layout.prediction_column or self.layout.gold_column

    def settled(self, table: Table, columns: list[int], references: Sequence[Any], layout: Layout) -> Layout:
        """The sample file shows these names. One that only some items have would tell of those items."""
        records = list(map(json.loads, references))
        shared = [name for name in records[0] if name != layout.id_column and all(name in each for each in records)]
        return replace(layout, gold_column=layout.gold_column or tuple(shared))

    def to_texts(self, reference: str) -> Sequence[str]:
        return (reference,)

    def from_texts(self, stored: tuple[str, ...]) -> str:
        return stored[0]

    def gold_records(self, reference: str) -> list[dict[str, Any]]:
        return [json.loads(reference)]

    def stratum(self, reference: Any) -> str:
        return ""

    def telling_columns(self, references: Sequence[str]) -> list[Sequence[Any]]:
        records = list(map(json.loads, references))
        columns = ([record.get(name) for record in records] for name in self._predicted)
        return [[float(each) if _is_number(each) else self.shown(each) for each in column] for column in columns]

    @property
    def sample_id_column(self) -> str:
        """The scorer would get a column of another name as one more."""
        name = self.layout.id_column
        return name if name and name != NO_IDS and not name.isdecimal() else "id"

    def sample_rows(self) -> list[dict[str, Any]]:
        in_gold = dict(zip(self.layout.prediction_column, self.layout.gold_column, strict=False))
        return [
            {name: row.get(in_gold.get(name, name), 0) for name in self._predicted or ["prediction"]}
            for row in (self.form.placeholders if self.form else [{}])
        ]

    def shown(self, value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return False

    def final_answers(self, references: Sequence[Any], predictions: Sequence[str]) -> Sequence[Any]:
        """The values of the predicted columns. Those of a record that lacks them, apart from its id."""
        answers = []
        for record in map(json.loads, predictions):
            names = [name for name in self._predicted if name in record]
            names = names or [name for name in record if name not in ("id", self.layout.id_column)]
            answers.append(json.dumps([record[name] for name in names]))
        return answers

    def are_right(self, references: Sequence[str], answers: Sequence[str]) -> Iterable[bool]:
        gold = self.final_answers(references, references)
        return (ours == theirs for ours, theirs in zip(answers, gold, strict=True))

    def prediction_record(self, prediction: str) -> dict[str, Any]:
        return dict(json.loads(prediction))
