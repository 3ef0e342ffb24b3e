"""Measures how well a face was captured."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from livegate.vision.geometry import Detection, Pixels, crop, square_around

_SIZE = 64
_HIGHLIGHT, _MOST_GAIN = 240, 3.0


def exposure_gain(picture: Pixels) -> float:
    """The gain that gives an underexposed picture highlights again; one for any other."""
    brightest = int(_sample(picture, 64).max())
    return min(max(_HIGHLIGHT / max(brightest, 1), 1.0), _MOST_GAIN)


def _sample(picture: Pixels, count: int) -> Pixels:
    return picture[:: max(1, picture.shape[0] // count), :: max(1, picture.shape[1] // count)]


@dataclass(frozen=True)
class Quality:
    fill: float
    """The face's side over the picture's shorter one."""
    inside: bool
    """Whether all five landmarks are in the picture."""
    turn: float
    """The nose's sideways offset in distances between the eyes: 0 frontal, 1 near profile."""
    highlight: float
    """The brightest level, 0 to 255, on and just around the face. It follows exposure, not skin."""
    clipped: float
    """The share of the face that is blown out in every channel."""
    sharpness: float
    """Fine detail over coarse detail, which contrast does not change."""
    colour: float
    """The most that the channels differ anywhere in the picture, 0 to 255."""

    @classmethod
    def of(cls, picture: Pixels, face: Detection) -> Self:
        height, width = picture.shape[:2]
        patch = crop(picture, square_around(face.box, 1.0, width, height), _SIZE)
        grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY).astype(np.float32)
        soft = cv2.GaussianBlur(grey, (0, 0), 1.0)
        fine = cv2.norm(grey, soft)
        coarse = cv2.norm(soft, cv2.GaussianBlur(grey, (0, 0), 2.5))
        sample = _sample(picture, 24).astype(np.int16)
        left_eye, right_eye, nose, left_mouth, right_mouth = face.landmarks
        across = right_eye - left_eye
        middle = (left_eye + right_eye + left_mouth + right_mouth) / 4
        brightest = np.partition(patch.ravel(), -patch.size // 200)[-patch.size // 200]
        return cls(
            fill=face.box.side / min(width, height),
            inside=bool(((face.landmarks >= 0) & (face.landmarks <= (width, height))).all()),
            turn=abs(float((nose - middle) @ across / (across @ across + 1e-6))),
            highlight=float(brightest),
            clipped=float((grey[12:-12, 12:-12] >= 250).mean()),
            sharpness=fine / (coarse + 1e-6),
            colour=float(np.abs(sample[..., ::2] - sample[..., 1:2]).max()),
        )
