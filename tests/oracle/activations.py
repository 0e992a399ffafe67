"""Prints the values and slopes of transformers' and timm's activations, under our names."""

import json

import torch
from timm.layers import get_act_layer
from timm.models.metaformer import StarReLU
from transformers.activations import ACT2FN, XIELUActivation

MODULES = {
    "xielu": XIELUActivation(dtype=torch.float64),
    "squared_relu": ACT2FN["relu2"],
    "gelu_tanh": ACT2FN["gelu_new"],
    "star_relu": StarReLU(),
    **{name: ACT2FN[name] for name in ("gelu_10", "laplace", "quick_gelu", "sqrtsoftplus")},
    **{name: get_act_layer(name)() for name in ("hard_mish", "celu", "selu", "relu6", "mish")},
}
INPUTS = (-60, -12, -5.5, -3, -2, -0.75, -0.001, 0, 0.001, 0.3, 1, 2.5, 3, 6, 11, 60)

if __name__ == "__main__":
    cases = []
    for name, module in MODULES.items():
        z = torch.tensor(INPUTS).double().requires_grad_()
        y = module.double()(z)
        (slope,) = torch.autograd.grad(y.sum(), z)
        for one in zip(z.tolist(), y.tolist(), slope.tolist(), strict=True):
            cases.append({"name": name, **dict(zip(("z", "value", "slope"), one, strict=True))})
    print(json.dumps(cases))
