"""Decides whether a face is the one that the previous frame showed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from livegate.vision.geometry import Floats, Pixels, Rect, crop, resize, square_around

_THUMBNAIL = 16
_LEAST_IOU = 0.15
_LEAST_FACE_LIKENESS = 0.6
_LEAST_SCENE_LIKENESS = 0.6


def _signature(thumbnail: Pixels) -> Floats:
    """A unit vector that exposure does not change; the dot product of two is their correlation."""
    values = thumbnail.ravel().astype(np.float32)
    values -= values.mean()
    return values / np.float32(np.linalg.norm(values) + 1e-6)


@dataclass(frozen=True, eq=False)
class Appearance:
    """Where a face is, as a share of the picture's width, and how it and its scene look."""

    box: Rect
    face: Floats
    scene: Floats

    @classmethod
    def of(cls, picture: Pixels, face: Rect) -> Self:
        height, width = picture.shape[:2]
        return cls(
            face.scaled(1 / width),
            _signature(crop(picture, square_around(face, 1.1, width, height), _THUMBNAIL)),
            _signature(resize(picture, _THUMBNAIL, _THUMBNAIL)),
        )

    def continues(self, previous: "Appearance") -> bool:
        return (
            self.box.iou(previous.box) >= _LEAST_IOU
            and float(self.face @ previous.face) >= _LEAST_FACE_LIKENESS
            and float(self.scene @ previous.scene) >= _LEAST_SCENE_LIKENESS
        )
