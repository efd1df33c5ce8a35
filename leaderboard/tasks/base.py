"""What a type of task must give: how its files are read, how its gold is stored, and what its pages show."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar, Literal

from leaderboard.errors import Wording, as_flag
from leaderboard.reading.cells import Cell, as_text, texts
from leaderboard.reading.columns import longest
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.names import DETAIL_NAME, Role
from leaderboard.reading.refusal import Problem, Problems, Refused, listing, quote, refusal
from leaderboard.reading.spelling import number
from leaderboard.reading.table import Table
from leaderboard.tasks.layout import Layout
from scoring.arrays import Floats


@dataclass(frozen=True)
class Rows:
    """The rows that are being read, and the problems found in them so far."""

    table: Table
    ids: Sequence[str] | None
    problems: Problems
    items: Any = ()
    """Of a submission: each row's place among the task's items, which is negative if it has none."""

    def report(self, kind: str, rows: Sequence[int], message: Callable[[int], str]) -> None:
        self.problems.add(kind, (self._problem(row, message(row)) for row in rows), len(rows))

    def note(self, note: str) -> None:
        self.table.notes.append(note)

    def _problem(self, row: int, message: str) -> Problem:
        line = self.table.line(row)
        if self.ids is not None:
            return Problem(line, f"id {quote(self.ids[row])}: {message}")
        # JSON may have every item on one line.
        shared = line is None or (len(self.table) > 1 and line == self.table.line(row - 1 if row else 1))
        return Problem(line, f"item {row + 1}: {message}" if shared else message)


class Fit(IntEnum):
    """Whether a column holds a type's kind of value. One that fits worse is no rival of a column that is named."""

    NO = 0
    POSSIBLE = 1
    GOOD = 2


@dataclass(frozen=True)
class TaskType(ABC):
    """A subclass is a type of task. An instance also holds one task's options for reading files.

    A reference is one item's gold, and a prediction one item's output, both in the form that `scoring` takes.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    default_metrics: ClassVar[tuple[str, ...]]
    keys: ClassVar[tuple[str, ...]] = ()
    """The keys of benchmark.toml that only some types have."""
    template: ClassVar[str]
    """A file in tasks/templates, with the macros `submission_report` and, for the Compare page, `differences`."""
    may_be_empty: ClassVar[bool] = False
    """Whether an empty line can be a prediction."""
    several_gold_files: ClassVar[bool] = False
    """Whether an item may have several references, each from a file of its own."""
    may_omit_items: ClassVar[bool] = False
    """Whether a submission may lack some of the task's ids, which then have empty cells, and have others."""
    takes_several_columns: ClassVar[bool] = False
    """Whether columns such as ref1 and ref2 are all gold."""
    pools_rows: ClassVar[bool] = False
    """Whether the rows of the gold that share an id can add up to one item."""
    id_names: ClassVar[str] = ""
    gold_names: ClassVar[str] = "(?!)"
    """Patterns of what this type's ids and its gold may be called, besides the usual names."""
    claims_first: ClassVar[bool] = False
    """Whether gold that it claims is in a form that no other type has."""
    has_gold_values: ClassVar[bool] = True
    """If not, the gold only lists the items, and a run is numbers that the site cannot verify."""
    takes_samples: ClassVar[bool] = False
    """Whether an item may have several predictions: a list in one cell, or several rows with its id."""

    needs_labels_shown: ClassVar[bool] = False
    """Whether nobody can make a submission without the list of labels."""
    real_valued: ClassVar[bool] = False
    """Whether predictions can be any numbers. A team could then choose them so that a score's digits spell the gold."""
    shows_details: ClassVar[bool] = False
    """Whether whoever sees a score may also see the figures behind it, such as BLEU's n-gram precisions."""
    suggests_gold: ClassVar[Literal["commonest", "mean"] | None] = None
    """What the analysis offers in place of gold that the teams agree against: their commonest answer, or their mean."""

    labels: Sequence[str] | None = None
    unknown_labels: str = "refuse"
    layout: Layout = field(default_factory=Layout)
    limits: Limits = field(default_factory=Limits)
    wording: Wording = as_flag
    metrics: Sequence[str] = ()
    form: Any = None
    """What `form_of` gave for the gold."""
    ids: Sequence[str] = ()
    sources: Sequence[str] | None = None
    gold: Sequence[Any] | None = None
    """The references, only where the run's owner has the gold file. On a site, no reply may depend on them."""
    as_is: bool = False
    """Whether the run's owner insists on outputs that look like a mistake."""

    # Finding the table and its columns.

    @abstractmethod
    def known(self) -> Known:
        """What the possible readings of a run are checked against."""

    def gold_known(self) -> Known:
        return self.known()

    def for_gold(self) -> "TaskType":
        """The type that finds the gold's columns, where the gold is of another kind than the predictions."""
        return self

    @abstractmethod
    def fit(self, table: Table, column: int) -> Fit: ...

    def recognises(self, lines: Sequence[str]) -> bool:
        """Whether the first lines of gold of no stated type have the marks of this type's own format."""
        return False

    def claims(self, table: Table, columns: list[int]) -> bool:
        """Whether gold of no stated type holds this type's kind of value. If two types claim it, both are named."""
        return False

    def gathered(self, table: Table, ids: int) -> Table:
        """The table with one row for each item, if it has one for each part of an item."""
        return table

    def gold_spread(self, table: Table, free: list[int]) -> list[int]:
        """The columns that a rule of this type's own gives, such as one for each class. Otherwise the names decide."""
        return []

    def prediction_spread(self, table: Table, free: list[int]) -> list[int]:
        return []

    def rivals_gold(self, table: Table, named: int, other: int) -> bool:
        """Whether a column that fits could be the gold too, beside one that is named so: "target_corrected", say."""
        name = table.plain_names[other]
        shares_name = table.plain_names[named] in name.split("_") and table.roles[other] is Role.UNKNOWN
        return (shares_name or table.roles[other] is Role.GOLD) and not DETAIL_NAME.search(name)

    def says_the_same(self, table: Table, column: int, other: int) -> bool:
        return not table.differ([column, other])

    def needs_path(self, value: Any) -> bool:
        """Whether a cell's value is a record, or a list of them, that this type cannot take as it is."""
        record = value[0] if isinstance(value, list) and value else value
        return isinstance(record, dict) and any(number(str(each)) is None for each in record.values())

    def ambiguous(self, table: Table, columns: Sequence[int], what: str, more: str = "") -> Refused:
        """`what` is "gold" or "prediction"."""
        choices, subject = table.choices(columns), "gold" if what == "gold" else "predictions"
        setting = self.wording(f"{what}_column")
        return refusal(
            f"the {subject} could be in any of {listing(choices)}; say which with {setting}{more}", None, choices
        )

    # Reading the values.

    def check_encoding(self, table: Table) -> None:
        """Refuse a file whose encoding was guessed, unless a wrong guess would show in its values."""
        return

    @abstractmethod
    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        """One for each row. A bad cell is reported to `rows`."""

    @abstractmethod
    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]: ...

    def pool(self, rows: Rows, columns: list[int], values: Sequence[Any], *, gold: bool) -> bool:
        """Whether the values of rows that share an id add up to one item's. If not, they must agree."""
        return False

    def join(self, values: Sequence[Any]) -> Any:
        """One item's value, from those that `pool` allows."""
        return tuple(part for value in values for part in value)

    def check_gold(self, table: Table, columns: list[int], references: Sequence[Any], *, inferred: bool) -> None:
        """Refuse gold that was read without a problem, and is unlikely to be what was meant."""
        return

    def check_run(self, predictions: Sequence[Any], notes: list[str]) -> None:
        """The same for a whole run, in the task's order. It may add a warning instead, if the score is right."""
        return

    def doubt(self, cause: str, remedy: str) -> None:
        """Refuse a run that would be scored wrongly, unless its owner insists."""
        if not self.as_is:
            raise refusal(f"{cause}; {remedy}. If that is really meant, give {self.wording('as_is')}")

    def respelled(self, predictions: Sequence[Any], labels: Sequence[str]) -> Sequence[Any]:
        """In the spelling of labels that the run's owner may not see."""
        return predictions

    def settled(self, table: Table, columns: list[int], references: Sequence[Any], layout: Layout) -> Layout:
        """The layout that is stored with the gold."""
        return layout

    def source_texts(self, cells: Sequence[Cell]) -> Sequence[str]:
        return texts(cells)

    def under_rules(self, declared: Layout, ids: Sequence[str], references: Sequence[Any]) -> Layout:
        """The stored layout as it is under new rules. If it differs, everything is scored again as a new version."""
        return self.layout

    @property
    def run_columns(self) -> list[str]:
        """The columns of a run that the metrics take, in their order. An empty name stands for the main one."""
        return []

    @property
    def skips_missing(self) -> bool:
        """Whether a run may lack items, which are then left out of its scores."""
        return False

    @property
    def takes_empty_references(self) -> bool:
        return False

    @property
    def rows_per_item(self) -> int:
        """Well above how many rows of a submission one item may take."""
        return 20

    @property
    def chars_per_item(self) -> int:
        """The same for the characters of free text."""
        return 0

    def only_column(self, rows: Rows, columns: list[int], what: str) -> Sequence[Cell]:
        if len(columns) > 1:
            raise self.ambiguous(rows.table, columns, what, ", which takes one column for this task")
        return rows.table.columns[columns[0]]

    # Storing the gold, and what of it is public.

    def chars(self, values: Sequence[Any]) -> int:
        """How much free text some references or predictions hold. The work of scoring it grows with that."""
        return 0

    def to_texts(self, reference: Any) -> Sequence[str]:
        """A reference as its rows in the database."""
        return tuple(reference)

    def from_texts(self, stored: tuple[str, ...]) -> Any:
        return stored

    @abstractmethod
    def gold_records(self, reference: Any) -> list[dict[str, Any]]:
        """An item's rows in the downloaded gold, which `gold revise` reads back."""

    def labels_in(self, references: Sequence[Any]) -> list[str] | None:
        """The values that a prediction chooses from, sorted, since their order in the gold would give it away."""
        return None

    def label_order(self, references: Sequence[Any]) -> Sequence[str] | None:
        """The `labels` of a metric that needs them."""
        return self.labels

    def form_of(self, references: Sequence[Any]) -> Any:
        """What a run must know of the gold's form, such as its sentences' lengths. `sample_rows` shows it."""
        return None

    def label_counts(self, references: Sequence[Any]) -> Counter[str]:
        """How many items have each label, for organisers."""
        return Counter()

    def labels_give_items_away(self, references: Sequence[Any]) -> bool:
        return False

    def as_revision_of(self, old: Sequence[Any], references: Sequence[Any], notes: list[str]) -> Sequence[Any]:
        """Revised references in a form that fits the stored predictions, which were made for the `old` ones."""
        return references

    def check_revision(self, changed: Sequence[tuple[str, Any, Any]]) -> None:
        """Refuse a change of an item, given as its id and its references before and after, that no upload would fit."""
        return

    def stratum(self, reference: Any) -> Any:
        """A private split draws evenly along the order of these."""
        return reference

    def telling_columns(self, references: Sequence[Any]) -> list[Sequence[Any]]:
        """The gold's values by column, to test whether an order or another file gives them away."""
        return [list(map(self.stratum, references))]

    @property
    def sample_id_column(self) -> str:
        return "id"

    @abstractmethod
    def sample_rows(self) -> list[dict[str, Any]]:
        """Valid predictions by column name, which the sample file takes in turn. They tell nothing of the gold."""

    # Scoring and showing.

    def metric_options(self) -> dict[str, str]:
        """What the layout tells those of the task's metrics that have such options."""
        return {}

    @property
    def reports_apart(self) -> bool:
        """Whether its reports must be worked out in a process of their own, however small the task."""
        return False

    def described(self) -> dict[str, str]:
        """For the review: what else was settled about the gold, by its subject."""
        return {}

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return bool(prediction == reference)

    def shown(self, value: Any) -> str:
        """A prediction as text."""
        return value if isinstance(value, str) else ", ".join(value)

    def shown_references(self, reference: Any) -> list[str]:
        return [self.shown(reference)]

    def reviewed(self, reference: Any) -> list[str]:
        """An item's gold as the review shows it."""
        return self.shown_references(reference)

    def spans(self, text: str, references: list[str]) -> list[tuple[str, bool]]:
        """A shown prediction in pieces, each with whether it follows a reference."""
        return [(text, text in references)]

    def report(self, references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        """More keys for a submission's report, which `template` shows. A team sees its own after the reveal."""
        return {}

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        """Keys that tell of single items, and so are only for those who may see the gold."""
        return {}

    def board_notes(self, specs: Sequence[str]) -> list[str]:
        return []

    # The analysis and the archive. They get predictions as these were stored, in JSON, so a tuple has become a list.

    def final_answers(self, references: Sequence[Any], predictions: Sequence[Any]) -> Sequence[Any]:
        """What one system's predictions amount to. Systems agree where these are equal, and None is no answer."""
        return [tuple(each) if isinstance(each, list) else each for each in predictions]

    def are_right(self, references: Sequence[Any], answers: Sequence[Any]) -> Iterable[bool]:
        """For each of the `final_answers`. One that gets the first metric's best score counts as right too."""
        return map(self.is_exact, answers, references)

    def as_gold(self, answer: Any, reference: Any) -> Any:
        """The item's reference once it is corrected to this answer, or None if the answer cannot be gold."""
        return answer

    def as_numbers(self, predictions: Sequence[Any]) -> Floats | None:
        """(items,) or (items, columns), where systems are combined by their mean, and not by a vote."""
        return None

    def shown_answer(self, prediction: Any) -> str:
        return self.shown(prediction)

    def prediction_record(self, prediction: Any) -> dict[str, Any]:
        """An item's row in a released file of outputs, which must be read back as the same prediction."""
        return {"prediction": prediction}


def check_lengths(cells: Sequence[Cell], table: Table, limits: Limits) -> None:
    if longest(texts(cells)) > limits.output_chars:
        row = next(row for row, cell in enumerate(cells) if len(as_text(cell)) > limits.output_chars)
        raise limits.exceeded("output_chars", table.line(row))
