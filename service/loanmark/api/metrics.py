"""Prometheus metrics. Every label comes from a route or a version, never from a client."""

import os
from collections import Counter as Tally
from collections.abc import Sequence
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from loanmark.scoring.answers import Answer

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"loanmark_{name}", meaning, labels, registry=registry)

        seconds = Histogram(
            "loanmark_request_duration_seconds", "Time to answer.", ("method", "route"),
            registry=registry, buckets=BUCKETS,
        )  # fmt: skip
        own = ("model", "version")
        # Finding a label's series costs more than counting in it.
        self._seconds = cache(seconds.labels)
        self._requests = cache(counter("requests", "Requests.", "method", "route", "status").labels)
        self._predictions = cache(counter("predictions", "Rows predicted.", *own).labels)
        self._decisions = cache(counter("decisions", "Decisions given.", *own, "decision").labels)
        self._recorded = cache(counter("recorded", "Decisions stored.", *own, "decision").labels)
        self._flagged = cache(counter("flagged_inputs", "Values flagged.", *own, "feature").labels)

    def request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(method, route).observe(seconds)

    def answered(self, model: str, version: str, answers: Sequence[Answer]) -> None:
        self._predictions(model, version).inc(len(answers))
        if answers[0]["decision"]:
            for decision, count in Tally([answer["decision"] for answer in answers]).items():
                self._decisions(model, version, decision).inc(count)
        for answer in answers:
            for flag in answer["warnings"]:
                self._flagged(model, version, flag["feature"]).inc()

    def recorded(self, model: str, version: str, decision: str) -> None:
        self._recorded(model, version, decision).inc()

    def text(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        multiprocess.MultiProcessCollector(workers := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(workers)
