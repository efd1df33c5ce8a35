"""What goes into the readers and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

from leaderboard import tasks
from leaderboard.reading.ids import IdIndex
from leaderboard.reading.limits import TaskSize
from leaderboard.tasks import Layout


@dataclass(frozen=True)
class Gold:
    """A test set. `references[i]` is item i's gold, in the form that `scoring` takes."""

    type: str
    ids: Sequence[str]
    has_ids: bool
    references: Sequence[Any]
    sources: Sequence[str] | None = None
    """Only those that were declared, or that the format marks as such, since teams can download them."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unscored: Mapping[str, int] = field(default_factory=dict)
    """What the file lists and does not score, such as WMT's test suites, in the form of `Target.dropped`."""
    layout: Layout = field(default_factory=Layout)
    """The columns that were read, whether declared or worked out."""

    @cached_property
    def labels(self) -> list[str] | None:
        return tasks.get(self.type, layout=self.layout).labels_in(self.references)


@dataclass(frozen=True)
class Target:
    """What a run is checked against. On a site, a reply may depend only on what the team can download."""

    type: str
    ids: Sequence[str]
    has_ids: bool
    labels: Sequence[str] | None
    unknown_labels: Literal["refuse", "wrong"] = "refuse"
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Ids that are no longer scored, with their places, from 0, in the first order."""
    sources: Sequence[str] | None = None
    layout: Layout = field(default_factory=Layout)
    metrics: Sequence[str] = ()
    """The task's specs, which may ask more of a prediction than its type does."""
    form: Any = None
    """What `TaskType.form_of` gave for the gold. The sample file shows it."""

    # These are hidden. They put a run's labels and rows right once it is read, and never change a reply.
    hidden_labels: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)

    gold: Sequence[Any] | None = None
    """The references, where the run's owner has the gold file. Then nothing is hidden."""
    seen_gold: Sequence[Any] | None = None
    """The references alone, where a site lets the run's owner see them. A run may then hold a copy of them."""

    @classmethod
    def of(
        cls, gold: Gold, labels: Sequence[str] | None = None, unknown_labels: Literal["refuse", "wrong"] = "refuse"
    ) -> Self:
        """For someone who has the gold file."""
        return cls(
            gold.type,
            gold.ids,
            gold.has_ids,
            labels or gold.labels,
            unknown_labels,
            gold.unscored,
            gold.sources,
            gold.layout,
            form=tasks.get(gold.type).form_of(gold.references),
            columns=gold.columns,
            gold=gold.references,
        )

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids, self.dropped)

    @property
    def sizes(self) -> tuple[int, int]:
        """How many rows a file without ids may have."""
        return len(self.ids), len(self.ids) + len(self.dropped)

    def size(self, other_items: int = 0) -> TaskSize:
        task_type, labels = self.task_type(), len(self.labels or ())
        return TaskSize(self.sizes[1], task_type.rows_per_item, labels, task_type.chars_per_item, other_items)

    def task_type(self, **options: Any) -> tasks.TaskType:
        keys = ("labels", "unknown_labels", "layout", "metrics", "form", "ids", "sources", "gold")
        return tasks.get(self.type, **{key: getattr(self, key) for key in keys} | options)


@dataclass(frozen=True)
class Entry:
    """One system's predictions for one task, in the order of the target's ids."""

    task: str
    system: str | None
    predictions: Sequence[Any]
    notes: list[str]
