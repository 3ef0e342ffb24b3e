"""Made attacks: a live picture as it looks when shown on a screen or printed, and filmed again."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from livegate.vision.geometry import Floats, Pixels, Rect, resize
from livegate_training.data.camera import (
    blur,
    log_uniform,
    saturate,
    smooth_field,
    to_bytes,
    to_float,
)


def _coordinates(image: Floats) -> tuple[Floats, Floats]:
    """x as (1, W, 1) and y as (H, 1, 1), in pixels."""
    height, width = image.shape[:2]
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)
    return x[None, :, None], y[:, None, None]


def _second_tone_curve(
    rng: Generator, image: Floats, steepness: tuple[float, float] = (4.5, 10)
) -> Floats:
    """A camera's contrast curve on a picture that already had one: shadows crush, skin clips."""
    levels = np.linspace(0, 1, 256)[:, None]
    middle = np.clip(float(image.mean()) + rng.normal(0, 0.06), 0.25, 0.65)
    curve = 1 / (1 + np.exp(rng.uniform(*steepness) * (middle - levels)))
    curve = (curve - curve[0]) / (curve[-1] - curve[0]) * rng.uniform(0.95, 1.25)
    curve = curve ** np.exp(rng.normal(0, 0.07, 3))
    table = curve.clip(0, 1).astype(np.float32)[:, None]
    return np.asarray(cv2.LUT(to_bytes(image), table))


def _interference(rng: Generator, image: Floats) -> Floats:
    """Moiré between the display's pixel grid and the sensor's, bent by perspective."""
    x, y = _coordinates(image)
    angle, period = rng.uniform(0, math.pi), log_uniform(rng, 2.5, 14)
    bend = smooth_field(rng, image, 3) * rng.uniform(0, 8)
    colours = np.arange(3, dtype=np.float32) * rng.uniform(0, 2.1)
    waves = np.zeros_like(image)
    for turn in (angle, angle + math.pi / 2)[: rng.integers(1, 3)]:
        along = x * math.cos(turn) + y * math.sin(turn)
        waves += np.sin(along * (2 * math.pi / period) + bend + colours)
    return image * (1 + rng.uniform(0.015, 0.07) * waves)


def _glare(rng: Generator, image: Floats) -> Floats:
    """A lamp or a window mirrored in flat glass: it ignores the shape of the face."""
    x, y = _coordinates(image)
    size, angle = image.shape[0], rng.uniform(0, math.pi)
    x, y = x - rng.uniform(0.1, 0.9) * size, y - rng.uniform(0.1, 0.9) * size
    along = (x * math.cos(angle) + y * math.sin(angle)) / (size * log_uniform(rng, 0.08, 0.8))
    across = (y * math.cos(angle) - x * math.sin(angle)) / (size * log_uniform(rng, 0.04, 0.3))
    power = int(rng.choice([2, 2, 6]))
    spot = np.exp(-np.minimum(along**power + across**power, 20)) * rng.uniform(0.12, 0.6)
    lit: Floats = image + spot * (1 - image)
    return lit


def _screen(rng: Generator, image: Floats, elsewhere: Floats) -> Floats:
    image = saturate(image, rng.uniform(0.7, 1.3))
    if rng.random() < 0.35:
        # A good display with no glare leaves its contrast and nothing else.
        return _second_tone_curve(rng, saturate(image, rng.uniform(0.75, 1)), (6.5, 11))
    if rng.random() < 0.75:
        image = _second_tone_curve(rng, image)
    else:
        image = (image.clip(0) ** rng.uniform(0.6, 0.9) * rng.uniform(1.05, 1.4)).clip(0, 1)
    blue = rng.uniform(-0.04, 0.14)
    image = image * np.array([1 - blue, 1, 1 + blue], np.float32)
    if rng.random() < 0.5:
        image += rng.uniform(0.1, 0.4) * blur(image**3, image.shape[0] / 50) * (1 - image)
    if rng.random() < 0.35:
        image = _interference(rng, image)
    if rng.random() < 0.35:
        image += rng.uniform(0.05, 0.22) * blur(elsewhere, rng.uniform(1, 5)) * (1 - image)
    return image


def _print(rng: Generator, image: Floats) -> Floats:
    image = saturate(image, rng.uniform(0.55, 1.15))
    if rng.random() < 0.7:
        image = _second_tone_curve(rng, image)
    ink = np.float32(rng.uniform(0.02, 0.2)) * np.exp(rng.normal(0, 0.2, 3), dtype=np.float32)
    paper = np.float32(rng.uniform(0.7, 0.98)) * np.exp(rng.normal(0, 0.04, 3), dtype=np.float32)
    grain = smooth_field(rng, image, max(4, int(image.shape[0] / rng.uniform(1, 3))))
    image = image + rng.uniform(0, 0.03) * grain * (1 - image)
    if rng.random() < 0.3:
        bands = blur(rng.standard_normal((image.shape[0], 1), np.float32), rng.uniform(0.6, 2))
        image += rng.uniform(0.02, 0.06) * (bands if rng.random() < 0.5 else bands.T)[..., None]
    image = ink + image.clip(0, 1) * (paper - ink)
    return np.asarray(image * (1 + rng.uniform(0.02, 0.1) * smooth_field(rng, image, 3)))


def _held_up(rng: Generator, image: Floats, face: Rect, room: Floats, screen: bool) -> Floats:
    """The part round the face as a sheet or a device with its edge, in front of another room."""
    reach = face.side * log_uniform(rng, 0.55, 1.5) * np.array([1, rng.uniform(1.05, 1.7)])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * reach
    corners += rng.normal(0, 0.03 * face.side, (4, 2))
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 5), 1)[:, :2]
    centre = np.array(face.centre) + rng.normal(0, 0.12 * face.side, 2)
    outline = (corners @ turn + centre).round().astype(np.int32)
    inside = np.zeros(image.shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, outline, (255,), cv2.LINE_AA)
    room = room * rng.uniform(0.3 if screen else 0.7, 1)
    if screen or rng.random() < 0.3:
        shade = rng.uniform(0, 0.12) if screen and rng.random() < 0.85 else rng.uniform(0.65, 0.95)
        thickness = max(2, round(face.side * rng.uniform(0.06, 0.3)))
        cv2.polylines(room, [outline], True, (shade,) * 3, thickness)
    share = to_float(inside)[..., None]
    return image * share + room * (1 - share)


def recapture(rng: Generator, picture: Pixels, face: Rect, elsewhere: Pixels) -> Pixels:
    """`picture` is a square crop with `face` in it; `elsewhere` lends reflections and a room."""
    size = picture.shape[0]
    image, other = to_float(picture), to_float(resize(elsewhere, size, size))
    screen = rng.random() < 0.65
    image = _screen(rng, image, other) if screen else _print(rng, image)
    if rng.random() < 0.3:
        image = _glare(rng, image)
    if size > 1.9 * face.side and rng.random() < (0.25 if screen else 0.6):
        image = _held_up(rng, image, face, other, screen)
    return to_bytes(blur(image, rng.uniform(0.3, 1.3)))
