"""Pixels that need no decoder: arrays and camera buffers."""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.errors import BadRequest
from livegate.media.limits import MediaLimits, check_pixels
from livegate.media.picture import Picture

RawFormat = Literal["rgb", "bgr", "nv12"]

_TO_RGB = {"rgb": None, "bgr": cv2.COLOR_BGR2RGB, "nv12": cv2.COLOR_YUV2RGB_NV12}


def array_picture(array: NDArray[Any], limits: MediaLimits) -> Picture:
    """An (H, W, 3) uint8 RGB array. It is copied, since capture loops reuse their buffer."""
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise BadRequest(
            "an array must be uint8 RGB with the shape (height, width, 3), "
            f"not {array.dtype} with the shape {array.shape}"
        )
    height, width = array.shape[:2]
    check_pixels(width, height, limits.max_pixels)
    pixels = np.array(array, order="C")
    return Picture((width, height), lambda _: pixels)


def raw_picture(
    data: bytes, width: int, height: int, format: RawFormat, limits: MediaLimits
) -> Picture:
    """A frame with no padding between rows. NV12 is BT.601 in limited range."""
    if format not in _TO_RGB:
        raise BadRequest(f"a raw frame's format must be one of {', '.join(_TO_RGB)}")
    if width <= 0 or height <= 0:
        raise BadRequest("a raw frame needs a positive width and height")
    check_pixels(width, height, limits.max_pixels)
    if format == "nv12" and (width % 2 or height % 2):
        raise BadRequest("an nv12 frame needs an even width and height")
    shape = (height * 3 // 2, width, 1) if format == "nv12" else (height, width, 3)
    size = shape[0] * shape[1] * shape[2]
    if len(data) != size:
        raise BadRequest(f"a {width} x {height} {format} frame has {size} bytes, not {len(data)}")
    stored, code = np.frombuffer(data, np.uint8).reshape(shape), _TO_RGB[format]
    return Picture(
        (width, height),
        lambda _: stored if code is None else np.asarray(cv2.cvtColor(stored, code)),
    )
