"""Scores one face in one frame from the norms of its LBP and depth maps."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from livegate.inference.bundle import FrameSpec, Fusion
from livegate.inference.runtime import Runtime
from livegate.vision.geometry import Floats, Pixels, Rect, crop, square_around
from livegate.vision.quality import exposure_gain


def norm(values: Floats) -> float:
    """A map's mean absolute value."""
    return float(np.abs(values).mean())


def fuse(fusion: Fusion, lbp: float, depth: float) -> float:
    return {"mean": (lbp + depth) / 2, "max": max(lbp, depth), "lbp": lbp, "depth": depth}[fusion]


@dataclass(frozen=True, eq=False)
class FrameScore:
    """The signals are means over the crops; the maps are those of the last one."""

    log_odds: float
    lbp: float
    depth: float
    lbp_map: Floats
    depth_map: Floats


class FrameModel:
    def __init__(self, runtime: Runtime, folder: Path, spec: FrameSpec) -> None:
        self._spec = spec
        shapes = sorted({(view.size, view.size, 3) for view in spec.crops})
        self._network = runtime.load("frame", folder, spec.graph, shapes)

    @property
    def wanted_side(self) -> float:
        """The face's side at which no crop needs enlarging."""
        return max(view.size / view.scale for view in self._spec.crops)

    def score(self, picture: Pixels, face: Rect) -> FrameScore:
        spec = self._spec
        lbp, depth, gain = [], [], exposure_gain(picture)
        for view in spec.crops:
            square = square_around(face, view.scale, picture.shape[1], picture.shape[0])
            pixels = cv2.convertScaleAbs(crop(picture, square, view.size), alpha=gain)
            lbp_map, depth_map = self._network(np.asarray(pixels, np.uint8)[None])
            lbp.append(norm(lbp_map) / view.lbp_norm)
            depth.append(norm(depth_map) / view.depth_norm)
            log_odds = spec.calibration.log_odds(fuse(spec.fusion, fmean(lbp), fmean(depth)))
            if spec.settled is not None and abs(log_odds) >= spec.settled:
                break
        return FrameScore(log_odds, fmean(lbp), fmean(depth), lbp_map[0], depth_map[0])
