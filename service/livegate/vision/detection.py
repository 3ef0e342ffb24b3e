"""The picture that the detector takes, and the faces in its output."""

import cv2
import numpy as np

from livegate.vision.geometry import (
    SAME_FACE_INSIDE,
    SAME_FACE_IOU,
    Detection,
    Floats,
    Pixels,
    Rect,
    resize,
)

_VOTER_CONFIDENCE = 0.15
_MOST_FACES = 64


def letterbox(picture: Pixels, size: int) -> tuple[Pixels, float]:
    """The picture in the top left of a black square, and the factor it was resized by."""
    factor = size / max(picture.shape[:2])
    height, width = (max(1, round(length * factor)) for length in picture.shape[:2])
    small = resize(picture, width, height)
    square = cv2.copyMakeBorder(small, 0, size - height, 0, size - width, cv2.BORDER_CONSTANT)
    return np.asarray(square), factor


def faces_in(cells: Floats, min_confidence: float) -> list[Detection]:
    """Merge cells that see the same face, by a vote weighted with their confidence.

    A row of `cells` is confidence, width, height, then x and y of the centre and five landmarks.
    """
    cells = cells[cells[:, 0] >= min(_VOTER_CONFIDENCE, min_confidence)]
    faces: list[Detection] = []
    while len(cells) and len(faces) < _MOST_FACES:
        best = cells[:, 0].argmax()
        if cells[best, 0] < min_confidence:
            break
        low, high = cells[:, 3:5] - cells[:, 1:3] / 2, cells[:, 3:5] + cells[:, 1:3] / 2
        both = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(1)
        areas = cells[:, 1] * cells[:, 2]
        same = both >= SAME_FACE_IOU * (areas + areas[best] - both)
        votes = cells[same, 0] ** 3
        mean = votes @ cells[same] / votes.sum()
        width, height, x, y = mean[1:5].tolist()
        box = Rect(x - width / 2, y - height / 2, width, height)
        faces.append(Detection(box, mean[5:].reshape(5, 2), float(cells[best, 0])))
        cells = cells[~same & (both < SAME_FACE_INSIDE * np.minimum(areas, areas[best]))]
    return sorted(faces, key=lambda face: -face.box.side)
