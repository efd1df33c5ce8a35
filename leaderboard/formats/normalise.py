"""Keys under which differently spelled ids and labels are the same."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import TypeVar

_NUMBER = re.compile(r"[+-]?(?:\d{1,40}(?:[.,]\d{0,40})?|\.\d{1,40})(?:[eE][+-]?\d{1,3})?")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_INVISIBLE = dict.fromkeys([0xFEFF, 0x200B])

Key = TypeVar("Key", bound=Hashable)


def trim(value: str) -> str:
    return value.strip() if value.isascii() else value.translate(_INVISIBLE).strip()


def fold(value: str) -> str:
    """The same for spellings that differ in case, Unicode form, or `_`, `-` and space between words."""
    return "-".join(unicodedata.normalize("NFKC", trim(value)).casefold().replace("_", "-").split())


def number(value: str) -> Decimal | None:
    """The exact value of 7, 007, 7.0, 7,0 or 7e+00."""
    value = value.strip()
    return Decimal(value.replace(",", ".")) if _NUMBER.fullmatch(value) else None


def is_fraction(value: str) -> bool:
    parsed = number(value)
    return parsed is not None and parsed != parsed.to_integral_value()


def unambiguous(values: Iterable[str], key: Callable[[str], Key | None]) -> dict[Key, str | None]:
    """Each value under its key; None under a key that several share."""
    found: dict[Key, str | None] = {}
    for value in values:
        if (under := key(value)) is not None:
            found[under] = None if under in found else value
    return found


def storable(text: str) -> bool:
    """A database takes neither NUL nor half of a surrogate pair."""
    return not _UNSTORABLE.search(text)
