"""The losses of arXiv 2008.08250, section 3."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, l1_loss

from livegate_training.models.disentangled import LIVE_LEVEL

_SMOOTHING = 0.05


def reconstruction_loss(rebuilt: Tensor, original: Tensor) -> Tensor:
    """Equations 2 and 3."""
    return l1_loss(rebuilt.float(), original.float())


def map_loss(predicted: Tensor, if_live: Tensor, live: Tensor) -> Tensor:
    """Equations 4 and 5: the live faces' distance from their maps, plus the attacks' from zero."""
    error = (predicted - if_live * live[:, None, None]).abs().mean((1, 2))
    classes = torch.stack([live, 1 - live])
    return (classes @ error / classes.sum(1).clamp(min=1)).sum()


def log_loss(probability: Tensor, live: Tensor) -> Tensor:
    probability = probability.clamp(1e-6, 1 - 1e-6)
    return -(live * probability.log() + (1 - live) * (1 - probability).log()).mean()


def norm_loss(scaled_map: Tensor, live: Tensor) -> Tensor:
    """Not in the paper: the log loss of a scaled map's norm, which is what the service scores."""
    return log_loss(scaled_map.mean((1, 2)) / LIVE_LEVEL, live.clamp(_SMOOTHING, 1 - _SMOOTHING))


def adversarial_loss(logits: Sequence[Tensor], real: bool) -> Tensor:
    """The sum over the scales of -log D, or of -log (1 - D): the terms of equations 6 and 7."""
    label = torch.full((len(logits[0]),), int(real), device=logits[0].device)
    return torch.stack([cross_entropy(scale.float(), label) for scale in logits]).sum()
