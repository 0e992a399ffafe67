"""The shipped models' training steps in PyTorch, written to be as fast as PyTorch allows.

Usage: baseline.py MODEL ACTIVATION eager|compiled float32|bf16 THREADS cpu|cuda, and then as
step_worker.cpp describes. Its image batches are not augmented, which favours it.
"""

import copy
import math
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

# Vocabulary, block size, batch size, width, layers, heads.
GPTS = {
    "shakespeare": (65, 128, 64, 128, 4, 4),
    "llama": (65, 128, 64, 128, 4, 4),
    "llama_tiny": (65, 64, 32, 64, 2, 2),  # with QK norm and Muon
    "wikitext2": (8000, 256, 32, 256, 4, 4),
    "tinystories": (8000, 256, 32, 384, 6, 6),
    "distilgpt2": (50257, 128, 8, 768, 6, 12),  # transformers' own class
}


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


def llama_norm(width: int, changes: list[str]) -> nn.Module:
    return DynamicTanh(width) if "dyt" in changes else nn.RMSNorm(width, 1e-5)


def mlp(width: int, hidden: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Linear(width, hidden), activation, nn.Linear(hidden, width))


def patches(images: Tensor) -> Tensor:
    return images.view(-1, 3, 8, 4, 8, 4).permute(0, 2, 4, 1, 3, 5).reshape(-1, 64, 48)


class MixerBlock(nn.Module):
    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.token_norm = nn.LayerNorm(192)
        self.tokens = mlp(64, 96, activation)
        self.channels = nn.Sequential(nn.LayerNorm(192), mlp(192, 384, activation))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.tokens(self.token_norm(x).mT).mT
        return torch.add(x, self.channels(x))


class TransformerBlock(nn.Module):
    def __init__(
        self, width: int, heads: int, hidden: int, activation: nn.Module, language: bool
    ) -> None:
        super().__init__()
        self.heads = heads
        self.causal = language
        self.dropout = nn.Dropout(0.1 if language else 0.0)
        self.packed = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.project = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), mlp(width, hidden, activation))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.packed(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(
            q, k, v, dropout_p=self.dropout.p, is_causal=self.causal
        )
        x = x + self.dropout(self.project(attended.transpose(1, 2).flatten(2)))
        return torch.add(x, self.dropout(self.mlp(x)))


class ImageModel(nn.Module):
    def __init__(self, name: str, activation: nn.Module) -> None:
        super().__init__()
        self.vit = name == "vit"
        self.stem = nn.Linear(48, 192)
        if self.vit:
            self.token = nn.Parameter(0.02 * torch.randn(1, 1, 192))
            self.positions = nn.Parameter(0.02 * torch.randn(1, 65, 192))
        self.blocks = nn.Sequential()
        for _ in range(6):
            self.blocks.append(
                TransformerBlock(192, 6, 384, activation, language=False)
                if self.vit
                else MixerBlock(activation)
            )
        self.norm = nn.LayerNorm(192)
        self.head = nn.Linear(192, 100)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        x = self.stem(patches(images))
        if self.vit:
            x = torch.cat([self.token.expand(len(x), 1, -1), x], 1) + self.positions
            features = self.norm(self.blocks(x)[:, 0])
        else:
            features = self.norm(self.blocks(x)).mean(1)
        return functional.cross_entropy(self.head(features), labels, label_smoothing=0.1)


class Gpt(nn.Module):
    def __init__(self, name: str, activation: nn.Module) -> None:
        super().__init__()
        vocabulary, block, _, width, layers, heads = GPTS[name]
        self.tokens = nn.Parameter(0.02 * torch.randn(vocabulary, width))
        self.positions = nn.Parameter(0.02 * torch.randn(block, width))
        blocks = (
            TransformerBlock(width, heads, 4 * width, activation, language=True)
            for _ in range(layers)
        )
        self.body = nn.Sequential(nn.Dropout(0.1), *blocks, nn.LayerNorm(width))

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        x = self.body(functional.embedding(ids, self.tokens) + self.positions)
        logits = functional.linear(x, self.tokens)
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


class DistilGpt2(nn.Module):
    def __init__(self, activation: nn.Module) -> None:
        from transformers import GPT2Config, GPT2LMHeadModel

        super().__init__()
        config = GPT2Config(n_layer=6, embd_pdrop=0, attn_pdrop=0, resid_pdrop=0, use_cache=False)
        self.model = GPT2LMHeadModel(config)
        for block in self.model.transformer.h:
            block.mlp.act = activation

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(self.model(ids).logits.flatten(0, 1), targets.flatten())


class LlamaBlock(nn.Module):
    def __init__(
        self, width: int, heads: int, activation: nn.Module, qk_norm: bool, changes: list[str]
    ) -> None:
        super().__init__()
        self.heads = heads
        self.qk_norm = qk_norm
        gated = isinstance(activation, SwiGlu)
        hidden = round(8 * width / 3) if gated else 4 * width
        # A gate's input comes from the same product as the queries, keys and values.
        self.parts = 4 if "gated_attention" in changes else 3
        self.packed = nn.Sequential(
            llama_norm(width, changes), nn.Linear(width, self.parts * width, False)
        )
        self.project = nn.Linear(width, width, False)
        self.mlp = nn.Sequential(
            llama_norm(width, changes),
            nn.Linear(width, 2 * hidden if gated else hidden, False),
            copy.deepcopy(activation),
            nn.Linear(hidden, width, False),
        )

    def forward(self, x: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
        def rotated(head: Tensor) -> Tensor:
            if self.qk_norm:
                head = functional.rms_norm(head, head.shape[-1:], eps=1e-5)
            first, second = head.chunk(2, -1)
            return torch.cat(
                [first * cosines - second * sines, second * cosines + first * sines], -1
            )

        packed = self.packed(x).unflatten(2, (self.parts, self.heads, -1))
        q, k, v, *gate = packed.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(
            rotated(q), rotated(k), v, is_causal=True
        )
        if gate:
            attended = attended * torch.sigmoid(gate[0])
        x = x + self.project(attended.transpose(1, 2).flatten(2))
        return torch.add(x, self.mlp(x))


class Llama(nn.Module):
    def __init__(self, name: str, activation: nn.Module, changes: list[str]) -> None:
        super().__init__()
        self.is_capped = "soft_cap" in changes
        vocabulary, block, _, width, layers, heads = GPTS[name]
        self.tokens = nn.Parameter(0.02 * torch.randn(vocabulary, width))
        self.blocks = nn.ModuleList(
            LlamaBlock(width, heads, activation, name == "llama_tiny", changes)
            for _ in range(layers)
        )
        self.norm = llama_norm(width, changes)
        size = width // heads
        angles = torch.arange(block).outer(10_000 ** (-torch.arange(0, size, 2) / size))
        self.cosines, self.sines = angles.cos(), angles.sin()

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        x = functional.embedding(ids, self.tokens)
        for block in self.blocks:
            x = block(x, self.cosines, self.sines)
        logits = functional.linear(self.norm(x), self.tokens)
        if self.is_capped:
            logits = 30 * torch.tanh(logits / 30)
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


class BatchedMuon:
    """torch.optim.Muon's update, but faster on a CPU: in float32, with the matrices of one shape in
    one batch, and with packed queries, keys and values as three."""

    def __init__(self, weights: list[Tensor], compiled: bool) -> None:
        self.weights = weights
        self.momenta = [torch.zeros_like(weight) for weight in weights]
        self.update = torch.compile(self.update_all) if compiled else self.update_all

    @staticmethod
    def orthogonalise(x: Tensor) -> Tensor:
        rows, columns = x.shape[1:]
        x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
        x = x.mT if rows > columns else x
        for _ in range(5):
            gram = x @ x.mT
            x = torch.baddbmm(
                x, gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
            )
        return x.mT * math.sqrt(rows / columns) if rows > columns else x

    def update_all(self, gradients: list[Tensor]) -> None:
        batches: dict[tuple[int, int], list[tuple[Tensor, Tensor]]] = {}
        for weight, gradient, momentum in zip(self.weights, gradients, self.momenta, strict=True):
            rows, columns = weight.shape
            shape = (columns if rows == 3 * columns else rows, columns)
            direction = gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95)
            batches.setdefault(shape, []).append((weight, direction.view(-1, *shape)))
        for batch in batches.values():
            directions = [direction for _, direction in batch]
            updates = self.orthogonalise(torch.cat(directions)).split([len(d) for d in directions])
            for (weight, _), update in zip(batch, updates, strict=True):
                weight.mul_(1 - 0.02 * 0.1).sub_(update.reshape(weight.shape), alpha=0.02)

    def step(self) -> None:
        with torch.no_grad():
            self.update([weight.grad for weight in self.weights if weight.grad is not None])


def resnet(activation: nn.Module) -> nn.Module:
    """With the channels last, which is PyTorch's faster layout on a CPU."""
    network = runpy.run_path(str(Path(__file__).parents[2] / "oracle" / "resnet.py"))["ResNet"]
    return network(activation).to(memory_format=torch.channels_last)


def batch_source(name: str, device: str) -> Callable[[], tuple[Tensor, Tensor]]:
    if name in GPTS:
        vocabulary, block, batch = GPTS[name][:3]
        windows = torch.randint(vocabulary, (1_000_000,), device=device).unfold(0, block + 1, 1)

        def text() -> tuple[Tensor, Tensor]:
            chosen = windows[torch.randint(len(windows), (batch,), device=device)]
            return chosen[:, :-1].contiguous(), chosen[:, 1:].contiguous()

        return text

    pixels = torch.randint(256, (50_000, 3, 32, 32), dtype=torch.uint8, device=device)
    labels = torch.randint(100, (len(pixels),), device=device)

    def images() -> tuple[Tensor, Tensor]:
        chosen = torch.randint(len(pixels), (128,), device=device)
        return pixels[chosen].float().sub_(124).div_(68), labels[chosen]

    return images


def main(
    name: str, activation_name: str, mode: str, precision: str, threads: str, device: str
) -> None:
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    torch.backends.cudnn.allow_tf32 = False
    activations = {"uelu": Uelu, "tuelu": Tuelu, "gelu": nn.GELU}
    activations |= {"swiglu": SwiGlu, "polynorm": PolyNorm}
    first, *changes = activation_name.split("+")
    with torch.device(device):
        activation = activations[first]()
        if name == "resnet":
            model = resnet(activation)
        elif name == "distilgpt2":
            model = DistilGpt2(activation)
        elif name.startswith("llama"):
            model = Llama(name, activation, changes)
        else:
            model = (Gpt if name in GPTS else ImageModel)(name, activation)
    graphs = None if device == "cpu" else "reduce-overhead"
    loss_of = torch.compile(model, mode=graphs) if mode == "compiled" else model
    has_muon = name == "llama_tiny"
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for key, weight in model.named_parameters():
        (hidden if has_muon and "blocks" in key and weight.dim() == 2 else others).append(weight)
    muon = BatchedMuon(hidden, mode == "compiled") if has_muon else None
    optimiser = torch.optim.AdamW(others, lr=3e-4, weight_decay=0.1, fused=True)
    next_batch = batch_source(name, device)
    burst = 1 if device == "cpu" and not has_muon else 20

    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(burst):
            with torch.autocast(device, torch.bfloat16, enabled=precision == "bf16"):
                loss = loss_of(*next_batch())
            loss.backward()
            if name in GPTS:
                nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimiser.step()
            if muon:
                muon.step()
            model.zero_grad()
        loss.item()
        print((time.perf_counter() - start) / burst, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
