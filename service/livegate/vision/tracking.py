"""Decides whether a face, and its scene, are the ones that the previous frame showed."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import cv2
import numpy as np

from livegate.vision.geometry import Pixels, Rect, crop, resize, square_around

_THUMBNAIL = 16
_SEARCH_SCALE = 1.5
_LONGEST_STRIDE = 0.9
# Frames that are further apart than usual may differ more.
_SPARSE_MS, _SPARSE_SLACK = 170, 1.5
# Changes are one less a correlation. A calm face may change by the first bound in a frame, and one
# that has been moving briskly by up to the second.
_FACE_CHANGE = (0.3, 0.65)
_SURPRISE = 5.0
# A face that carries on excuses more change round it.
_SCENE_CHANGE_WITH_FACE, _SCENE_CHANGE_ALONE = 0.38, 0.25

Continuity = Literal["same", "other face", "other scene"]


def _change(area: Pixels, wanted: Pixels) -> float:
    """How unlike `wanted` its best match in `area` is; exposure does not count."""
    return 1 - float(np.max(cv2.matchTemplate(area, wanted, cv2.TM_CCOEFF_NORMED)))


@dataclass(frozen=True, eq=False)
class _Appearance:
    """Where a face is, in widths of the picture, with thumbnails of it, its surround and all."""

    box: Rect
    face: Pixels
    surround: Pixels
    scene: Pixels

    @classmethod
    def of(cls, picture: Pixels, face: Rect) -> Self:
        height, width = picture.shape[:2]
        tight, wide = (square_around(face, scale, width, height) for scale in (1, _SEARCH_SCALE))
        return cls(
            face.scaled(1 / width),
            crop(picture, tight, _THUMBNAIL),
            crop(picture, wide, round(_THUMBNAIL * wide.width / tight.width)),
            resize(picture, _THUMBNAIL, _THUMBNAIL),
        )


class Tracker:
    def __init__(self) -> None:
        self._last: tuple[float, _Appearance] | None = None
        self._usual_change = _FACE_CHANGE[1] / _SURPRISE

    def follow(self, picture: Pixels, face: Rect, time_ms: float) -> Continuity:
        """Compare a sighting with the one before."""
        before, now = self._last, _Appearance.of(picture, face)
        self._last = (time_ms, now)
        if before is None:
            return "same"
        last, slack = before[1], _SPARSE_SLACK if time_ms - before[0] > _SPARSE_MS else 1.0
        change = _change(now.surround, last.face) / slack
        allowed = np.clip(_SURPRISE * self._usual_change, *_FACE_CHANGE)
        self._usual_change = (self._usual_change + change) / 2
        stride = math.dist(now.box.centre, last.box.centre) / last.box.side
        zoom = abs(math.log(now.box.side / last.box.side))
        same_face = change <= allowed and max(stride, 2 * zoom) <= slack * _LONGEST_STRIDE
        scene_bound = _SCENE_CHANGE_WITH_FACE if same_face else _SCENE_CHANGE_ALONE
        if _change(now.scene, last.scene) > slack * scene_bound:
            return "other scene"
        return "same" if same_face else "other face"
