"""`/metrics`, and the count and the log of requests."""

import logging
import time
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http import HTTPMethod
from typing import get_args, override

from fastapi import FastAPI, Response
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard import limits
from benchyard.errors import Forbidden, Unavailable
from benchyard.messages import STATUSES
from benchyard.models.alert import AlertState
from benchyard.models.device import DeviceState
from benchyard.models.job import JobState
from benchyard.orchestrator.access.grant import current
from benchyard.orchestrator.yard import Yard

_log = logging.getLogger(__name__)
_BUCKET_SECONDS = (0.01, 0.05, 0.25, 1, 5, 30)


def add_metrics(app: FastAPI, yard: Yard) -> None:
    """Call it after the other middleware is added, so that refused requests count too."""
    registry = CollectorRegistry()
    registry.register(_FromTheDatabase(yard))
    labels = ("process", "method", "route", "status")
    text = "Until the answer begins."
    seconds = Histogram(
        "benchyard_request_seconds", text, labels, registry=registry, buckets=_BUCKET_SECONDS
    )
    app.add_middleware(_Timed, seconds=seconds)

    @app.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        current().require("read")
        if current().projects:
            raise Forbidden("the metrics are of all projects, and this token is for some")
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _FromTheDatabase(Collector):
    """Read at each scrape. All are gauges, since jobs can be deleted."""

    def __init__(self, yard: Yard) -> None:
        self._yard = yard

    @override
    def collect(self) -> Iterator[Metric]:
        families: list[Metric] = []
        with suppress(Unavailable):
            families = list(self._read())
        yield _gauge("database_up", "Whether the database answers.", bool(families))
        yield from families

    def _read(self) -> Iterator[Metric]:
        tally = self._yard.store.vitals.tally()
        yield _gauge("dispatchers", "Services that hold the dispatcher's lease.", tally.dispatchers)
        yield _gauge("queued_trials", "Trials without a result.", tally.queued_trials)
        yield _gauge("queue_limit", "BENCHYARD_QUEUE_LIMIT.", self._yard.admission.most_trials)
        wait = tally.longest_wait_seconds
        yield _gauge("longest_wait_seconds", "The age of the oldest job not started.", wait)
        yield _gauge("undelivered_notices", "Notices yet to be sent.", tally.undelivered_notices)
        yield _counts("jobs", "state", get_args(JobState), tally.jobs)
        yield _counts("results", "status", STATUSES, tally.results)
        yield _counts("alerts", "state", get_args(AlertState), tally.alerts)
        yield _counts("firings", "state", ("started", "failed", "missed", "skipped"), tally.firings)

        devices = self._yard.store.devices.in_service(limits.EVERYTHING, 0)
        found = Counter((x.kind, x.state) for x in devices)
        family = GaugeMetricFamily("benchyard_devices", "Devices.", labels=["kind", "state"])
        for kind in sorted({x.kind for x in devices}):
            for state in get_args(DeviceState):
                family.add_metric([kind, state], found[kind, state])
        yield family


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"benchyard_{name}", text, float(value))


def _counts(name: str, label: str, values: Iterable[str], counts: Counter[str]) -> Metric:
    family = GaugeMetricFamily(f"benchyard_{name}", f"Stored {name}.", labels=[label])
    for value in values:
        family.add_metric([value], counts[value])
    return family


class _Timed:
    def __init__(self, app: ASGIApp, seconds: Histogram) -> None:
        self._app, self._seconds = app, seconds
        # Behind one address, two processes' counts would look like one that keeps being reset.
        self._process = uuid.uuid4().hex[:8]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, is_answered = time.monotonic(), False

        async def watched(message: Message) -> None:
            nonlocal is_answered
            if message["type"] == "http.response.start":
                is_answered = True
                self._note(scope, message["status"], time.monotonic() - started)
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception:
            if scope["type"] == "http" and not is_answered:
                self._note(scope, 500, time.monotonic() - started)
            raise

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from a fixed set, or any stranger could add series.
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "name", "none")
        self._seconds.labels(self._process, method, route, status).observe(seconds)
        # Without the query: a sign-in link has the token there.
        facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        _log.debug("%s %r %d", method, scope["path"], status, extra=facts)
