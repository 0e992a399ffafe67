"""An activation function, exported by uelu.

    @FORMULA

It goes @PLACE.

    swap_activations(model)          puts it in place of a model's activation modules
    MLP(width)                       is an MLP around it, whether it is plain or gated
    make_activations([512, 512])     gives a module for each site, given their channels
    set_progress(model, fraction)    moves its scheduled parameters, if it has any
    report(step=100, val_loss=1.9)   prints metrics for a `script` experiment
"""

from __future__ import annotations

import inspect
import json
import math
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

ROLE = "@ROLE"

# Whether the formula mixes channels, with a mean, a sum or a maximum.
REDUCES = False  # @REDUCES

# What shares one value of a trainable parameter: the "model", a "layer" or a "channel". One with a
# bound is learned as bound + softplus(weight). A scheduled one follows `set_progress`.
PARAMETERS: dict[str, dict[str, Any]] = {
    # @PARAMETERS
}

# The values at each site of a checkpoint, in depth order.
LEARNED: list[dict[str, Any]]
LEARNED = [
    # @LEARNED
]

_SHARED = [name for name, about in PARAMETERS.items() if about.get("scope") == "model"]
_PER_SITE = [
    name for name, about in PARAMETERS.items() if about.get("scope") in ("layer", "channel")
]


class Activation(nn.Module):
    """The activation at one site. `dim` is the inputs' axis of channels: 1 after a convolution.

    Parameters whose scope is the model are taken from the module `share`, if one is given. Only
    that module has them in its state dict.
    """

    def __init__(
        self,
        channels: int | None = None,
        site: int = 0,
        dim: int = -1,
        share: Activation | None = None,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if LEARNED and _PER_SITE and not 0 <= site < len(LEARNED):
            raise ValueError(f"site is {site}, but {_describe_sites()}")
        self.channels, self.site, self.dim = channels, site, dim
        if share is not None and _SHARED:
            # Two modules with one Parameter would each get their own from `to_empty`.
            self.share: Activation = share._owner(_SHARED[0])
        for name, about in PARAMETERS.items():
            # FSDP takes no scalars, so a single value has the shape (1,).
            size = _channels_of(name, channels, site) if about.get("scope") == "channel" else 1
            empty = torch.empty(size, device=device, dtype=dtype)
            if "scope" not in about:
                precise = torch.promote_types(empty.dtype, torch.float32)
                self.register_buffer(_key(name), empty.to(precise))
            elif self._owner(name) is self:
                self.register_parameter(_key(name), nn.Parameter(empty))
        self.reset_parameters()

    # Autograd gives these lines uelu's gradients. A `where` with a detached branch keeps the NaN of
    # a singular point out of them.
    # @FORWARD

    @torch.no_grad()
    def reset_parameters(self) -> None:
        """Gives this site its first values, or the checkpoint's."""
        for name in PARAMETERS:
            if self._owner(name) is not self:
                continue
            tensor = getattr(self, _key(name))
            first = _first_weight(name, tensor.numel(), self.site).to(tensor.dtype)
            if hasattr(tensor, "device_mesh"):
                from torch.distributed.tensor import distribute_tensor

                first = distribute_tensor(first, tensor.device_mesh, tensor.placements)
            tensor.copy_(first)

    def value(self, name: str) -> Tensor:
        """A parameter's value in the formula, which differs from its weight if it has a bound."""
        about = PARAMETERS[name]
        weight = getattr(self._owner(name), _key(name))
        value = about["bound"] + nn.functional.softplus(weight) if "bound" in about else weight
        return value if about.get("scope") == "channel" else value[0]

    def set_progress(self, fraction: float) -> None:
        """Moves the scheduled parameters: 0 is the start of training, and 1 its end."""
        for name, about in PARAMETERS.items():
            if "end" in about:
                done = (1 - math.cos(math.pi * fraction)) / 2 if about["cosine"] else fraction
                self.value(name).fill_(about["value"] + done * (about["end"] - about["value"]))

    def extra_repr(self) -> str:
        return f"channels={self.channels}, site={self.site}, dim={self.dim}"

    def named_modules(
        self, memo: set[nn.Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, nn.Module]]:
        # torch.func.functional_call does not restore a parameter that it finds by two paths.
        if remove_duplicate:
            return super().named_modules(memo, prefix)
        return iter([(prefix, self)])

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        # safetensors refuses a tensor that has two names.
        state = super().state_dict(*args, **kwargs)
        if hasattr(self, "share"):
            for key in self.share.state_dict(prefix=kwargs.get("prefix", "") + "share."):
                del state[key]
        return state

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *args: Any) -> None:
        if hasattr(self, "share"):
            for key, own in self.share.state_dict(prefix=prefix + "share.", keep_vars=True).items():
                state.setdefault(key, own)
        # A state dict may also have scalars, and a copy of a shared weight at every site.
        for name in PARAMETERS:
            key = prefix + _key(name)
            if self._owner(name) is not self:
                state.pop(key, None)
            elif key in state and state[key].dim() == 0:
                state[key] = state[key][None]
        super()._load_from_state_dict(state, prefix, *args)

    def _owner(self, name: str) -> Activation:
        return self.share if name in _SHARED and hasattr(self, "share") else self


GATED = "u" in inspect.signature(Activation.forward).parameters


def _key(name: str) -> str:
    return f"weight_{name}" if "scope" in PARAMETERS[name] else f"value_{name}"


def _describe_sites() -> str:
    return (
        f"the checkpoint has {len(LEARNED)} sites, and each learned its own {', '.join(_PER_SITE)}; "
        'only a parameter whose scope is "model" fits a model of any depth'
    )


def _learned(name: str, site: int) -> Tensor:
    value = LEARNED[site if name in _PER_SITE else min(site, len(LEARNED) - 1)][name]
    return torch.tensor(value, dtype=torch.float64).reshape(-1)


def _channels_of(name: str, channels: int | None, site: int) -> int:
    count = len(_learned(name, site)) if LEARNED else channels
    if count is None:
        raise ValueError(f"{name} has a value for each channel, so give channels")
    if channels not in (None, count):
        raise ValueError(f"channels is {channels}, but site {site} has {count}")
    return count


def _first_weight(name: str, size: int, site: int) -> Tensor:
    about = PARAMETERS[name]
    if LEARNED:
        value = _learned(name, site)
    else:
        value = torch.full((size,), about["value"], dtype=torch.float64)
        if "sd" in about:
            value += about["sd"] * torch.randn(size)
        if "half_width" in about:
            value += about["half_width"] * (2 * torch.rand(size) - 1)
    if "bound" not in about:
        return value
    excess = (value - about["bound"]).clamp(min=1e-30)
    return excess + torch.log(-torch.expm1(-excess))


def make_activations(channels: Iterable[int | None], dim: int = -1) -> nn.ModuleList:
    """One Activation for each site of a model, in depth order, given the sites' channels."""
    modules = nn.ModuleList()
    for site, count in enumerate(channels):
        modules.append(Activation(count, site, dim, share=modules[0] if site else None))
    return modules


def set_progress(model: nn.Module, fraction: float) -> None:
    """Moves the scheduled parameters at every site: 0 is the start of training, and 1 its end."""
    for module in model.modules():
        if isinstance(module, Activation):
            module.set_progress(fraction)


class MLP(nn.Module):
    """down_proj(f(up_proj(x))), or down_proj(f(gate_proj(x), up_proj(x))) for a gated formula.

    `hidden` is 4 * width by default. With `match_parameters` a gated formula gets two thirds of it,
    so that both kinds have about as many weights. That is rounded to the nearest multiple of
    `multiple_of`, which should be 8 for a GPU's tensor cores. Call `swap_activations` on the
    finished model, which numbers the sites and shares what their scope shares.
    """

    def __init__(
        self,
        width: int,
        hidden: int | None = None,
        bias: bool = True,
        match_parameters: bool = True,
        multiple_of: int = 1,
    ) -> None:
        super().__init__()
        _require_mlp_role()
        if multiple_of < 1:
            raise ValueError(f"multiple_of must be at least 1, not {multiple_of}")
        hidden = 4 * width if hidden is None else hidden
        if GATED and match_parameters:
            hidden = max(1, (4 * hidden + 3 * multiple_of) // (6 * multiple_of)) * multiple_of
        if GATED:
            self.gate_proj = nn.Linear(width, hidden, bias)
        self.up_proj = nn.Linear(width, hidden, bias)
        needs_site = _SHARED or (LEARNED and _PER_SITE)
        self.act_fn = _Unplaced() if needs_site else Activation(hidden)
        self.down_proj = nn.Linear(hidden, width, bias)

    def forward(self, x: Tensor) -> Tensor:
        if hasattr(self, "gate_proj"):
            return self.down_proj(self.act_fn(self.gate_proj(x), self.up_proj(x)))
        else:  # TorchScript compiles only the branch that applies
            return self.down_proj(self.act_fn(self.up_proj(x)))


class _Unplaced(nn.Module):
    """Stands for an Activation whose parameters depend on its place in the model."""

    def forward(self, *inputs: Tensor) -> Tensor:
        raise RuntimeError("call swap_activations(model) once the model is built")


def _require_mlp_role() -> None:
    if ROLE != "mlp":
        raise ValueError(
            f"this formula's role is {ROLE}, not mlp; use make_activations to place it"
        )


# Sigmoid, Tanh and the like are left out, since models mostly have them in gates and heads.
_KINDS = [nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.PReLU, nn.RReLU, nn.ELU, nn.CELU, nn.SELU, nn.GELU]
_KINDS += [nn.SiLU, nn.Mish, nn.Hardswish, Activation, _Unplaced]


def swap_activations(
    model: nn.Module, *, kinds: Iterable[type] = (), keep_gate: bool = False
) -> int:
    """Replaces the model's activation modules in depth order, and returns how many there were.

    Call it before you make the optimiser, or wrap or compile the model. It knows the activations of
    torch.nn and transformers, and `kinds` adds other classes. A gated formula f(z, u) takes the
    place of act_fn(z) * u in a gated MLP. A plain one goes into a gated MLP only with `keep_gate`,
    which gives f(z) * u. If it raises an error, the model is unchanged.
    """
    _require_mlp_role()
    sites = list(_find_sites(model, type(model).__name__, (*_KINDS, *kinds), set()))
    if not sites:
        raise ValueError(f"{type(model).__name__} has no activation module; {_USE_A_MODULE}")
    if LEARNED and _PER_SITE and len(sites) != len(LEARNED):
        raise ValueError(f"the model has {len(sites)} activations, but {_describe_sites()}")
    made: list[Activation] = []
    for path, parent, name in sites:
        if not isinstance(getattr(parent, name), (Activation, _Unplaced)):
            _check_gate(path, parent, keep_gate)
        channels, dim = _find_channels(parent, name)
        if channels is None and _NEEDS_CHANNELS:
            raise ValueError(f"cannot tell the channels of {path}.{name}; use make_activations")
        weights = (p for m in (parent, model) for p in m.parameters() if p.is_floating_point())
        like = next(weights, torch.empty(0))
        share = made[0] if made else None
        made.append(Activation(channels, len(made), dim, share, like.device, like.dtype))
    for (_, parent, name), activation in zip(sites, made):
        if GATED and not isinstance(getattr(parent, name), (Activation, _Unplaced)):
            parent.__class__ = MLP  # it keeps its layers, its hooks and its state dict's keys
        if isinstance(parent, nn.TransformerEncoderLayer):
            parent.activation_relu_or_gelu = 0  # or its fused path would apply the old activation
        setattr(parent, name, activation.train(parent.training))
    return len(made)


_USE_A_MODULE = (
    "if it calls a function such as F.gelu, have it call an nn.GELU() of its own, and if its "
    "activation is of another class, give kinds=[that class]"
)
_NEEDS_CHANNELS = REDUCES or any(about.get("scope") == "channel" for about in PARAMETERS.values())


def _find_sites(
    parent: nn.Module, path: str, kinds: tuple[type, ...], seen: set[nn.Module]
) -> Iterator[tuple[str, nn.Module, str]]:
    """Yields the parent's path, the parent and the attribute's name of each activation module."""
    seen.add(parent)
    found = False
    # named_children() would list a module only once, though it may be at several sites.
    for name, child in parent._modules.items():
        if isinstance(child, kinds) or type(child).__module__ == "transformers.activations":
            found = True
            yield path, parent, name
        elif child is not None and child not in seen:
            for site in _find_sites(child, f"{path}.{name}", kinds, seen):
                found = True
                yield site
    layers = _layers(parent.children())
    is_mlp = len(layers) == 2 and layers[0][:2] == layers[1][1::-1] and layers[0][0] < layers[0][1]
    if not found and (is_mlp or _is_gated(parent)):
        raise ValueError(f"{path} is an MLP with no activation module; {_USE_A_MODULE}")


def _layers(modules: Iterable[nn.Module]) -> list[tuple[int, int, int]]:
    """The inputs, outputs and axis of channels of each linear or convolutional layer."""
    layers = []
    for module in modules:
        if hasattr(module, "in_features") and hasattr(module, "out_features"):
            layers.append((module.in_features, module.out_features, -1))
        elif hasattr(module, "in_channels") and hasattr(module, "kernel_size"):
            layers.append((module.in_channels, module.out_channels, -1 - len(module.kernel_size)))
        elif hasattr(module, "nf") and hasattr(module, "weight"):  # GPT-2's Conv1D
            layers.append((module.weight.shape[0], module.nf, -1))
    return layers


def _is_gated(parent: nn.Module) -> bool:
    if hasattr(parent, "down_proj") and {"gate_proj", "gate_up_proj"} & set(dir(parent)):
        return True
    shapes = [layer[:2] for layer in _layers(parent.children())]
    if isinstance(parent, (nn.Sequential, nn.ModuleList)) or len(shapes) not in (2, 3):
        return False
    width, hidden = shapes[0]
    if len(shapes) == 2:  # one layer gives both z and u
        return hidden == 2 * shapes[1][0] and width == shapes[1][1] != shapes[1][0]
    return width < hidden and sorted(shapes) == [(width, hidden), (width, hidden), (hidden, width)]


def _find_channels(parent: nn.Module, name: str) -> tuple[int | None, int]:
    """The channels of an activation's input, if the layers beside it tell, and their axis."""
    if isinstance(old := getattr(parent, name), Activation):
        return old.channels, old.dim
    children = list(parent._modules.values())
    if isinstance(parent, nn.Sequential):
        before = _layers(children[: list(parent._modules).index(name)])
        return before[-1][1:] if before else (None, -1)
    layers = _layers(children)
    if layers and _is_gated(parent):
        return layers[1][0] if len(layers) == 2 else layers[0][1], layers[0][2]
    if len(layers) == 1 or (len(layers) == 2 and layers[0][1] == layers[1][0]):
        return layers[0][1:]
    return None, -1


def _check_gate(path: str, parent: nn.Module, keep_gate: bool) -> None:
    if not GATED and _is_gated(parent) and not keep_gate:
        raise ValueError(
            f"{path} is a gated MLP, but the formula is plain; for f(z) * u, multiply the formula "
            "by u or give keep_gate=True, and for no gate, build the model with this file's MLP"
        )
    if GATED and not _computes_llamas_mlp(parent):
        raise ValueError(
            f"the formula is gated, but {path} is not down_proj(act_fn(gate_proj(x)) * "
            "up_proj(x)); build the model with this file's MLP"
        )


def _computes_llamas_mlp(module: nn.Module) -> bool:
    class Tracer(torch.fx.Tracer):
        def is_leaf_module(self, module: nn.Module, name: str) -> bool:
            return True

    def text(node: Any) -> str:
        if not isinstance(node, torch.fx.Node) or node.op == "placeholder":
            return "x" if isinstance(node, torch.fx.Node) else repr(node)
        name = getattr(node.target, "__name__", node.target)
        return f"{name}({', '.join(sorted(map(text, node.args)))})"

    if set(module._modules) != {"gate_proj", "up_proj", "down_proj", "act_fn"}:
        return False
    output = list(Tracer().trace(module).nodes)[-1]
    return text(output) == "output(down_proj(mul(act_fn(gate_proj(x)), up_proj(x))))"


def report(step: Any = None, **metrics: Any) -> None:
    """Prints a row of the curve, or final metrics if there is no step.

    A metric is a number, a tensor or an array of one element, or None. Only rank 0 prints.
    """
    row = {}
    for name, value in (metrics if step is None else {"step": step, **metrics}).items():
        if math.prod(getattr(value, "shape", ())) == 1 and hasattr(value, "item"):
            value = value.item()
        if value is not None and not isinstance(value, (int, float)):
            raise TypeError(f"report: {name} must be one number, but is {value!r}")
        row[name] = int(value) if isinstance(value, bool) else value
    in_group = torch.distributed.is_available() and torch.distributed.is_initialized()
    if (torch.distributed.get_rank() if in_group else int(os.environ.get("RANK", "0"))) == 0:
        # A progress bar leaves its line open. One write keeps other processes' text out of ours.
        sys.stdout.write(f"\n{json.dumps(row)}\n")
        sys.stdout.flush()
