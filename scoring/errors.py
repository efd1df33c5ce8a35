"""The exceptions that bad input raises."""

import difflib
from collections.abc import Iterable


class ScoringError(ValueError):
    """A spec, references, predictions or stored statistics that cannot be scored."""


class UndefinedScore(ScoringError):
    """The input is in order, but the metric has no value on it, as a correlation has none for constant predictions."""


class TemporarilyUnavailable(ScoringError):
    """A model could not be downloaded. The same call may work later."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    known = list(known)
    by_lower = {name.lower(): name for name in known}
    if nearest := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f'; did you mean "{by_lower[nearest[0]]}"?'
    return f"; choose from {', '.join(known)}" if known else ""
