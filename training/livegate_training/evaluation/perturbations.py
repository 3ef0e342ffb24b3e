"""Harmless changes to a photo, none of which should change its verdict."""

from collections.abc import Callable

import cv2
import numpy as np

from livegate.vision.geometry import Pixels, Rect, resize, square_around

TIGHT_SCALE = 1.5
BLUR_SIGMA = 0.01
"""In face sides, so that a blur is as mild on a 12 MP selfie as on a webcam's frame."""


def mirror(rgb: Pixels, face: Rect) -> Pixels:
    return np.ascontiguousarray(rgb[:, ::-1])


def two_thirds_size(rgb: Pixels, face: Rect) -> Pixels:
    return resize(rgb, round(rgb.shape[1] * 2 / 3), round(rgb.shape[0] * 2 / 3))


def tight_crop(rgb: Pixels, face: Rect) -> Pixels:
    square = square_around(face, TIGHT_SCALE, rgb.shape[1], rgb.shape[0])
    x, y, side = int(square.x), int(square.y), int(square.width)
    return np.ascontiguousarray(rgb[y : y + side, x : x + side])


def face_at_edge(rgb: Pixels, face: Rect) -> Pixels:
    """Cut the picture off at the side of the face's box that is nearer to an edge."""
    left, right = max(round(face.x), 0), round(face.x + face.width)
    return np.ascontiguousarray(rgb[:, left:] if left <= rgb.shape[1] - right else rgb[:, :right])


def half_brightness(rgb: Pixels, face: Rect) -> Pixels:
    return rgb // 2


def mild_blur(rgb: Pixels, face: Rect) -> Pixels:
    return np.asarray(cv2.GaussianBlur(rgb, (0, 0), BLUR_SIGMA * face.side))


def jpeg_60(rgb: Pixels, face: Rect) -> Pixels:
    _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 60])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))


PERTURBATIONS: dict[str, Callable[[Pixels, Rect], Pixels]] = {
    change.__name__: change
    for change in (
        mirror,
        two_thirds_size,
        tight_crop,
        face_at_edge,
        half_brightness,
        mild_blur,
        jpeg_60,
    )
}
