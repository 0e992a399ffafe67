"""Counts eager PyTorch's launches and bytes in one training step on a CUDA GPU, with no GPU.

Usage: traffic.py [--activation NAME] [--operations] [MODEL...]

MODEL is a name in tests/bench/training/models.toml. The defaults are shakespeare (the character
GPT), mixer and llama_tinystories, with GELU. It prints JSON, in which bf16 is autocast:

    {"shakespeare": {"float32": {"launches": 159, "bytes": 2255871596}, "bf16": {...}}, ...}

The step is the benchmark's (torch_step.py), without the making of its batch. Its tensors are fake:
they have a type and strides, but no values, so nothing is computed. They are the CPU's, since a
build without CUDA has no others, and AsOnCuda puts CUDA's operations where the two differ.

The count is that of tests/sdk/train/backends/cuda/mock_device.cpp. An operation is one launch, and
moves the bytes of its arguments and results. A broadcast value is read once, and a view or an empty
tensor costs nothing. --operations adds each operation's share.
"""

import argparse
import json
import math
import sys
from collections import Counter, defaultdict
from pathlib import Path

import torch
from torch import Tensor
from torch._subclasses import FakeTensorMode
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

sys.path.append(str(Path(__file__).parents[1] / "bench" / "training"))
from torch_step import Trainer, batch_source

aten = torch.ops.aten
FREE = {aten._unsafe_view, aten.empty, aten.empty_like, aten.empty_strided, aten.new_empty_strided}
# They take only the shape of their first argument.
FIRST_IS_UNREAD = {aten.copy_, aten.new_zeros, aten.ones_like, aten.zeros_like}
# These return nothing, and write the arguments at these places.
WRITTEN = {
    aten._foreach_add_: [0],
    aten._foreach_lerp_: [0],
    aten._foreach_mul_: [0],
    aten._fused_adamw_: [0, 2, 3],
}


def bytes_of(values: object) -> int:
    return sum(
        tensor.itemsize * math.prod(n for n, step in zip(tensor.shape, tensor.stride()) if step)
        for tensor in tree_leaves(values)
        if isinstance(tensor, Tensor)
    )


class Traffic(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.operations: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, name: str, *tensors: object) -> None:
        self.operations[name].update(launches=1, bytes=bytes_of(tensors))

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        results = operation(*arguments, **keywords or {})
        family = operation.overloadpacket
        if operation.namespace == "aten" and not operation.is_view and family not in FREE:
            read = [arguments[family in FIRST_IS_UNREAD :], keywords]
            written = [arguments[i] for i in WRITTEN[family]] if results is None else results
            self.add(family.__name__, read, written)
        return results


class FusedRmsNorm(torch.autograd.Function):
    """One kernel each way. Off CUDA, PyTorch takes it apart even for fake tensors."""

    @staticmethod
    def forward(context, traffic: Traffic, x: Tensor, weight: Tensor | None) -> Tensor:
        y, scales = torch.empty(x.shape, dtype=x.dtype), torch.empty(x.shape[:-1])
        traffic.add("_fused_rms_norm", x, weight, y, scales)
        context.kept = traffic, x, weight, scales
        return y

    @staticmethod
    def backward(context, upstream: Tensor) -> tuple[Tensor | None, ...]:
        traffic, x, weight, scales = context.kept
        by_x = torch.empty(x.shape, dtype=x.dtype)
        by_weight = None if weight is None else torch.empty_like(weight)
        traffic.add("_fused_rms_norm_backward", upstream, x, weight, scales, by_x, by_weight)
        return None, by_x, by_weight


class AsOnCuda(TorchFunctionMode):
    """Each method stands in for the function of its name. For all else that these models call,
    the CPU has CUDA's operations and autocast rules."""

    def __init__(self, traffic: Traffic) -> None:
        super().__init__()
        self.traffic = traffic

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        stand_in = None if function.__name__[0] == "_" else getattr(self, function.__name__, None)
        return (stand_in or function)(*arguments, **keywords or {})

    def scaled_dot_product_attention(self, q, k, v, dropout_p=0.0, is_causal=False):
        if q.dtype == torch.bfloat16:
            return aten._scaled_dot_product_flash_attention(q, k, v, dropout_p, is_causal)[0]
        efficient = aten._scaled_dot_product_efficient_attention
        return efficient(q, k, v, None, True, dropout_p, is_causal)[0]

    def dropout(self, x, p, training, inplace):
        return torch.native_dropout(x, p, training)[0] if p > 0 else x

    def layer_norm(self, x, *others, **keywords):
        return functional.layer_norm(x.float(), *others, **keywords)

    def rms_norm(self, x, shape, weight, eps):
        x = x.float() if torch.is_autocast_enabled("cpu") else x
        return FusedRmsNorm.apply(self.traffic, x, weight)

    def cross_entropy(self, logits, targets, label_smoothing, **others):
        """CUDA's autocast widens the log-probabilities, and the CPU's the logits. With smoothing,
        which only the images' few logits have, this keeps the CPU's order."""
        if label_smoothing > 0:
            return functional.cross_entropy(logits, targets, label_smoothing=label_smoothing)
        return functional.nll_loss(logits.log_softmax(-1).float(), targets)


def count(model: str, activation: str, bf16: bool) -> dict[str, Counter[str]]:
    with FakeTensorMode():
        muon = torch.bfloat16 if bf16 else torch.float32
        trainer = Trainer(model, activation, "cpu", bf16, muon)
        batch = batch_source(trainer.sizes, "cpu")()
        # A step of zeros makes AdamW's state, which later steps only update.
        for weight in trainer.weights:
            weight.grad = torch.zeros_like(weight)
        trainer.adamw.step()
        trainer.model.zero_grad()
        with Traffic() as traffic, AsOnCuda(traffic):
            trainer.step(*batch)
    return traffic.operations


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", default=["shakespeare", "mixer", "llama_tinystories"])
    parser.add_argument("--activation", default="gelu")
    parser.add_argument("--operations", action="store_true")
    options = parser.parse_args()

    found: dict[str, dict[str, dict]] = defaultdict(dict)
    for model in options.models:
        for precision in ("float32", "bf16"):
            operations = count(model, options.activation, precision == "bf16")
            found[model][precision] = dict(sum(operations.values(), Counter()))
            if options.operations:
                found[model][precision]["operations"] = operations
    print(json.dumps(found))


if __name__ == "__main__":
    main()
