"""JSON that is too large for memory, a value at a time.

The libraries for this refuse NaN, which both harnesses write. So Python's own decoder is given a moving window.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from leaderboard.reading.limits import Limits

_BLOCK = 2**20
_MARK = re.compile(r"\s*+")
_DECODER = json.JSONDecoder()


class Broken(ValueError):
    """The text is no JSON, or ends too soon."""


class JsonStream:
    def __init__(self, stream: IO[bytes], limits: Limits) -> None:
        self._stream, self._limits = io.TextIOWrapper(stream, "utf-8-sig"), limits
        self._text, self._at = "", 0

    def _more(self) -> bool:
        """The window doubles, so a large value is parsed only a few times."""
        waiting = len(self._text) - self._at
        self._limits.check("log_item_bytes", waiting)
        block = self._stream.read(max(_BLOCK, min(waiting, self._limits.log_item_bytes + 1 - waiting)))
        self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)

    def peek(self) -> str:
        """The next character that is no space. At the end there is none."""
        while True:
            self._at = _MARK.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                if may_go_on and self._more():
                    continue
                raise Broken("it ends too soon" if may_go_on else f"it is not valid JSON: {error.msg}") from None
            # A number at the window's end may have more digits.
            is_cut = isinstance(value, int | float) and end > len(self._text) - 40
            length = end - self._at
            if not (is_cut and self._more()):
                self._at += length
                return value

    def values(self) -> Iterator[Any]:
        """Those of JSON Lines, or of one list."""
        if self.peek() == "[":
            yield from (self.value() for _ in self.elements())
        while self.peek():
            yield self.value()

    def elements(self) -> Iterator[None]:
        """Stops before each of a list's values, which the caller then takes. A null is an empty list."""
        return self._parts("[", "]")

    def keys(self) -> Iterator[str]:
        """The same for an object."""
        for _ in self._parts("{", "}"):
            key = self.value()
            self._take(":")
            yield key

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        if self.peek() == "n":
            self.value()
            return
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            raise Broken(f"it is not valid JSON: {found} stands for {mark}" if found else "it ends too soon")
        self._at += 1
