"""EulerNet (arXiv 2208.04076). Time is folded into the batch axis: features are (N·T, C, H, W)."""

import torch
from torch import Tensor, nn

from livegate_training.models.iir import DifLayer
from livegate_training.models.layers import double, standardise, to_image
from livegate_training.preset import EulerNetPreset


class CompressedAttention(nn.Module):
    """Figure 4: compress to one channel, filter it over time, and gate the input with it."""

    def __init__(self, channels: int, frames: int, gain: float) -> None:
        super().__init__()
        self.frames = frames
        self.compress = nn.Conv2d(channels, 1, 3, padding=1)
        self.filter = DifLayer(gain)

    def forward(self, features: Tensor) -> Tensor:
        signal = self.compress(features)
        filtered = self.filter(signal.reshape(-1, self.frames, *signal.shape[1:]))
        gated: Tensor = features * filtered.flatten(0, 1).sigmoid()
        return gated


def dif_block(inputs: int, outputs: int, preset: EulerNetPreset) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        CompressedAttention(outputs, preset.frames, preset.filter_gain),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class EulerNet(nn.Module):
    """Figure 3. It takes uint8 (N, T, S, S, 3) and gives the last frame's (N, S/8, S/8) map."""

    def __init__(self, preset: EulerNetPreset) -> None:
        super().__init__()
        width, self.frames, self.motion_gain = preset.width, preset.frames, preset.motion_gain
        self.stem = dif_block(3, preset.stem_width, preset)
        self.stages = nn.ModuleList(
            nn.Sequential(
                dif_block(inputs, width, preset),
                *(dif_block(width, width, preset) for _ in range(blocks - 1)),
                nn.MaxPool2d(2),
            )
            for inputs, blocks in zip((preset.stem_width, width, width), preset.blocks, strict=True)
        )
        self.residuals = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.head = dif_block(3 * width, 1, preset)
        # Start near the labels' range, where the last ReLU still passes gradients.
        nn.init.constant_(self.head.get_parameter("2.weight"), 0.2)
        nn.init.constant_(self.head.get_parameter("2.bias"), 0.2)

    def _input(self, pixels: Tensor) -> Tensor:
        if self.motion_gain is None:
            return standardise(to_image(pixels.flatten(0, 1)))
        # On few clips, a network that sees the frames learns the rooms and ignores time.
        change = pixels.float() - pixels.float().mean(1, keepdim=True)
        change = self.motion_gain * to_image(change.flatten(0, 1))
        return change.sign() * (1 + change.abs()).log()

    def forward(self, pixels: Tensor) -> Tensor:
        fine = self.stages[0](self.stem(self._input(pixels)))
        middle = self.stages[1](fine)
        coarse = self.stages[2](middle)
        pyramid = [
            nn.functional.avg_pool2d(self.residuals[0](fine - double(middle)), 4),
            nn.functional.avg_pool2d(self.residuals[1](middle - double(coarse)), 2),
            coarse,
        ]
        maps: Tensor = self.head(torch.cat(pyramid, 1))  # Equation 6
        return maps[self.frames - 1 :: self.frames, 0]
