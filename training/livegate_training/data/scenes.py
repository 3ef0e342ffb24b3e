"""Training pictures for the detector: mosaics of zoomed, turned, dimmed and masked faces."""

import math
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from livegate.vision.geometry import Floats, Pixels, resize
from livegate_training.data.manifest import Manifest, Still
from livegate_training.data.pictures import Pool, read_still

_MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
_SMALLEST_SIDE = 9.0
_BACKGROUND_SHARE = 0.16


class Scenes:
    """Draws (picture, faces). A face is (7, 2): its size, its centre and five landmarks."""

    def __init__(self, manifest: Manifest, stills: Sequence[Still], size: int) -> None:
        self._manifest, self._size = manifest, size
        counts = Counter(still.source for still in stills)
        # Whole scenes teach what is not a face; a tight crop cannot.
        weights = np.array(
            [(1 if s.framing == "full" else 0.3) / counts[s.source] ** 0.35 for s in stills]
        )
        weights *= [2.5 if len(s.faces or ()) > 1 else 1 for s in stills]
        empty = np.array([not still.faces for still in stills])
        if empty.any() and not empty.all():
            share = _BACKGROUND_SHARE / (1 - _BACKGROUND_SHARE)
            weights[empty] *= share * weights[~empty].sum() / weights[empty].sum()
        self._stills = Pool(stills, weights.tolist())

    def draw(self, rng: Generator) -> tuple[Pixels, Floats]:
        size = self._size
        if rng.random() < 0.3:
            x, y = (int(v) for v in rng.uniform(0.35, 0.65, 2) * size)
            tiles = [
                (0, 0, x, y),
                (x, 0, size - x, y),
                (0, y, x, size - y),
                (x, y, size - x, size - y),
            ]
        else:
            # The service pads a picture to a square on the right or below.
            short = int(size * rng.choice([1, 1, 0.75, 0.75, 0.5625]))
            tiles = [(0, 0, size, short) if rng.random() < 0.6 else (0, 0, short, size)]
        canvas, faces = np.zeros((size, size, 3), np.uint8), []
        for x, y, width, height in tiles:
            canvas[y : y + height, x : x + width], found = self._tile(rng, width, height)
            found[:, 1:] += (x, y)
            faces.append(found)
        return canvas, np.concatenate(faces)

    def _tile(self, rng: Generator, width: int, height: int) -> tuple[Pixels, Floats]:
        still = self._stills.pick(rng)
        picture, shrink = read_still(self._manifest.file(still))
        detections = [face.detection.scaled(shrink) for face in still.faces or ()]
        faces = np.array(
            [[(d.box.width, d.box.height), d.box.centre, *d.landmarks] for d in detections],
            np.float32,
        ).reshape(-1, 7, 2)
        rows, columns = picture.shape[:2]
        zoom = max(width / columns, height / rows)
        source, target = np.array([columns, rows]) / 2, np.array([width, height]) / 2
        # Hands, collars and furniture are the likeliest false faces: look at them close up too.
        if not detections or (still.framing == "full" and rng.random() < 0.25):
            zoom *= math.exp(rng.uniform(0, 1.5))
            source += rng.uniform(-0.5, 0.5, 2) * (2 * source - 2 * target / zoom)
        elif rng.random() < 0.3:
            zoom *= rng.uniform(0.85, 1.15)
        else:
            chosen = detections[int(rng.integers(min(len(detections), 3)))].box
            least = min(max(_SMALLEST_SIDE, 0.55 * zoom * chosen.side), 0.6 * min(width, height))
            most = min(1.05 * min(width, height), max(4 * chosen.side, least + 1))
            side = math.exp(rng.uniform(math.log(least), math.log(most)))
            zoom, source = side / chosen.side, np.array(chosen.centre)
            target += rng.uniform(-1, 1, 2) * np.maximum(target - 0.35 * side, 0.1 * side)
        while zoom < 0.5:
            picture = resize(picture, picture.shape[1] // 2, picture.shape[0] // 2)
            faces, source, zoom = faces / np.float32(2), source / 2, zoom * 2
        angle = rng.uniform(-50, 50) if rng.random() < 0.2 else rng.normal(0, 5)
        angle += 0 if detections else 90 * rng.integers(4)
        stretch = math.exp(rng.normal(0, 0.05))
        mirror = rng.random() < 0.5
        linear = cv2.getRotationMatrix2D((0, 0), angle, zoom)[:, :2] * (stretch, 1 / stretch)
        linear[0] *= -1 if mirror else 1
        shift = target - linear @ source
        # OpenCV puts a pixel's centre on the integer; boxes put its corner there.
        matrix = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
        border = cv2.BORDER_REPLICATE if rng.random() < 0.5 else cv2.BORDER_CONSTANT
        fill = rng.integers(0, 256, 3).tolist()
        tile = cv2.warpAffine(picture, matrix, (width, height), borderMode=border, borderValue=fill)
        faces[:, 0] *= (zoom * stretch, zoom / stretch)
        faces[:, 1:] = faces[:, 1:] @ linear.T + shift
        if mirror:
            faces[:, 2:] = faces[:, 2:][:, _MIRRORED_LANDMARKS]
        reach = 0.1 * faces[:, 0]
        faces = faces[((faces[:, 1] >= -reach) & (faces[:, 1] - reach < (width, height))).all(1)]
        for face in faces:
            if rng.random() < 0.03:
                _put_on_mask(rng, np.asarray(tile), face)
        return _relight(rng, np.asarray(tile)), faces


def _put_on_mask(rng: Generator, picture: Pixels, face: Floats) -> None:
    eyes, mouth = face[2:4].mean(0), face[5:7].mean(0)
    down = mouth - eyes
    across = np.array([down[1], -down[0]]) / (np.hypot(*down) + 1e-6) * face[0, 0] / 2
    middle = (face[1] - (eyes + mouth) / 2) / 2 + eyes
    outline = [(0.3, 0), (0.5, 0.9), (1.2, 0.8), (1.7, 0.3), (1.7, -0.3), (1.2, -0.8), (0.5, -0.9)]
    points = np.array([middle + d * down + a * across for d, a in outline]).round().astype(np.int32)
    colour = np.clip(rng.uniform(20, 240) + rng.normal(0, 25, 3), 0, 255).tolist()
    cv2.fillConvexPoly(picture, points, colour, cv2.LINE_AA)


def _relight(rng: Generator, picture: Pixels) -> Pixels:
    if rng.random() < 0.15:
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.5)))
    if rng.random() < 0.06:
        picture = np.repeat(picture[..., 1:2], 3, 2)
    gain = rng.uniform(0.12, 0.5) if rng.random() < 0.12 else math.exp(rng.normal(0, 0.25))
    haze = rng.uniform(0, 0.5) if rng.random() < 0.15 else 0.0
    curve = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.normal(0, 0.25))
    curve = curve * gain * np.exp(rng.normal(0, 0.08, 3)) * (1 - haze) + haze
    return np.asarray(cv2.LUT(picture, np.clip(curve * 255, 0, 255).astype(np.uint8)[:, None]))
