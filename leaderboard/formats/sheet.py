"""The shape that every format is read into: columns of cells, each row with its line."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from leaderboard.formats.arrow import are_plain, matching
from leaderboard.formats.cells import Cell, as_text, follow, paths, texts
from leaderboard.formats.limits import Limits
from leaderboard.formats.normalise import storable
from leaderboard.formats.refusal import Problem, count, listing, refusal
from leaderboard.formats.roles import Role, plain, role

SAMPLE = 200
MOST_CHOICES = 50


def has_text(cells: Sequence[Cell]) -> bool:
    return any(as_text(cell).strip() for part in (cells[:1], cells) for cell in part)


def filled_length(values: Sequence[Any], is_filled: Callable[[Any], object] = bool) -> int:
    """How many values there are before the empty ones at the end."""
    return next((at + 1 for at in reversed(range(len(values))) if is_filled(values[at])), 0)


def rows_by(keys: Iterable[Any]) -> dict[Any, list[int]]:
    rows: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return rows


def no_line(row: int) -> int | None:
    return None


@dataclass(frozen=True, eq=False)
class Sheet:
    header: list[str] | None
    columns: Sequence[Sequence[Cell]]
    # A function, because finding the lines of a JSON document is worth it only when there is a problem to report.
    line: Callable[[int], int | None] = no_line
    notes: list[str] = field(default_factory=list)
    # The worksheet's title, the system's name, or the JSON key that the rows are under.
    title: str | None = None
    # Plain lines or a single column of cells, where a header or padding may still be among the rows.
    bare: bool = False
    # A table whose first row was taken for an item, for want of a sign that it is a header.
    may_have_header: bool = False
    # Ids that the file itself marks as not to be scored, with their place among all its items.
    unscored: dict[str, int] = field(default_factory=dict)
    # The column that names each row's document, in a format that has documents.
    document_column: str | None = None
    # Whether its cells come from `typed_cell`.
    typed: bool = False
    # Set if the file's encoding was guessed. Labels show a wrong guess, and free text does not.
    not_unicode: Problem | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def name(self, column: int) -> str:
        return (self.header[column] if self.header else "") or f"column {column + 1}"

    def names(self, columns: Sequence[int]) -> str:
        return listing(list(map(self.name, columns)))

    def text(self, column: int) -> Sequence[str]:
        return texts(self.columns[column])

    @property
    def all_columns(self) -> range:
        return range(len(self.columns))

    @cached_property
    def roles(self) -> list[Role]:
        return list(map(role, self.header)) if self.header else [Role.UNKNOWN] * len(self.columns)

    @cached_property
    def plain_names(self) -> list[str]:
        return [plain(name) for name in self.header or [""] * len(self.columns)]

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
        named = (((self.header and self.header[at]) or str(at + 1), self.columns[at][0]) for at in columns)
        return [path for name, cell in named for path in paths(name, cell)][:MOST_CHOICES]

    def with_column(self, name: str, cells: Sequence[Cell]) -> Self:
        header = self.header or [str(at + 1) for at in self.all_columns]
        return replace(self, header=[*header, name], columns=[*self.columns, cells], bare=False)

    def with_paths(self, names: Sequence[str], limits: Limits) -> Self:
        """With a column for each of these names that is a dotted path into the cells of another."""
        sheet = self
        for name in (name for name in names if "." in name and name not in (self.header or ())):
            keys = name.removeprefix(f"{self.title}.").split(".")
            if (at := self.find(keys[0])) is not None:
                cells = [follow(cell, keys[1:]) for cell in self.columns[at]] if keys[1:] else self.columns[at]
                sheet = sheet.with_column(name, cells).checked(limits) if any(cells) else sheet
        return sheet

    def sample(self, column: int) -> list[str]:
        """Cells from all over the column, as text."""
        return list(map(as_text, self.columns[column][:: len(self) // SAMPLE + 1]))

    def take(self, rows: Sequence[int], note: str | None = None) -> Self:
        if isinstance(rows, range):
            columns = [column[rows.start : rows.stop] for column in self.columns]
        else:
            columns = [[column[row] for row in rows] for column in map(list, self.columns)]
        line = self.line
        return replace(self, columns=columns, line=lambda row: line(rows[row])).noting(note)

    def only(self, rows: Sequence[int], others: str, more: str = "") -> Self:
        """These rows, with a note such as "ignored 3 empty lines at the end" if there are others."""
        left_out = len(self) - len(rows)
        return self.take(rows, f"ignored {count(left_out, others)}{more}") if left_out > 0 else self

    def noting(self, note: str | None) -> Self:
        return replace(self, notes=[*self.notes, note]) if note else self

    def tidied(self) -> Self:
        """Without the empty columns and rows that spreadsheets leave. In a lone column an empty row may be an item."""
        kept = [at for at in self.all_columns if (self.header and self.header[at]) or has_text(self.columns[at])] or [0]
        sheet = self
        if len(kept) < len(self.columns) and (self.header or len(self.columns) > 2):
            header = self.header and [self.header[at] for at in kept]
            sheet = replace(self, header=header, columns=[self.columns[at] for at in kept])
            sheet = sheet.noting(f"ignored {count(len(self.columns) - len(kept), 'empty column')}")
        if len(sheet.columns) < 2 or are_plain(first := sheet.text(0)) or not matching(first, r"^\s*$"):
            return sheet
        rows = enumerate(zip(*sheet.columns, strict=True))
        return sheet.only([at for at, row in rows if any(as_text(cell).strip() for cell in row)], "empty row")

    def checked(self, limits: Limits) -> Self:
        """Refuse what a structured format can hold and a database or a scorer cannot."""
        limits.check("items", len(self))
        total = 0
        for column in [self.header or [], *self.columns]:
            strings = texts(column)
            total += sum(map(len, strings))
            limits.check("unpacked_bytes", total)
            if not storable("".join(strings)):
                row = next(at for at, cell in enumerate(column) if not storable(as_text(cell)))
                raise refusal(
                    "a value holds a NUL character or half of a surrogate pair, which are not text; remove it",
                    None if column is self.header else self.line(row),
                )
        return self


def from_line(first: int) -> Callable[[int], int]:
    return lambda row: first + row
