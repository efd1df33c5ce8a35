"""Per-item statistics, from which any subset or resample is scored without the references, and their stored form.

The stored form is `STAT`, a version byte, then zlib over: the header's length (4 bytes, little-endian), a JSON header
and the arrays that it lists. Databases keep these bytes, so a change needs a new version and a reader for the old.
"""

import json
import math
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from scoring.arrays import Array, Floats, Ints, divide, owners_of, spans, starts_of
from scoring.errors import ScoringError

_MAGIC = b"STAT"
_VERSION = 1
_KINDS: dict[str, type["Statistics"]] = {}


@dataclass(frozen=True, eq=False)
class Statistics(ABC):
    """What one metric measured on each item of one system's output.

    A plug-in may add a kind: a frozen dataclass with a `kind` of its own, whose fields are arrays or tuples of texts.
    """

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        # A kind stays with the first class that has it, unless that class's module is loaded again.
        if "kind" in vars(cls) and _KINDS.get(cls.kind, cls).__module__ == cls.__module__:
            _KINDS[cls.kind] = cls

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _take(self, indices: Ints) -> "Statistics":
        """The statistics of the items at these positions, which are in range."""

    def take(self, indices: ArrayLike) -> "Statistics":
        """The statistics of some items, given by position (repeats allowed) or by a mask."""
        chosen = np.asarray(indices)
        try:
            return self._take(np.arange(len(self))[chosen if chosen.size else chosen.astype(int)])
        except IndexError as error:
            raise ScoringError(f"cannot take those of {len(self)} items: {error}") from None

    def to_bytes(self) -> bytes:
        if not isinstance(self, _KINDS[self.kind]):
            raise ScoringError(f'another class of statistics already has the kind "{self.kind}"')
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: _narrow(value) for name, value in values.items() if isinstance(value, np.ndarray)}
        header = json.dumps(
            {
                "kind": self.kind,
                "texts": {name: value for name, value in values.items() if name not in arrays},
                "arrays": [[name, array.dtype.str, array.shape] for name, array in arrays.items()],
            }
        ).encode()
        body = [len(header).to_bytes(4, "little"), header, *(array.tobytes() for array in arrays.values())]
        return _MAGIC + bytes([_VERSION]) + zlib.compress(b"".join(body), 1)

    @staticmethod
    def from_bytes(data: bytes) -> "Statistics":
        if len(data) < 5 or data[:4] != _MAGIC:
            raise ScoringError("these bytes are not stored statistics")
        if data[4] != _VERSION:
            raise ScoringError(f"these statistics are in format {data[4]}, from a newer version; upgrade to read them")
        try:
            body = zlib.decompress(data[5:])
            offset = 4 + int.from_bytes(body[:4], "little")
            header = json.loads(body[4:offset])
            values: dict[str, object] = {name: tuple(texts) for name, texts in header["texts"].items()}
            for name, dtype, shape in header["arrays"]:
                values[name] = array = np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape)
                offset += array.nbytes
            if header["kind"] in _KINDS:
                return _KINDS[header["kind"]](**values)
        except (zlib.error, ValueError, KeyError, TypeError) as error:
            raise ScoringError(f"the stored statistics are damaged: {error}") from None
        raise ScoringError(f'statistics of the kind "{header["kind"]}" need the plug-in that made them to be loaded')


@dataclass(frozen=True, eq=False)
class ItemNumbers(Statistics):
    """A few numbers for each item."""

    kind = "table"
    values: Array  # (items, columns)

    def __len__(self) -> int:
        return len(self.values)

    def _take(self, indices: Ints) -> "ItemNumbers":
        return ItemNumbers(self.values[indices])


@dataclass(frozen=True, eq=False)
class Labelled(Statistics):
    """Gold and predicted labels, as places in `labels`."""

    labels: tuple[str, ...]
    gold: Ints
    predicted: Ints

    @abstractmethod
    def entries(self) -> list[tuple[Ints, Ints]]:
        """(item, label) of every correct label, of every predicted label and of every gold label."""

    @abstractmethod
    def agreement(self) -> Floats:
        """(items,): the F1 of each item's own labels, which is 1 exactly when they are all right."""

    def class_counts(self) -> Ints:
        """(3, labels): how often each label is correct, predicted and gold."""
        return np.stack([np.bincount(label, minlength=len(self.labels)) for _, label in self.entries()])


@dataclass(frozen=True, eq=False)
class LabelPairs(Labelled):
    """One gold and one predicted label for each item."""

    kind = "label_pairs"

    def __len__(self) -> int:
        return len(self.gold)

    def _take(self, indices: Ints) -> "LabelPairs":
        return LabelPairs(self.labels, self.gold[indices], self.predicted[indices])

    def entries(self) -> list[tuple[Ints, Ints]]:
        items, correct = np.arange(len(self)), np.flatnonzero(self.gold == self.predicted)
        return [(correct, self.gold[correct]), (items, self.predicted), (items, self.gold)]

    def agreement(self) -> Floats:
        return np.equal(self.gold, self.predicted).astype(np.float64)

    def class_counts(self) -> Ints:
        size = len(self.labels)
        if size * size > len(self):
            return super().class_counts()
        cells = np.multiply(self.gold, size, dtype=np.int64)
        cells += self.predicted
        confusion = np.bincount(cells, minlength=size * size).reshape(size, size)
        return np.stack([confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)])


@dataclass(frozen=True, eq=False)
class LabelSets(Labelled):
    """Any number of distinct labels for each item, laid end to end."""

    kind = "label_sets"
    gold_sizes: Ints  # (items,)
    predicted_sizes: Ints  # (items,)

    def __len__(self) -> int:
        return len(self.gold_sizes)

    def _take(self, indices: Ints) -> "LabelSets":
        gold, predicted = (
            spans(starts_of(sizes)[indices], sizes[indices]) for sizes in (self.gold_sizes, self.predicted_sizes)
        )
        sizes = self.gold_sizes[indices], self.predicted_sizes[indices]
        return LabelSets(self.labels, self.gold[gold], self.predicted[predicted], *sizes)

    def entries(self) -> list[tuple[Ints, Ints]]:
        sides = [(owners_of(self.predicted_sizes), self.predicted), (owners_of(self.gold_sizes), self.gold)]
        size = max(len(self.labels), 1)
        both = np.sort(np.concatenate([item * size + label for item, label in sides]))
        return [np.divmod(both[1:][both[1:] == both[:-1]], size), *sides]

    def agreement(self) -> Floats:
        correct = np.bincount(self.entries()[0][0], minlength=len(self))
        return divide(2 * correct, self.gold_sizes.astype(np.int64) + self.predicted_sizes, otherwise=1.0)


def _narrow(array: Array) -> Array:
    if array.dtype.kind == "f":
        return array.astype("<f8", copy=False)
    largest = max(int(array.max(initial=0)), -int(array.min(initial=0)))
    width = next(width for width in (1, 2, 4, 8) if largest < 2 ** (8 * width - 1))
    return array.astype(f"<i{width}", copy=False)
