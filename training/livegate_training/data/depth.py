"""Pseudo-depth: a mean face surface, posed on a face's five landmarks.

The surface's unit is the distance between the eyes. Its origin lies between them; x runs to the
picture's right, y down, and z towards the camera.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from livegate.vision.geometry import Detection, Pixels
from livegate_training.data.manifest import DEPTH_SCALE, DEPTH_SIZE

Doubles = NDArray[np.float64]

_LANDMARKS = np.array([[-0.5, 0], [0.5, 0], [0, 0.54], [-0.45, 1], [0.45, 1]])
_FOREHEAD, _CHIN, _HALF_WIDTH = -0.92, 1.85, 1.1
_ABOVE_FOREHEAD = 0.1
"""The share of a face's box that lies above the surface."""
_FARTHEST = 32
"""The farthest point's value, which keeps it apart from the 0 of no face."""


def _height(x: Doubles, y: Doubles) -> Doubles:
    """A gently bent half cylinder, with a nose and two eye sockets."""

    def bump(centre_x: float, centre_y: float, width: float, length: float) -> Doubles:
        return np.exp(-(((abs(x) - centre_x) / width) ** 2 + ((y - centre_y) / length) ** 2) / 2)

    head = 0.9 * np.sqrt(1 - (x / 1.12) ** 2) - 0.06 * (y - 0.3) ** 2
    return np.asarray(head + 0.33 * bump(0, 0.52, 0.2, 0.25) - 0.12 * bump(0.42, 0.08, 0.22, 0.2))


def _lift(x: Doubles, y: Doubles) -> Doubles:
    """(N, 4) homogeneous points of the surface."""
    return np.column_stack([x, y, _height(x, y), np.ones_like(x)])


@cache
def _surface() -> Doubles:
    """Points close enough together that several fall in each cell of a map."""
    across, down = (axis.ravel() for axis in np.meshgrid(*2 * [np.linspace(-1, 1, 160)]))
    roundness = np.where(down < 0, 3.0, 1.9)  # a forehead is squarer than a chin
    inside = abs(across) ** roundness + abs(down) ** roundness <= 1
    y = _FOREHEAD + (down[inside] + 1) / 2 * (_CHIN - _FOREHEAD)
    return _lift(across[inside] * _HALF_WIDTH, y)


def _stretch(values: Doubles, low: float, high: float) -> Doubles:
    return np.interp(values, (values.min(), values.max()), (low, high))


def pseudo_depth(face: Detection) -> Pixels:
    """The face's (32, 32) map, in the manifest's convention: 255 is nearest and 0 is no face."""
    cell = DEPTH_SCALE * face.box.side / DEPTH_SIZE
    # An affine camera. The nose stands out of the other landmarks' plane, so it fixes the pose.
    camera = np.linalg.lstsq(_lift(*_LANDMARKS.T), face.landmarks)[0]
    towards = np.cross(camera[:3, 0], camera[:3, 1])
    nearness = _surface()[:, :3] @ (towards if towards[2] >= 0 else -towards)
    values = _stretch(nearness, _FARTHEST, 255)

    # Five landmarks say little about the outline, so stretch it to the box.
    across, down = (_surface() @ camera).T
    width, height = face.box.width / cell, face.box.height / cell
    posed = np.column_stack(
        [
            _stretch(across, -width / 2, width / 2),
            _stretch(down, (_ABOVE_FOREHEAD - 0.5) * height, height / 2),
        ]
    )
    cells, within = np.divmod(posed + DEPTH_SIZE / 2, 1)
    # Points near a cell's centre only, or the outline would grow by half a cell.
    kept = ((cells >= 0) & (cells < DEPTH_SIZE) & (abs(within - 0.5) < 0.25)).all(axis=1)
    columns, rows = cells[kept].astype(int).T
    depth = np.zeros((DEPTH_SIZE, DEPTH_SIZE), np.uint8)
    np.maximum.at(depth, (rows, columns), values[kept].round().astype(np.uint8))
    return depth
