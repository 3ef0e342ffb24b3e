"""Scores a window of frames with EulerNet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from livegate.inference.bundle import TemporalSpec
from livegate.inference.frame import norm
from livegate.inference.runtime import Runtime
from livegate.vision.geometry import Floats, Pixels, Rect, crop_window


@dataclass(frozen=True, eq=False)
class TemporalScore:
    """`log_odds` adds to the frame model's, so zero means no evidence either way."""

    log_odds: float
    signal: float
    map: Floats


class TemporalModel:
    def __init__(self, runtime: Runtime, folder: Path, spec: TemporalSpec) -> None:
        self.spec = spec
        shape = (spec.window_frames, spec.size, spec.size, 3)
        self._network = runtime.load("temporal", folder, spec.graph, [shape])

    def score(self, frames: Sequence[Pixels], face: Rect) -> TemporalScore:
        """`frames` are oldest first, and `face` is in the last."""
        spec = self.spec
        values = self._network(crop_window(frames, face, spec.crop_scale, spec.size)[None])[0]
        signal = norm(values) / spec.live_norm
        return TemporalScore(spec.calibration.log_odds(signal), signal, values[0])
