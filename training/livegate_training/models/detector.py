"""The face detector: an anchor-free head over a cut-down mobile backbone, at stride 8."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from livegate_training.models.layers import conv_block, double, standardise, to_image
from livegate_training.preset import DetectorPreset

STRIDE = 8
_TYPICAL_SIDE = 40.0
_PRIOR_LOGIT = -4.0


def _separable(width: int) -> nn.Sequential:
    return nn.Sequential(conv_block(width, width, groups=width), conv_block(width, width, 1))


class DetectorNet(nn.Module):
    """Each cell gives a logit, the log of a box's size, and six offsets in units of its side."""

    def __init__(self, preset: DetectorPreset, pretrained: bool = False) -> None:
        super().__init__()
        full: Any = timm.create_model(preset.backbone, pretrained=pretrained, pad_type="")
        # The last stage only widens the features for the classifier.
        self.backbone = nn.ModuleList([full.conv_stem, full.bn1, *full.blocks[:-1]])
        levels = self.eval()._levels(torch.zeros(1, 3, 64, 64))
        self.lateral = nn.ModuleList(conv_block(f.shape[1], preset.width, 1) for f in levels)
        self.merge = nn.ModuleList(_separable(preset.width) for _ in levels)
        self.head = nn.Conv2d(preset.width, 15, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        with torch.no_grad():
            assert self.head.bias is not None
            self.head.bias.zero_()[0] = _PRIOR_LOGIT

    def _levels(self, features: Tensor) -> list[Tensor]:
        """The last features at strides 32, 16 and 8."""
        by_size = {}
        for stage in self.backbone:
            features = stage(features)
            by_size[int(features.shape[-1])] = features
        return [by_size[size] for size in sorted(by_size)[:3]]

    def cells(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (N, C), box sizes (N, C, 2) and points (N, C, 6, 2): centre, then landmarks."""
        coarse, middle, fine = (
            lateral(level)
            for lateral, level in zip(
                self.lateral, self._levels(standardise(to_image(pixels))), strict=True
            )
        )
        features = self.merge[2](
            self.merge[1](fine + double(self.merge[0](middle + double(coarse))))
        )
        raw = self.head(features).float()
        centres = cell_centres(raw.shape[2], raw.shape[3]).to(raw.device)
        raw = raw.flatten(2).transpose(1, 2)
        log_size = raw[..., 1:3]
        side = _TYPICAL_SIDE * log_size.mean(-1, keepdim=True).detach().exp()
        offsets = (raw[..., 3:] * side).reshape(raw.shape[0], -1, 6, 2)
        return raw[..., 0], _TYPICAL_SIDE * log_size.exp(), centres[:, None] + offsets

    def forward(self, pixels: Tensor) -> Tensor:
        """(N, cells, 15): confidence, width, height, then x and y of the centre and landmarks."""
        logits, sizes, points = self.cells(pixels)
        return torch.cat([logits.sigmoid()[..., None], sizes, points.flatten(2)], -1)


def cell_centres(rows: int, columns: int) -> Tensor:
    """(rows * columns, 2) as x and y, in pixels."""
    y, x = torch.meshgrid(torch.arange(rows), torch.arange(columns), indexing="ij")
    return (torch.stack([x, y], -1).reshape(-1, 2).float() + 0.5) * STRIDE
