"""ResNet-20 in PyTorch, under our weights' names. As a program, it trains for ten steps from a file's
weights and batch, and prints the losses and then the loss in evaluation."""

import itertools
import json
import sys

import torch
from safetensors.torch import load_file
from torch import Tensor, nn


def convolve_and_normalise(inputs: int, outputs: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, activation: nn.Module) -> None:
        super().__init__()
        self.padding = (outputs - inputs) // 2
        self.first = convolve_and_normalise(inputs, outputs, 2 if self.padding else 1)
        self.second = convolve_and_normalise(outputs, outputs, 1)
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.activation(self.first(x)))
        if self.padding:
            x = nn.functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.padding, self.padding))
        return self.activation(y + x)


class ResNet(nn.Module):
    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        widths = [16] * 4 + [32] * 3 + [64] * 3
        self.stem = convolve_and_normalise(3, 16, 1)
        self.activation = activation
        self.blocks = nn.Sequential(
            *(Block(a, b, activation) for a, b in itertools.pairwise(widths))
        )
        self.head = nn.Linear(64, 100)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        features = self.blocks(self.activation(self.stem(images))).mean((2, 3))
        return nn.functional.cross_entropy(self.head(features), labels, label_smoothing=0.1)


if __name__ == "__main__":
    weights = load_file(sys.argv[1])
    batch = weights.pop("input").double(), weights.pop("target")
    model = ResNet(nn.SiLU())
    model.load_state_dict(weights)
    optimiser = torch.optim.AdamW(model.double().parameters(), lr=1e-4, weight_decay=0.05)
    losses = []
    for _ in range(10):
        loss = model(*batch)
        losses.append(loss.item())
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    print(json.dumps([*losses, model.eval()(*batch).item()]))
