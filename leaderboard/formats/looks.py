"""What a column's values look like."""

import re
from collections.abc import Sequence

from leaderboard.formats.normalise import fold, is_fraction, number

_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]")
DIGIT = re.compile(r"\d")
_ID_LIKE = re.compile(r"[^\s,;]{1,200}")


def is_comment(cell: str) -> bool:
    return cell.lstrip().startswith(("#", "//"))


def is_mark(value: str) -> bool:
    return number(value) in (0, 1) or fold(value) in ("true", "false")


def mostly(flags: Sequence[object], share: float = 0.5) -> bool:
    return sum(map(bool, flags)) > share * len(flags)


def mostly_distinct(values: Sequence[object]) -> bool:
    return len(set(values)) > 0.6 * len(values)


def looks_like_ids(values: Sequence[str], digits: bool = True) -> bool:
    """Whether a column of no known name is a key: distinct words, as a rule with digits, that are not scores."""
    if not mostly_distinct(values := [value.strip() for value in values]):
        return False
    words = [value for value in values if (not digits or DIGIT.search(value)) and _ID_LIKE.fullmatch(value)]
    return sum(not is_fraction(word) for word in words) > 0.8 * len(values)


def shape(value: str) -> str:
    """The same for values that differ only in their numbers."""
    return re.sub(r"\d+", "0", value.strip())


def are_numbers(values: Sequence[str], share: float = 0.5) -> bool:
    return mostly([number(value) is not None for value in values], share)


def are_sentences(values: Sequence[str], words: int = 4) -> bool:
    """Whether most values have that many words, or are phrases in a script without spaces, such as Chinese or Thai."""
    return mostly([len(value[:2000].split()) >= words or len(_UNSPACED.findall(value[:200])) > 5 for value in values])


def counts_rows(values: Sequence[object]) -> bool:
    """Whether the values are 0, 1, 2, ... or 1, 2, 3, ..."""
    start = int(values[0] == "1") if values else 0
    return all(value == str(expected) for expected, value in enumerate(values, start))
