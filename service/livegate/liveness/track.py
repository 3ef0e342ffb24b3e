"""One unbroken sight of one face: which of its frames are scored, and what they add up to."""

import math
from collections import Counter, deque
from dataclasses import replace

from livegate.inference.frame import FrameScore, Look
from livegate.inference.temporal import TemporalScore
from livegate.liveness.capture import Capture
from livegate.liveness.evidence import Evidence, Reading, weakest
from livegate.liveness.models import Models
from livegate.liveness.result import ReasonCode
from livegate.vision.geometry import Pixels
from livegate.vision.motion import DISTINCT_VIEWS, Motion

STRETCH = 4
"""Readings that are judged together. The track is as live as its weakest such stretch."""

_READING_EVERY_MS = 350
_LENDS_MS, _LENDS_LOG_ODDS = 600, 1.0
_CLEAR_ATTACK_LOG_ODDS = -3.0


def is_clear_attack(capture: Capture, log_odds: float) -> bool:
    """Whether a poor capture is an attack beyond doubt. The models cannot judge a grey one."""
    return log_odds <= _CLEAR_ATTACK_LOG_ODDS and ReasonCode.NO_COLOR not in capture.faults


class Track:
    """Its memory is bounded: a window of frames, a stretch of readings, and a few more."""

    def __init__(self, models: Models, start_ms: float) -> None:
        self._models = models
        self.start_ms = self.end_ms = start_ms
        self.best: Reading | None = None
        """The reading of a good capture that looks the most live."""
        self.unusable: Reading | None = None
        """The last reading of a poor capture that was no clear attack."""
        self._good_frames = 0
        self._faults: Counter[ReasonCode] = Counter()
        self._motion = Motion()
        self._window: deque[tuple[float, Pixels]] = deque()
        self._stretch: deque[Reading] = deque(maxlen=STRETCH)
        self._weakest_stretch: Evidence | None = None
        self._evidence: Evidence | None = None
        self._last: Reading | None = None
        self._read_ms = self._read_good_ms = -math.inf
        self._detected: tuple[float, Capture] | None = None

    def known(self, time_ms: float) -> Capture | None:
        """A capture to follow the face from, unless the models might read a frame of this time."""
        due = time_ms - self._read_good_ms >= _READING_EVERY_MS
        if due or self._good_frames < DISTINCT_VIEWS or self._detected is None:
            return None
        return self._detected[1]

    def add(self, capture: Capture, time_ms: float, moving: bool) -> None:
        """A reading's crops are scored one a frame, so that no frame keeps its caller long.

        `moving` is false for a photo, which has no motion to look for.
        """
        self.end_ms = time_ms
        if capture.detected:
            self._detected = (time_ms, capture)
        self._faults.update(capture.faults)
        self._keep_in_window(capture.pixels, time_ms)
        if not capture.faults:
            self._good_frames += 1
            if moving:
                with self._models.observer.timing("quality"):
                    self._motion.add(capture.pixels, capture.face.box)
        since_ms = time_ms - (self._read_ms if capture.faults else self._read_good_ms)
        if since_ms >= _READING_EVERY_MS:
            self.catch_up()
            self._begin_reading(time_ms, capture)
        elif self._is_reading:
            self._continue_reading()

    def catch_up(self) -> None:
        """Score the rest of the last reading's crops."""
        while self._is_reading:
            self._continue_reading()

    def finish(self) -> None:
        """Read the last detected frame too if the track is short, so that it has two readings."""
        self.catch_up()
        if self._detected and self._detected[0] > self._read_ms and len(self._stretch) < 2:
            self._begin_reading(*self._detected)
            self.catch_up()

    @property
    def readings(self) -> int:
        """How many readings count, up to a full stretch."""
        return len(self._stretch)

    @property
    def evidence(self) -> Evidence | None:
        return self._weakest_stretch or self._evidence

    @property
    def shortcomings(self) -> tuple[ReasonCode, ...]:
        """Why this track cannot yet show a live person, whatever its score."""
        if self._good_frames < DISTINCT_VIEWS:
            usual = tuple(code for code, _ in self._faults.most_common(2))
            return usual or (ReasonCode.NOT_ENOUGH_FRAMES,)
        return () if self._motion.seen else (ReasonCode.FROZEN_FRAMES,)

    def _begin_reading(self, time_ms: float, capture: Capture) -> None:
        self._read_ms = time_ms
        if not capture.faults:
            self._read_good_ms = time_ms
        frame = self._refine(capture, self._lent(time_ms, capture))
        self._take(Reading(time_ms, capture, frame, self._score_window(time_ms, capture)))

    def _continue_reading(self) -> None:
        last = self._last
        assert last
        self._take(replace(last, frame=self._refine(last.capture, last.frame.looks)))

    @property
    def _is_reading(self) -> bool:
        return self._last is not None and not self._last.frame.final

    def _refine(self, capture: Capture, looks: dict[int, Look]) -> FrameScore:
        with self._models.observer.timing("frame"):
            return self._models.frame.refine(capture.pixels, capture.face.box, looks)

    def _lent(self, time_ms: float, capture: Capture) -> dict[int, Look]:
        """The last reading's crops that may stand in this one. A close call gets new ones."""
        last = self._last
        if last is None or last.capture.faults != capture.faults:
            return {}
        clear = abs((self._evidence or last.frame).log_odds) >= _LENDS_LOG_ODDS
        return last.frame.all_but_oldest if clear and time_ms - last.time_ms <= _LENDS_MS else {}

    def _take(self, reading: Reading) -> None:
        self._last, capture, frame = reading, reading.capture, reading.frame
        if not frame.final:
            return
        if not capture.faults:
            if self.best is None or frame.log_odds > self.best.frame.log_odds:
                self.best = reading
        elif not is_clear_attack(capture, frame.log_odds):
            self.unusable = reading
            return
        self._stretch.append(reading)
        self._evidence = Evidence.of(self._stretch)
        if len(self._stretch) == STRETCH:
            self._weakest_stretch = weakest(self._weakest_stretch, self._evidence)

    def _keep_in_window(self, pixels: Pixels, time_ms: float) -> None:
        if temporal := self._models.temporal:
            self._window.append((time_ms, pixels))
            reach_ms = (temporal.spec.window_frames - 0.5) * temporal.spec.spacing_ms
            while self._window[0][0] < time_ms - reach_ms:
                self._window.popleft()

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
