"""Give up on a PostgreSQL server that keeps its connections open and answers nothing, as a frozen one does.

No time limit could tell that from a long statement. So when one takes long, another connection asks a trivial question.
"""

import os
import socket
import threading
import time
import weakref
from contextlib import suppress
from typing import Any

import psycopg

PATIENCE_SECONDS = 2.0


class _Watched(psycopg.Connection[Any]):
    watchdog: "Watchdog | None" = None
    used_at = 0.0

    def wait(self, *arguments: Any, **options: Any) -> Any:
        if self.watchdog:
            self.watchdog.waiting[self] = time.monotonic()
        try:
            return super().wait(*arguments, **options)
        finally:
            self.used_at = time.monotonic()
            if self.watchdog:
                self.watchdog.waiting.pop(self, None)

    def require_open(self) -> None:
        """Raises if the server has ended this idle connection. The first read takes its last words, if it said any."""
        self.pgconn.consume_input()
        self.pgconn.consume_input()

    def cut(self) -> None:
        with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(self.fileno())) as same:
            same.shutdown(socket.SHUT_RDWR)


class Watchdog:
    def __init__(self) -> None:
        self.waiting: dict[_Watched, float] = {}
        self.frozen = False
        self._address: Any = None
        self._watching_in = 0

    def require_answering(self) -> None:
        if self.frozen:
            raise psycopg.OperationalError("PostgreSQL does not answer")

    def connect(self, *arguments: Any, **options: Any) -> _Watched:
        self.require_answering()
        connection = _Watched.connect(*arguments, **options)
        connection.watchdog, connection.used_at, self._address = self, time.monotonic(), (arguments, options)
        if self._watching_in != os.getpid():
            self._watching_in = os.getpid()
            threading.Thread(target=_watch, args=(weakref.ref(self),), daemon=True).start()
        return connection

    def _answers(self) -> bool:
        """Even a refusal is an answer."""
        opened: list[_Watched] = []

        def ask() -> None:
            with suppress(psycopg.Error), _Watched.connect(*self._address[0], **self._address[1]) as connection:
                opened.append(connection)
                connection.execute("SELECT 1")

        (asking := threading.Thread(target=ask, daemon=True)).start()
        asking.join(2 * PATIENCE_SECONDS)
        if not asking.is_alive():
            return True
        for connection in opened:
            connection.cut()
        return False

    def look(self) -> None:
        if self.frozen or any(time.monotonic() - since > PATIENCE_SECONDS for since in list(self.waiting.values())):
            self.frozen = not self._answers()
            for connection in list(self.waiting) if self.frozen else ():
                connection.cut()


def _watch(held: "weakref.ref[Watchdog]") -> None:
    while watchdog := held():
        watchdog.look()
        del watchdog
        time.sleep(PATIENCE_SECONDS / 4)
