"""Metrics and logs. They name the route's pattern, never its path, query, body or the caller's address."""

import json
import logging
import os
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from whyrec.service.freshness import Freshness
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

    def as_text(self, fresh: Freshness) -> bytes:
        counted = self._registry
        if SHARED_METRICS in os.environ:
            counted = CollectorRegistry()
            multiprocess.MultiProcessCollector(counted)  # type: ignore[no-untyped-call]
        return generate_latest(counted) + generate_latest(_FreshnessGauges(fresh))


class _FreshnessGauges(Collector):
    """Read when they are asked for, and so the same from every worker."""

    def __init__(self, fresh: Freshness) -> None:
        self._fresh = fresh

    def collect(self) -> Iterator[GaugeMetricFamily]:
        fresh, last = self._fresh, self._fresh.last_refresh
        yield GaugeMetricFamily("whyrec_model_version", "The number of the model's version.", fresh.version)
        yield GaugeMetricFamily("whyrec_refreshing", "Whether a refresh is running.", fresh.refreshing)
        if fresh.data_age_seconds is not None:
            yield GaugeMetricFamily("whyrec_data_age_seconds", "Since the latest event.", fresh.data_age_seconds)
        if last:
            yield GaugeMetricFamily("whyrec_last_refresh_timestamp_seconds", "When it ended.", last.time.timestamp())
            failed = GaugeMetricFamily("whyrec_last_refresh_failed", "1 if so.", labels=["status", "cause"])
            failed.add_metric([last.status, last.cause or ""], last.cause is not None)
            yield failed
