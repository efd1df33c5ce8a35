"""Labels as callers give them, checked and turned into integer codes."""

import numbers
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from scoring.arrays import Array, Ints, encode, lengths_of, owners_of, run_starts
from scoring.errors import ScoringError
from scoring.protocol import Column, as_list
from scoring.statistics import Labelled, LabelPairs, LabelSets

_COLLECTIONS = (list, tuple, set, frozenset)
_PAIRS = [
    pair.split() for pair in ("0 1", "-1 1", "-1 +1", "false true", "no yes", "n y", "neg pos", "negative positive")
]


@dataclass(frozen=True)
class Labels:
    names: list[str]
    codes: Ints  # places in `names`: one for each item, or the items' sets laid end to end
    sizes: Ints | None  # (items,) for multi-label values
    numeric: bool


def read_labels(column: Column, what: str) -> Labels:
    if getattr(column, "ndim", 1) != 1:
        raise ScoringError(f"{what} must hold a label or a set of labels for each item, not a matrix")
    sizes = None
    if encoded := _encode_array(column):
        distinct, codes = encoded
    else:
        values = as_list(column)
        if isinstance(values[0], _COLLECTIONS):
            if not all(issubclass(kind, _COLLECTIONS) for kind in set(map(type, values))):
                raise ScoringError(f"{what} mix single labels and sets of labels")
            sizes, values = lengths_of(values), list(chain.from_iterable(values))
        try:
            distinct, codes = encode(values)
        except TypeError:
            raise ScoringError(f"{what} mix single labels and sets of labels") from None
    names = [_name(label, what) for label in distinct]
    texts = {isinstance(label, str) for label in distinct}
    if len(texts) > 1:
        raise ScoringError(f"the labels of the {what} mix strings and numbers")
    if sizes is not None:
        rows_of_marks = texts == {False} and set(names) <= {"0", "1"} and sizes.min() == sizes.max()
        given = len(codes)
        codes, sizes = _without_repeats(codes, sizes, len(names))
        if rows_of_marks and len(codes) < given:
            raise ScoringError(f"{what} are rows of 0 and 1; give each item's labels, as {{0, 2}} for [1, 0, 1]")
    return Labels(names, codes, sizes, numeric=texts == {False})


def pair_up(gold: Labels, predicted: Labels) -> Labelled:
    """Both sides in one numbering: the gold's labels, then those that were only predicted."""
    if (gold.sizes is None) != (predicted.sizes is None):
        raise ScoringError("one of references and predictions has single labels, and the other sets of labels")
    if gold.names and predicted.names and gold.numeric != predicted.numeric:
        raise ScoringError("labels mix strings and numbers: convert the references or the predictions")
    names, places = encode([*gold.names, *predicted.names])
    codes = places[len(gold.names) :].astype(np.int32).take(predicted.codes)
    if gold.sizes is None or predicted.sizes is None:
        return LabelPairs(tuple(names), gold.codes, codes)
    return LabelSets(tuple(names), gold.codes, codes, gold.sizes, predicted.sizes)


def _encode_array(column: Column) -> tuple[list[Any], Array] | None:
    """Encode an array of integers or an Arrow array of single labels without making a Python object for each item."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biu":
        distinct = np.unique(column)
        return distinct.tolist(), np.searchsorted(distinct, column)
    arrow = sys.modules.get("pyarrow")
    if arrow is None or not isinstance(column, arrow.Array | arrow.ChunkedArray):
        return None
    if arrow.types.is_nested(column.type) or column.null_count:
        return None
    if arrow.types.is_dictionary(column.type):
        # Its dictionary may list labels twice, or labels that no item has.
        column = column.cast(column.type.value_type)
    encoded = column.dictionary_encode()
    if isinstance(encoded, arrow.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices)


def _name(label: Any, what: str) -> str:
    if isinstance(label, str):
        return str(label)
    if isinstance(label, _COLLECTIONS):
        raise ScoringError(f"{what} mix single labels and sets of labels")
    if isinstance(label, numbers.Integral | np.bool_) or (isinstance(label, numbers.Real) and label % 1 == 0):
        return str(int(label))  # type: ignore[arg-type]
    raise ScoringError(f"{what} hold {label!r}, but a label is a string or a whole number")


def _without_repeats(codes: Ints, sizes: Ints, n_labels: int) -> tuple[Ints, Ints]:
    """Also orders each set, so that statistics do not depend on how Python happened to iterate over it."""
    cells = np.sort(owners_of(sizes) * n_labels + codes)
    item, label = np.divmod(cells[run_starts(cells)], max(n_labels, 1))
    return label, np.bincount(item, minlength=len(sizes))


def in_numeric_order(labels: Iterable[str]) -> list[str] | None:
    """None unless every label is a number."""
    try:
        return sorted(labels, key=float)
    except ValueError:
        return None


def usual_positive(labels: Iterable[str]) -> str | None:
    """The one of two labels that says of itself that it is the positive class."""
    spelled = {label.lower(): label for label in labels}
    return next((spelled[yes] for no, yes in _PAIRS if yes in spelled and spelled.keys() <= {no, yes}), None)
