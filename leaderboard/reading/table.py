"""The shape that every format is read into: columns of cells, each row with its line."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from leaderboard.reading.cells import Cell, as_text, follow, inside, paths, texts
from leaderboard.reading.columns import Indices, are_equal, encoded, lists_of, take
from leaderboard.reading.names import Role, plain, role
from leaderboard.reading.refusal import Problem, count, listing, quote, refusal
from scoring.arrays import run_starts

SAMPLE = 200
MOST_CHOICES = 50


def mostly(flags: Iterable[object], share: float = 0.5) -> bool:
    marks = list(map(bool, flags))
    return sum(marks) > share * len(marks)


def mostly_distinct(values: Sequence[object]) -> bool:
    return len(set(values)) > 0.6 * len(values)


def filled_length(values: Sequence[Any], is_filled: Callable[[Any], object] = bool) -> int:
    """How many values there are before the empty ones at the end."""
    return next((at + 1 for at in reversed(range(len(values))) if is_filled(values[at])), 0)


def rows_by(keys: Iterable[Any]) -> dict[Any, list[int]]:
    rows: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return rows


def from_line(first: int) -> Callable[[int], int]:
    return lambda row: first + row


@dataclass(frozen=True, eq=False)
class Table:
    header: list[str] | None
    columns: Sequence[Sequence[Cell]]
    line: Callable[[int], int | None] = lambda row: None
    notes: list[str] = field(default_factory=list)
    title: str | None = None
    """The worksheet's title, the system's name, the JSON key that the rows are under, or the format's name."""
    is_system: bool = False
    """A file's systems are all read. Of its worksheets, one is chosen."""
    is_grid: bool = False
    """Lines or cells as they stood in the file, so that a header, comments or padding may be among the rows."""
    is_plain: bool = False
    """From a text file that is not named as a table."""
    typed: bool = False
    """Its cells come from `typed_cell`."""
    part_line: Callable[[int, int], int | None] | None = None
    """Where each row was gathered from several, and its cells are lists: the line of one of those."""
    not_unicode: Problem | None = None
    """Set if the file's encoding was guessed. Known labels show a wrong guess, and free text does not."""

    # What the format itself marks.
    id_column: int | None = None
    value_column: int | None = None
    source_column: int | None = None
    document_column: str | None = None
    document_starts: Sequence[int] = ()
    """Where no column names the documents: the lines on which they begin."""
    optional: Sequence[int] = ()
    """Columns whose cells may be empty, such as a figure that one of a task's logs does not have."""
    unscored: dict[str, int] = field(default_factory=dict)
    """Ids that are not to be scored, with their places among all the file's items."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    # Columns.

    @property
    def all_columns(self) -> range:
        return range(len(self.columns))

    def name(self, column: int) -> str:
        return self.given_name(column) or f"column {column + 1}"

    def given_name(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def names(self, columns: Sequence[int]) -> str:
        return listing(list(map(self.name, columns)))

    @cached_property
    def roles(self) -> list[Role]:
        return list(map(role, self.header)) if self.header else [Role.UNKNOWN] * len(self.columns)

    @cached_property
    def plain_names(self) -> list[str]:
        return [plain(self.given_name(at)) for at in self.all_columns]

    def having(self, columns: Sequence[int], *roles: Role) -> list[int]:
        return [at for at in columns if self.roles[at] in roles]

    def find(self, name: str) -> int | None:
        """The column of this name, however it is spelled, or else of this number from 1."""
        if self.header and name in self.header:
            return self.header.index(name)
        if plain(name) and self.plain_names.count(plain(name)) == 1:
            return self.plain_names.index(plain(name))
        numbers = [str(at + 1) for at in self.all_columns]
        return numbers.index(name) if name in numbers else None

    def choices(self, columns: Sequence[int]) -> list[str]:
        """What to write to choose one of these columns: a name, a dotted path, or a number."""
        found: list[str] = []
        for at in columns:
            found += paths(self.given_name(at) or str(at + 1), inside(self.columns[at][0]))
        return found[:MOST_CHOICES]

    def refuse_duplicates(self, columns: Sequence[int]) -> None:
        """No name could choose between two different columns that share it."""
        for name, group in rows_by(self.header or ()).items():
            if name and not set(group).isdisjoint(columns) and self.differ(group):
                numbers = " and ".join(str(at + 1) for at in group)
                raise refusal(f"the name {quote(name)} is a duplicate: columns {numbers} have it; remove or rename one")

    def differ(self, columns: Sequence[int]) -> bool:
        return not all(are_equal(self.columns[columns[0]], self.columns[at]) for at in columns[1:])

    def text(self, column: int) -> Sequence[str]:
        return texts(self.columns[column])

    def some(self, column: int) -> Sequence[Cell]:
        """Cells from all over the column."""
        return self.columns[column][:: len(self) // SAMPLE + 1]

    def sample(self, column: int) -> list[str]:
        return list(map(as_text, self.some(column)))

    def with_column(self, name: str, cells: Sequence[Cell]) -> Self:
        header = self.header or [""] * len(self.columns)
        return replace(self, header=[*header, name], columns=[*self.columns, cells])

    def with_columns(self, kept: Sequence[int]) -> Self:
        header = self.header and [self.header[at] for at in kept]
        return replace(self, header=header, columns=[self.columns[at] for at in kept])

    def with_paths(self, names: Sequence[str]) -> Self:
        """With a column for each of these names that is a dotted path into the cells of another."""
        table = self
        for name in names:
            first, *keys = name.removeprefix(f"{self.title}.").split(".")
            if "." not in name or name in (self.header or ()) or (at := self.find(first)) is None:
                continue
            cells = [follow(cell, keys) for cell in self.columns[at]] if keys else self.columns[at]
            if any(cells):
                table = table.with_column(name, cells)
        return table

    # Rows.

    def row(self, row: int) -> list[str]:
        return [as_text(cells[row]) for cells in self.columns]

    def take(self, rows: Sequence[int] | Indices) -> Self:
        line, part_line = self.line, self.part_line
        return replace(
            self,
            columns=[take(cells, rows) for cells in self.columns],
            line=lambda row: line(rows[row]),
            part_line=part_line and (lambda row, part: part_line(rows[row], part)),
        )

    def only(self, rows: Sequence[int] | Indices, others: str, more: str = "") -> Self:
        """These rows, with a note such as "ignored 3 empty lines at the end" if there are others."""
        left_out = len(self) - len(rows)
        return self.take(rows).noting(f"ignored {count(left_out, others)}{more}") if left_out > 0 else self

    def without(self, rows: Sequence[int], what: str) -> Self:
        return self.only(np.delete(np.arange(len(self)), rows), what) if rows else self

    def noting(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def gathered(self, starts: Indices) -> Self:
        """One row for each run of rows, such as a sentence's tokens. Its cells list theirs."""
        line = self.line
        return replace(
            self,
            columns=[lists_of(cells, starts) for cells in self.columns],
            line=lambda row: line(starts[row]),
            part_line=lambda row, part: line(starts[row] + part),
            is_grid=False,
        )

    def gathered_by(self, column: int) -> Self:
        """One row for each value of a column, which keeps that value."""
        keys, codes = encoded(self.text(column))
        table = self
        if (codes[1:] < codes[:-1]).any():
            order = np.argsort(codes, kind="stable")
            table, codes = self.take(order), codes[order]
        table = table.gathered(np.flatnonzero(run_starts(codes)))
        return replace(table, columns=[keys if at == column else table.columns[at] for at in self.all_columns])
