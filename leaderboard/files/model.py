"""What goes into the readers and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

from leaderboard import tasks
from leaderboard.files.ids import IdIndex
from leaderboard.formats.limits import TaskSize
from leaderboard.formats.roles import Role, plain, role
from leaderboard.tasks import Layout
from leaderboard.tasks.label_set import LabelSet

TaskType = str
"""The name of one of `tasks.TYPES`."""


@dataclass(frozen=True)
class Gold:
    """A test set. `references[i]` is item i's gold, in the form that `scoring` takes.

    `unscored` holds what the file lists and does not score (WMT's test suites), in the form of `Target.dropped`.
    `layout` holds the columns that were read, whether declared or worked out.
    """

    type: TaskType
    ids: Sequence[str]
    has_ids: bool
    references: Sequence[Any]
    sources: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unscored: Mapping[str, int] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)

    @cached_property
    def labels(self) -> list[str] | None:
        return tasks.get(self.type, layout=self.layout).labels_in(self.references)


def inputs_of(sources: Sequence[str] | None, columns: Mapping[str, Sequence[str]]) -> Sequence[str] | None:
    """What the systems were given, and may repeat in their files: the sources, or else a column such as `text`."""
    named = (column for name, column in columns.items() if role(name) is Role.TEXT or plain(name) == "premise")
    return sources or next(named, None)


def rough_chars(task_type: TaskType, references: Sequence[Any]) -> int:
    """The length of the gold's text, rounded up so far that a limit which is made from it tells nothing."""
    return -(-tasks.get(task_type).chars(references) // 100_000) * 100_000


@dataclass(frozen=True)
class Target:
    """What a submission is checked against. It holds no item's gold, so no message can give that away.

    `dropped` maps ids that are no longer scored to their 0-based place in the full original order.
    `sources` and the gold file's other `columns` expose a table without ids whose rows are out of order.
    Neither is ever quoted, nor are the labels under `hide_labels`.
    """

    type: TaskType
    ids: Sequence[str]
    has_ids: bool
    labels: Sequence[str] | None
    unknown_labels: Literal["refuse", "wrong"] = "refuse"
    dropped: Mapping[str, int] = field(default_factory=dict)
    sources: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    hide_labels: bool = False
    gold_chars: int | None = None
    """Of `rough_chars`. Without it, only the general limits apply to a file."""
    metrics: Sequence[str] = ()
    """The task's specs, which may ask more of a prediction than its type does."""
    sizes: Sequence[int] | None = None

    @classmethod
    def of(
        cls, gold: Gold, labels: Sequence[str] | None = None, unknown_labels: Literal["refuse", "wrong"] = "refuse"
    ) -> Self:
        chars, sizes = rough_chars(gold.type, gold.references), tasks.get(gold.type).sizes_of(gold.references)
        known = labels or gold.labels, unknown_labels, gold.unscored, inputs_of(gold.sources, gold.columns)
        return cls(gold.type, gold.ids, gold.has_ids, *known, gold.columns, gold.layout, gold_chars=chars, sizes=sizes)

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids, self.dropped)

    @property
    def label_set(self) -> LabelSet | None:
        return None if self.labels is None else LabelSet(self.labels)

    def size(self, other_items: int = 0) -> TaskSize:
        rows, labels = self.task_type().rows_per_item, len(self.labels or ())
        return TaskSize(len(self.ids) + len(self.dropped), rows, labels, self.gold_chars or 0, other_items)

    def task_type(self, **options: Any) -> tasks.TaskType:
        keys = ("labels", "hide_labels", "unknown_labels", "layout", "metrics", "sizes", "sources")
        return tasks.get(self.type, **{key: getattr(self, key) for key in keys} | options)


@dataclass(frozen=True)
class Entry:
    """One system's predictions for one task, in the order of the target's ids."""

    task: str
    system: str | None
    predictions: Sequence[Any]
    notes: list[str]
    other_columns: Sequence[str] = ()
    """If the predictions' column was worked out, the others that could be chosen."""


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str]]
    lines: list[int]
