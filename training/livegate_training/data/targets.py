"""The maps that the networks learn to predict for a live face, each in [0, 1]."""

import cv2
import numpy as np

from livegate.vision.geometry import Floats, Pixels, Rect
from livegate_training.data.camera import to_float
from livegate_training.data.manifest import DEPTH_SCALE

_NEIGHBOURS = 8
_OVERSAMPLING = 4


def lbp_codes(grey: Pixels) -> Pixels:
    """Local binary patterns over 8 neighbours at radius 1, as scikit-image numbers them."""
    centre = grey.astype(np.float32)
    codes = np.zeros(grey.shape, np.uint8)
    for bit in range(_NEIGHBOURS):
        angle = 2 * np.pi * bit / _NEIGHBOURS
        # Bilinear weights of the point on the circle, less the centre itself.
        down, right = (
            np.maximum(0, 1 - np.abs(np.arange(-1, 2) - round(offset, 5)))
            for offset in (-np.sin(angle), np.cos(angle))
        )
        kernel = np.outer(down, right)
        kernel[1, 1] -= 1
        difference = cv2.filter2D(centre, -1, kernel, borderType=cv2.BORDER_CONSTANT)
        codes |= (difference >= -1e-4).astype(np.uint8) << bit
    return codes


def lbp_map(picture: Pixels, size: int) -> Floats:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (size, size), interpolation=cv2.INTER_AREA)
    return to_float(lbp_codes(np.asarray(small, np.uint8)))


def depth_map(depth: Pixels, face: Rect, square: Rect, size: int) -> Floats:
    """A manifest's depth map of `face`, placed as it lies in the crop `square`."""
    fine = size * _OVERSAMPLING
    factor, side = fine / square.width, DEPTH_SCALE * face.side
    zoom = factor * side / depth.shape[0]
    corner = (np.array(face.centre) - side / 2 - (square.x, square.y)) * factor + (zoom - 1) / 2
    placed = cv2.warpAffine(depth, np.column_stack([zoom * np.eye(2), corner]), (fine, fine))
    small = cv2.resize(placed, (size, size), interpolation=cv2.INTER_AREA)
    return to_float(np.asarray(small, np.uint8))


def soft_label(landmarks: Floats, square: Rect, size: int) -> Floats:
    """EulerNet's label: one on the face, fading to zero round its outline."""
    points = (landmarks - (square.x, square.y)) * size / square.width
    eyes, mouth = points[:2].mean(0), points[3:].mean(0)
    down = mouth - eyes
    length = np.hypot(*down) + 1e-6
    cells = np.stack(np.meshgrid(np.arange(size), np.arange(size)), -1) + 0.5 - (eyes + 0.3 * down)
    along = cells @ down / (1.4 * length**2)
    across = cells @ (down[1], -down[0]) / (1.05 * length**2)
    return np.asarray(np.clip((1.25 - np.hypot(along, across)) / 0.5, 0, 1), np.float32)
