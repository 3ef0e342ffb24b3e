"""Trains EulerNet: L2 between its map and the soft label, which is zero for an attack."""

import torch
from numpy.random import Generator
from torch import nn

from livegate_training.data.manifest import Manifest
from livegate_training.data.windows import Windows
from livegate_training.methods.method import Batch, Losses, Method, Objective, Stage, collate
from livegate_training.models.eulernet import EulerNet
from livegate_training.preset import EulerNetPreset


class EulerNetMethod(Method):
    def __init__(self, preset: EulerNetPreset, manifest: Manifest) -> None:
        clips = [c for c in manifest.clips if c.split == "train" and c.label and c.track]
        stills = [
            s
            for s in manifest.stills
            if s.split == "train" and s.label and s.faces and s.framing == "full"
        ]
        self.recordings, self._preset = [*clips, *stills], preset
        self._windows = Windows(manifest, clips, stills, preset)
        self._net = EulerNet(preset)
        self.modules = nn.ModuleDict({"net": self._net}).to(memory_format=torch.channels_last)

    def stages(self) -> list[Stage]:
        objective = Objective(self._net, self._losses)
        return [Stage("eulernet", self._preset.run, self._draw, [objective])]

    def _draw(self, rng: Generator, count: int) -> Batch:
        return collate(("pixels", "label"), [self._windows.draw(rng) for _ in range(count)])

    def _losses(self, batch: Batch) -> Losses:
        return {"map": nn.functional.mse_loss(self._net(batch["pixels"]).float(), batch["label"])}
