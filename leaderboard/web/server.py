"""Run the app under waitress: a body that cannot be kept still gets an answer, and stopping drops no request."""

import io
import logging
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask, request
from waitress import wasyncore
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from leaderboard.settings import settings

log = logging.getLogger(__name__)

# Uploads that wait for their turn each hold a thread, and readers must still find one.
_THREADS = 128
_GRACE_SECONDS = 20
_BOARD_TEMPLATES = ("base", "board", "_parts", "_menu")


class _LostBody(io.BytesIO):
    error: OSError | None = None


class _Body(OverflowableBuffer):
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


def _refuse_lost_body() -> None:
    """One that was too large needs nothing here: Flask refuses it by its length."""
    if isinstance(body := request.environ["wsgi.input"], _LostBody) and body.error:
        raise body.error


def _channel(largest: int) -> type[HTTPChannel]:
    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None:
                self.body_rcv.buf = _Body(self.adj.inbuf_overflow, largest, self.content_length)

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel


def _proxy_settings() -> dict[str, Any]:
    if not (proxy := settings().trusted_proxy):
        return {}
    return {
        "trusted_proxy": proxy,
        "trusted_proxy_count": settings().proxy_count,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto x-forwarded-host",
    }


def run(app: Flask, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Serve until SIGTERM or Ctrl-C, then answer the requests that have begun. A second signal ends that wait."""
    sockets: dict[int, Any] = {}
    app.before_request_funcs[None].insert(1, _refuse_lost_body)  # once the request has its id, before its body is read
    server: Any = create_server(
        app,
        map=sockets,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=800,
        recv_bytes=2**18,
        max_request_body_size=2**40,
        # Replies wait in memory, so that a backup can still be taken from a full disk.
        outbuf_high_watermark=4 * 2**20,
        outbuf_overflow=2**40,
        **_proxy_settings(),
    )
    server.channel_class = _channel(app.config["MAX_CONTENT_LENGTH"])
    # A request gives up the interpreter at every query, and by default then waits 5 ms for each busy thread.
    sys.setswitchinterval(0.001)
    # After a restart every reader arrives at once, and each would otherwise compile the board's page for itself.
    for name in app.jinja_env.list_templates(filter_func=lambda name: any(part in name for part in _BOARD_TEMPLATES)):
        app.jinja_env.get_template(name)
    signals: list[int] = []

    def stop(number: int, frame: object) -> None:
        signals.append(number)
        server.pull_trigger()

    def busy() -> bool:
        return any(each.request or each.requests or each.total_outbufs_len for each in server.active_channels.values())

    handlers = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        ready()
        while not signals:
            wasyncore.poll2(1, sockets)
        wasyncore.dispatcher.close(server)
        log.info("stopping")
        deadline = time.monotonic() + _GRACE_SECONDS
        wasyncore.poll2(0, sockets)
        while busy() and len(signals) == 1 and time.monotonic() < deadline:
            wasyncore.poll2(0.1, sockets)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        server.task_dispatcher.shutdown()
        wasyncore.close_all(sockets)
