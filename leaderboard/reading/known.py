"""What is known of a file before it is read. Each possible reading is checked against this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from leaderboard.errors import Wording, as_flag
from leaderboard.reading.names import plain
from leaderboard.reading.table import mostly, mostly_distinct

NO_IDS = "none"
"""As `id_column`: each line is one item, whatever it begins with."""


@dataclass(frozen=True)
class Known:
    # From the type of task.
    is_value: Callable[[str], bool] | None = None
    """Whether a text is one of the labels, a number, or whatever else the type takes. None if anything could be."""
    classes: Sequence[str] = ()
    """A row that has all of these is a header, although they may look like values."""
    free_text: bool = False
    """A value may hold separators, quotes and comment marks."""
    lists: bool = False
    """A value may be a list between commas."""
    mappings: bool = False
    """A value may be a JSON object, whose keys are then no columns."""
    typed: bool = False
    """The values of JSON and Parquet keep their types."""
    has_header: bool = False
    rows_share_ids: bool = False
    """An item may have a row for each of its parts."""
    lists_items: bool = False
    """Of gold: it has no values, so a lone column holds the ids."""
    own_format: Callable[..., Any] | None = None
    """Takes a `Text`, this and the `Limits`. It gives a `Table`, or None if the text lacks the format's marks."""

    # From the task's declarations.
    id_column: str | None = None
    value_columns: Sequence[str] = ()
    """These and `other_columns` are names, dotted paths or numbers."""
    other_columns: Sequence[str] = ()
    wording: Wording = as_flag

    # Only of a run.
    are_ids: Callable[[Sequence[str]], Sequence[bool]] | None = None
    sizes: Sequence[int] = ()
    """How many items the task has, without and with those that it does not score."""
    as_is: bool = False

    @property
    def is_gold(self) -> bool:
        return self.are_ids is None

    @property
    def has_no_ids(self) -> bool:
        return self.id_column == NO_IDS

    @property
    def declared(self) -> list[str]:
        ids = [self.id_column] if self.id_column and not self.has_no_ids else []
        return [*ids, *self.value_columns, *self.other_columns]

    @property
    def declared_numbers(self) -> list[int]:
        return [int(name) for name in self.declared if name.isdecimal() and 0 < int(name) < 10**6]

    def holds_ids(self, values: Sequence[str]) -> bool:
        if self.are_ids is None:
            return False
        return (self.rows_share_ids or mostly_distinct(values)) and mostly(self.are_ids(values))

    def has_id(self, values: Sequence[str]) -> bool:
        return self.are_ids is not None and any(self.are_ids([value for value in values if value.strip()]))

    def has_value(self, cells: Sequence[str]) -> bool:
        return self.is_value is not None and any(self.is_value(cell) for cell in cells if cell.strip())

    def is_named_in(self, row: Sequence[str]) -> bool:
        """Whether a row has the name of a declared column, or those of all the classes."""
        if self.classes and set(map(str.strip, row)).issuperset(self.classes):
            return True
        names = [*self.declared, *self.classes]
        wanted = {plain(each) for name in names for each in (name, name.partition(".")[0])}
        named = [cell for cell in row if plain(cell) in wanted and any(map(str.isalpha, cell))]
        return bool(named) and not self.has_id(row)
