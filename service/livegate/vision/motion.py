"""Tells a moving scene from a picture or two sent again, even shifted, noisy or re-encoded."""

import math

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

# In patch pixels. Over a clip, the stillest live people reach 0.19; repeats stay under 0.09.
_LEAST_FLOW = 0.12
# Local shifts fit under a tenth as much of pure noise as they leave.
_LEAST_FIT = 0.13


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


def _deforms(first: Floats, second: Floats) -> bool:
    """Whether parts of the patch move against each other once its overall motion is undone."""
    (x, y), _ = cv2.phaseCorrelate(first.copy(), second.copy(), _TAPER)
    guess = np.array([[1, 0, x], [0, 1, y]], np.float32)
    try:
        _, warp = cv2.findTransformECC(
            first, second, guess, cv2.MOTION_AFFINE, _ALIGNMENT, _EVERYWHERE, 1
        )
    except cv2.error:
        return False  # Patches that cannot be aligned prove nothing.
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
    return bool(
        by_shift > _LEAST_FLOW**2 * (basis[..., :2] ** 2).sum()
        and by_shift > _LEAST_FIT * ((change**2).sum() - fitted)
    )


class Motion:
    """Collects views of one face that differ from each other, until it has enough."""

    def __init__(self) -> None:
        self._views: list[Floats] = []
        self._held: Rect | None = None

    @property
    def seen(self) -> bool:
        return len(self._views) >= DISTINCT_VIEWS

    def add(self, picture: Pixels, face: Rect) -> None:
        if self.seen:
            return
        # A held box keeps the detector's jitter out of the patches.
        if self._held is None or self._held.iou(face) < 0.7:
            self._held = face
        patch = _patch(picture, self._held)
        if all(_deforms(view, patch) for view in reversed(self._views)):
            self._views.append(patch)
