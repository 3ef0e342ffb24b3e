"""Which of a session's frames are analysed: about ten a second, whatever the camera's rate."""

from collections.abc import Iterable

_TICK_MS = 100.0
_SLACK_MS = 20.0


class Sampler:
    def __init__(self) -> None:
        self._next_ms: float | None = None

    def wants(self, time_ms: float) -> bool:
        return self._next_ms is None or time_ms >= self._next_ms - _SLACK_MS

    def take(self, time_ms: float) -> None:
        tick_ms = time_ms if self._next_ms is None else self._next_ms
        self._next_ms = tick_ms + ((time_ms + _SLACK_MS - tick_ms) // _TICK_MS + 1) * _TICK_MS


def sampled(times_ms: Iterable[float]) -> list[float]:
    """Those of a recording's frame times that a session will analyse."""
    sampler, taken = Sampler(), []
    for time_ms in filter(sampler.wants, times_ms):
        sampler.take(time_ms)
        taken.append(time_ms)
    return taken
