"""Finding a task's items by id, however a spreadsheet has respelled it."""

import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property

from leaderboard.files.spelling import number, trim, unambiguous

DROPPED = -1


def segment_id(document: str, segment: str) -> str:
    """The id of a segment that is numbered within its document, as at WMT."""
    return f"{document}:{segment}"


def _key(value: str) -> Decimal | str:
    value = trim(value)
    parsed = number(value)
    return unicodedata.normalize("NFC", " ".join(value.split())) if parsed is None else parsed


class IdIndex:
    def __init__(self, ids: Sequence[str], dropped: Mapping[str, int]) -> None:
        self._ids = ids
        self._dropped = dropped

    @cached_property
    def exact(self) -> dict[str, int]:
        positions = dict(zip(self._ids, range(len(self._ids)), strict=True))
        positions.update(dict.fromkeys(self._dropped, DROPPED))
        return positions

    @cached_property
    def _loose(self) -> dict[Decimal | str, str | None]:
        return unambiguous(self.exact, _key)

    @cached_property
    def _plain(self) -> bool:
        """Whether every id is its own key already, so that a miss need not build the loose index."""
        joined = "\n" + "\n".join(self.exact)
        digits = joined.replace("\n", "")
        return digits.isascii() and digits.isdigit() and joined.count("\n0") == ("0" in self.exact)

    def find(self, value: str) -> int | None:
        """The item's position, DROPPED for an item that is no longer scored, or None."""
        position = self.exact.get(value)
        if position is not None:
            return position
        key = _key(value)
        if self._plain:
            whole = isinstance(key, Decimal) and key == key.to_integral_value()
            return self.exact.get(str(int(key))) if whole else None
        spelled = trim(value) if trim(value) in self.exact else self._loose.get(key)
        return None if spelled is None else self.exact[spelled]
