"""The shipped models in PyTorch, written to be as fast as PyTorch allows. Each returns its loss."""

import copy
import runpy
from pathlib import Path
from types import SimpleNamespace

import torch
from sizes import CLASSES, PATCH_VALUES, PATCHES, gated_width
from torch import Tensor, nn
from torch.nn import functional
from torch_activations import ACTIVATIONS, DynamicTanh, SwiGlu, Tuelu


def at_a_site(activation: nn.Module) -> nn.Module:
    """TUELU's parameter belongs to the whole model, and the others' to one layer."""
    return activation if isinstance(activation, Tuelu) else copy.deepcopy(activation)


def mlp(width: int, hidden: int, activation: nn.Module, bias: bool = True) -> nn.Sequential:
    """A gated activation gets both of its inputs from one product."""
    inputs = 2 if isinstance(activation, SwiGlu) else 1
    hidden = gated_width(hidden) if inputs == 2 else hidden
    return nn.Sequential(
        nn.Linear(width, inputs * hidden, bias),
        at_a_site(activation),
        nn.Linear(hidden, width, bias),
    )


class Attention(nn.Module):
    def __init__(self, dropout: float, causal: bool) -> None:
        super().__init__()
        self.dropout = dropout
        self.causal = causal
        self.in_float32 = False  # even under autocast

    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Each is (batch, position, head, value), as the projections have them, so none is copied."""
        if not self.in_float32:
            return self.attend(q, k, v)
        with torch.autocast(q.device.type, enabled=False):
            return self.attend(q.float(), k.float(), v.float()).to(v.dtype)

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        by_head = (each.transpose(1, 2) for each in (q, k, v))
        attended = functional.scaled_dot_product_attention(
            *by_head, dropout_p=self.dropout, is_causal=self.causal
        )
        return attended.transpose(1, 2)


def keep_attention_in_float32(model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, Attention):
            module.in_float32 = True


def patches(images: Tensor) -> Tensor:
    cut = images.view(-1, 3, 8, 4, 8, 4).permute(0, 2, 4, 1, 3, 5)
    return cut.reshape(-1, PATCHES, PATCH_VALUES)


def image_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits, labels, label_smoothing=0.1)


def text_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


class MixerBlock(nn.Module):
    def __init__(self, s: SimpleNamespace, activation: nn.Module) -> None:
        super().__init__()
        self.token_norm = nn.LayerNorm(s.hidden_dim)
        self.tokens = mlp(PATCHES, s.tokens_mlp_dim, activation)
        self.channel_norm = nn.LayerNorm(s.hidden_dim)
        self.channels = mlp(s.hidden_dim, s.channels_mlp_dim, activation)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.tokens(self.token_norm(x).mT).mT
        return x + self.channels(self.channel_norm(x))


class Mixer(nn.Module):
    def __init__(self, s: SimpleNamespace, activation: nn.Module) -> None:
        super().__init__()
        self.stem = nn.Linear(PATCH_VALUES, s.hidden_dim)
        self.blocks = nn.Sequential(*(MixerBlock(s, activation) for _ in range(s.depth)))
        self.norm = nn.LayerNorm(s.hidden_dim)
        self.head = nn.Linear(s.hidden_dim, CLASSES)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        features = self.norm(self.blocks(self.stem(patches(images)))).mean(1)
        return image_loss(self.head(features), labels)


class TransformerBlock(nn.Module):
    def __init__(
        self, width: int, heads: int, hidden: int, activation: nn.Module, language: bool
    ) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = nn.Dropout(0.1 if language else 0.0)
        self.attention = Attention(self.dropout.p, causal=language)
        self.packed = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.project = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), mlp(width, hidden, activation))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.packed(x).unflatten(2, (3, self.heads, -1)).unbind(2)
        attended = self.attention(q, k, v)
        x = x + self.dropout(self.project(attended.flatten(2)))
        return x + self.dropout(self.mlp(x))


class Vit(nn.Module):
    def __init__(self, s: SimpleNamespace, activation: nn.Module) -> None:
        super().__init__()
        self.stem = nn.Linear(PATCH_VALUES, s.dim)
        self.token = nn.Parameter(0.02 * torch.randn(1, 1, s.dim))
        self.positions = nn.Parameter(0.02 * torch.randn(1, 1 + PATCHES, s.dim))
        blocks = (
            TransformerBlock(s.dim, s.heads, s.mlp_dim, activation, language=False)
            for _ in range(s.depth)
        )
        self.blocks = nn.Sequential(*blocks)
        self.norm = nn.LayerNorm(s.dim)
        self.head = nn.Linear(s.dim, CLASSES)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        x = self.stem(patches(images))
        x = torch.cat([self.token.expand(len(x), 1, -1), x], 1) + self.positions
        return image_loss(self.head(self.norm(self.blocks(x)[:, 0])), labels)


class Gpt(nn.Module):
    def __init__(self, s: SimpleNamespace, activation: nn.Module) -> None:
        super().__init__()
        self.tokens = nn.Parameter(0.02 * torch.randn(s.vocabulary, s.n_embd))
        self.positions = nn.Parameter(0.02 * torch.randn(s.block_size, s.n_embd))
        blocks = (
            TransformerBlock(s.n_embd, s.n_head, 4 * s.n_embd, activation, language=True)
            for _ in range(s.n_layer)
        )
        self.body = nn.Sequential(nn.Dropout(0.1), *blocks, nn.LayerNorm(s.n_embd))

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        x = self.body(functional.embedding(ids, self.tokens) + self.positions)
        return text_loss(functional.linear(x, self.tokens), targets)


class TransformersGpt2(nn.Module):
    def __init__(self, s: SimpleNamespace, activation: nn.Module) -> None:
        from transformers import GPT2Config, GPT2LMHeadModel

        super().__init__()
        dropouts = {f"{place}_pdrop": s.dropout for place in ("embd", "attn", "resid")}
        self.model = GPT2LMHeadModel(GPT2Config(n_layer=s.n_layer, use_cache=False, **dropouts))
        for block in self.model.transformer.h:
            block.mlp.act = at_a_site(activation)

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        return text_loss(self.model(ids).logits, targets)


def llama_norm(width: int, changes: list[str]) -> nn.Module:
    return DynamicTanh(width) if "dyt" in changes else nn.RMSNorm(width, 1e-5)


class LlamaBlock(nn.Module):
    def __init__(self, s: SimpleNamespace, activation: nn.Module, changes: list[str]) -> None:
        super().__init__()
        self.heads = s.n_head
        self.qk_norm = s.qk_norm
        # A gate's input comes from the same product as the queries, keys and values.
        self.parts = 4 if "gated_attention" in changes else 3
        self.attention = Attention(dropout=0.0, causal=True)
        self.attention_norm = llama_norm(s.n_embd, changes)
        self.packed = nn.Linear(s.n_embd, self.parts * s.n_embd, bias=False)
        self.project = nn.Linear(s.n_embd, s.n_embd, bias=False)
        self.mlp_norm = llama_norm(s.n_embd, changes)
        self.mlp = mlp(s.n_embd, 4 * s.n_embd, activation, bias=False)

    def hidden_matrices(self) -> list[tuple[Tensor, int]]:
        """Each weight that Muon updates, and how many matrices its rows hold."""
        up, _, down = self.mlp
        return [
            (self.packed.weight, self.parts),
            (self.project.weight, 1),
            (up.weight, up.out_features // down.in_features),
            (down.weight, 1),
        ]

    def forward(self, x: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
        def rotated(head: Tensor) -> Tensor:
            if self.qk_norm:
                # CUDA's autocast would copy the head to float32, in which the kernel sums anyway.
                with torch.autocast(head.device.type, enabled=False):
                    head = functional.rms_norm(head, head.shape[-1:], eps=1e-5)
            first, second = head.chunk(2, -1)
            return torch.cat(
                [first * cosines - second * sines, second * cosines + first * sines], -1
            )

        packed = self.packed(self.attention_norm(x)).unflatten(2, (self.parts, self.heads, -1))
        q, k, v, *gate = packed.unbind(2)
        attended = self.attention(rotated(q), rotated(k), v)
        if gate:
            attended = attended * torch.sigmoid(gate[0])
        x = x + self.project(attended.flatten(2))
        return x + self.mlp(self.mlp_norm(x))


class Llama(nn.Module):
    """The rotary tables have the type of the heads, which float32 ones would widen."""

    def __init__(
        self, s: SimpleNamespace, activation: nn.Module, changes: list[str], heads: torch.dtype
    ) -> None:
        super().__init__()
        self.is_capped = "soft_cap" in changes
        self.tokens = nn.Parameter(0.02 * torch.randn(s.vocabulary, s.n_embd))
        self.blocks = nn.ModuleList(LlamaBlock(s, activation, changes) for _ in range(s.n_layer))
        self.norm = llama_norm(s.n_embd, changes)
        size = s.n_embd // s.n_head
        angles = torch.arange(s.block_size).outer(10_000 ** (-torch.arange(0, size, 2) / size))
        self.cosines = nn.Buffer(angles.cos().to(heads).unsqueeze(1))
        self.sines = nn.Buffer(angles.sin().to(heads).unsqueeze(1))

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        x = functional.embedding(ids, self.tokens)
        for block in self.blocks:
            x = block(x, self.cosines, self.sines)
        logits = functional.linear(self.norm(x), self.tokens)
        if self.is_capped:
            logits = 30 * torch.tanh(logits / 30)
        return text_loss(logits, targets)


def resnet(_: SimpleNamespace, activation: nn.Module) -> nn.Module:
    """With the channels last, which is PyTorch's faster layout."""
    network = runpy.run_path(str(Path(__file__).parents[2] / "oracle" / "resnet.py"))["ResNet"]
    return network(activation).to(memory_format=torch.channels_last)


def make_model(s: SimpleNamespace, arm: str, bf16: bool) -> nn.Module:
    """`arm` is the MLP's activation, and then any changes to a Llama, as in gelu+dyt+soft_cap."""
    first, *changes = arm.split("+")
    activation = ACTIVATIONS[first]()
    if s.plugin == "llama":
        return Llama(s, activation, changes, torch.bfloat16 if bf16 else torch.float32)
    makers = {"gpt": Gpt, "gpt2": TransformersGpt2, "mixer": Mixer, "resnet": resnet, "vit": Vit}
    return makers[s.plugin](s, activation)
