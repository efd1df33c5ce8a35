"""How much one upload may hold."""

import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, NamedTuple, Self, get_args

from leaderboard.reading.refusal import Refused, count, refusal
from leaderboard.settings import Settings, settings, variable

if sys.platform == "linux":
    import resource


@dataclass(frozen=True)
class Limits:
    """Each is annotated with what it counts, in the words of its refusal."""

    upload_bytes: Annotated[int, "bytes"] = Settings.max_upload_bytes
    unpacked_bytes: Annotated[int, "bytes once unpacked"] = Settings.max_unpacked_bytes
    archive_members: Annotated[int, "archive members"] = Settings.max_archive_members
    archive_depth: Annotated[int, "archives inside one another"] = Settings.max_archive_depth
    items: Annotated[int, "lines or items"] = Settings.max_items
    columns: Annotated[int, "columns"] = Settings.max_columns
    cells: Annotated[int, "cells or values"] = Settings.max_cells
    document_bytes: Annotated[int, "bytes of JSON, XML or a workbook"] = Settings.max_document_bytes
    document_values: Annotated[int, "values in JSON, XML or a workbook"] = Settings.max_document_values
    output_chars: Annotated[int, "characters in one value"] = Settings.max_output_chars
    nesting: Annotated[int, "levels of nesting"] = Settings.max_nesting
    log_items: Annotated[int, "items in one log of a harness"] = Settings.max_log_items
    log_item_bytes: Annotated[int, "bytes in one item of a harness's log"] = Settings.max_log_item_bytes
    log_output_bytes: Annotated[int, "bytes of a model's outputs in one log"] = Settings.max_log_output_bytes
    task_factor: int = Settings.max_task_factor
    """Multiplies the limits that follow from a task's size."""

    @classmethod
    def from_env(cls) -> Self:
        """The defaults, each replaced by LEADERBOARD_MAX_<FIELD> where that is set."""
        current = settings()
        return cls(**{field.name: getattr(current, f"max_{field.name}") for field in fields(cls)})

    def check(self, field: str, amount: int, line: int | None = None) -> None:
        if amount > getattr(self, field):
            raise self.exceeded(field, line)

    def check_table(self, columns: int, rows: int) -> None:
        self.check("columns", columns)
        self.check("cells", columns * rows)
        _keep_room_to_refuse()

    def check_document(self, size: int, values: int) -> None:
        """JSON, XML and workbooks are parsed whole, which takes far more memory than a table of the same size."""
        self.check("document_bytes", size)
        self.check("cells", values)
        self.check("document_values", values)

    def for_task(self, size: "TaskSize") -> "Limits":
        """These limits, lowered to what a submission to a task of this size could need."""
        rows = size.items * size.rows_per_item + 2 * size.other_items
        text = 2 * size.items * size.chars_per_item
        needed = {
            "items": 50_000 + rows,
            "cells": 250_000 + 15 * rows + size.items * (200 + 2 * size.labels),
            "unpacked_bytes": 16 * 2**20 + size.items * (30_000 + 50 * size.labels) + 200 * rows + text,
        }
        lowered = {name: min(getattr(self, name), self.task_factor * most) for name, most in needed.items()}
        return _TaskLimits(**vars(self) | lowered, site=self, size=size)

    def exceeded(self, field: str, line: int | None = None) -> Refused:
        return refusal(
            f"the file is over the limit of {getattr(self, field):,} {_unit(field)}; "
            f"check that it is the right file, or ask an organiser to raise {variable(f'max_{field}')}",
            line,
        )


def _unit(field: str) -> str:
    return str(get_args(Limits.__annotations__[field])[1])


def _keep_room_to_refuse() -> None:
    """A process that fills its address space in small steps may be ended inside Arrow, with no word of the cause."""
    if sys.platform != "linux":
        return
    if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        if pages * resource.getpagesize() > cap - 32 * 2**20:
            raise MemoryError


class TaskSize(NamedTuple):
    items: int
    rows_per_item: int = 20
    labels: int = 0
    chars_per_item: int = 0
    other_items: int = 0
    """Those of the benchmark's other tasks, whose rows may be in the same file."""


@dataclass(frozen=True, kw_only=True)
class _TaskLimits(Limits):
    site: Limits
    size: TaskSize

    def exceeded(self, field: str, line: int | None = None) -> Refused:
        if getattr(self, field) == getattr(self.site, field):
            return super().exceeded(field, line)
        return too_large_for(self.size, getattr(self, field), _unit(field), line)


def too_large_for(size: TaskSize, limit: int, unit: str, line: int | None = None) -> Refused:
    return refusal(
        f"the file is over the limit of {limit:,} {unit}, which is far more than a task of {count(size.items, 'item')} "
        f"needs; check that it is the right file, or ask an organiser to raise {variable('max_task_factor')}",
        line,
    )
