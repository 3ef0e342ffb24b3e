"""The `compact` frame model's shared block: a frozen vision transformer, and readers of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn

from livegate_training.graphs import round_weights
from livegate_training.models.layers import resize, standardise
from livegate_training.preset import Backbone


class Tokens(NamedTuple):
    summary: Tensor
    """(N, taps, 2·D): the class token and the mean patch token after each tapped block."""
    grid: Tensor
    """(N, D, G, G): how the last tapped block's patch tokens differ from their mean."""


class FrozenTransformer(nn.Module):
    """Takes images of any size up to `size`. Its weights are rounded as the export stores them."""

    def __init__(self, preset: Backbone, size: int, grid: int, pretrained: bool) -> None:
        super().__init__()
        full: Any = timm.create_model(preset.name, pretrained=pretrained, img_size=size)
        self.taps, self.grid = sorted({*preset.lbp_taps, *preset.depth_taps}), grid
        self.width: int = full.embed_dim
        self.patches, self.blocks = full.patch_embed.proj, full.blocks[: self.taps[-1]]
        self.class_token = nn.Parameter(full.cls_token + full.pos_embed[:, :1])
        positions = full.pos_embed[:, 1:].unflatten(1, full.patch_embed.grid_size)
        self.positions = nn.Parameter(positions.permute(0, 3, 1, 2).contiguous())
        self.requires_grad_(False)
        round_weights(self.blocks)

    def forward(self, image: Tensor) -> Tokens:
        patches = self.patches(standardise(image))
        tokens = (patches + resize(self.positions, patches.shape[2:])).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(tokens.shape[0], -1, -1), tokens], 1)
        summary = []
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if number in self.taps:
                normed = nn.functional.layer_norm(tokens, (self.width,))
                mean = normed[:, 1:].mean(1)
                summary.append(torch.cat([normed[:, 0], mean], 1))
        grid = (normed[:, 1:] - mean[:, None]).transpose(1, 2).reshape(patches.shape)
        return Tokens(torch.stack(summary, 1), resize(grid, (self.grid, self.grid)))


class TokenReader(nn.Module):
    """Tokens to a feature map whose mean is linear in the summary, and whose layout is the grid's.

    A linear reading under heavy dropout carries over to new cameras better than a deeper one.
    """

    def __init__(
        self, source: FrozenTransformer, taps: Sequence[int], width: int, dropout: float
    ) -> None:
        super().__init__()
        self.taps = [source.taps.index(tap) for tap in taps]
        self.inputs = inputs = 2 * source.width * len(taps)
        self.level = nn.Sequential(
            nn.BatchNorm1d(inputs, affine=False, momentum=0.02),
            nn.Dropout(dropout),
            nn.Linear(inputs, width),
        )
        self.layout = nn.Conv2d(source.width, width, 1, bias=False)

    def forward(self, tokens: Tokens) -> Tensor:
        level = self.level(
            tokens.summary[:, self.taps].reshape(tokens.summary.shape[0], self.inputs)
        )
        layout = nn.functional.interpolate(self.layout(tokens.grid), scale_factor=2.0)
        features: Tensor = level[..., None, None] + layout - layout.mean((2, 3), keepdim=True)
        return features
