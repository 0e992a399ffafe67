"""Usage: baseline_activation.py THREADS

Times an activation's forward and backward passes alone in PyTorch, over 4M floats.
"""

import statistics
import sys
import timeit

import torch
from torch import nn
from torch_activations import Tuelu


def nanoseconds_per_element(activation: nn.Module) -> float:
    z = torch.randn(1 << 22, requires_grad=True)
    upstream = torch.randn_like(z)

    def both_passes() -> None:
        torch.autograd.grad(activation(z), [z, *activation.parameters()], upstream)

    return statistics.median(timeit.repeat(both_passes, number=1, repeat=31)) / len(z) * 1e9


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[1]))
    print(f"\nPyTorch, composed TUELU: {nanoseconds_per_element(Tuelu()):.3f} ns per element")
    print(f"PyTorch, native GELU: {nanoseconds_per_element(nn.GELU()):.3f} ns per element")
