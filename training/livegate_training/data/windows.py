"""EulerNet's windows: cut from clips, or made by holding a still up or replaying a live clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from livegate.errors import LivegateError
from livegate.vision.geometry import (
    Detection,
    Floats,
    Pixels,
    Rect,
    crop_window,
    resize,
    square_around,
)
from livegate_training.data.camera import Camera, log_uniform, to_bytes, to_float
from livegate_training.data.manifest import Clip, Manifest, Still, TrackedFace
from livegate_training.data.pictures import Pool, read_still, shrunk
from livegate_training.data.reading import clip_frames
from livegate_training.data.recapture import recapture
from livegate_training.data.targets import soft_label
from livegate_training.errors import DataError
from livegate_training.preset import EulerNetPreset

_SLACK_MS = 4
_LONGEST_MS = 20_000
_WORKING_SCALE = 1.5
"""Windows are augmented at this multiple of the network's size."""


@dataclass(frozen=True, eq=False)
class Footage:
    """A clip's first 20 s of tracked frames, shrunk to what EulerNet can use."""

    times_ms: Floats
    frames: list[Pixels]
    faces: list[Detection]

    def window(self, last: int, count: int, step_ms: float) -> list[Pixels]:
        """The frames nearest to `count` times `step_ms` apart, ending on frame `last`."""
        wanted = self.times_ms[last] - step_ms * np.arange(count)[::-1]
        return [self.frames[i] for i in np.abs(self.times_ms - wanted[:, None]).argmin(1)]

    def ends(self, count: int, step_ms: float) -> list[int]:
        """The frames on which such a window can end."""
        first_ms = self.times_ms - (count - 1) * step_ms
        fits = np.abs(self.times_ms - first_ms[:, None]).min(1) <= abs(step_ms) / 2
        return [int(index) for index in np.flatnonzero(fits)]


@lru_cache(maxsize=512)
def _read(path: Path, track: tuple[TrackedFace, ...], face_side: float) -> Footage:
    scale = min(1.0, face_side / float(np.median([Rect(*face.box).side for face in track])))
    tracked_ms = np.array([face.time_ms for face in track])
    times, frames, faces = [], [], []
    try:
        for time_ms, picture in clip_frames(path):
            if time_ms > min(tracked_ms[-1] + _SLACK_MS, tracked_ms[0] + _LONGEST_MS):
                break
            nearest = int(np.abs(tracked_ms - time_ms).argmin())
            if abs(tracked_ms[nearest] - time_ms) <= _SLACK_MS:
                times.append(time_ms)
                frames.append(shrunk(picture, scale))
                faces.append(track[nearest].detection.scaled(scale))
    except LivegateError as error:
        raise DataError(f"{path}: {error}") from error
    if not frames:
        raise DataError(f"{path} has no frame at the times of its track: run `livegate prepare`")
    return Footage(np.array(times, np.float32), frames, faces)


def read_footage(manifest: Manifest, clip: Clip, preset: EulerNetPreset) -> Footage:
    face_side = _WORKING_SCALE * preset.size / preset.crop_scale
    return _read(manifest.file(clip), clip.track or (), face_side)


def _shake(rng: Generator, window: Pixels, strength: float) -> Pixels:
    """Move the whole picture as a hand does: a drift with tremor, and a little perspective."""
    count, size = window.shape[:2]
    corners = size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)

    def nudge() -> Floats:
        turn, zoom = rng.normal(0, 0.5, 2)
        rigid = (corners - size / 2) @ np.array([[zoom, turn], [-turn, zoom]])
        return np.asarray(rigid + size * (rng.normal(0, 1, 2) + rng.normal(0, 0.15, (4, 2))))

    drift = nudge()
    moved = []
    for back, frame in zip(range(count - 1, -1, -1), window, strict=True):
        shifted = corners + strength * (back * drift + 0.4 * nudge())
        warp = cv2.getPerspectiveTransform(corners, shifted.astype(np.float32))
        flags, border = cv2.INTER_CUBIC, cv2.BORDER_REFLECT
        moved.append(cv2.warpPerspective(frame, warp, (size, size), None, flags, border))
    return np.stack(moved)


def _flicker(rng: Generator, window: Pixels) -> Pixels:
    """A display's flicker and rolling bands, and glare that drifts across its glass."""
    count, size = window.shape[:2]
    time = np.arange(count, dtype=np.float32)[:, None, None, None]
    rows = np.linspace(0, 1, size, dtype=np.float32)[:, None, None]
    bands = np.sin(rng.uniform(4, 30) * rows + rng.uniform(0.5, 3) * time + rng.uniform(0, 6))
    gain = 1 + rng.uniform(0, 0.03) * bands + rng.normal(0, 0.01, time.shape)
    columns = rows.transpose(1, 0, 2) - rng.random() - rng.normal(0, 0.03) * time
    glare = rng.uniform(0, 0.2) * np.exp(-((columns / rng.uniform(0.1, 0.3)) ** 2))
    image = to_float(window) * gain
    return to_bytes(np.asarray(image + glare * (1 - image), np.float32))


class Windows:
    """Draws (window, soft label), live half of the time."""

    def __init__(
        self,
        manifest: Manifest,
        clips: Sequence[Clip],
        stills: Sequence[Still],
        preset: EulerNetPreset,
    ) -> None:
        self._manifest, self._preset, self._stills = manifest, preset, Pool(stills)
        self._live = Pool([clip for clip in clips if clip.label == "live"])
        self._attacks = Pool([clip for clip in clips if clip.label == "spoof"])
        if not self._live or not self._attacks:
            raise DataError(
                "EulerNet needs live and attack clips with face tracks in `train`: "
                "import videos, then run `livegate prepare`"
            )

    def draw(self, rng: Generator) -> tuple[Pixels, Floats]:
        preset, chance = self._preset, rng.random()
        live, held = chance >= 0.5, chance < preset.held
        made = not live and chance < preset.held + preset.replayed
        frames, face = self._frames(rng, self._live if live or made else self._attacks, held)
        box = face.box.moved(*rng.uniform(-0.07, 0.07, 2) * face.box.side)
        scale, size = preset.crop_scale * rng.uniform(0.8, 1.2), int(_WORKING_SCALE * preset.size)
        square = square_around(box, scale, frames[-1].shape[1], frames[-1].shape[0])
        window = crop_window(frames, box, scale, size)
        # A held still often keeps its live look, so that only its motion gives it away.
        if made and (not held or rng.random() < 0.3):
            inner = box.moved(-square.x, -square.y).scaled(size / square.width)
            look = rng.integers(2**32)
            room = self._frames(rng, self._live, True)[0][0]
            shown = [recapture(np.random.default_rng(look), f, inner, room) for f in window]
            window = _flicker(rng, np.stack(shown))
        # Live windows shake too, so that shake alone says nothing.
        if rng.random() < (0.95 if made else 0.25):
            window = _shake(rng, window, log_uniform(rng, 0.001, 0.03 if made else 0.012))
        camera = Camera.draw(rng)
        window = np.stack([resize(camera.shoot(rng, f), preset.size, preset.size) for f in window])
        label = soft_label(face.landmarks, square, preset.size // 8) * np.float32(live)
        return (window[:, :, ::-1], label[:, ::-1]) if rng.random() < 0.5 else (window, label)

    def _frames(
        self, rng: Generator, clips: Pool[Clip], frozen: bool
    ) -> tuple[list[Pixels], Detection]:
        preset = self._preset
        if frozen and self._stills and rng.random() < 0.25:
            still = self._stills.pick(rng)
            picture, scale = read_still(self._manifest.file(still))
            assert still.faces
            return [picture] * preset.frames, still.faces[0].detection.scaled(scale)
        footage = read_footage(self._manifest, clips.pick(rng), preset)
        step_ms = 0 if frozen else preset.spacing_ms * rng.uniform(0.7, 1.5) * rng.choice([-1, 1])
        last = int(rng.choice(footage.ends(preset.frames, step_ms) or len(footage.frames)))
        return footage.window(last, preset.frames, step_ms), footage.faces[last]
