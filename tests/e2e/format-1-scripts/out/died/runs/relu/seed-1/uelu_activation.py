"""An activation function, exported by uelu.

    f(z) = max(z, 0)

`make_activations([512, 512])` gives one module for each site of a model, given their channels.
"""

import math

import torch

# What shares one value of a trainable parameter: the "model", a "layer" or a "channel". One with a
# bound is learned as bound + softplus(weight). A scheduled one follows `set_progress`.
PARAMETERS = {
}

# The values at each site of a checkpoint, in depth order.
LEARNED = []


class _Formula(torch.autograd.Function):
    """Its gradients are written out, so that a branch that is not taken adds no NaN to them."""

    @staticmethod
    def forward(ctx, z):
        ctx.save_for_backward(z)
        return torch.clamp(z, min=0.0)

    @staticmethod
    def backward(ctx, grad):
        (z,) = ctx.saved_tensors
        return (
            grad * torch.where(0.0 < z, 1.0, 0.0),
        )


class Activation(torch.nn.Module):
    """The activation at one site. `dim` is the inputs' axis of channels: 1 after a convolution.

    Parameters whose scope is the model are taken from the module `share`, if one is given.
    """

    def __init__(self, channels=None, site=0, dim=-1, share=None):
        super().__init__()
        if len(LEARNED) > 1 and not 0 <= site < len(LEARNED):
            raise ValueError(f"site is {site}, but the checkpoint has {len(LEARNED)} sites")
        self.dim = dim
        for name, about in PARAMETERS.items():
            value = _first_value(name, about, channels, site)
            if "scope" not in about:
                self.register_buffer(f"value_{name}", value.float())
            elif about["scope"] == "model" and share is not None:
                setattr(self, f"weight_{name}", getattr(share, f"weight_{name}"))
            else:
                if "bound" in about:
                    excess = (value - about["bound"]).clamp(min=1e-30)
                    value = excess + torch.log(-torch.expm1(-excess))
                setattr(self, f"weight_{name}", torch.nn.Parameter(value.float()))

    def value(self, name):
        about = PARAMETERS[name]
        if "scope" not in about:
            return getattr(self, f"value_{name}")
        weight = getattr(self, f"weight_{name}")
        return about["bound"] + torch.nn.functional.softplus(weight) if "bound" in about else weight

    def set_progress(self, fraction):
        """Moves the scheduled parameters: 0 is the start of training, and 1 its end."""
        for name, about in PARAMETERS.items():
            if "end" in about:
                share = (1 - math.cos(math.pi * fraction)) / 2 if about["cosine"] else fraction
                self.value(name).fill_(about["value"] + share * (about["end"] - about["value"]))

    def forward(self, z):
        dtype = torch.promote_types(z.dtype, torch.float32)
        inputs = [x.to(dtype).movedim(self.dim, -1) for x in [z]]
        y = _Formula.apply(*inputs, *[self.value(name).to(dtype) for name in PARAMETERS])
        return y.movedim(-1, self.dim).to(z.dtype)


def _first_value(name, about, channels, site):
    shape = (channels,) if about.get("scope") == "channel" else ()
    if LEARNED:
        value = torch.tensor(LEARNED[site % len(LEARNED)][name], dtype=torch.float64)
        if shape and channels not in (None, value.numel()):
            raise ValueError(f"channels is {channels}, but site {site} has {value.numel()}")
        return value
    if shape == (None,):
        raise ValueError(f"{name} has a value for each channel, so give channels")
    value = torch.full(shape, about["value"], dtype=torch.float64)
    if "sd" in about:
        value += about["sd"] * torch.randn(shape)
    if "half_width" in about:
        value += about["half_width"] * (2 * torch.rand(shape) - 1)
    return value


def make_activations(channels, dim=-1):
    modules = torch.nn.ModuleList()
    for site, count in enumerate(channels):
        modules.append(Activation(count, site, dim, share=modules[0] if site else None))
    return modules
