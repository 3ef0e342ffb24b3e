from math import log

import pytest
import torch

from livegate_training.methods.losses import (
    adversarial_loss,
    map_loss,
    norm_loss,
    reconstruction_loss,
)
from livegate_training.models.disentangled import LIVE_LEVEL


def flat(*values):
    return torch.tensor(values)[:, None, None].expand(-1, 2, 2)


def test_reconstruction_is_the_mean_absolute_error():
    assert reconstruction_loss(torch.tensor([0.0, 1.0]), torch.tensor([0.5, 0.0])) == 0.75


def test_a_map_loss_adds_the_live_error_to_the_attacks_distance_from_zero():
    loss = map_loss(flat(0.5, 0.2, -0.4), flat(0.8, 0.8, 0.8), torch.tensor([1.0, 0, 0]))
    assert loss == pytest.approx(0.3 + (0.2 + 0.4) / 2)


def test_the_adversarial_terms_are_log_losses_summed_over_the_scales():
    # D1 says real with probability 0.8, and D2 with 0.4.
    logits = [torch.tensor([[0.2, 0.8]]).log(), torch.tensor([[0.6, 0.4]]).log()]
    assert adversarial_loss(logits, real=True) == pytest.approx(-log(0.8) - log(0.4))
    assert adversarial_loss(logits, real=False) == pytest.approx(-log(0.2) - log(0.6))


def test_the_norm_loss_is_a_smoothed_log_loss():
    loss = norm_loss(flat(0.8 * LIVE_LEVEL), torch.ones(1))
    assert loss == pytest.approx(-0.95 * log(0.8) - 0.05 * log(0.2))
