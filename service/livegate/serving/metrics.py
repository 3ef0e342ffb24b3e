"""Prometheus metrics. Every label takes its values from a fixed set."""

from collections.abc import Callable

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
)

from livegate.inference.observer import Observer
from livegate.liveness.result import Result

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_SCORES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_BATCH_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)


class Metrics(Observer):
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.model = Info("livegate_model", "The bundle in use.", registry=self.registry)
        self.dropped_frames = self._counter("dropped_frames", "Stale frames of live streams.")
        self._requests = self._counter("requests", "Calls, by outcome.", "interface", "code")
        self._verdicts = self._counter("verdicts", "Results.", "verdict", "kind")
        self._reasons = self._counter("reasons", "Reasons in results.", "reason")
        self._durations = self._histogram("request_seconds", "Calls.", _SECONDS, "interface")
        self._stages = self._histogram("stage_seconds", "Stages of the work.", _SECONDS, "stage")
        self._scores = self._histogram("score", "Probabilities of live.", _SCORES)
        self._batches = self._histogram("batch_size", "Model calls.", _BATCH_SIZES, "model")

    def gauge(self, name: str, text: str, read: Callable[[], float]) -> None:
        Gauge(f"livegate_{name}", text, registry=self.registry).set_function(read)

    def stage(self, name: str, seconds: float) -> None:
        self._stages.labels(name).observe(seconds)

    def batch(self, model: str, size: int) -> None:
        self._batches.labels(model).observe(size)

    def call(self, interface: str, code: str, seconds: float) -> None:
        self._requests.labels(interface, code).inc()
        self._durations.labels(interface).observe(seconds)

    def result(self, result: Result) -> None:
        self._verdicts.labels(result.verdict, result.media.kind).inc()
        for reason in result.reasons:
            self._reasons.labels(reason.code.value).inc()
        if result.score is not None:
            self._scores.observe(result.score)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"livegate_{name}", text, labels, registry=self.registry)

    def _histogram(
        self, name: str, text: str, buckets: tuple[float, ...], *labels: str
    ) -> Histogram:
        return Histogram(f"livegate_{name}", text, labels, registry=self.registry, buckets=buckets)
