"""Run the app under waitress, so that no request waits for a thread or a connection, and stopping drops none."""

import ctypes
import gc
import logging
import platform
import queue
import select
import signal
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, cast

from flask import Flask
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.task import WSGITask

from leaderboard import open_files, times
from leaderboard.settings import settings
from leaderboard.web.proxies import Proxies
from leaderboard.web.request_body import Body, refuse_lost_body
from leaderboard.web.upload_turns import ARRIVED

log = logging.getLogger(__name__)
MOST_CONNECTIONS = 2000
_GRACE_SECONDS = 20
_M_ARENA_MAX = -8  # from glibc's malloc.h
_BOARD_TEMPLATES = ("base", "board", "_parts", "_menu")


def share_memory_among_threads() -> None:
    """Otherwise glibc gives threads heaps of their own, and each keeps the room of the largest upload that it has read.

    Call it before any thread starts.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _channel(largest: int, proxies: Proxies) -> type[HTTPChannel]:
    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None:
                self.body_rcv.buf = Body(self.adj.inbuf_overflow, largest, self.content_length)

        def received(self, data: bytes) -> int:
            self.arrived = times.now()
            return super().received(data)

    class Task(WSGITask):
        def get_environment(self) -> Any:
            environment = super().get_environment()
            environment[ARRIVED] = cast(Parser, self.request).arrived
            for name in [name for name in environment if name.startswith("HTTP_X_FORWARDED_")]:
                if not proxies.may_send(name.removeprefix("HTTP_"), environment["REMOTE_ADDR"]):
                    del environment[name]
            return environment

    class Channel(HTTPChannel):
        parser_class, task_class = Parser, Task

    return Channel


class _ThreadForEach:
    """Replaces waitress's pool. An upload holds its thread while it waits, so in a pool readers would wait too."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[HTTPChannel] = queue.SimpleQueue()
        self.add_task = self._waiting.put
        threading.Thread(target=self._start_each, daemon=True).start()

    def _start_each(self) -> None:
        """Starting a thread means waiting for it, which the loop that receives must never do."""
        while True:
            threading.Thread(target=self._waiting.get().service, daemon=True).start()


def _connection_limit() -> int:
    """A connection needs a file descriptor, and a second one for a large body."""
    if sys.platform == "win32":
        return 500  # all that select() takes there
    return max(64, (open_files.allow(2 * MOST_CONNECTIONS + 256) - 256) // 2)


def _make_room(server: Any, limit: int) -> None:
    """Near the limit, close the longest silent connections of the addresses that have the most."""
    if (excess := len(server.active_channels) - limit * 9 // 10) > 0:
        idle = [each for each in server.active_channels.values() if not each.requests]
        held = Counter(each.addr[0] for each in idle)
        for channel in sorted(idle, key=lambda each: (-held[each.addr[0]], each.last_activity))[: excess + limit // 50]:
            channel.handle_close()


def _accept_all(server: Any, limit: int) -> None:
    """Waitress takes one new connection in each round over all the open ones."""
    while len(server.active_channels) < limit:
        before = len(server.active_channels)
        server.handle_accept()
        if len(server.active_channels) == before:
            return


def _proxy_settings() -> dict[str, Any]:
    """Waitress knows only one exact address, so it trusts all, and `Proxies` decides whose headers reach it."""
    return {
        "trusted_proxy": "*",
        "trusted_proxy_count": settings().proxy_count,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto x-forwarded-host",
    }


def run(app: Flask, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Serve until SIGTERM or Ctrl-C, then answer the requests that have begun. A second signal ends that wait."""
    sockets: dict[int, Any] = {}
    limit, threads = _connection_limit(), _ThreadForEach()
    poll = wasyncore.poll2 if hasattr(select, "poll") else wasyncore.poll
    app.before_request_funcs[None].insert(1, refuse_lost_body)  # once the request has its id, before its body is read
    server: Any = create_server(
        app,
        map=sockets,
        sockets=[listener],
        _dispatcher=threads,  # type: ignore[arg-type]
        connection_limit=limit,
        recv_bytes=2**18,
        max_request_body_size=2**40,
        # Replies wait in memory, so that a backup can still be taken from a full disk.
        outbuf_high_watermark=2**20,
        outbuf_overflow=2**40,
        **_proxy_settings(),
    )
    server.channel_class = _channel(app.config["MAX_CONTENT_LENGTH"], Proxies(settings().trusted_proxy))
    # A request gives up the interpreter at every query, and by default then waits 5 ms for each busy thread.
    sys.setswitchinterval(0.001)
    # After a restart every reader arrives at once, and each would otherwise compile the board's page for itself.
    for name in app.jinja_env.list_templates(filter_func=lambda name: any(part in name for part in _BOARD_TEMPLATES)):
        app.jinja_env.get_template(name)
    gc.freeze()  # the modules stay for good, and searching them for garbage would stall every thread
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
            poll(1, sockets)
            _accept_all(server, limit)
            _make_room(server, limit)
        wasyncore.dispatcher.close(server)
        log.info("stopping")
        deadline = time.monotonic() + _GRACE_SECONDS
        poll(0, sockets)
        while busy() and len(signals) == 1 and time.monotonic() < deadline:
            poll(0.1, sockets)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        wasyncore.close_all(sockets)
