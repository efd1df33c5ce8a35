"""What is sent to a scoring process, and what comes back."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from leaderboard.packing import Packed


class Wanted(NamedTuple):
    key: str
    spec: str
    language: str | None
    origin: Any
    labels: Sequence[str] | None = None
    chosen: Sequence[tuple[str, str]] = ()


class Split(NamedTuple):
    name: str
    seed: int | None
    """None if no samples are wanted."""
    places: Any
    """Where each of its items is among the predictions."""
    groups: Any = None
    """Each item's, if whole groups are resampled."""
    slices: Sequence["Part"] = ()
    """For an organiser's scorer, which cannot be asked later."""


class Part(NamedTuple):
    """Some of a split's items, and how they are resampled."""

    members: Any
    seed: int | None
    groups: Any = None


class Program(NamedTuple):
    """An organiser's scorer."""

    code: str
    metrics: Sequence[str]
    id_column: str
    seconds: float
    """What it may take over slices and resamples."""


class Work(NamedTuple):
    gold: str
    """Names the references in caches."""
    metrics: Sequence[Wanted]
    predictions: Packed
    splits: Sequence[Split]
    resampled_by: str | None = None
    program: Program | None = None


class Call(NamedTuple):
    """Other work that is too large for a web process."""

    function: Callable[..., Any]
    talks: bool = False
    """Whether the function takes two more: one that asks the parent for a value, and one that tells it the progress."""


class SplitScore(NamedTuple):
    value: float | None
    """None where the metric is undefined. Then there are no samples."""
    samples: bytes
    statistics: Packed | None
    """None if they would only be a copy of the gold and the predictions."""


class Computed(NamedTuple):
    key: str
    signature: str
    splits: dict[str, SplitScore]
    resampled_by: str | None = None


class MetricFailed(Exception):
    """A metric raised an error. Trying again would not help."""

    def __init__(self, cause: str, detail: str = "") -> None:
        """The detail may tell of the gold, and is only for organisers."""
        super().__init__(cause)
        self.detail = detail

    @property
    def in_full(self) -> str:
        return f"{self}: {self.detail}" if self.detail else str(self)


class Rejected(MetricFailed):
    """An organiser's scorer found fault with the predictions, in words that are meant for their team."""
