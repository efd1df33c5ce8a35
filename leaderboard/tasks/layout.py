"""What is stored with a gold version about how its files are read."""

from collections.abc import Sequence
from dataclasses import dataclass

SEPARATOR_NAMES = {"space": " ", "tab": "\t", "\\t": "\t"}
"""What may be written for a separator that is hard to type."""


@dataclass(frozen=True)
class Layout:
    """Where things are in a task's files, and what else was settled when its gold was read.

    A column is a name, a number from 1, or a dotted path.
    """

    id_column: str | None = None
    gold_column: Sequence[str] = ()
    prediction_column: Sequence[str] = ()
    source_column: str | None = None
    label_separator: str | None = None
    document_column: str | None = None
    """The column that names the documents. Their items are resampled together, unless the task says otherwise."""
    needs_ids: bool = False
    """A revision changed the items and kept their number, so a run without ids could be for the earlier ones."""
    classes: Sequence[str] = ()
    """Where a prediction has a number for each class: the classes, in that order."""
    positive: str | None = None
    """Of two classes, the one that a lone number is for."""
    multi_label: bool = False
    """Whether an item may have any number of the classes."""
    scorer_code: str | None = None
    scorer_metrics: Sequence[str] = ()
    """The organiser's scorer belongs to a gold version, so that a board switches to a new one in one step."""
    needed_columns: Sequence[str] = ()
    """Those that a run must have for that scorer."""
    answer: str | None = None
    answer_pattern: str | None = None
    answer_position: str | None = None
    gold_pattern: str | None = None
    """The rule that finds the answer in a model's output belongs to a gold version too."""
    missing: str | None = None
    """With "skip", an item may have no score."""

    def __post_init__(self) -> None:
        if self.label_separator in SEPARATOR_NAMES:
            object.__setattr__(self, "label_separator", SEPARATOR_NAMES[self.label_separator])

    def over(self, other: "Layout") -> "Layout":
        """This layout, with what it leaves open taken from another."""
        return Layout(**{key: value or getattr(other, key) for key, value in vars(self).items()})
