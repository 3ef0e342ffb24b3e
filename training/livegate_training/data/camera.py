"""What another camera would have done to a picture. Live faces and attacks get the same."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from livegate.vision.geometry import Floats, Pixels, resize


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def to_float(picture: Pixels) -> Floats:
    return np.divide(picture, 255, dtype=np.float32)


def to_bytes(image: Floats) -> Pixels:
    return (image * 255 + 0.5).clip(0, 255).astype(np.uint8)


def blur(image: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def saturate(image: Floats, amount: float) -> Floats:
    matrix = amount * np.eye(3) + (1 - amount) * np.array([0.299, 0.587, 0.114])
    return np.asarray(cv2.transform(image, matrix))


def smooth_field(rng: Generator, image: Floats, cells: int) -> Floats:
    """(H, W, 1) of unit noise that changes about `cells` times across the image."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    field = cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.asarray(field, np.float32)[..., None]


def compress(picture: Pixels, quality: int) -> Pixels:
    data = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))


@dataclass(frozen=True)
class Camera:
    """One draw of exposure, optics and compression; a window's frames share it."""

    curve: Pixels
    saturation: float
    shrink: float
    softness: float
    sharpening: float
    noise: float
    quality: int | None

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        def sometimes(share: float, value: float, otherwise: float = 0.0) -> float:
            return value if rng.random() < share else otherwise

        gain = sometimes(0.15, rng.uniform(0.35, 0.7), math.exp(rng.normal(0, 0.1)))
        balance = np.exp(rng.normal(0, sometimes(0.08, 0.22, 0.035), 3))
        # Lamp light that the white balance missed, mostly warm.
        balance *= np.exp(sometimes(0.1, rng.uniform(-0.3, 0.8)) * np.array([0.2, -0.5, -1.5]))
        haze = sometimes(0.12, rng.uniform(0.03, 0.22))
        curve = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.normal(0, 0.13))
        curve = (curve * (1 - haze) + haze * rng.uniform(0.6, 1)) * gain * balance
        return cls(
            curve=to_bytes(curve.astype(np.float32))[:, None],
            saturation=math.exp(rng.normal(-0.03, 0.12)),
            shrink=sometimes(0.35, rng.uniform(0.4, 0.9), 1.0),
            softness=sometimes(0.2, rng.uniform(0.5, 1.8)),
            sharpening=sometimes(0.15, rng.uniform(0.3, 1.2)),
            noise=sometimes(0.3, rng.uniform(0.004, 0.03)),
            quality=int(rng.integers(35, 95)) if rng.random() < 0.6 else None,
        )

    def shoot(self, rng: Generator, picture: Pixels) -> Pixels:
        """The picture as this camera sees it, perhaps with fewer pixels."""
        height, width = (max(8, round(length * self.shrink)) for length in picture.shape[:2])
        image = to_float(np.asarray(cv2.LUT(resize(picture, width, height), self.curve)))
        image = saturate(image, self.saturation)
        if self.softness:
            image = blur(image, self.softness * self.shrink)
        if self.noise:
            image += self.noise * rng.standard_normal((height, width, 1), np.float32)
            image += self.noise / 2 * rng.standard_normal(image.shape, np.float32)
        if self.sharpening:
            image += self.sharpening * (image - blur(image, 1.2))
        picture = to_bytes(image)
        return compress(picture, self.quality) if self.quality else picture
