"""A table's column of dates, as spreadsheets write them, in ISO 8601."""

import re
from collections.abc import Sequence
from datetime import datetime

from leaderboard.errors import Invalid

_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(r"(?i)(.*?)(?:,?\s+(?:at\s+)?|T)(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?\s*([ap]m)?\s*(Z|UTC|[+-][\d:]+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([./-])\s?(\d\d?)\2\s?(\d{4}|\d\d)")


class DateColumn:
    """Whether 03/04/2020 starts with the day or the month is settled by the column's other dates, or not at all."""

    def __init__(self, cells: Sequence[str]) -> None:
        pairs = [(int(found[1]), int(found[3])) for found in map(_YEAR_LAST.match, map(str.strip, cells)) if found]
        self._day_first = any(first > 12 for first, _ in pairs)
        self._month_first = any(second > 12 for _, second in pairs)

    def iso(self, cell: str) -> str:
        """A cell that is in no known form comes back as it is."""
        day, time = " ".join(cell.split()), ""
        if timed := _TIME.fullmatch(day):
            day, hour, minute, seconds, half, offset = timed.groups("")
            hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
            time = f"T{hours:02}:{minute}{seconds}{offset.upper().replace('UTC', 'Z')}"
        parts = self._parts(day)
        return "{:04}-{:02}-{:02}".format(*parts) + time if parts else cell

    def _parts(self, day: str) -> tuple[int, int, int] | None:
        if found := re.fullmatch(r"(\d{4})[./-] ?(\d\d?)[./-] ?(\d\d?)\.?", day):
            return int(found[1]), int(found[2]), int(found[3])
        if found := _YEAR_LAST.fullmatch(day):
            first, second = int(found[1]), int(found[3])
            # Nowhere is a date written with dots and the month first.
            day_first = self._day_first or (found[2] == "." and not self._month_first)
            if day_first == self._month_first and first != second:
                raise Invalid(f'"{day}" could start with the day or the month; write the year first, as in 2020-01-23')
            return _year(found[4]), *((second, first) if day_first else (first, second))
        words = re.findall(r"[^\W\d]{3,}", day.lower())
        months = [at for at, name in enumerate(_MONTHS.split(), 1) if any(map(name.startswith, words))]
        numbers = re.findall(r"\d{1,5}", day)
        if len(months) != 1 or len(numbers) != 2:
            return None
        number, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _year(year), months[0], int(number)


def _year(digits: str) -> int:
    return datetime.strptime(f"{digits} Z", "%y %z").year if len(digits) == 2 else int(digits)
