"""What goes into the readers and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

from leaderboard.files.ids import IdIndex
from leaderboard.files.labels import LabelSet
from leaderboard.formats.headers import Role, plain, role

TaskType = Literal["classification", "multilabel", "generation"]


@dataclass(frozen=True)
class Gold:
    """A test set. `references[i]` is a label, a sorted tuple of labels, or a tuple of one text or more.

    `unscored` holds what the file lists without a reference (WMT's test suites), in the form of `Target.dropped`.
    """

    type: TaskType
    ids: Sequence[str]
    has_ids: bool
    references: Sequence[Any]
    sources: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unscored: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def labels(self) -> list[str] | None:
        if self.type == "generation":
            return None
        distinct = set(self.references)
        return sorted(distinct if self.type == "classification" else set().union(*distinct))


def inputs_of(sources: Sequence[str] | None, columns: Mapping[str, Sequence[str]]) -> Sequence[str] | None:
    """What the systems were given, and may repeat in their files: the sources, or else a column such as `text`."""
    named = (column for name, column in columns.items() if role(name) is Role.TEXT or plain(name) == "premise")
    return sources or next(named, None)


@dataclass(frozen=True)
class Target:
    """All that an uploader may see of a task, so no message built from it can give the gold away.

    `dropped` maps ids that are no longer scored to their 0-based place in the full original order.
    `sources`, if given, exposes a table without ids whose rows are out of order, and is never quoted.
    """

    type: TaskType
    ids: Sequence[str]
    has_ids: bool
    labels: Sequence[str] | None
    unknown_labels: Literal["refuse", "wrong"] = "refuse"
    dropped: Mapping[str, int] = field(default_factory=dict)
    sources: Sequence[str] | None = None

    @classmethod
    def of(
        cls, gold: Gold, labels: Sequence[str] | None = None, unknown_labels: Literal["refuse", "wrong"] = "refuse"
    ) -> Self:
        inputs = inputs_of(gold.sources, gold.columns)
        return cls(gold.type, gold.ids, gold.has_ids, labels or gold.labels, unknown_labels, gold.unscored, inputs)

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids, self.dropped)

    @cached_property
    def label_set(self) -> LabelSet | None:
        return None if self.type == "generation" or self.labels is None else LabelSet(self.labels)


@dataclass(frozen=True)
class Entry:
    """One system's predictions for one task, in the order of the target's ids."""

    task: str
    system: str | None
    predictions: Sequence[Any]
    notes: list[str]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str]]
    lines: list[int]
