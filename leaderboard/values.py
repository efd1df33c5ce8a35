"""Checks at the door for names, links, free text, times and settings."""

import os
import re
import unicodedata
from datetime import UTC, date, datetime, time
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from leaderboard.errors import Invalid
from leaderboard.table_output import printable

# PostgreSQL refuses NUL, and neither database takes half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def text(value: str, what: str, longest: int = 5000) -> str:
    if _UNSTORABLE.search(value):
        raise Invalid(f"{what} holds a NUL or a broken character; remove it")
    if len(value) > longest:
        raise Invalid(f"{what} has {len(value)} characters; the most is {longest}")
    return value.strip()


def name(value: str, what: str) -> str:
    value = unicodedata.normalize("NFC", text(value, what, 200))
    if not value:
        raise Invalid(f"{what} is empty")
    if printable(value) != value:
        raise Invalid(f"{what} holds a line break or a control character; remove it")
    return value


def name_key(value: str) -> str:
    """Names that would be mistaken for each other share a key."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def link(value: str, what: str) -> str:
    value = text(value, what, 2000)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and value.isprintable()
    except ValueError:
        valid = False
    if value and not valid:
        raise Invalid(f"{what} must be an address that starts with http:// or https://")
    return value


def now() -> datetime:
    return datetime.now(UTC)


def moment(value: str, timezone: str, *, end_of_day: bool = True) -> datetime:
    """An ISO 8601 time in UTC. One with no offset is read in `timezone`; a date alone is that day's end, or start."""
    # An unescaped "+" in a URL arrives as a space.
    written = re.sub(r"(?<=\d)([T ]\d\d:\d\d[\d:.]*) (\d\d:?\d\d)$", r"\1+\2", value.strip())
    try:
        try:
            parsed = datetime.combine(date.fromisoformat(written), time.max if end_of_day else time.min)
        except ValueError:
            parsed = datetime.fromisoformat(written)
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=ZoneInfo(timezone))).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f'"{value}" is not a time; write 2024-05-31 or 2024-05-31T18:00:00+02:00') from None


def iso(value: datetime) -> str:
    return value.astimezone(UTC).isoformat().replace("+00:00", "Z")


def setting(name: str, default: int) -> int:
    """The whole number in LEADERBOARD_<name>."""
    written = os.environ.get(f"LEADERBOARD_{name}") or str(default)
    if not (written.isdecimal() and int(written)):
        raise Invalid(f'LEADERBOARD_{name} is "{written}"; it must be a whole number above 0')
    return int(written)


def local(time: datetime, timezone: str) -> datetime:
    """For display. The first and last days that can be written stay in UTC."""
    try:
        return time.astimezone(ZoneInfo(timezone))
    except OverflowError:
        return time.astimezone(UTC)
