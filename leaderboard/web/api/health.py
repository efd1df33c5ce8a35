"""Routes for whoever runs the site."""

import tempfile
from collections.abc import Iterator

from apiflask import APIBlueprint
from flask import Response, current_app
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from leaderboard.notices import outbox
from leaderboard.web import request_log
from leaderboard.web.context import site, viewer
from leaderboard.worker import queue_metrics

routes = APIBlueprint("health", __name__, tag="Operations")


class _Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from queue_metrics.metrics(site())
        waiting = GaugeMetricFamily("leaderboard_notices_waiting", "Notices not yet sent.", labels=["channel"])
        with site().database.read() as connection:
            for channel, notices in outbox.counts(connection).items():
                waiting.add_metric([channel], notices)
        yield waiting
        yield from request_log.durations().collect()


@routes.get("/healthz")
def healthz() -> dict[str, str]:
    """Whether the server can read and write: its database, and the temporary files in which uploads arrive."""
    current_app.extensions["health"].check()
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(b"\0")
    return {"status": "ok"}


@routes.get("/metrics")
def metrics() -> Response:
    """Queue depth, the oldest job, and scoring and request times, for Prometheus."""
    return Response(generate_latest(_Everything()), content_type="text/plain; version=0.0.4; charset=utf-8")


@routes.get("/api/v1/backup")
def backup() -> Response:
    """The whole site as of one moment, gold and password hashes included, for `leaderboard restore` (admins)."""
    viewer().require_admin()
    # Imported late: Arrow is large, and most servers are never asked.
    from leaderboard.db import backups

    headers = {"Content-Disposition": "attachment; filename=leaderboard-backup.zip"}
    return Response(backups.dump(site().database), mimetype="application/zip", headers=headers)
