"""What every metric does: index the references, measure each item, combine sums of those measurements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from scoring.arrays import Array, Floats
from scoring.errors import ScoringError, UndefinedScore, suggestion
from scoring.intervals import Interval
from scoring.languages import primary_language
from scoring.options import Option, spelled
from scoring.sacrebleu_signature import sacrebleu_signature
from scoring.statistics import ItemNumbers, Statistics
from scoring.weights import Weights, Whole

Progress = Callable[[int, int], object]
# One value for each item: a list or tuple, or a numpy, pandas or pyarrow array.
Column = Any


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    details: dict[str, Any]

    def __float__(self) -> float:
        return self.value

    @property
    def sacrebleu_signature(self) -> str | None:
        """Of BLEU, chrF and TER: the signature that sacreBLEU prints for this score."""
        return sacrebleu_signature(self.signature)


class Metric(ABC):
    """A metric with its options settled. A subclass declares the attributes below and implements `measure`."""

    name: ClassVar[str]
    title: str
    summary: ClassVar[str] = ""
    scale: ClassVar[tuple[float, float] | None] = (0.0, 1.0)
    higher_is_better: ClassVar[bool] = True
    task_types: ClassVar[tuple[str, ...]] = ("classification", "multilabel", "generation")
    options: ClassVar[tuple[Option, ...]] = ()
    slow: ClassVar[bool] = False
    # If set, a score of NaN is no error: the row stands unranked on this metric, with "undefined: " and these words.
    undefined_when: ClassVar[str] = ""
    # Whether the order of `labels` decides the score, as it does for ordered grades.
    uses_label_order = False
    # Whether the statistics are only the references and the predictions. A site then stores none, and
    # measures again for each slice. So `measure` must go on giving the same, or past boards would change.
    statistics_are_copies: ClassVar[bool] = False
    # Part of the signature: raise it when the same input would get another number or other statistics.
    version: ClassVar[int] = 1
    # Whether `choose` was called already, for the whole test set that the references will be a part of.
    has_chosen = False

    def __init__(
        self,
        given: Mapping[str, str],
        *,
        language: str | None = None,
        gold_labels: bool = False,
        labels: Sequence[object] | None = None,
    ) -> None:
        known = [option.name for option in self.options]
        for name in given:
            if name not in known:
                raise ScoringError(f'{self.name} has no option "{name}"{suggestion(name, known)}')
        self.given = dict(given)
        self.settings: dict[str, Any] = {}
        for option in self.options:
            text = given.get(option.name, option.default)
            try:
                self.settings[option.name] = None if text is None else option.parse(text)
            except ValueError as error:
                raise ScoringError(f"{self.name}: {option.name}={text} is not valid: {error}") from None
        self.language = primary_language(given.get("language") or language)
        self.gold_labels = gold_labels
        self.labels = None if labels is None else tuple(map(str, labels))
        self.configure()

    def __repr__(self) -> str:
        return f"<Metric {self.name} {self.settings}>"

    # What callers use.

    def prepare(self, references: Column) -> "Scorer":
        return Scorer(self, references)

    def reduce(self, stats: Statistics) -> float:
        """The score of these items, taken as a corpus."""
        value = float(self.evaluate(stats, _whole(stats))[0])
        if not math.isfinite(value):
            if self.undefined_when:
                raise UndefinedScore(f"{self.name} is undefined: {self.undefined_when}")
            raise ScoringError(f"{self.name} is undefined on these items")
        return value

    def details(self, stats: Statistics) -> dict[str, Any]:
        """Figures behind the score, fit for JSON."""
        return self.explain(_whole(stats).sums(self._table(stats))[0], len(stats))

    def item_scores(self, stats: Statistics) -> Floats:
        """(items,): how well each item did, in the metric's direction."""
        return self.combine(self._table(stats).astype(np.float64), np.ones(len(stats)))

    # What subclasses provide.

    def configure(self) -> None:
        """Check `settings` together and fill in those that depend on others. Keep it quick."""
        return

    def choose(self, references: Any) -> dict[str, str]:
        """The options that these references need, where the spec leaves them open and their defaults will not do.

        Raise `ScoringError` if the spec has to name one.
        """
        return {}

    def check_installed(self) -> None:
        """Raise `ScoringError` if a package or program that `measure` needs is missing."""
        return

    def scale_for(self, references: Column) -> tuple[float, float] | None:
        """The scale, where it depends on the kind of references."""
        return self.scale

    def read_references(self, references: Column) -> Any:
        """The references, checked, in the form that `index` takes. Likewise `read_predictions` for `measure`."""
        return as_list(references)

    def read_predictions(self, predictions: Column) -> Any:
        return as_list(predictions)

    def index(self, references: Any) -> Any:
        """Whatever is worth computing once for all systems; `measure` gets it back."""
        return references

    def index_once(self, references: Any) -> Any:
        """The same for a single system, where less may be worth computing."""
        return self.index(references)

    @abstractmethod
    def measure(self, index: Any, predictions: Any, progress: Progress) -> Array | Sequence[Any] | Statistics:
        """(items, columns) or (items,): numbers for each item whose sums are enough to compute the score."""

    def combine(self, sums: Floats, items: Floats) -> Floats:
        """(rows, columns) sums over (rows,) items -> (rows,) scores. By default the mean of the first column."""
        return sums[:, 0] / items

    def explain(self, sums: Floats, items: int) -> dict[str, Any]:
        """`details`, from the (columns,) sums."""
        return {}

    def edge_interval(self, stats: Statistics) -> Interval | None:
        """What the 95% interval must span at least, because resamples cannot show errors that were never made.

        Near either end of its `scale`, every score is already treated as a share of the items. This is for a score
        that rests on fewer outcomes than items, as recall does, or that has no scale. See `intervals.of_share`.
        """
        return None

    def signed(self, references: Any, index: Any) -> dict[str, object]:
        """Everything besides the data that decides the number."""
        return dict(self.settings)

    def warn(self, references: Any) -> list[str]:
        """What looks wrong about using this metric with these references."""
        return []

    def evaluate(self, stats: Statistics, weights: Weights) -> Floats:
        """(rows,): the score under each row of weights."""
        return self.combine(weights.sums(self._table(stats)), weights.items)

    def evaluate_each(self, systems: Sequence[Statistics], weights: Weights) -> list[Floats]:
        """`evaluate` of each. Tables are laid side by side and summed together."""
        if len(systems) == 1 or type(self).evaluate is not Metric.evaluate:
            return [self.evaluate(stats, weights) for stats in systems]
        tables = [self._table(stats) for stats in systems]
        ends = np.cumsum([table.shape[1] for table in tables])
        sums = np.split(weights.sums(np.hstack(tables)), ends[:-1], axis=1)
        return [self.combine(np.ascontiguousarray(each), weights.items) for each in sums]

    def _table(self, stats: Statistics) -> Array:
        if not isinstance(stats, ItemNumbers):
            raise ScoringError(f"these statistics were not made by {self.name}")
        return stats.values


class TextMetric(Metric):
    """A metric for generation: `index` gets a tuple of texts for each item, and `measure` a text for each item."""

    task_types = ("generation",)

    def read_references(self, references: Column) -> list[tuple[str, ...]]:
        rows = as_list(references)
        if set(map(type, rows)) <= {list, tuple} and all(rows) and set(map(type, chain.from_iterable(rows))) == {str}:
            return list(map(tuple, rows))
        return [_reference_texts(number, value) for number, value in enumerate(rows, 1)]

    def read_predictions(self, predictions: Column) -> list[str]:
        texts = as_list(predictions)
        if set(map(type, texts)) != {str}:
            for number, text in enumerate(texts, 1):
                if not isinstance(text, str):
                    raise ScoringError(f"item {number}: a prediction must be a text, not {type(text).__name__}")
        return texts

    def signed(self, references: list[tuple[str, ...]], index: Any) -> dict[str, object]:
        counts = set(map(len, references))
        return {**self.settings, "refs": counts.pop() if len(counts) == 1 else "var"}


class WeightedMetric(Metric):
    """A metric that is no function of sums over items, such as a rank correlation.

    `measure` gives the per-item values that the score needs, and `weigh` scores them with each item counted some
    number of times. A resample is such a vector of counts. The values may hold the gold: they are never served.
    """

    def arrange(self, values: Array) -> Any:
        """Work on the (items, columns) values that is the same under all weights, such as sorting."""
        return values

    @abstractmethod
    def weigh(self, arranged: Any, weights: Floats) -> Floats:
        """What `arrange` gave, and (rows, items) weights -> (rows,) scores."""

    def evaluate(self, stats: Statistics, weights: Weights) -> Floats:
        arranged = self.arrange(self._table(stats))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.concatenate([self.weigh(arranged, some) for some in weights.per_item()])

    def item_scores(self, stats: Statistics) -> Floats:
        """By default single items have no score, so a comparison counts no wins."""
        return np.full(len(stats), np.nan)


class Scorer:
    """A metric with its references indexed, for any number of systems."""

    def __init__(self, metric: Metric, references: Column, *, once: bool = False) -> None:
        self._items = count_items(references, "references")
        if not self._items:
            raise ScoringError("there are no references to score against")
        references = metric.read_references(references)
        if not metric.has_chosen and (chosen := metric.choose(references)):
            given = chosen | metric.given
            metric = type(metric)(given, language=metric.language, gold_labels=metric.gold_labels, labels=metric.labels)
            metric.check_installed()
        self.metric = metric
        self._index = metric.index_once(references) if once else metric.index(references)
        self.warnings = metric.warn(references)
        signed = {**metric.signed(references, self._index), "v": metric.version}
        parts = [f"{name}={spelled(value)}" for name, value in signed.items() if value is not None]
        self.signature = "|".join([metric.name, *parts])

    def score(self, predictions: Column) -> Score:
        stats = self.statistics(predictions)
        return Score(self.metric.reduce(stats), self.signature, self.metric.details(stats))

    def statistics(self, predictions: Column, progress: Progress | None = None) -> Statistics:
        """Measure every item. Slow metrics call `progress(done, total)` as they go."""
        check_count(predictions, self._items)
        metric = self.metric
        measured = metric.measure(self._index, metric.read_predictions(predictions), progress or _unwatched)
        if isinstance(measured, Statistics):
            return measured
        table = np.asarray(measured)
        if table.ndim not in (1, 2) or len(table) != self._items or table.dtype.kind not in "biuf":
            raise ScoringError(f"{metric.name} must measure one row of numbers for each of the {self._items} items")
        if table.dtype.kind == "f" and not np.isfinite(table).all():
            raise ScoringError(f"{metric.name} measured a value that is not a finite number")
        return ItemNumbers(table.reshape(self._items, -1))


def count_items(column: Column, what: str) -> int:
    if not isinstance(column, str | bytes | Mapping | Set):
        try:
            return len(column)
        except TypeError:
            pass
    raise ScoringError(f"{what} must be a list with one entry for each item, not {type(column).__name__}")


def check_count(predictions: Column, expected: int) -> None:
    if (found := count_items(predictions, "predictions")) != expected:
        raise ScoringError(f"the numbers of predictions and references differ: {found} and {expected}")


def as_list(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    convert = getattr(column, "to_pylist", None) or getattr(column, "tolist", None)
    return list(convert() if convert else column)


def _reference_texts(number: int, value: object) -> tuple[str, ...]:
    given = value if isinstance(value, list | tuple | np.ndarray) else (value,)
    texts = tuple(text for text in given if text is not None)
    if not texts:
        raise ScoringError(f"item {number} has no reference")
    for text in texts:
        if not isinstance(text, str):
            raise ScoringError(f"item {number}: a reference must be a text, not {type(text).__name__}")
    return texts


def _whole(stats: Statistics) -> Whole:
    if not len(stats):
        raise ScoringError("there are no items to score")
    return Whole(len(stats))


def _unwatched(done: int, total: int) -> None:
    return
