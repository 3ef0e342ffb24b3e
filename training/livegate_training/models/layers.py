"""Small layers that several networks use."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def to_image(pixels: Tensor) -> Tensor:
    """uint8 (..., H, W, 3) RGB to the float (..., 3, H, W) in [0, 1] that the networks take."""
    rank = pixels.ndim
    return pixels.float().permute(*range(rank - 3), rank - 1, rank - 3, rank - 2) / 255


def to_pixels(image: Tensor) -> Tensor:
    return (image.clamp(0, 1) * 255).round().to(torch.uint8).movedim(-3, -1)


def standardise(image: Tensor) -> Tensor:
    """Scale an image in [0, 1] as the pretrained backbones expect."""
    mean = image.new_tensor(_IMAGENET_MEAN).view(3, 1, 1)
    return (image - mean) / image.new_tensor(_IMAGENET_DEVIATION).view(3, 1, 1)


def conv_block(inputs: int, outputs: int, kernel: int = 3, groups: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU, keeping the size."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def double(features: Tensor) -> Tensor:
    return nn.functional.interpolate(features, scale_factor=2.0)


def resize(features: Tensor, size: Sequence[int]) -> Tensor:
    return nn.functional.interpolate(features, size=tuple(size), mode="bilinear")


def conv_blocks(inputs: int, widths: Sequence[int]) -> nn.Sequential:
    return nn.Sequential(*(conv_block(a, b) for a, b in pairwise((inputs, *widths))))
