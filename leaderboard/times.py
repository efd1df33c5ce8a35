"""Reading, writing and showing times. Inside the program every time has a zone."""

import re
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from leaderboard.errors import Invalid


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


def deadline(value: str, timezone: str) -> datetime:
    """The last moment of what was typed: a date lasts to the end of its day, and 23:59 to the end of its minute."""
    parsed = moment(value, timezone)
    to_the_minute = re.search(r"^[\d-]+[T ]\d\d:?\d\d(?![:\d])", value.strip(), re.IGNORECASE)
    return parsed.replace(second=59, microsecond=999_999) if to_the_minute else parsed


def iso(value: datetime) -> str:
    return value.astimezone(UTC).isoformat().replace("+00:00", "Z")


def local(time: datetime, timezone: str) -> datetime:
    """For display. The first and last days that can be written stay in UTC."""
    try:
        return time.astimezone(ZoneInfo(timezone))
    except OverflowError:
        return time.astimezone(UTC)


def shown(time: datetime, timezone: str, *, seconds: bool = False) -> str:
    there = local(time, timezone)
    clock = there.strftime(" %H:%M:%S %Z" if seconds else " %H:%M %Z")
    return there.date().isoformat() + re.sub(r" (?=[+-])", " UTC", clock)
