"""The logs of servers and workers: one JSON object a line, on standard error."""

import json
import logging
import os
import queue
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime

from leaderboard.settings import settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Secret links, tokens and passwords in URLs, whichever library wrote the line.
_SECRETS = re.compile(r"(?<=/links/)[^\s\"'\\]+|(?<=\blb_)[\w-]{20,}|(?<=://)[^\s/\"']*:[^\s/\"']*(?=@)")
_CHATTY = ("alembic", "celery.app.trace", "celery.worker.strategy", "httpx")


def line(record: logging.LogRecord) -> str:
    """Details go in as `extra={"fields": {...}}`."""
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage(),
        "request_id": request_id.get(),
        **getattr(record, "fields", {}),
        "exception": record.exc_info and logging.Formatter().formatException(record.exc_info),
    }
    known = {name: value for name, value in entry.items() if value is not None}
    return json.dumps({name: _SECRETS.sub("***", v) if isinstance(v, str) else v for name, v in known.items()})


class _Handler(logging.Handler):
    """Writes from its own thread, and drops lines rather than let a stuck reader of the log stop the site."""

    def __init__(self) -> None:
        super().__init__()
        self._begin()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._begin)  # Celery's pool forks, and threads do not come along

    def _begin(self) -> None:
        self._lines: queue.Queue[bytes] = queue.Queue(10_000)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._lines.put_nowait(f"{line(record)}\n".encode())
        except queue.Full:
            pass
        except Exception:
            self.handleError(record)

    def _write(self) -> None:
        while text := self._lines.get():
            with suppress(OSError):
                while text:
                    text = text[os.write(2, text) :]

    def finish(self) -> None:
        with suppress(queue.Full):
            self._lines.put(b"", timeout=1)
        self._writer.join(2)


@contextmanager
def structured() -> Iterator[None]:
    root, handler = logging.getLogger(), _Handler()
    before = root.level
    root.addHandler(handler)
    root.setLevel(settings().log_level.upper())
    for name in _CHATTY:
        logging.getLogger(name).setLevel(max(root.level, logging.WARNING))
    try:
        yield
    finally:
        root.removeHandler(handler)
        root.setLevel(before)
        handler.finish()
