"""A request's body as waitress receives it. One that cannot be kept still gets an answer."""

import io
from contextlib import suppress
from typing import Any

from flask import request
from waitress.buffers import OverflowableBuffer


class _LostBody(io.BytesIO):
    error: OSError | None = None


class Body(OverflowableBuffer):
    """Keeps a request's body, or else only counts it, so that the app can say why it was not kept.

    Left to itself, waitress closes the connection while the client is still sending, and the client sees a reset.
    """

    def __init__(self, in_memory: int, largest: int, declared: int) -> None:
        super().__init__(in_memory)
        self._largest, self._size = largest, 0
        self._lost = _LostBody() if declared > largest else None

    def append(self, s: bytes) -> None:
        self._size += len(s)
        if self._lost:
            return
        if self._size > self._largest:
            self._lost = _LostBody()
            return
        try:
            super().append(s)
        except OSError as error:
            self._lost = _LostBody()
            self._lost.error = error

    def __len__(self) -> int:
        return self._size

    def getfile(self) -> Any:
        return self._lost or super().getfile()

    def close(self) -> None:
        with suppress(OSError):  # closing flushes, which fails again on a full disk
            super().close()


def refuse_lost_body() -> None:
    """One that was too large needs nothing here: Flask refuses it by its length."""
    if isinstance(body := request.environ["wsgi.input"], _LostBody) and body.error:
        raise body.error
