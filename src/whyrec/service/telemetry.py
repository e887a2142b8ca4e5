"""Metrics and logs. They name the route's pattern, never its path, query, body or the caller's address."""

import json
import logging
import os
import traceback
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from whyrec.service.store_errors import StoreDownError

SHARED_METRICS = "PROMETHEUS_MULTIPROC_DIR"  # prometheus_client reads it when it is imported
_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
logger = logging.getLogger("whyrec.service")


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    if logger.isEnabledFor(level):
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        logger.log(level, json.dumps({"time": time, "event": event, **fields}))


def log_fault(error: Exception, request: str) -> None:
    """Without the error's message, which may quote the request."""
    frames = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
    log("fault", logging.ERROR, request=request, error=type(error).__name__, frames=frames)


def log_store_fault(error: StoreDownError) -> None:
    log("store_failed", logging.ERROR, cause=error.cause)


class Metrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self._requests = Counter("whyrec_requests", "Requests answered.", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "whyrec_request_seconds", "Time to answer.", ["route"], registry=own, buckets=_BUCKETS
        )

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def as_text(self) -> bytes:
        if SHARED_METRICS not in os.environ:
            return generate_latest(self._registry)
        every_worker = CollectorRegistry()
        multiprocess.MultiProcessCollector(every_worker)  # type: ignore[no-untyped-call]
        return generate_latest(every_worker)
