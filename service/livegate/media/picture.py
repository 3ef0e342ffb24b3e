"""One picture, whose size is known at once and whose pixels are decoded on demand."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Orientation:
    """What turns stored pixels upright: a transposition first, then flips."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def apply(self, pixels: Pixels) -> Pixels:
        if self.transpose:
            pixels = np.asarray(cv2.transpose(pixels))
        if self.flip_x or self.flip_y:
            axis = -1 if self.flip_x and self.flip_y else int(self.flip_x)
            pixels = np.asarray(cv2.flip(pixels, axis))
        return np.ascontiguousarray(pixels)


UPRIGHT = Orientation()


class Picture:
    """A photo or a frame. `width` and `height` are upright and at full size."""

    def __init__(
        self,
        stored_size: tuple[int, int],
        decode: Callable[[int], Pixels],
        orientation: Orientation = UPRIGHT,
    ) -> None:
        """`decode(n)` gives the stored RGB pixels, reduced by a factor of at most `n`."""
        self.width, self.height = stored_size[::-1] if orientation.transpose else stored_size
        self._decode = decode
        self._orientation = orientation
        self._pixels: Pixels | None = None

    def rgb(self, scale: float = 1.0) -> Pixels:
        """Upright, contiguous (H, W, 3) RGB at `scale` of full size or more, whichever is cheapest.

        The array is shared between calls: copy it before writing to it.
        """
        scale = min(scale, 1.0)
        pixels = self._pixels
        if (
            pixels is None
            or pixels.shape[0] < self.height * scale
            or pixels.shape[1] < self.width * scale
        ):
            reduction = next(n for n in (8, 4, 2, 1) if n * scale <= 1)
            pixels = self._pixels = self._orientation.apply(self._decode(reduction))
        return pixels


def reduced(size: tuple[int, int], reduction: int) -> tuple[int, int]:
    """A size divided by `reduction` and rounded up, as JPEG decoders do."""
    return -(-size[0] // reduction), -(-size[1] // reduction)
