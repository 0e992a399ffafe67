"""The rivals' activations, written to be as fast as PyTorch allows."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


class Uelu(nn.Module):
    """Through hardswish, which is one kernel: z * hardsigmoid(a * z), with a = 3 / beta."""

    def forward(self, z: Tensor) -> Tensor:
        return functional.hardswish(2.4 * z) / 2.4


class Tuelu(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rho = nn.Parameter(torch.tensor(math.log(math.expm1(1.249))))

    def forward(self, z: Tensor) -> Tensor:
        beta = 1e-3 + functional.softplus(self.rho)
        return z * torch.clamp(0.5 + z / (2 * beta), 0, 1)


class PolyNorm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.tensor([0, 1 / 3, 1 / 3, 1 / 3]))

    def forward(self, z: Tensor) -> Tensor:
        y = self.weights[0]
        for degree in (1, 2, 3):
            y = y + self.weights[degree] * functional.rms_norm(z**degree, z.shape[-1:], eps=1e-6)
        return y


class SwiGlu(nn.Module):
    def forward(self, packed: Tensor) -> Tensor:
        z, u = packed.chunk(2, -1)
        return functional.silu(z) * u


class DynamicTanh(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.alpha = nn.Parameter(torch.tensor(0.5))
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return self.weight * torch.tanh(self.alpha * x)


ACTIVATIONS = {
    "gelu": nn.GELU,
    "polynorm": PolyNorm,
    "swiglu": SwiGlu,
    "tuelu": Tuelu,
    "uelu": Uelu,
}
