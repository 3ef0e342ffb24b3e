"""Runs the models on one track's frames, a crop at a time."""

from collections import deque
from dataclasses import replace

from livegate.inference.frame import FrameScore, Look
from livegate.inference.temporal import TemporalScore
from livegate.liveness.capture import Capture
from livegate.liveness.evidence import Evidence, Reading
from livegate.liveness.models import Models
from livegate.vision.geometry import Pixels

# A reading lends its crops to the next for this long, if the evidence is this far from even.
_LENDS_MS, _LENDS_LOG_ODDS = 600, 1.0


class Reader:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._window: deque[tuple[float, Pixels]] = deque()
        self._last: Reading | None = None

    @property
    def busy(self) -> bool:
        """Whether the last reading needs another crop."""
        return self._last is not None and not self._last.frame.final

    def keep(self, time_ms: float, pixels: Pixels) -> None:
        """Hold a frame for as long as EulerNet's window can reach it."""
        if temporal := self._models.temporal:
            self._window.append((time_ms, pixels))
            reach_ms = (temporal.spec.window_frames - 0.5) * temporal.spec.spacing_ms
            while self._window[0][0] < time_ms - reach_ms:
                self._window.popleft()

    def begin(self, time_ms: float, capture: Capture, so_far: Evidence | None) -> Reading:
        frame = self._refine(capture, self._lent(time_ms, capture, so_far))
        self._last = Reading(time_ms, capture, frame, self._score_window(time_ms, capture))
        return self._last

    def advance(self) -> Reading:
        """The last reading, with one more crop."""
        last = self._last
        assert last
        self._last = replace(last, frame=self._refine(last.capture, last.frame.looks))
        return self._last

    def _refine(self, capture: Capture, looks: dict[int, Look]) -> FrameScore:
        with self._models.observer.timing("frame"):
            return self._models.frame.refine(capture.pixels, capture.face.box, looks)

    def _lent(self, time_ms: float, capture: Capture, so_far: Evidence | None) -> dict[int, Look]:
        """The last reading's crops that may stand in this one. A close call gets new ones."""
        last = self._last
        if last is None or last.capture.faults != capture.faults:
            return {}
        clear = abs((so_far or last.frame).log_odds) >= _LENDS_LOG_ODDS
        return last.frame.all_but_oldest if clear and time_ms - last.time_ms <= _LENDS_MS else {}

    def _score_window(self, end_ms: float, capture: Capture) -> TemporalScore | None:
        """EulerNet's answer, unless the window would repeat more than one frame."""
        temporal = self._models.temporal
        if temporal is None:
            return None
        spec, held = temporal.spec, self._window
        wanted = [end_ms - back * spec.spacing_ms for back in range(spec.window_frames)][::-1]
        nearest = [min(held, key=lambda frame: abs(frame[0] - time_ms)) for time_ms in wanted]
        if len({time_ms for time_ms, _ in nearest}) < spec.window_frames - 1:
            return None
        with self._models.observer.timing("temporal"):
            return temporal.score([pixels for _, pixels in nearest], capture.face.box)
