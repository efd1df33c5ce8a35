"""How much one upload may hold."""

from dataclasses import dataclass, fields
from typing import Self

from leaderboard.formats.refusal import Refused, refusal
from leaderboard.settings import Settings, settings, variable

_UNITS = {
    "upload_bytes": "bytes",
    "unpacked_bytes": "bytes once unpacked",
    "archive_members": "archive members",
    "archive_depth": "archives inside one another",
    "items": "lines or items",
    "columns": "columns",
    "cells": "cells or values",
    "output_chars": "characters in one value",
    "nesting": "levels of nesting",
}


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = Settings.max_upload_bytes
    unpacked_bytes: int = Settings.max_unpacked_bytes
    archive_members: int = Settings.max_archive_members
    archive_depth: int = Settings.max_archive_depth
    items: int = Settings.max_items
    columns: int = Settings.max_columns
    cells: int = Settings.max_cells
    output_chars: int = Settings.max_output_chars
    nesting: int = Settings.max_nesting

    @classmethod
    def from_env(cls) -> Self:
        """The defaults, each replaced by LEADERBOARD_MAX_<FIELD> where that is set."""
        current = settings()
        return cls(**{field.name: getattr(current, f"max_{field.name}") for field in fields(cls)})

    def check(self, field: str, amount: int, line: int | None = None) -> None:
        if amount > getattr(self, field):
            raise self.exceeded(field, line)

    def exceeded(self, field: str, line: int | None = None) -> Refused:
        return refusal(
            f"the file is over the limit of {getattr(self, field):,} {_UNITS[field]}; "
            f"check that it is the right file, or ask an organiser to raise {variable(f'max_{field}')}",
            line,
        )
