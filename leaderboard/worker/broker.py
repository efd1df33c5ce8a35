"""Celery carries word of new jobs from web processes to workers.

A message says only that a queue has work, and goes to every worker of that queue; the job rows decide who runs what.
So a message that is lost, late or repeated does no harm, and none pile up while workers are busy or away.
"""

import logging
import queue
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from leaderboard.errors import Invalid
from leaderboard.submissions.jobs import QUEUES

log = logging.getLogger(__name__)

_TASK = "leaderboard.wake"


def _channel(queue_name: str) -> str:
    return f"leaderboard.{queue_name}"


def _celery(url: str, queues: Collection[str]) -> Any:
    if urlsplit(url).scheme not in ("redis", "rediss"):
        raise Invalid("the broker URL must look like redis://:PASSWORD@HOST:6379/0")
    try:
        # Celery would import it in another thread, where the rate limiter could meet it half loaded.
        import redis  # noqa: F401
        from celery import Celery
        from kombu.common import Broadcast
    except ImportError:
        raise Invalid('a broker needs the cluster extra: run pip install ".[cluster]" in a clone') from None

    app = Celery("leaderboard", broker=url, set_as_current=False)
    app.conf.update(
        task_queues=[Broadcast(_channel(name)) for name in queues],  # type: ignore[no-untyped-call]
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5},
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=0,
    )
    return app


@contextmanager
def announcing(url: str) -> Iterator[Callable[[str], None]]:
    """Yields what announces work on a queue. It sends from another thread, so a dead broker delays no upload."""
    app = _celery(url, QUEUES)
    wanted: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def send() -> None:
        reachable, names = True, set[str | None]()
        with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
            while None not in names:
                names = {wanted.get(), *(wanted.get() for _ in range(wanted.qsize()))}
                try:
                    for name in filter(None, names):
                        # Undeclared, the exchange would be taken for a direct one, and no worker would hear.
                        fanout = app.amqp.queues[_channel(name)].exchange
                        app.send_task(_TASK, [name], queue=_channel(name), connection=connection, declare=[fanout])
                    reachable = True
                except Exception as error:
                    if reachable:
                        log.warning("the broker cannot be reached, so workers will find new jobs later: %s", error)
                    reachable = False
                    connection.collect()

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    try:
        yield wanted.put
    finally:
        wanted.put(None)
        sender.join(3)


def listen(url: str, queues: Collection[str], wake: Callable[[str], None]) -> None:
    """Run a Celery worker beside this process's pool. It holds nothing of value, so it simply ends with the process."""
    app = _celery(url, queues)
    from celery.bootsteps import StartStopStep

    class LookForWork(StartStopStep):  # type: ignore[misc]
        """Runs on every connection, for whatever was announced while there was none."""

        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, consumer: Any) -> None:
            for name in queues:
                wake(name)

    app.steps["consumer"].add(LookForWork)

    def woken(queue_name: str) -> None:
        wake(queue_name)

    app.task(name=_TASK, shared=False)(woken)
    worker = app.WorkController(
        pool_cls="solo", concurrency=1, without_gossip=True, without_mingle=True, without_heartbeat=True
    )

    def run() -> None:
        app.set_current()  # where the solo pool looks a task up
        worker.start()

    threading.Thread(target=run, daemon=True).start()
