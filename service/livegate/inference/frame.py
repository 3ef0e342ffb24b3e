"""Scores one face in one frame from the norms of its LBP and depth maps."""

import math
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from livegate.inference.bundle import CropSpec, FrameSpec, Fusion
from livegate.inference.runtime import Runtime
from livegate.vision.geometry import Floats, Pixels, Rect, crop, square_around
from livegate.vision.quality import exposure_gain


def norm(values: Floats) -> float:
    """A map's mean absolute value."""
    return float(np.abs(values).mean())


def fuse(fusion: Fusion, lbp: float, depth: float) -> float:
    return {"mean": (lbp + depth) / 2, "max": max(lbp, depth), "lbp": lbp, "depth": depth}[fusion]


@dataclass(frozen=True, eq=False)
class Look:
    """One crop's maps, and their norms as shares of a live face's."""

    lbp: float
    depth: float
    lbp_map: Floats
    depth_map: Floats


@dataclass(frozen=True, eq=False)
class FrameScore:
    """The signals are means over `looks`, which is by the crop's number and oldest first."""

    log_odds: float
    lbp: float
    depth: float
    looks: dict[int, Look]
    final: bool
    """Whether it is clear, or has every crop. If not, it is to be refined."""

    @property
    def all_but_oldest(self) -> dict[int, Look]:
        return dict(list(self.looks.items())[1:])

    @property
    def newest(self) -> Look:
        return next(reversed(self.looks.values()))


class FrameModel:
    def __init__(self, runtime: Runtime, folder: Path, spec: FrameSpec) -> None:
        self._spec = spec
        shapes = sorted({(view.size, view.size, 3) for view in spec.crops})
        self._network = runtime.load("frame", folder, spec.graph, shapes)

    @property
    def wanted_side(self) -> float:
        """The face's side at which no crop needs enlarging."""
        return max(view.size / view.scale for view in self._spec.crops)

    def look(self, picture: Pixels, face: Rect, view: CropSpec) -> Look:
        square = square_around(face, view.scale, picture.shape[1], picture.shape[0])
        pixels = crop(picture, square, view.size)
        lit = np.asarray(cv2.convertScaleAbs(pixels, alpha=exposure_gain(picture)), np.uint8)
        [lbp], [depth] = self._network(lit[None])
        return Look(norm(lbp) / view.lbp_norm, norm(depth) / view.depth_norm, lbp, depth)

    def refine(self, picture: Pixels, face: Rect, looks: dict[int, Look]) -> FrameScore:
        """The score with one more crop: the first that `looks` lacks."""
        spec = self._spec
        number = min(set(range(len(spec.crops))) - set(looks))
        looks = looks | {number: self.look(picture, face, spec.crops[number])}
        while True:
            used = {earlier: look for earlier, look in looks.items() if earlier <= number}
            lbp = fmean(look.lbp for look in used.values())
            depth = fmean(look.depth for look in used.values())
            log_odds = spec.calibration.log_odds(fuse(spec.fusion, lbp, depth))
            number += 1
            final = number == len(spec.crops) or abs(log_odds) >= (spec.settled or math.inf)
            if final or number not in looks:
                return FrameScore(log_odds, lbp, depth, used, final)
