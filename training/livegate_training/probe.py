"""Looks inside a trained frame model: its features, and its translations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import torch

from livegate.vision.geometry import Floats, Pixels
from livegate_training.checkpoint import Checkpoint
from livegate_training.methods.frame import frame_modules
from livegate_training.models.disentangled import FrameNet, Translator
from livegate_training.models.layers import to_image, to_pixels

_BATCH = 8


def _batches(crops: Pixels) -> tuple[torch.Tensor, ...]:
    return torch.split(to_image(torch.from_numpy(crops)), _BATCH)


@dataclass(frozen=True)
class FrameProbe:
    """Takes uint8 (N, size, size, 3) crops of `crop_scale` face sides."""

    size: int
    crop_scale: float
    net: FrameNet
    translator: Translator | None

    @classmethod
    def open(cls, run: Path) -> Self:
        checkpoint = Checkpoint.open(run, "frame")
        preset = checkpoint.recipe.preset.frame
        modules = frame_modules(preset, pretrained=False).eval().requires_grad_(False)
        modules.load_state_dict(checkpoint.weights)
        translator = cast(Translator, modules["translator"]) if "translator" in modules else None
        view = preset.views[0]
        return cls(view.size, view.scale, cast(FrameNet, modules["net"]), translator)

    @property
    def can_translate(self) -> bool:
        return self.translator is not None

    def features(self, crops: Pixels) -> tuple[Floats, Floats | None]:
        """Each crop's liveness and content features, averaged over the crop."""
        liveness, content = [], []
        for image in _batches(crops):
            shared = self.net.shared(image)
            liveness.append(self.net.liveness(shared).mean((2, 3)))
            if self.translator:
                content.append(self.translator.encode(image, shared)[0].mean((2, 3)))
        return torch.cat(liveness).numpy(), torch.cat(content).numpy() if content else None

    def translate(self, content_from: Pixels, liveness_from: Pixels) -> Pixels:
        """Equation 1: each picture's content with its partner's liveness."""
        assert self.translator, "the run had no disentangle stage"
        translated = []
        for image, partner in zip(_batches(content_from), _batches(liveness_from), strict=True):
            content, shortcuts = self.translator.encode(image, self.net.shared(image))
            liveness = self.net.liveness(self.net.shared(partner))
            translated.append(self.translator.decode(image, content, shortcuts, liveness))
        pixels: Pixels = to_pixels(torch.cat(translated)).contiguous().numpy()
        return pixels
