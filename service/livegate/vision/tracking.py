"""Compares a face and its scene with an earlier frame's: whether they are the same, and where."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import cv2
import numpy as np

from livegate.vision.geometry import Pixels, Rect, crop, resize, square_around

_THUMBNAIL, _FINE_THUMBNAIL = 16, 32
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
# A face and a scene that change by less than this can be followed with no detector.
_SLIGHT_CHANGE = 0.1

Continuity = Literal["same", "other face", "other scene"]


def _match(area: Pixels, wanted: Pixels) -> tuple[float, Sequence[int]]:
    """How unlike `wanted` its best match in `area` is, and its x and y; exposure does not count."""
    _, likeness, _, place = cv2.minMaxLoc(cv2.matchTemplate(area, wanted, cv2.TM_CCOEFF_NORMED))
    return 1 - likeness, place


@dataclass(frozen=True, eq=False)
class _Appearance:
    """Where a face is, in widths of the picture, with thumbnails of it, its surround and all."""

    box: Rect
    face: Pixels
    surround: Pixels
    scene: Pixels

    @classmethod
    def of(cls, picture: Pixels, face: Rect, size: int = _THUMBNAIL) -> Self:
        height, width = picture.shape[:2]
        tight, wide = (square_around(face, scale, width, height) for scale in (1, _SEARCH_SCALE))
        return cls(
            face.scaled(1 / width),
            crop(picture, tight, size),
            crop(picture, wide, round(size * wide.width / tight.width)),
            resize(picture, _THUMBNAIL, _THUMBNAIL),
        )


def shift_of(face: Rect, before: Pixels, now: Pixels) -> tuple[float, float] | None:
    """How far right and down a face has moved, or None if more than its place has changed."""
    was, seen = (_Appearance.of(picture, face, _FINE_THUMBNAIL) for picture in (before, now))
    change, (x, y) = _match(seen.surround, was.face)
    if max(change, _match(seen.scene, was.scene)[0]) > _SLIGHT_CHANGE:
        return None
    _, (from_x, from_y) = _match(was.surround, was.face)
    pixel = min(face.side, *before.shape[:2]) / _FINE_THUMBNAIL
    return (x - from_x) * pixel, (y - from_y) * pixel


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
        change = _match(now.surround, last.face)[0] / slack
        allowed = np.clip(_SURPRISE * self._usual_change, *_FACE_CHANGE)
        self._usual_change = (self._usual_change + change) / 2
        stride = math.dist(now.box.centre, last.box.centre) / last.box.side
        zoom = abs(math.log(now.box.side / last.box.side))
        same_face = change <= allowed and max(stride, 2 * zoom) <= slack * _LONGEST_STRIDE
        scene_bound = _SCENE_CHANGE_WITH_FACE if same_face else _SCENE_CHANGE_ALONE
        if _match(now.scene, last.scene)[0] > slack * scene_bound:
            return "other scene"
        return "same" if same_face else "other face"
