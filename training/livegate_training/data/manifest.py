"""A data set on disk: `stills.jsonl`, `clips.jsonl` and `depth.npz` in one folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from livegate.vision.geometry import Detection, Pixels, Rect

Split = Literal["train", "dev", "test"]
Label = Literal["live", "spoof"]

DEPTH_SIZE = 32
DEPTH_SCALE = 1.5
"""A depth map covers a square of this many face sides, at the centre of the face's box."""


class LabelledFace(BaseModel):
    model_config = ConfigDict(frozen=True)

    box: tuple[float, float, float, float]
    landmarks: tuple[tuple[float, float], ...]
    score: float = 1.0

    @property
    def detection(self) -> Detection:
        return Detection(Rect(*self.box), np.array(self.landmarks, np.float32), self.score)


class TrackedFace(LabelledFace):
    time_ms: float


class Recording(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    path: str
    source: str
    group: str
    split: Split
    label: Label | None
    labelled_by: str = "publisher"
    attack: str | None = None
    framing: Literal["full", "crop"] = "full"
    terms: str | None = None
    peers: dict[str, float] | None = None


class Still(Recording):
    """`faces` is largest first, and None until `prepare` has looked."""

    faces: tuple[LabelledFace, ...] | None = None
    depth: int | None = None


class Clip(Recording):
    track: tuple[TrackedFace, ...] | None = None


@dataclass(frozen=True)
class Manifest:
    folder: Path
    stills: tuple[Still, ...]
    clips: tuple[Clip, ...]

    @classmethod
    def open(cls, folder: Path) -> Self:
        def lines(name: str) -> list[str]:
            path = folder / name
            return path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []

        return cls(
            folder,
            tuple(map(Still.model_validate_json, lines("stills.jsonl"))),
            tuple(map(Clip.model_validate_json, lines("clips.jsonl"))),
        )

    def file(self, recording: Recording) -> Path:
        return self.folder / recording.path

    def depth_maps(self) -> Pixels:
        """(N, 32, 32), indexed by `Still.depth`; 255 is nearest and 0 is no face."""
        maps: Pixels = np.load(self.folder / "depth.npz")["depth"]
        return maps
