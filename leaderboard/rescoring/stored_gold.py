"""Compare a published task's new rules and files with the gold that is stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from leaderboard.benchmarks.definitions import task_files
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.errors import Invalid
from leaderboard.files import Refused
from scoring import ScoringError


def other_column(task: Task, old: Task, stored: Items) -> str | None:
    """The key, if any, that now names another column than the stored gold was read from."""
    for key in ("gold_column", "source_column"):
        if getattr(task, key) != getattr(old, key) and (getattr(task, key) or ()) != _read_from(stored, key):
            return key
    return None


def _read_from(stored: Items, key: str) -> object:
    column = getattr(stored.layout, key) or ()
    return column if isinstance(column, str) else tuple(column)


def read(site: Site, bundle: Bundle, task: Task) -> Items | Literal["not sent", "unreadable"]:
    """The items in the bundle's files. The form sends the rules alone."""
    definition = next(each for each in bundle.definition.tasks if each.slug == task.slug)
    if not any(bundle.holds(path) for path in definition.paths if path != definition.scorer):
        return "not sent"
    try:
        return task_files.assemble(task, bundle, site.limits)[0]
    except (Invalid, Refused, ScoringError):
        return "unreadable"


def differing(on_file: Items | Literal["not sent", "unreadable"], stored: Items) -> list[str]:
    """Which of the gold, splits, sources and columns on file are not the stored ones."""
    if isinstance(on_file, str):
        return [] if on_file == "not sent" else list(_parts(stored))
    # Stored gold may lack the documents that a CoNLL file marks.
    tags = {name: cells for name, cells in on_file.tags.items() if name in stored.tags or name != "doc"}
    parts = _parts(replace(on_file, tags=tags))
    return [name for name, part in _parts(stored).items() if parts[name] != part]


def _parts(items: Items) -> dict[str, object]:
    def by_id(column: Sequence[object] | None) -> dict[str, object]:
        return dict(zip(items.ids, column or (), strict=False))

    tags = {name: by_id(column) for name, column in items.tags.items()}
    return {
        "gold": by_id(items.references),
        "splits": by_id(items.splits),
        "sources": by_id(items.sources),
        "columns": tags,
    }
