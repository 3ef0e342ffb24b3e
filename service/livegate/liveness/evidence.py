"""Fuses the LBP, depth and temporal signals of several frames into one score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from livegate.inference.frame import FrameScore
from livegate.inference.temporal import TemporalScore
from livegate.liveness.capture import Capture
from livegate.liveness.result import Interval, Signals


@dataclass(frozen=True, eq=False)
class Reading:
    """The models' answer to one frame."""

    time_ms: float
    capture: Capture
    frame: FrameScore
    temporal: TemporalScore | None


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a run of one track's readings says. `weakest` looks the most like an attack."""

    log_odds: float
    signals: Signals
    interval: Interval
    weakest: Reading
    temporal: TemporalScore | None

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> Self:
        frames = [reading.frame for reading in readings]
        windows = [reading.temporal for reading in readings if reading.temporal]
        log_odds = fmean(frame.log_odds for frame in frames)
        if windows:
            log_odds += fmean(window.log_odds for window in windows)
        signals = Signals(
            lbp=round(fmean(frame.lbp for frame in frames), 4),
            depth=round(fmean(frame.depth for frame in frames), 4),
            temporal=round(fmean(window.signal for window in windows), 4) if windows else None,
        )
        return cls(
            log_odds,
            signals,
            Interval(start_ms=readings[0].time_ms, end_ms=readings[-1].time_ms),
            min(readings, key=lambda reading: reading.frame.log_odds),
            windows[-1] if windows else None,
        )

    @property
    def score(self) -> float:
        """The probability of live, as the result gives it and the threshold meets it."""
        return round(0.5 + 0.5 * math.tanh(self.log_odds / 2), 6)


def weakest(*candidates: Evidence | None) -> Evidence | None:
    present = (evidence for evidence in candidates if evidence)
    return min(present, key=lambda evidence: evidence.log_odds, default=None)
