"""Bring pictures with a colour profile, such as an iPhone's Display P3, to sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from livegate.media.picture import Pixels

_MAX_CACHED_PROFILE_BYTES = 2**16
_UNCHANGED_LEVELS = 0.6
_MATRIX_LEVELS = 1.5

Conversion = Callable[[Pixels], Pixels]


def to_srgb(pixels: Pixels, profile: object) -> Pixels:
    """Convert (H, W, 3) RGB. A missing or unusable profile means sRGB, as it does to viewers."""
    if not isinstance(profile, bytes):
        return pixels
    plan = _cached_conversion if len(profile) <= _MAX_CACHED_PROFILE_BYTES else _conversion
    convert = plan(profile)
    return convert(pixels) if convert else pixels


def cmyk_to_srgb(image: Image.Image, profile: object) -> Pixels:
    transform = _transform(profile, "CMYK") if isinstance(profile, bytes) else None
    return np.asarray(transform.apply(image) if transform else image.convert("RGB"))


def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None


def _conversion(profile: bytes) -> Conversion | None:
    """The cheapest conversion that matches Little CMS on muted colours, such as those of skin.

    For Display P3 that is one matrix on the 8-bit values, which costs a fraction of Little CMS.
    """
    transform = _transform(profile, "RGB")
    if transform is None:
        return None

    def exact(pixels: Pixels) -> Pixels:
        return np.asarray(transform.apply(Image.fromarray(pixels)))

    shades = np.mgrid[0.6:1:4j, 0.6:1:4j, 0.6:1:4j].reshape(3, -1).T
    samples = np.concatenate([shades * level for level in range(20, 240, 30)]).round()
    wanted = exact(samples.astype(np.uint8)[None])[0].astype(float)
    if np.abs(wanted - samples).mean() < _UNCHANGED_LEVELS:
        return None
    matrix = np.linalg.lstsq(samples, wanted)[0]
    if np.abs(samples @ matrix - wanted).mean() < _MATRIX_LEVELS:
        return lambda pixels: np.asarray(cv2.transform(pixels, matrix.T))
    return exact


_cached_conversion = lru_cache(maxsize=16)(_conversion)
