"""The DIF layer of EulerNet (arXiv 2208.04076): a learnable second-order IIR filter over time."""

import torch
from torch import Tensor, nn

_MARGIN = 0.999


class DifLayer(nn.Module):
    """Filters (N, T, ...) along T, from a zero state, as `scipy.signal.lfilter(b, a, x)` does."""

    def __init__(self, gain: float = 1.0) -> None:
        super().__init__()
        # It starts as a difference between frames, so that motion counts from the first step.
        self.b = nn.Parameter(gain * torch.tensor([1.0, -1.0, 0.0]))
        self.reflection = nn.Parameter(torch.zeros(2))

    @property
    def a(self) -> Tensor:
        """(1, a1, a2). Both reflection coefficients are inside (-1, 1), and so the poles are."""
        k1, k2 = (_MARGIN * self.reflection.tanh()).unbind()
        return torch.stack([torch.ones_like(k1), k1 * (1 + k2), k2])

    def forward(self, x: Tensor) -> Tensor:
        (b0, b1, b2), (_, a1, a2) = self.b.unbind(), self.a.unbind()
        h1 = h2 = torch.zeros_like(x[:, 0])
        outputs = []
        for sample in x.unbind(1):
            y = b0 * sample + h1  # Equation 1
            h1 = b1 * sample + h2 - a1 * y  # Equation 2
            h2 = b2 * sample - a2 * y  # Equation 3
            outputs.append(y)
        return torch.stack(outputs, 1)
