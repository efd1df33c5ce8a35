"""Finding a task's items by id, however a spreadsheet has respelled it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leaderboard.formats.normalise import number, trim, unambiguous
from leaderboard.formats.packed import Packed

UNKNOWN = -1
DROPPED = -2
_MANY = 2000


def are_distinct(ids: Sequence[str]) -> bool:
    return (isinstance(ids, Packed) and ids.has_distinct_keys) or len(set(ids)) == len(ids)


def _key(value: str) -> Decimal | str:
    value = trim(value)
    parsed = number(value)
    return unicodedata.normalize("NFC", " ".join(value.split())) if parsed is None else parsed


class IdIndex:
    def __init__(self, ids: Sequence[str], dropped: Mapping[str, int]) -> None:
        self._ids = ids
        self._dropped = dropped
        # A dict is slow to build, and then the quicker for one value at a time.
        self._prefers_dict = False

    def find(self, value: str) -> int | None:
        """The item's position, DROPPED for an item that is no longer scored, or None."""
        for spelled in dict.fromkeys((value, trim(value))):
            if (position := self._exactly(spelled)) is not None:
                return position
        key = _key(value)
        if isinstance(key, str):
            return self._exactly(key if self._are_words else self._loose.get(key))
        if self._are_integers:
            return self._exactly(str(int(key))) if key == key.to_integral_value() else None
        return self._exactly(self._loose.get(key)) if self._has_numbers else None

    def find_all(self, values: Sequence[str]) -> tuple[NDArray[np.intp], int | None]:
        """(values,): each one's position, UNKNOWN or DROPPED. Also the first row whose id is spelled another way."""
        if self._packed and (packed := Packed.of(values)):
            positions = self._packed.positions(packed)
        else:
            positions = np.array([self._exact.get(value, UNKNOWN) for value in values], np.intp)
        misses = np.flatnonzero(positions == UNKNOWN)
        if not len(misses):
            return positions, None
        strings = list(values)
        if len(misses) > _MANY:
            # That many ids which match in no spelling are another test set's, and the file is refused whatever follows.
            if all(self.find(strings[row]) is None for row in misses[:: len(misses) // _MANY].tolist()):
                return positions, None
            self._prefers_dict = True
        found = (self.find(strings[row]) for row in misses.tolist())
        positions[misses] = [UNKNOWN if position is None else position for position in found]
        respelled = misses[positions[misses] >= 0]
        return positions, int(respelled[0]) if len(respelled) else None

    def _exactly(self, value: str | None) -> int | None:
        if value is None:
            return None
        if value in self._dropped:
            return DROPPED
        return self._packed.position(value) if self._packed and not self._prefers_dict else self._exact.get(value)

    @cached_property
    def _packed(self) -> Packed | None:
        packed = Packed.of(self._ids)
        return packed if packed and packed.has_distinct_keys else None

    @cached_property
    def _exact(self) -> dict[str, int]:
        return dict(zip(self._ids, range(len(self._ids)), strict=True))

    @cached_property
    def _loose(self) -> dict[Decimal | str, str | None]:
        return unambiguous([*self._ids, *self._dropped], _key)

    # Most ids are their own keys. These tell when, so that a miss need not build the loose index.

    @cached_property
    def _joined(self) -> str:
        return "\n".join(["", *self._ids, *self._dropped])

    @cached_property
    def _are_words(self) -> bool:
        if self._packed and self._packed.is_plain and not self._dropped:
            return True
        return not re.search("[^!-~\n]", self._joined) and self._joined.count("\n") == len(self._ids) + len(
            self._dropped
        )

    @cached_property
    def _are_integers(self) -> bool:
        digits = self._joined.replace("\n", "")
        return self._are_words and digits.isdigit() and not re.search("\n0[0-9]", self._joined)

    @cached_property
    def _has_numbers(self) -> bool:
        return not self._are_words or bool(re.search(r"\n[-+.\d][-+.,\deE]*+(?![^\n])", self._joined))
