"""Prometheus metrics. Every label comes from a route or a version, never from a client."""

import os
from collections.abc import Callable
from functools import cache

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from loanmark.scoring.policy import DECISIONS
from loanmark.scoring.version import Scores, Version

DURATION_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """One worker's counters.

    Each is held as a cached function from label values to their series, because finding a series
    costs more than counting in it.
    """

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        durations = Histogram(
            "loanmark_request_duration_seconds",
            "Time to answer.",
            labelnames=["method", "route"],
            registry=self._registry,
            buckets=DURATION_BUCKETS,
        )
        self._durations = cache(durations.labels)
        self._requests = self._counter("requests", "Requests.", ["method", "route", "status"])
        self._predictions = self._counter("predictions", "Rows predicted.", ["model", "version"])
        self._decisions = self._counter(
            "decisions", "Decisions given.", ["model", "version", "decision"]
        )
        self._recorded = self._counter(
            "recorded", "Decisions stored.", ["model", "version", "decision"]
        )
        self._flagged_inputs = self._counter(
            "flagged_inputs", "Values flagged.", ["model", "version", "feature"]
        )

    def _counter(self, name: str, description: str, labels: list[str]) -> Callable[..., Counter]:
        counter = Counter(f"loanmark_{name}", description, labels, registry=self._registry)
        return cache(counter.labels)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._durations(method, route).observe(seconds)

    def count_scores(self, model: str, version: Version, scores: Scores) -> None:
        """Count a batch's predictions, its decisions if it has any, and its flagged values."""
        name = version.name
        self._predictions(model, name).inc(len(scores.predicted))
        if scores.decisions is not None:
            for decision, count in zip(DECISIONS, np.bincount(scores.decisions).tolist()):
                if count:
                    self._decisions(model, name, decision).inc(count)
        if np.count_nonzero(scores.flagged):
            for feature, count in zip(version.terms.names, scores.flags.sum(axis=1).tolist()):
                if count:
                    self._flagged_inputs(model, name, feature).inc(count)

    def count_recorded(self, model: str, version: str, decision: str) -> None:
        self._recorded(model, version, decision).inc()

    def render(self) -> bytes:
        """Return the metrics in Prometheus's text format, added up across the workers."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        all_workers = CollectorRegistry()
        MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(all_workers)
