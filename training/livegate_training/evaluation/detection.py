"""Comparing the faces that the detector found in a picture with the manifest's."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from livegate.vision.geometry import Detection

MIN_IOU = 0.4
SECOND_FACE_SIZE = 0.5


class Sighting(BaseModel):
    """`found` is None with no labelled face, and `second_found` with no large second one."""

    faces: int
    found: bool | None = None
    landmark_error: float | None = None
    second_found: bool | None = None


def compare(detected: Sequence[Detection], labelled: Sequence[Detection]) -> Sighting:
    """Both are largest first. The landmark error is the mean distance over the face's side."""
    sighting = Sighting(faces=len(detected))
    if not labelled:
        return sighting
    first = labelled[0]
    match = _match(first, detected)
    sighting.found = match is not None
    if match:
        distances = np.linalg.norm(match.landmarks - first.landmarks, axis=1)
        sighting.landmark_error = float(distances.mean() / first.box.side)
    if len(labelled) > 1 and labelled[1].box.side >= SECOND_FACE_SIZE * first.box.side:
        others = [face for face in detected if face is not match]
        sighting.second_found = _match(labelled[1], others) is not None
    return sighting


def _match(face: Detection, detected: Sequence[Detection]) -> Detection | None:
    best = max(detected, key=lambda other: other.box.iou(face.box), default=None)
    return best if best and best.box.iou(face.box) >= MIN_IOU else None
