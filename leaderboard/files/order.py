"""Noticing that a table without ids has its rows in another order than the test set."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product, takewhile

from leaderboard.files.model import Target
from leaderboard.formats.cells import Cell, follow, paths, texts
from leaderboard.formats.looks import are_numbers, are_sentences, mostly_distinct
from leaderboard.formats.refusal import Caution, quote, refusal
from leaderboard.formats.roles import Role, plain, role
from leaderboard.formats.sheet import MOST_CHOICES, SAMPLE, Sheet

_NO_LETTERS = re.compile(r"[\W_]+")


class _Column:
    def __init__(self, cells: Sequence[Cell]) -> None:
        self.texts = [text.strip() for text in texts(cells)]
        sample = self.texts[:: len(cells) // SAMPLE + 1]
        self.is_text = mostly_distinct(sample) and not are_numbers(sample)
        self.is_prose = self.is_text and are_sentences(sample, 2)

    @cached_property
    def letters(self) -> list[str]:
        """The same for texts that were lower-cased, tokenised, or each put into one prompt."""
        letters = [_NO_LETTERS.sub("", text.casefold()) for text in self.texts]
        start, end = _shared_start(letters), _shared_start([each[::-1] for each in letters])
        return [each[start : len(each) - end] or text for each, text in zip(letters, self.texts, strict=True)]

    def moved(self, original: "_Column") -> list[int]:
        """The rows that hold another row's value, if they are too many for chance."""
        loosely = self.is_prose and original.is_prose and self.texts != original.texts
        given, expected = (self.letters, original.letters) if loosely else (self.texts, original.texts)
        known = set(expected)
        rows = [row for row, text in enumerate(given) if text != expected[row] and text in known]
        return rows if (self.is_text and len(rows) > len(given) / 2) or Counter(given) == Counter(expected) else []


def _shared_start(values: Sequence[str]) -> int:
    """How many characters all begin with."""
    return len(list(takewhile(bool, map(str.__eq__, min(values), max(values)))))


def _parts(cells: Sequence[Cell]) -> Iterator[_Column]:
    """A column and, if it holds records, what is under each of their keys."""
    yield _Column(cells)
    for path in filter(None, list(paths("", cells[0]))[:MOST_CHOICES]):
        yield _Column([follow(cell, path.split(".")[1:]) for cell in cells])


def check_order(sheet: Sheet, predicted: Sequence[int], target: Target) -> None:
    """Refuse the rows if a column beside the predictions has the gold file's values in another order."""
    others = [at for at in sheet.all_columns if at not in predicted]
    # An organiser's own scorer takes every column, the copied inputs too.
    inputs = [at for at in predicted if len(predicted) > 1 and are_sentences(sheet.sample(at), 3)]
    if unchecked := sheet.having(others, Role.GOLD) + inputs * (not target.sources):
        # A site cannot compare such a column with the gold: the answer would tell of the gold.
        message = "the file has no ids, so its rows must be in the test set's order"
        sheet.notes.append(Caution(f"{message}; its column {quote(sheet.name(unchecked[0]))} is not used to check it"))
    known = [(None, target.sources), *target.columns.items()] if others or inputs else []
    originals = [(name, _Column(cells)) for name, cells in known if cells]
    for at in others + inputs if originals else ():
        for given, (name, original) in product(_parts(sheet.columns[at]), originals):
            is_copy = name is None or plain(name) == sheet.plain_names[at] or role(name) is sheet.roles[at] is Role.GOLD
            if (is_copy or given.is_text) and (moved := given.moved(original)):
                # Only the sources are public. With another column, the line would tell of its values.
                raise refusal(
                    f"the column {quote(sheet.name(at))} shows that the rows are not in the test set's order; "
                    "sort the rows, or add ids",
                    sheet.line(moved[0]) if name is None else None,
                )
