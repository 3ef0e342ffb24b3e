"""The frame model of "Face Anti-Spoofing Via Disentangled Representation Learning".

arXiv 2008.08250, section 3. `FrameNet` is the part that is served; `Translator` and
`Discriminators` exist for training alone. Images are (N, 3, S, S) in [0, 1].
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from livegate_training.models.backbone import FrozenTransformer, TokenReader, Tokens
from livegate_training.models.layers import conv_block, conv_blocks, double, resize, to_image
from livegate_training.preset import FramePreset, Target

Shared = Tensor | Tokens
"""Z, the shared block's output."""

LIVE_LEVEL = 0.3
"""The norm of a scaled map at full magnitude."""


class Descent(nn.Module):
    """Three stages that each convolve and halve. It also gives what each stage saw at full size."""

    def __init__(self, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.stages = conv_blocks(inputs, widths)

    def with_shortcuts(self, features: Tensor) -> tuple[Tensor, list[Tensor]]:
        shortcuts = []
        for stage in self.stages:
            shortcuts.append(stage(features))
            features = nn.functional.max_pool2d(shortcuts[-1], 2)
        return features, shortcuts

    def forward(self, features: Tensor) -> Tensor:
        return self.with_shortcuts(features)[0]


class MapNet(nn.Module):
    """Convolutions down to one channel: table 1's LBP net, and the end of its depth net.

    A `scaled` map is a magnitude times a pattern of fixed mean, so that its norm tells how live
    the face is, and not how large or textured. A `binary` one is a single cell (table 5).
    """

    def __init__(self, inputs: int, widths: Sequence[int], target: Target, scaled: bool) -> None:
        super().__init__()
        self.binary = target == "binary"
        self.blocks = conv_blocks(inputs, widths)
        self.out = nn.Conv2d((inputs, *widths)[-1], 1, 3, padding=1)
        self.magnitude = nn.Linear(inputs, 1) if scaled else None

    def forward(self, features: Tensor) -> Tensor:
        values: Tensor = self.out(self.blocks(features))[:, 0].float()
        if self.binary:
            return values.mean((1, 2), keepdim=True).sigmoid()
        if self.magnitude is None:
            return values
        magnitude: Tensor = self.magnitude(features.mean((2, 3))).float().sigmoid()[..., None]
        pattern = nn.functional.softplus(values) + 1e-4
        return LIVE_LEVEL * magnitude * pattern / pattern.mean((1, 2), keepdim=True)


class DepthFeatures(nn.Module):
    """Table 1's depth net up to conv2-10: the three pooled stages, side by side."""

    def __init__(self, stem_width: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.stem = conv_block(3, stem_width)
        self.stages = nn.ModuleList(
            nn.Sequential(conv_blocks(inputs, widths), nn.MaxPool2d(2))
            for inputs in (stem_width, widths[-1], widths[-1])
        )

    def forward(self, image: Tensor) -> Tensor:
        features, pooled = self.stem(image), []
        for stage, factor in zip(self.stages, (4, 2, 1), strict=True):
            features = stage(features)
            pooled.append(nn.functional.avg_pool2d(features, factor))
        return torch.cat(pooled, 1)


class FrameNet(nn.Module):
    """The shared block, the liveness encoder with its LBP net, and the depth net.

    With a backbone, that is the shared block and also the body of the depth net.
    """

    def __init__(self, preset: FramePreset, pretrained: bool = False) -> None:
        super().__init__()
        self.shared: nn.Module
        self.liveness: nn.Module
        depth_features: nn.Module
        width, backbone = preset.liveness_width, preset.backbone
        if backbone:
            size = max(view.size for view in preset.views)
            self.shared = FrozenTransformer(backbone, size, preset.map_size // 2, pretrained)
            self.liveness = TokenReader(self.shared, backbone.lbp_taps, width, backbone.dropout)
            depth_width = preset.depth_stem_width
            depth_features = TokenReader(
                self.shared, backbone.depth_taps, depth_width, backbone.dropout
            )
        else:
            self.shared = conv_block(3, preset.encoder_widths[0])
            self.liveness = Descent(preset.encoder_widths[0], (*preset.encoder_widths[:2], width))
            depth_width = 3 * preset.depth_stage_widths[-1]
            depth_features = DepthFeatures(preset.depth_stem_width, preset.depth_stage_widths)
        self.scaled = preset.weights.norm > 0
        self.lbp = MapNet(width, preset.lbp_widths, preset.liveness_target, self.scaled)
        self.depth = nn.Sequential(
            depth_features,
            MapNet(depth_width, preset.depth_widths, preset.image_target, self.scaled),
        )

    def depth_map(self, image: Tensor, shared: Shared | None = None) -> Tensor:
        """`shared` is the image's Z, which saves a backbone from running twice."""
        source: Shared = image
        if isinstance(self.shared, FrozenTransformer):
            source = self.shared(image) if shared is None else shared
        depth: Tensor = self.depth(source)
        return depth

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """uint8 (N, S, S, 3) to the LBP and depth maps."""
        image = to_image(pixels)
        shared = self.shared(image)
        return self.lbp(self.liveness(shared)), self.depth_map(image, shared)


class Translator(nn.Module):
    """The content encoder, and the decoder that mirrors it.

    The U-Net shortcuts come from the content side only, or liveness would leak round the swap.
    """

    def __init__(self, preset: FramePreset, net: FrameNet) -> None:
        super().__init__()
        widths, self.residual = preset.encoder_widths, preset.residual_decoder
        self.reader = None
        if isinstance(net.shared, FrozenTransformer):
            self.reader = nn.Conv2d(net.shared.width, widths[-1], 1)
        # Tokens are too coarse to paint from, so with a backbone the shortcuts start at the image.
        self.content = Descent(3 if self.reader else widths[0], widths)
        self.join = conv_block(widths[-1] + preset.liveness_width, widths[-1])
        self.ascent = nn.ModuleList(
            conv_block(2 * inputs, outputs)
            for inputs, outputs in pairwise((*widths[::-1], widths[0]))
        )
        self.paint = nn.Conv2d(widths[0], 3, 3, padding=1)
        if self.residual:
            nn.init.normal_(self.paint.weight, std=1e-3)
            nn.init.zeros_(self.paint.get_parameter("bias"))

    def encode(self, image: Tensor, shared: Shared) -> tuple[Tensor, list[Tensor]]:
        """The content features C, and the shortcuts."""
        if not isinstance(shared, Tokens):
            return self.content.with_shortcuts(shared)
        assert self.reader
        content, shortcuts = self.content.with_shortcuts(image)
        return content + resize(self.reader(shared.grid), content.shape[2:]), shortcuts

    def decode(
        self, image: Tensor, content: Tensor, shortcuts: list[Tensor], liveness: Tensor
    ) -> Tensor:
        """Equation 1. A residual decoder paints a change onto `image`, the content's source."""
        features = self.join(torch.cat([content, resize(liveness, content.shape[2:])], 1))
        for stage, shortcut in zip(self.ascent, reversed(shortcuts), strict=True):
            features = stage(torch.cat([double(features), shortcut], 1))
        painted: Tensor = self.paint(features).float()
        return (image + painted).clamp(0, 1) if self.residual else painted.sigmoid()


class Discriminators(nn.Module):
    """Two alike, the second at half size. Each gives (N, 2) logits: generated, real."""

    def __init__(self, widths: Sequence[int], size: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            nn.Sequential(
                Descent(3, widths), nn.Flatten(), nn.Linear(widths[-1] * (side // 8) ** 2, 2)
            )
            for side in (size, size // 2)
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        return [self.scales[0](image), self.scales[1](nn.functional.avg_pool2d(image, 2))]
