"""The shape that every format is read into: columns of cells, each row with its line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self, TypeAlias, cast

from leaderboard.formats.headers import Role, role
from leaderboard.formats.limits import Limits
from leaderboard.formats.packed import Packed
from leaderboard.formats.refusal import count, refusal

SAMPLE = 200


@dataclass(frozen=True)
class Unusable:
    """A cell that is neither text nor a list of texts. It is a problem only in a column that is used."""

    what: str
    text: str = ""


# None is a null, or a key or field that the row lacks.
Cell: TypeAlias = str | tuple[str, ...] | Unusable | None


def as_text(cell: Cell) -> str:
    if isinstance(cell, Unusable):
        return cell.text
    return ",".join(cell) if isinstance(cell, tuple) else cell or ""


def all_text(cells: Sequence[Cell]) -> bool:
    return isinstance(cells, Packed) or set(map(type, cells)) <= {str}


def texts(cells: Sequence[Cell]) -> Sequence[str]:
    return cast(Sequence[str], cells) if all_text(cells) else list(map(as_text, cells))


def has_text(cells: Sequence[Cell]) -> bool:
    return any(as_text(cell).strip() for part in (cells[:1], cells) for cell in part)


def has_blanks(cells: Sequence[Cell]) -> bool:
    return not (isinstance(cells, Packed) and cells.is_plain) and not all(map(str.strip, texts(cells)))


@dataclass(frozen=True)
class Sheet:
    header: list[str] | None
    columns: Sequence[Sequence[Cell]]
    # A function, because finding the lines of a JSON document is worth it only when there is a problem to report.
    line: Callable[[int], int | None]
    notes: list[str] = field(default_factory=list)
    # The worksheet's title or the system's name, in a file that holds several.
    title: str | None = None
    # Plain lines or a single column of cells, where a header or padding may still be among the rows.
    bare: bool = False
    # Ids that the file itself marks as not to be scored, with their place among all its items.
    unscored: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def name(self, column: int) -> str:
        return (self.header[column] if self.header else "") or f"column {column + 1}"

    def roles(self) -> list[Role]:
        return list(map(role, self.header)) if self.header else [Role.UNKNOWN] * len(self.columns)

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

    def noting(self, note: str | None) -> Self:
        return replace(self, notes=[*self.notes, note]) if note else self

    def tidied(self) -> Self:
        """Without the empty columns and rows that spreadsheets leave. In a lone column an empty row may be an item."""
        kept = [
            at for at, column in enumerate(self.columns) if (self.header and self.header[at]) or has_text(column)
        ] or [0]
        sheet = self
        if len(kept) < len(self.columns) and (self.header or len(self.columns) > 2):
            header = self.header and [self.header[at] for at in kept]
            sheet = replace(self, header=header, columns=[self.columns[at] for at in kept])
            sheet = sheet.noting(f"ignored {count(len(self.columns) - len(kept), 'empty column')}")
        if len(sheet.columns) < 2 or not has_blanks(sheet.columns[0]):
            return sheet
        cells = enumerate(zip(*sheet.columns, strict=True))
        rows = [at for at, row in cells if any(as_text(cell).strip() for cell in row)]
        empty = len(sheet) - len(rows)
        return sheet.take(rows, f"ignored {count(empty, 'empty row')}") if empty else sheet

    def checked(self, limits: Limits) -> Self:
        """Refuse what a structured format can hold and a database or a scorer cannot."""
        limits.check("items", len(self))
        total = 0
        for column in [self.header or [], *self.columns]:
            strings = cast(Sequence[str], column) if all_text(column) else list(chain(*map(_strings, column)))
            total += sum(map(len, strings))
            limits.check("unpacked_bytes", total)
            if not _storable("".join(strings)):
                row = next(at for at, cell in enumerate(column) if not _storable(as_text(cell)))
                raise refusal(
                    "a value holds a NUL character or half of a surrogate pair, which are not text; remove it",
                    None if column is self.header else self.line(row),
                )
        return self


def _strings(cell: Cell) -> tuple[str, ...]:
    return cell if isinstance(cell, tuple) else (as_text(cell),)


def _storable(text: str) -> bool:
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False


def from_line(first: int) -> Callable[[int], int]:
    return lambda row: first + row
