"""An MLP that tells two spirals apart, as a `script` experiment. See script.toml."""

import json
import os

import torch
from torch import Tensor, nn
from uelu_activation import MLP, report, set_progress, swap_activations


def spirals(count: int, seed: int) -> tuple[Tensor, Tensor]:
    generator = torch.Generator().manual_seed(seed)
    labels = torch.randint(2, (count,), generator=generator)
    radius = torch.rand(count, generator=generator)
    angle = 9 * radius + torch.pi * labels + 0.5 * torch.randn(count, generator=generator)
    return 3 * radius[:, None] * torch.stack([angle.cos(), angle.sin()], 1), labels


def main() -> None:
    settings = json.loads(os.environ["UELU_SETTINGS"])
    seed = int(os.environ["UELU_SEED"])
    torch.manual_seed(seed)
    width = settings["width"]
    model = nn.Sequential(
        nn.Linear(2, width), MLP(width, width), MLP(width, width), nn.Linear(width, 2)
    )
    swap_activations(model)
    optimiser = torch.optim.AdamW(model.parameters(), settings["lr"])

    def loss_on(points: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(model(points), labels)

    for step in range(1, settings["steps"] + 1):
        set_progress(model, step / settings["steps"])
        optimiser.zero_grad()
        loss_on(*spirals(128, 1_000_000 * seed + step + 1)).backward()
        optimiser.step()
        if step % 50 == 0:
            report(step=step, val_loss=loss_on(*spirals(4000, 0)))

    report(test_loss=loss_on(*spirals(4000, 1)))
    torch.save(model.state_dict(), os.path.join(os.environ["UELU_FOLDER"], "model.pt"))


if __name__ == "__main__":
    main()
