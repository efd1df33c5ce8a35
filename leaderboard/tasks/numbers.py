"""Reading a column of numbers as people write them."""

import math
import re
from collections.abc import Sequence

from leaderboard.formats.cells import Cell, Unusable, as_text
from leaderboard.formats.looks import mostly
from leaderboard.formats.normalise import trim
from leaderboard.formats.refusal import quote
from leaderboard.formats.sheet import Sheet
from leaderboard.tasks.base import Rows

LARGEST = 1e30
"""Bootstrap samples are stored in 32 bits, which must hold an error of this size."""
_EXPONENT = r"(?:[eE][+-]?\d{1,4})?"
# With a decimal point and with a decimal comma, each with the other mark between thousands.
_WITH = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}", re.ASCII
    )
    for mark, other in (".,", ",.")
}
_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[\u00a0\u202f](?=\d{3}(?!\d))")  # the no-break spaces of French or Polish
_NO_NUMBER = re.compile(r"(?i)[+-]?(?:nan|inf|infinity|n/?a|none|null)")


def _written(cell: Cell) -> str:
    """The list of one that a model often returns, and a typeset minus sign, are the number all the same."""
    text = as_text(cell) if not isinstance(cell, tuple) or len(cell) == 1 else ""
    text = trim(text).strip("[] ")
    return text if text.isascii() else _BETWEEN_THOUSANDS.sub("", text).replace("\N{MINUS SIGN}", "-")


def _is_number(text: str) -> bool:
    return any(pattern.fullmatch(_written(text)) for pattern in _WITH.values())


def is_meant_as_number(text: str) -> bool:
    return _is_number(text) or bool(_NO_NUMBER.fullmatch(text.strip()))


def is_numeric(sheet: Sheet, column: int) -> bool:
    return mostly([is_meant_as_number(text) for text in sheet.sample(column) if text.strip()])


def read_numbers(rows: Rows, cells: Sequence[Cell], column: str) -> list[float]:
    """A column has one decimal mark: the one that fits more of its values, or else the point."""
    written = list(map(_written, cells))
    with_commas = [text for text in written if "," in text]
    votes = {mark: sum(map(bool, map(_WITH[mark].fullmatch, written))) if with_commas else 0 for mark in _WITH}
    mark = max(votes, key=votes.__getitem__)
    if votes["."] == votes[","] and (either := [text for text in with_commas if _WITH["."].fullmatch(text)]):
        message = f"the comma in {quote(either[0])} could mark decimals or thousands; write the numbers without commas"
        rows.report("numbers", [written.index(either[0])], lambda _: message)
    fits, plain = _WITH[mark].fullmatch, str.maketrans({",": "", ".": "."} if mark == "." else {",": ".", ".": ""})
    values = [float(text.translate(plain) if with_commas else text) if fits(text) else math.nan for text in written]

    def complaint(row: int) -> str:
        cell, text = cells[row], written[row]
        if isinstance(cell, Unusable) or not text:
            what = getattr(cell, "what", "a list" if isinstance(cell, tuple) else "empty, null or NaN")
            return f"the value{column} is {what}; give a number"
        if fits(text):
            return f"{quote(text)}{column} is too large; give a number between -{LARGEST:g} and {LARGEST:g}"
        if _is_number(text):
            return f"{quote(text)}{column} has another decimal mark than the other numbers; use one for all"
        wanted = "a finite number" if _NO_NUMBER.fullmatch(text) else "a number"
        return f"{quote(text)}{column} is not {wanted}; give one such as 0.75"

    rows.report("numbers", [row for row, value in enumerate(values) if not abs(value) <= LARGEST], complaint)
    return values
