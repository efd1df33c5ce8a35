"""A metric's options: each is declared once, and parsing, help and signatures follow from that."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from scoring.errors import suggestion

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Option:
    """`default` is spelled as in a spec; None means that the metric works it out. `parse` raises ValueError."""

    name: str
    default: str | None
    help: str
    parse: Callable[[str], Any] = field(default=str, repr=False, compare=False)

    @staticmethod
    def flag(name: str, help: str) -> "Option":
        """An option that is true or false, and false by default."""
        return Option(name, "false", help, _flag)


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError("it must be true or false")
    return _FLAGS[text.lower()]


def integer(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ValueError(f"it must be a whole number from {low} to {high}")
        return int(text)

    return parse


def number(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise ValueError(f"it must be a number from {low:g} to {high:g}")
        return value

    return parse


def choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f'there is no "{text}"{suggestion(text, choices)}')
        return text

    return parse


def several(text: str) -> tuple[str, ...]:
    """The distinct parts of `a+b+c`."""
    parts = [part.strip() for part in text.split("+")]
    if not all(parts):
        raise ValueError("it must be names joined by +, as in a+b")
    return tuple(dict.fromkeys(parts))


def spelled(value: object) -> str:
    """A parsed value as a spec would have it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return "+".join(map(spelled, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
