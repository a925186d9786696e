"""Prometheus metrics. Every label comes from a route or a version, never from a client."""

import collections
import os
from collections.abc import Callable, Sequence
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from loanmark.scoring.answers import Answer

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

    def count_answers(self, model: str, version: str, answers: Sequence[Answer]) -> None:
        """Count a batch's predictions, its decisions if it has any, and its flagged values."""
        self._predictions(model, version).inc(len(answers))
        if answers[0]["decision"]:
            decision_counts = collections.Counter([answer["decision"] for answer in answers])
            for decision, count in decision_counts.items():
                self._decisions(model, version, decision).inc(count)
        for answer in answers:
            for warning in answer["warnings"]:
                self._flagged_inputs(model, version, warning["feature"]).inc()

    def count_recorded(self, model: str, version: str, decision: str) -> None:
        self._recorded(model, version, decision).inc()

    def render(self) -> bytes:
        """Return the metrics in Prometheus's text format, added up across the workers."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        all_workers = CollectorRegistry()
        MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(all_workers)
