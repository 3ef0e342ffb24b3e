"""Tells a moving scene from a picture or two sent again, even shifted, noisy or re-encoded."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from livegate.vision.geometry import Floats, Pixels, Rect, crop, square_around

DISTINCT_VIEWS = 3
"""Two would let a loop of two frames pass."""

_SCALE = 1.7
_SIZE, _MARGIN, _BLOCK = 96, 8, 16
_ALIGNMENT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-5)
_EVERYWHERE = np.ones((_SIZE, _SIZE), np.uint8)
_TAPER = cv2.createHanningWindow((_SIZE, _SIZE), cv2.CV_32F)

_PROBES = _SIZE / 4 * np.array([(1, 1), (3, 1), (1, 3), (3, 3)])

# In patch pixels. Compression bends a picture that is shifted about by up to 0.09, and one that
# stays put by under 0.04. So a subtler flow counts once the picture has long been steady.
_PLAIN_FLOW, _SUBTLE_FLOW = 0.12, 0.04
_STEADY_SHIFT, _STEADY_FRAMES = 0.1, 8
# Local shifts fit under a tenth as much of pure noise as they leave.
_LEAST_FIT = 0.16


def _patch(picture: Pixels, face: Rect) -> Floats:
    square = square_around(face, _SCALE, picture.shape[1], picture.shape[0])
    grey = cv2.cvtColor(crop(picture, square, 2 * _SIZE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.asarray(cv2.resize(cv2.GaussianBlur(grey, (0, 0), 2.0), (_SIZE, _SIZE)))


def _blocks(patch: Floats) -> Floats:
    """(blocks, pixels), each less its mean."""
    count = (_SIZE - 2 * _MARGIN) // _BLOCK
    inner = patch[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].reshape(count, _BLOCK, count, _BLOCK)
    blocks = inner.swapaxes(1, 2).reshape(count * count, -1)
    centred: Floats = blocks - blocks.mean(1, keepdims=True)
    return centred


class _Movement(NamedTuple):
    shift: float
    """How far the patch moved as a whole."""
    flow: float
    """How far its parts then still moved against each other; zero if noise explains that."""


def _movement(first: Floats, second: Floats) -> _Movement:
    (x, y), _ = cv2.phaseCorrelate(first.copy(), second.copy(), _TAPER)
    guess = np.array([[1, 0, x], [0, 1, y]], np.float32)
    try:
        _, warp = cv2.findTransformECC(
            first, second, guess, cv2.MOTION_AFFINE, _ALIGNMENT, _EVERYWHERE, 1
        )
    except cv2.error:
        return _Movement(math.inf, 0.0)  # Patches that cannot be aligned prove nothing.
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(second, warp, (_SIZE, _SIZE), flags=flags, borderValue=math.nan)
    change = _blocks(aligned - first)
    inside = ~np.isnan(change).any(1)
    # Lucas-Kanade in each block: explain the change by a shift and a gain.
    basis = np.stack([_blocks(term) for term in (*np.gradient(first), first)], -1)[inside]
    change = change[inside]
    normal = basis.transpose(0, 2, 1) @ basis + 10 * np.eye(3)
    moment = (basis * change[..., None]).sum(1)
    fitted = (np.linalg.solve(normal, moment[..., None])[..., 0] * moment).sum()
    by_shift = fitted - (moment[:, 2] ** 2 / normal[:, 2, 2]).sum()
    shift = np.linalg.norm(_PROBES @ warp[:, :2].T + warp[:, 2] - _PROBES, axis=1).mean()
    if by_shift <= _LEAST_FIT * ((change**2).sum() - fitted) or by_shift <= 0:
        return _Movement(float(shift), 0.0)
    return _Movement(float(shift), math.sqrt(by_shift / (basis[..., :2] ** 2).sum()))


@dataclass(frozen=True, eq=False)
class _View:
    patch: Floats


class _Views:
    """Views that each differ from all the others by more than `least_flow`."""

    def __init__(self, least_flow: float) -> None:
        self._least_flow, self._views = least_flow, list[_View]()

    @property
    def enough(self) -> bool:
        return len(self._views) >= DISTINCT_VIEWS

    def offer(self, view: _View, since: Callable[[_View], _Movement]) -> None:
        flows = (since(earlier).flow for earlier in reversed(self._views))
        if not self.enough and all(flow > self._least_flow for flow in flows):
            self._views.append(view)


class Motion:
    """Watches one face until it has moved as no repeated picture does."""

    def __init__(self) -> None:
        self._plain = _Views(_PLAIN_FLOW)
        self._subtle: _Views | None = _Views(_SUBTLE_FLOW)
        self._held: Rect | None = None
        self._last: _View | None = None
        self._frames = 0

    @property
    def seen(self) -> bool:
        subtly = self._subtle is not None and self._subtle.enough
        return self._plain.enough or (subtly and self._frames >= _STEADY_FRAMES)

    def add(self, picture: Pixels, face: Rect) -> None:
        if self._plain.enough:
            return
        # A held box keeps the detector's jitter out of the patches.
        if self._held is None or self._held.iou(face) < 0.7:
            self._held = face
        last, view = self._last, _View(_patch(picture, self._held))
        self._last, self._frames = view, self._frames + 1
        since = cache(lambda earlier: _movement(earlier.patch, view.patch))
        self._plain.offer(view, since)
        if self._subtle and last and since(last).shift > _STEADY_SHIFT:
            self._subtle = None
        if self._subtle:
            self._subtle.offer(view, since)
