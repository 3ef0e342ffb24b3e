"""Faces as boxes with landmarks, and the one crop function that training and serving share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]

# Two boxes are one face at this IoU, or when this share of the smaller lies in the other.
SAME_FACE_IOU, SAME_FACE_INSIDE = 0.3, 0.8


@dataclass(frozen=True, slots=True)
class Rect:
    """A box in pixels; it may reach outside the picture."""

    x: float
    y: float
    width: float
    height: float

    @property
    def side(self) -> float:
        return math.sqrt(self.width * self.height)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def scaled(self, factor: float) -> "Rect":
        """The same box in a picture resized by `factor`."""
        return Rect(self.x * factor, self.y * factor, self.width * factor, self.height * factor)

    def moved(self, right: float, down: float) -> "Rect":
        return Rect(self.x + right, self.y + down, self.width, self.height)

    def overlap(self, other: "Rect") -> float:
        """The area that both boxes cover."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(width, 0.0) * max(height, 0.0)

    def same_face(self, other: "Rect") -> bool:
        """Whether two boxes cover one face, or a face and a part of it."""
        return (
            self.iou(other) >= SAME_FACE_IOU
            or self.overlap(other) >= SAME_FACE_INSIDE * min(self.side, other.side) ** 2
        )

    def iou(self, other: "Rect") -> float:
        both = self.overlap(other)
        return both / (self.width * self.height + other.width * other.height - both)


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    """One face. `landmarks` is (5, 2): eyes, nose, mouth corners, the picture's left first."""

    box: Rect
    landmarks: Floats
    confidence: float

    def scaled(self, factor: float) -> "Detection":
        return Detection(self.box.scaled(factor), self.landmarks * factor, self.confidence)

    def moved(self, right: float, down: float) -> "Detection":
        landmarks = self.landmarks + np.array([right, down], np.float32)
        return Detection(self.box.moved(right, down), landmarks, self.confidence)


def square_around(face: Rect, scale: float, width: int, height: int) -> Rect:
    """A square of `scale` times the face's side, shrunk and moved to stay inside the picture.

    It is never padded, since padding would become a cue for the models.
    """
    side = max(1, min(round(face.side * scale), width, height))
    centre_x, centre_y = face.centre
    x = min(max(round(centre_x - side / 2), 0), width - side)
    y = min(max(round(centre_y - side / 2), 0), height - side)
    return Rect(x, y, side, side)


def halved(picture: Pixels, width: float, height: float) -> Pixels:
    """Halve a picture for as long as it stays at least this large.

    OpenCV's area filter is many times faster at exactly one half than at other ratios.
    """
    while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
        rows, columns = picture.shape[0] // 2, picture.shape[1] // 2
        even = picture[: 2 * rows, : 2 * columns]
        picture = np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
    return picture


def resize(picture: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing."""
    return np.asarray(cv2.resize(halved(picture, width, height), (width, height)))


def cut(picture: Pixels, square: Rect) -> Pixels:
    """The part of an (H, W, ...) picture that a square from `square_around` covers."""
    x, y, side = int(square.x), int(square.y), int(square.width)
    return picture[y : y + side, x : x + side]


def crop(picture: Pixels, square: Rect, size: int) -> Pixels:
    """The same part as `cut`, at `size` pixels a side."""
    return resize(cut(picture, square), size, size)


def crop_window(frames: Sequence[Pixels], face: Rect, scale: float, size: int) -> Pixels:
    """(T, size, size, 3): the same part of every frame, round the face in the last one.

    Centring each frame on its own face would replace real motion with the detector's jitter.
    The frames show one view, but may have been decoded at different sizes.
    """
    height, width = frames[-1].shape[:2]
    square = square_around(face, scale, width, height)
    return np.stack([crop(f, square.scaled(f.shape[1] / width), size) for f in frames])
