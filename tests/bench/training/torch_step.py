"""A whole training step in PyTorch: the batch, both passes, clipping and the update."""

import math
from collections.abc import Callable
from types import SimpleNamespace

import torch
from sizes import CLASSES, sizes_of
from torch import Tensor, nn
from torch_models import make_model


class BatchedMuon:
    """torch.optim.Muon's update, but faster: the matrices of one shape go through the products in
    one batch. `matrices` has each weight, and how many matrices its rows hold."""

    def __init__(self, matrices: list[tuple[Tensor, int]], products: torch.dtype) -> None:
        self.weights = [weight for weight, _ in matrices]
        self.shapes = [(len(weight) // count, weight.shape[1]) for weight, count in matrices]
        self.momenta = [torch.zeros_like(weight) for weight in self.weights]
        self.products = products

    def orthogonalise(self, x: Tensor) -> Tensor:
        rows, columns = x.shape[1:]
        x = x.to(self.products)
        x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
        x = x.mT if rows > columns else x
        for _ in range(5):
            gram = x @ x.mT
            x = torch.baddbmm(
                x, gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
            )
        return x.mT if rows > columns else x

    @torch.no_grad()
    def update(self, gradients: list[Tensor]) -> None:
        torch._foreach_lerp_(self.momenta, gradients, 0.05)
        directions = torch._foreach_lerp(gradients, self.momenta, 0.95)
        torch._foreach_mul_(self.weights, 1 - 0.02 * 0.1)
        batches: dict[tuple[int, int], list[tuple[Tensor, Tensor]]] = {}
        for weight, direction, shape in zip(self.weights, directions, self.shapes, strict=True):
            batches.setdefault(shape, []).append((weight, direction.view(-1, *shape)))
        for (rows, columns), batch in batches.items():
            stacked = [direction for _, direction in batch]
            updates = self.orthogonalise(torch.cat(stacked)).split([len(d) for d in stacked])
            rate = 0.02 * math.sqrt(max(1, rows / columns))
            for (weight, _), update in zip(batch, updates, strict=True):
                weight.sub_(update.reshape(weight.shape), alpha=rate)


def batch_source(s: SimpleNamespace, device: str) -> Callable[[], tuple[Tensor, Tensor]]:
    """Random data, which stays on the device. The images are not augmented, as ours are."""
    if s.vocabulary:
        tokens = torch.randint(s.vocabulary, (1_000_000,), device=device)
        windows = tokens.unfold(0, s.block_size + 1, 1)

        def text() -> tuple[Tensor, Tensor]:
            chosen = windows[torch.randint(len(windows), (s.batch_size,), device=device)]
            return chosen[:, :-1].contiguous(), chosen[:, 1:].contiguous()

        return text

    pixels = torch.randint(256, (50_000, 3, 32, 32), dtype=torch.uint8, device=device)
    labels = torch.randint(CLASSES, (len(pixels),), device=device)

    def images() -> tuple[Tensor, Tensor]:
        chosen = torch.randint(len(pixels), (s.batch_size,), device=device)
        return pixels[chosen].float().sub_(124).div_(68), labels[chosen]

    return images


class Trainer:
    """`muon` is the type of Muon's products, if the model uses Muon."""

    def __init__(self, name: str, arm: str, device: str, bf16: bool, muon: torch.dtype) -> None:
        self.sizes = sizes_of(name)
        self.autocast = torch.autocast(device, torch.bfloat16, enabled=bf16)
        with torch.device(device):
            self.model = make_model(self.sizes, arm, bf16)
        self.weights = list(self.model.parameters())
        self.muon = None
        if self.sizes.optimizer == "muon":
            matrices = [each for block in self.model.blocks for each in block.hidden_matrices()]
            self.muon = BatchedMuon(matrices, muon)
        hidden = set(self.muon.weights if self.muon else [])
        self.adamw = torch.optim.AdamW(
            [weight for weight in self.weights if weight not in hidden],
            lr=3e-4,
            weight_decay=0.1,
            fused=True,
            capturable=device == "cuda",
        )

    def compile(self) -> None:
        self.model.compile()
        if self.muon:
            self.muon.update = torch.compile(self.muon.update)

    def step(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Returns the loss, and does not wait for the device."""
        with self.autocast:
            loss = self.model(inputs, targets)
        loss.backward()
        if self.sizes.vocabulary:
            nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        self.adamw.step()
        if self.muon:
            self.muon.update([weight.grad for weight in self.muon.weights])
        self.model.zero_grad()
        return loss.detach()
