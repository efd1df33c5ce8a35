"""Cells to predictions: labels in the task's spelling, or text as it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from leaderboard.files.labels import LabelSet, are_indicator_vectors, split_labels
from leaderboard.files.model import Target
from leaderboard.formats.limits import Limits
from leaderboard.formats.normalise import is_fraction, number, trim
from leaderboard.formats.refusal import Problem, Problems, count, listing, quote
from leaderboard.formats.sheet import Cell, Sheet, Unusable, all_text, as_text, texts

INDICATOR_VECTORS = "the values are rows of 0 and 1; list the labels themselves, or give each label a named column"


@dataclass(frozen=True)
class Place:
    """Where a row is, for messages."""

    sheet: Sheet
    ids: Sequence[str] | None

    def problem(self, row: int, message: str) -> Problem:
        line = self.sheet.line(row)
        if self.ids is not None:
            return Problem(line, f"id {quote(self.ids[row])}: {message}")
        # JSON may have every item on one line.
        shared = line is None or (len(self.sheet) > 1 and line == self.sheet.line(row - 1 if row else 1))
        return Problem(line, f"item {row + 1}: {message}" if shared else message)

    def report(self, kind: str, rows: Sequence[int], message: Callable[[int], str], problems: Problems) -> None:
        problems.add(kind, (self.problem(row, message(row)) for row in rows), len(rows))


def check_lengths(values: Sequence[str], sheet: Sheet, limits: Limits) -> None:
    if max(map(len, values), default=0) > limits.output_chars:
        row = next(row for row, value in enumerate(values) if len(value) > limits.output_chars)
        raise limits.exceeded("output_chars", sheet.line(row))


def outputs(cells: Sequence[Cell], place: Place, limits: Limits, problems: Problems) -> Sequence[str]:
    def message(row: int) -> str:
        cell = cells[row]
        if isinstance(cell, tuple):
            return f"there is a list of {len(cell)} outputs; give one text for each item"
        what = cell.what if isinstance(cell, Unusable) else "null or missing"
        return f'the output is {what}; give it as text, or "" for an empty output'

    if not all_text(cells):
        bad = [row for row, c in enumerate(cells) if not (isinstance(c, str) or (isinstance(c, tuple) and len(c) == 1))]
        place.report("values", bad, message, problems)
    values = list(texts(cells))
    check_lengths(values, place.sheet, limits)
    return values


class LabelReader:
    """Reads each distinct cell once, so that a million rows cost little more than their ten labels."""

    def __init__(self, labels: LabelSet | None, multilabel: bool, lenient: bool) -> None:
        self._labels = labels
        self._multilabel = multilabel
        self._lenient = lenient
        self._respelled: dict[str, str] = {}
        self._unknown: dict[str, None] = {}

    @classmethod
    def of(cls, target: Target) -> "LabelReader":
        return cls(target.label_set, target.type == "multilabel", target.unknown_labels == "wrong")

    def read(self, cells: Sequence[Cell], place: Place, limits: Limits, problems: Problems) -> Sequence[Any]:
        cells = list(cells)
        distinct = list(dict.fromkeys(cells))
        if any(len(as_text(cell)) > limits.output_chars for cell in distinct):
            check_lengths(texts(cells), place.sheet, limits)
        if (row := self._first_score(cells)) is not None:
            advice = f"send the predicted label instead ({listing(self._labels.labels if self._labels else [])})"
            message = f"{quote(as_text(cells[row]))} looks like a probability or a score, as do other values; {advice}"
            problems.add("labels", [place.problem(row, message)])
            return cells
        parts = {cell: self._parts(cell) for cell in distinct}
        if self._multilabel and are_indicator_vectors(list(parts.values())):
            problems.add("labels", [Problem(place.sheet.line(0), INDICATOR_VECTORS)])
            return cells
        read = {cell: tuple(map(self._label, parts[cell])) for cell in distinct}
        bad = {cell for cell in distinct if self._is_bad(cell, read[cell])}
        if bad:
            rows = [row for row, cell in enumerate(cells) if cell in bad]
            # One row for each wrong spelling comes first: the same typo 500 times must not hide the next.
            firsts = set({cells[row]: row for row in reversed(rows)}.values())
            rows.sort(key=lambda row: row not in firsts)
            place.report("labels", rows, lambda row: self._complaint(cells[row], read[cells[row]]), problems)
        self._write_notes(place.sheet.notes, cells, read)
        final: dict[Cell, Any] = {
            cell: tuple(sorted(set(labels))) if self._multilabel else ",".join(labels) for cell, labels in read.items()
        }
        return cells if all(cell == final[cell] for cell in distinct) else list(map(final.__getitem__, cells))

    def _parts(self, cell: Cell) -> Sequence[str]:
        if isinstance(cell, tuple):
            return [part for part in cell if trim(part)]
        if not isinstance(cell, str) or not trim(cell):
            return []
        if self._multilabel:
            return self._labels.split(cell) if self._labels else split_labels(cell)
        if self._labels and cell.lstrip().startswith("[") and not self._labels.find(cell):
            return split_labels(cell)
        return [cell]

    def _first_score(self, cells: Sequence[Cell]) -> int | None:
        """The first row of a column of probabilities, which is refused even where unknown labels count as wrong."""
        labels = self._labels
        if labels is None or any(map(is_fraction, labels.labels)):
            return None

        @cache
        def is_score(cell: Cell) -> bool:
            parts = self._parts(cell)
            pieces = " ".join(parts).replace(", ", " ").split(None, 100)[:100]
            is_numeric = all(number(piece) is not None for piece in pieces)
            return is_numeric and any(map(is_fraction, pieces)) and not all(map(labels.find, parts))

        sample = cells[:: len(cells) // 1000 + 1]
        if sum(map(is_score, sample)) <= max(1, len(sample) / 5):
            return None
        return next(row for row, cell in enumerate(cells) if is_score(cell))

    def _label(self, part: str) -> str:
        if self._labels is None:
            return trim(part)
        label = self._labels.find(part)
        if label is None:
            self._unknown[trim(part)] = None
            return trim(part)
        if label != part:
            self._respelled[part] = label
        return label

    def _is_bad(self, cell: Cell, labels: Sequence[str]) -> bool:
        if isinstance(cell, Unusable):
            return True
        if self._multilabel:
            if cell is None:
                return True
        elif len(labels) > 1 or (not labels and not self._lenient):
            return True
        return not self._lenient and not self._unknown.keys().isdisjoint(labels)

    def _complaint(self, cell: Cell, labels: Sequence[str]) -> str:
        choices = f"one of {listing(self._labels.labels)}" if self._labels else "a label"
        if isinstance(cell, Unusable):
            return f"the label is {cell.what}; give {choices}"
        if not labels and self._multilabel:
            return 'the labels are null or missing; write [] or "" for an item with no labels'
        if not labels:
            # pandas reads these as missing values, and writes them back as nothing.
            lost = [label for label in self._labels.labels if label in _READ_AS_MISSING] if self._labels else []
            hint = f" (pandas turns {listing(lost)} into this unless keep_default_na=False)" if lost else ""
            return f"the label is empty{hint}; give {choices}"
        if len(labels) > 1 and not self._multilabel:
            return f"there are {len(labels)} labels, and this task takes one for each item; give {choices}"
        unknown = next(label for label in labels if label in self._unknown)
        if is_fraction(unknown):
            return f"{quote(unknown)} looks like a probability or a score, not a label; give {choices}"
        return f"label {quote(unknown)} is not in this task; {self._labels.advice(unknown) if self._labels else ''}"

    def _write_notes(self, notes: list[str], cells: Sequence[Cell], read: dict[Cell, tuple[str, ...]]) -> None:
        if self._respelled:
            shown = ", ".join(f"{quote(old)} as {quote(new)}" for old, new in list(self._respelled.items())[:5])
            more = f" and {len(self._respelled) - 5} more" if len(self._respelled) > 5 else ""
            notes.append(f"matched labels that are spelled differently: read {shown}{more}")
        if self._lenient:
            wrong = {
                cell
                for cell, labels in read.items()
                if not self._unknown.keys().isdisjoint(labels) or not (labels or self._multilabel)
            }
            if wrong:
                items = count(sum(cell in wrong for cell in cells), "item")
                notes.append(f"counted unknown labels as wrong in {items}: {listing(list(self._unknown) or [''], 5)}")


_READ_AS_MISSING = frozenset(["NA", "N/A", "n/a", "None", "null", "NULL", "nan", "NaN"])
