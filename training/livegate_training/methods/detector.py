"""Trains the detector: a focal loss on each cell, and L1 on the cells near a face's centre."""

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from livegate.vision.geometry import Floats
from livegate_training.data.manifest import Manifest
from livegate_training.data.scenes import Scenes
from livegate_training.errors import DataError
from livegate_training.methods.method import Batch, Losses, Method, Objective, Stage, collate
from livegate_training.models.detector import STRIDE, DetectorNet, cell_centres
from livegate_training.preset import DetectorPreset

_SMALLEST_TAUGHT_SIDE = 7.0
_SPREAD = 0.14


def cell_targets(faces: Floats, centres: Floats) -> tuple[Floats, Floats, Floats]:
    """For each cell: its wanted confidence, its weight in the regression, and its face (7, 2).

    Each face's weights sum to one, so that small faces count as much as large ones.
    """
    sides = np.sqrt(faces[:, 0].prod(1))
    faces, sides = faces[sides >= _SMALLEST_TAUGHT_SIDE], sides[sides >= _SMALLEST_TAUGHT_SIDE]
    if not len(faces):
        nothing = np.zeros(len(centres), np.float32)
        return nothing, nothing, np.ones((len(centres), 7, 2), np.float32)
    distance = ((centres[None] - faces[:, 1:2]) ** 2).sum(-1)
    spread = np.maximum(_SPREAD * sides, 0.4 * STRIDE)[:, None]
    heat = np.exp(-(distance - distance.min(1, keepdims=True)) / (2 * spread**2))
    weight = np.where(heat > 0.2, heat, 0)
    weight /= weight.sum(1, keepdims=True)
    owner, cells = heat.argmax(0), np.arange(len(centres))
    return heat[owner, cells], weight[owner, cells], faces[owner]


class DetectorMethod(Method):
    def __init__(self, preset: DetectorPreset, manifest: Manifest, pretrained: bool) -> None:
        stills = [s for s in manifest.stills if s.split == "train" and s.faces is not None]
        if not any(still.faces for still in stills):
            raise DataError("no still in `train` has a face box: run `livegate prepare` first")
        self.recordings, self._preset = stills, preset
        self._scenes = Scenes(manifest, stills, preset.size)
        self._centres = cell_centres(preset.size // STRIDE, preset.size // STRIDE).numpy()
        self._net = DetectorNet(preset, pretrained and preset.pretrained)
        self.modules = nn.ModuleDict({"net": self._net}).to(memory_format=torch.channels_last)

    def stages(self) -> list[Stage]:
        objective = Objective(self._net, self._losses)
        return [Stage("detector", self._preset.run, self._draw, [objective])]

    def _draw(self, rng: Generator, count: int) -> Batch:
        scenes = [self._scenes.draw(rng) for _ in range(count)]
        rows = [(picture, *cell_targets(faces, self._centres)) for picture, faces in scenes]
        return collate(("pixels", "heat", "weight", "face"), rows)

    def _losses(self, batch: Batch) -> Losses:
        logits, sizes, points = self._net.cells(batch["pixels"])
        heat, weight, face = batch["heat"], batch["weight"], batch["face"]
        count = weight.sum().clamp(min=1)
        entropy = nn.functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
        focal = entropy * (logits.sigmoid() - heat) ** 2
        # A large face covers many cells, and would otherwise drown the small ones.
        focal = focal * torch.where(weight > 0, (4 * weight / heat.clamp(min=0.2)).sqrt(), 1)
        side = face[:, :, 0].prod(-1).sqrt()
        size_error = (sizes.log() - face[:, :, 0].log()).abs().mean(-1)
        point_error = (points - face[:, :, 1:]).abs().mean((-1, -2)) / side
        hardest = (entropy * (heat < 0.02)).flatten().topk(2 * len(heat)).values
        return {
            "face": focal.sum() / count,
            "false": hardest.mean(),
            "size": 2 * (size_error * weight).sum() / count,
            "points": 10 * (point_error * weight).sum() / count,
        }
