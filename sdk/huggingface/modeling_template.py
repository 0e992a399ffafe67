"""GPT-2 and Llama with the formulas that uelu trained them with.

Load the folder with AutoModelForCausalLM.from_pretrained(FOLDER, trust_remote_code=True).
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GPT2Config, GPT2LMHeadModel, LlamaConfig, LlamaForCausalLM
from transformers.pytorch_utils import Conv1D

# @IMPORTS

# For each role that has a formula: what makes its modules, given the channels of each site.
MAKERS: dict[str, Callable[[list[int]], nn.ModuleList]] = {
    # @MAKERS
}
GATED_ROLES: list[str] = [
    # @GATED_ROLES
]
QK_NORM_EPSILON = 1e-5


class UeluGPT2Config(GPT2Config):
    model_type = "uelu_gpt2"


class UeluLlamaConfig(LlamaConfig):
    model_type = "uelu_llama"


class GPT2MLP(nn.Module):
    def __init__(self, config: GPT2Config, activation: nn.Module) -> None:
        super().__init__()
        self.c_fc = Conv1D(config.n_inner, config.n_embd)
        self.c_u = Conv1D(config.n_inner, config.n_embd) if "mlp" in GATED_ROLES else None
        self.act = activation
        self.c_proj = Conv1D(config.n_embd, config.n_inner)
        self.dropout = nn.Dropout(config.resid_pdrop)

    def forward(self, x: Tensor) -> Tensor:
        inputs = [layer(x) for layer in (self.c_fc, self.c_u) if layer is not None]
        return self.dropout(self.c_proj(self.act(*inputs)))


class LlamaMLP(nn.Module):
    def __init__(self, config: LlamaConfig, activation: nn.Module) -> None:
        super().__init__()
        width, hidden, bias = config.hidden_size, config.intermediate_size, config.mlp_bias
        self.gate_proj = nn.Linear(width, hidden, bias) if "mlp" in GATED_ROLES else None
        self.up_proj = nn.Linear(width, hidden, bias)
        self.act_fn = activation
        self.down_proj = nn.Linear(hidden, width, bias)

    def forward(self, x: Tensor) -> Tensor:
        inputs = [layer(x) for layer in (self.gate_proj, self.up_proj) if layer is not None]
        return self.down_proj(self.act_fn(*inputs))


class FormulaNorm(nn.Module):
    """A norm's weight and bias, after a formula that takes the place of its normalising."""

    def __init__(self, norm: nn.Module, formula: nn.Module) -> None:
        super().__init__()
        self.formula = formula
        self.weight = norm.weight
        self.bias = getattr(norm, "bias", None)

    def forward(self, x: Tensor) -> Tensor:
        y = self.weight * self.formula(x)
        return y if self.bias is None else y + self.bias


def _norm_heads(size: int, count: int, _: nn.Module, __: Any, output: Tensor) -> Tensor:
    """QK norm, on the first `count` heads of a projection's output."""
    heads = output.unflatten(-1, (-1, size))
    normed = nn.functional.rms_norm(heads[..., :count, :], (size,), eps=QK_NORM_EPSILON)
    return torch.cat([normed, heads[..., count:, :]], -2).flatten(-2)


def _keep_input(name: str, attention: nn.Module, args: Any, kwargs: dict[str, Any]) -> None:
    getattr(attention, name).attention_input = args[0] if args else kwargs["hidden_states"]


def _gate(projection: nn.Module, args: Any) -> Tensor:
    if "attention_gate" not in GATED_ROLES:
        return projection.formula(args[0])
    u = projection.gate_proj(vars(projection).pop("attention_input"))
    return projection.formula(args[0], u)


def _apply_to_output(layer: nn.Module, _: Any, output: Tensor) -> Tensor:
    return layer.formula(output)


def _add_gates(attentions: list[nn.Module], name: str, width: int, channels: int) -> None:
    """`name` is that of attention's output projection."""
    formulas = MAKERS["attention_gate"]([channels] * len(attentions))
    for attention, formula in zip(attentions, formulas):
        projection = getattr(attention, name)
        projection.formula = formula
        projection.register_forward_pre_hook(_gate)
        if "attention_gate" in GATED_ROLES:
            projection.gate_proj = nn.Linear(width, channels, projection.bias is not None)
            attention.register_forward_pre_hook(partial(_keep_input, name), with_kwargs=True)


def _replace_norms_and_logits(model: nn.Module, norms: list[tuple[nn.Module, str]]) -> None:
    """`norms` has each norm's parent and name, in depth order."""
    if "norm" in MAKERS:
        formulas = MAKERS["norm"]([model.config.hidden_size] * len(norms))
        for (parent, name), formula in zip(norms, formulas):
            setattr(parent, name, FormulaNorm(getattr(parent, name), formula))
    if "logits" in MAKERS:
        model.lm_head.formula = MAKERS["logits"]([model.config.vocab_size])[0]
        model.lm_head.register_forward_hook(_apply_to_output)


@contextmanager
def _with_a_known_activation(config: Any, field: str) -> Iterator[None]:
    """The folder names one that transformers lacks, so that its own classes cannot load it."""
    name = getattr(config, field)
    setattr(config, field, "linear")
    try:
        yield
    finally:
        setattr(config, field, name)


class UeluGPT2LMHeadModel(GPT2LMHeadModel):
    config_class = UeluGPT2Config

    def __init__(self, config: UeluGPT2Config) -> None:
        with _with_a_known_activation(config, "activation_function"):
            super().__init__(config)
        blocks = self.transformer.h
        for block, activation in zip(blocks, MAKERS["mlp"]([config.n_inner] * len(blocks))):
            block.mlp = GPT2MLP(config, activation)
            if getattr(config, "uelu_qk_norm", False):
                hook = partial(_norm_heads, block.attn.head_dim, 2 * config.n_head)
                block.attn.c_attn.register_forward_hook(hook)
        if "attention_gate" in MAKERS:
            _add_gates([block.attn for block in blocks], "c_proj", config.n_embd, config.n_embd)
        norms = [(block, name) for block in blocks for name in ("ln_1", "ln_2")]
        _replace_norms_and_logits(self, [*norms, (self.transformer, "ln_f")])


class UeluLlamaForCausalLM(LlamaForCausalLM):
    config_class = UeluLlamaConfig

    def __init__(self, config: UeluLlamaConfig) -> None:
        with _with_a_known_activation(config, "hidden_act"):
            super().__init__(config)
        blocks, heads = self.model.layers, config.num_attention_heads
        activations = MAKERS["mlp"]([config.intermediate_size] * len(blocks))
        for block, activation in zip(blocks, activations):
            block.mlp = LlamaMLP(config, activation)
            if getattr(config, "uelu_qk_norm", False):
                for layer in (block.self_attn.q_proj, block.self_attn.k_proj):
                    layer.register_forward_hook(partial(_norm_heads, config.head_dim, heads))
        if "attention_gate" in MAKERS:
            attentions = [block.self_attn for block in blocks]
            _add_gates(attentions, "o_proj", config.hidden_size, heads * config.head_dim)
        names = ("input_layernorm", "post_attention_layernorm")
        norms = [(block, name) for block in blocks for name in names]
        _replace_norms_and_logits(self, [*norms, (self.model, "norm")])
