"""An MLP that tells two spirals apart, as a `script` experiment. See script.toml."""

import inspect
import json
import os

import torch
from torch import Tensor, nn
from uelu_activation import Activation, make_activations

GATED = "u" in inspect.signature(Activation.forward).parameters


def spirals(count: int, seed: int) -> tuple[Tensor, Tensor]:
    generator = torch.Generator().manual_seed(seed)
    labels = torch.randint(2, (count,), generator=generator)
    radius = torch.rand(count, generator=generator)
    angle = 9 * radius + torch.pi * labels + 0.5 * torch.randn(count, generator=generator)
    return 3 * radius[:, None] * torch.stack([angle.cos(), angle.sin()], 1), labels


class Mlp(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        outputs = 2 * width if GATED else width
        self.layers = nn.ModuleList([nn.Linear(2, outputs), nn.Linear(width, outputs)])
        self.head = nn.Linear(width, 2)
        self.activations = make_activations([width, width])

    def forward(self, x: Tensor) -> Tensor:
        for layer, activation in zip(self.layers, self.activations, strict=True):
            x = activation(*layer(x).chunk(2 if GATED else 1, -1))
        return self.head(x)


def main() -> None:
    settings = json.loads(os.environ["UELU_SETTINGS"])
    seed = int(os.environ["UELU_SEED"])
    torch.manual_seed(seed)
    model = Mlp(settings["width"])
    optimiser = torch.optim.AdamW(model.parameters(), settings["lr"])

    def loss_on(points: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(model(points), labels)

    for step in range(1, settings["steps"] + 1):
        for activation in model.activations:
            activation.set_progress(step / settings["steps"])
        optimiser.zero_grad()
        loss_on(*spirals(128, 1_000_000 * seed + step + 1)).backward()
        optimiser.step()
        if step % 50 == 0:
            print(json.dumps({"step": step, "val_loss": loss_on(*spirals(4000, 0)).item()}))

    print(json.dumps({"test_loss": loss_on(*spirals(4000, 1)).item()}))
    torch.save(model.state_dict(), os.path.join(os.environ["UELU_FOLDER"], "model.pt"))


if __name__ == "__main__":
    main()
