"""One unbroken sight of one face: which of its frames are scored, and what they add up to."""

import math
from collections import Counter, deque

from livegate.liveness.capture import Capture
from livegate.liveness.evidence import Evidence, Reading, weakest
from livegate.liveness.models import Models
from livegate.liveness.reader import Reader
from livegate.liveness.result import ReasonCode
from livegate.vision.motion import DISTINCT_VIEWS, Motion

STRETCH = 4
"""Readings that are judged together. The track is as live as its weakest such stretch."""

_READING_EVERY_MS = 350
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
        self._reader = Reader(models)
        self._stretch: deque[Reading] = deque(maxlen=STRETCH)
        self._weakest_stretch: Evidence | None = None
        self._evidence: Evidence | None = None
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
        self._reader.keep(time_ms, capture.pixels)
        if not capture.faults:
            self._good_frames += 1
            if moving:
                with self._models.observer.timing("quality"):
                    self._motion.add(capture.pixels, capture.face.box)
        since_ms = time_ms - (self._read_ms if capture.faults else self._read_good_ms)
        if since_ms >= _READING_EVERY_MS:
            self.catch_up()
            self._begin_reading(time_ms, capture)
        elif self._reader.busy:
            self._take(self._reader.advance())

    def catch_up(self) -> None:
        """Score the rest of the last reading's crops."""
        while self._reader.busy:
            self._take(self._reader.advance())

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
        self._take(self._reader.begin(time_ms, capture, self._evidence))

    def _take(self, reading: Reading) -> None:
        capture, frame = reading.capture, reading.frame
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
