"""How much one upload may hold."""

import os
from dataclasses import dataclass, fields
from typing import Self

from leaderboard.formats.refusal import Refused, refusal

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
    upload_bytes: int = 100 * 2**20
    unpacked_bytes: int = 200 * 2**20
    archive_members: int = 1000
    archive_depth: int = 3
    items: int = 5_000_000
    columns: int = 2000
    cells: int = 15_000_000
    output_chars: int = 1_000_000
    nesting: int = 32

    @classmethod
    def from_env(cls) -> Self:
        """The defaults, each replaced by LEADERBOARD_MAX_<FIELD> where that is set."""
        chosen = {}
        for field in fields(cls):
            value = os.environ.get(_variable(field.name), "").strip()
            if not value:
                continue
            if not value.isdecimal() or int(value) < 1:
                raise ValueError(f"{_variable(field.name)} must be a whole number above 0, not {value!r}")
            chosen[field.name] = int(value)
        return cls(**chosen)

    def check(self, field: str, amount: int, line: int | None = None) -> None:
        if amount > getattr(self, field):
            raise self.exceeded(field, line)

    def exceeded(self, field: str, line: int | None = None) -> Refused:
        return refusal(
            f"the file is over the limit of {getattr(self, field):,} {_UNITS[field]}; "
            f"check that it is the right file, or ask an organiser to raise {_variable(field)}",
            line,
        )


def _variable(field: str) -> str:
    return f"LEADERBOARD_MAX_{field.upper()}"
