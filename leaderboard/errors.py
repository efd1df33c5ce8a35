"""Refusals. Each carries the HTTP status that says its kind, and a message that names the cause."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime


class LeaderboardError(ValueError):
    status = 400
    problem_type = "about:blank"
    """For a refusal that a program may want to tell from others of its status."""


class Unauthenticated(LeaderboardError):
    status = 401


class Forbidden(LeaderboardError):
    status = 403


class NotFound(LeaderboardError):
    status = 404


class NoEarlierUpload(NotFound):
    problem_type = "urn:leaderboard:no-earlier-upload"


class Conflict(LeaderboardError):
    status = 409


class Unconfirmed(Conflict):
    """Nothing was done yet. The same request with `agreement` goes ahead."""

    def __init__(self, consequences: Sequence[str], agreement: str) -> None:
        super().__init__("\n".join(["nothing was changed yet, because this has consequences:", *consequences]))
        self.consequences, self.agreement = consequences, agreement


class Invalid(LeaderboardError):
    status = 422


class OverQuota(LeaderboardError):
    status = 429

    def __init__(self, message: str, resets_at: datetime | None) -> None:
        super().__init__(message)
        self.resets_at = resets_at


class Throttled(LeaderboardError):
    status = 429
    problem_type = "urn:leaderboard:throttled"

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class Unavailable(LeaderboardError):
    status = 503


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the first few."""
    names = list(dict.fromkeys(known))
    if nearest := difflib.get_close_matches(wrong, names, n=1):
        return f'did you mean "{nearest[0]}"?'
    if not names:
        return "there are none"
    return "choose from " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")


Wording = Callable[[str], str]
"""What a message calls a setting, given its key. That depends on where the user would set it."""


def as_key(key: str) -> str:
    return f"`{key}`"


def as_flag(key: str) -> str:
    return "--" + key.replace("_", "-")
