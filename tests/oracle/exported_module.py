"""Tests that the exported files in a folder behave as torch.nn's own modules do."""

import copy
import importlib
import io
import pickle
import sys
import unittest
from pathlib import Path

import safetensors.torch
import torch
from exported_helpers import Mlp, Report, Swap  # noqa: F401
from torch import distributed, func, nn
from torch.distributed.fsdp import fully_shard
from torch.testing import assert_close

WIDTH = 4


class Stack(nn.Module):
    """Three MLPs around a file's activation."""

    def __init__(self, file) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(file.MLP(WIDTH, 6) for _ in range(3)))
        file.swap_activations(self)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.blocks(x)


def trained(file) -> Stack:
    """A model none of whose parameters has its first value."""
    model = Stack(file)
    file.set_progress(model, 0.5)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model


def results(model: nn.Module, x: torch.Tensor) -> dict[str, torch.Tensor]:
    """The output, and the gradient of each distinct parameter."""
    y = model(x)
    parameters = dict(model.named_parameters())
    return {"y": y, **dict(zip(parameters, torch.autograd.grad(y.sum(), [*parameters.values()])))}


def reset(model: nn.Module) -> None:
    for module in model.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()


def saved_and_loaded(script: torch.jit.ScriptModule) -> torch.jit.ScriptModule:
    stream = io.BytesIO()
    torch.jit.save(script, stream)
    return torch.jit.load(io.BytesIO(stream.getvalue()))


class Plain(unittest.TestCase):
    """Each subclass runs these tests on the file that has its name."""

    def setUp(self) -> None:
        torch.manual_seed(1)
        self.file = importlib.import_module(type(self).__name__.lower())
        self.model = trained(self.file)
        self.x = torch.randn(5, WIDTH)
        self.expected = results(self.model, self.x)

    def assert_same(self, model: nn.Module) -> None:
        assert_close(results(model, self.x), self.expected)

    def test_func(self) -> None:
        def loss(parameters: dict, x: torch.Tensor) -> torch.Tensor:
            return func.functional_call(self.model, parameters, x).sum()

        parameters = {name: p.detach() for name, p in self.model.named_parameters()}
        for name, each in func.vmap(func.grad(loss), (None, 0))(parameters, self.x).items():
            assert_close(each.sum(0), self.expected[name])
        row, functional = self.x[0], torch.autograd.functional
        assert_close(func.jacrev(self.model)(row), functional.jacobian(self.model, row))
        assert_close(func.jacfwd(self.model)(row), functional.jacobian(self.model, row))
        hessian = functional.hessian(lambda x: loss(parameters, x), row)
        assert_close(func.hessian(loss, 1)(parameters, row), hessian)
        self.assert_same(self.model)

    def test_script(self) -> None:
        self.assert_same(saved_and_loaded(torch.jit.script(self.model)))

    def test_trace(self) -> None:
        self.assert_same(saved_and_loaded(torch.jit.trace(self.model, torch.randn(2, WIDTH))))

    def test_export_and_dynamo(self) -> None:
        assert_close(
            torch.export.export(self.model, (self.x,)).module()(self.x), self.expected["y"]
        )
        self.model.compile(fullgraph=True, backend="eager")
        self.assert_same(self.model)

    def test_copies(self) -> None:
        for other in copy.deepcopy(self.model), pickle.loads(pickle.dumps(self.model)):
            self.assert_same(other)
            self.assertFalse(set(other.parameters()) & set(self.model.parameters()))

    def test_safetensors(self) -> None:
        state = safetensors.torch.load(safetensors.torch.save(self.model.state_dict()))
        for device, assign in ("cpu", False), ("meta", True):
            with torch.device(device):
                other = Stack(self.file)
            other.load_state_dict(state, assign=assign)
            self.assert_same(other)

    def test_state_dict_with_scalars_and_a_shared_weight_at_every_site(self) -> None:
        state = self.model.state_dict()
        for site in range(3):
            if (beta := state.get("blocks.0.act_fn.weight_beta")) is not None:
                state[f"blocks.{site}.act_fn.weight_beta"] = beta
        other = Stack(self.file)
        other.load_state_dict({key: value.squeeze() for key, value in state.items()})
        self.assert_same(other)

    def test_to_empty_and_reset_parameters(self) -> None:
        with torch.device("meta"):
            other = self.file.make_activations([6] * 3)
        other.to_empty(device="cpu")
        torch.manual_seed(2)
        reset(other)
        torch.manual_seed(2)
        direct = self.file.make_activations([6] * 3)
        assert_close(other.state_dict(), direct.state_dict())
        assert_close(dict(other.named_parameters()), dict(direct.named_parameters()))

    def test_fully_shard(self) -> None:
        for by_block in False, True:
            with torch.device("meta"):
                other = Stack(self.file)
            if by_block:
                fully_shard(other.blocks[0].act_fn, reshard_after_forward=False)
                for block in other.blocks:
                    fully_shard(block)
            fully_shard(other).to_empty(device="cpu")
            reset(other)
            with torch.no_grad():
                if "beta" in self.file.PARAMETERS:
                    weight = other.blocks[0].act_fn.weight_beta.to_local()
                    assert_close(weight, self.file.Activation(6).weight_beta)
                for name, parameter in other.named_parameters():
                    parameter.to_local().copy_(self.model.get_parameter(name))
            self.file.set_progress(other, 0.5)
            y = other(self.x)
            y.sum().backward()
            gradients = {name: p.grad.full_tensor() for name, p in other.named_parameters()}
            assert_close({"y": y, **gradients}, self.expected)

    def test_axis_of_channels(self) -> None:
        last, second = self.file.Activation(6), self.file.Activation(6, dim=1)
        second.load_state_dict(last.state_dict())
        inputs = torch.randn(1 + self.file.GATED, 2, 6, 3)
        assert_close(second(*inputs), last(*inputs.mT).mT)


class Trainable(Plain):
    def test_keys_and_shapes(self) -> None:
        state = self.file.make_activations([6, 7]).state_dict()
        shapes = {"0.weight_beta": (1,), "0.weight_gain": (6,), "1.weight_gain": (7,)}
        shapes |= {f"{i}.{key}": (1,) for i in (0, 1) for key in ("weight_alpha", "value_leak")}
        self.assertEqual({key: value.shape for key, value in state.items()}, shapes)

    def test_progress(self) -> None:
        self.assertEqual([b.act_fn.value("leak").item() for b in self.model.blocks], [0.375] * 3)


class Gated(Plain):
    pass


class Reducing(Plain):
    pass


class Learned(unittest.TestCase):
    def test_a_value_of_the_whole_model_fits_a_deeper_one(self) -> None:
        file = importlib.import_module("learned_whole")
        for module in *file.make_activations([6] * 5), file.Activation(site=4):
            assert_close(module.value("beta"), torch.tensor(0.75))
            assert_close(module(torch.tensor(2.0)), 2 * torch.tensor(1.5).sigmoid())

    def test_values_of_each_site_do_not(self) -> None:
        file = importlib.import_module("learned_sites")
        self.assertEqual([f.value("alpha").item() for f in file.make_activations([6, 6])], [1, 2])
        with self.assertRaisesRegex(ValueError, "has 2 sites, and each learned its own alpha;"):
            file.make_activations([6] * 3)
        with self.assertRaisesRegex(ValueError, "has 1 activations, but the checkpoint has 2"):
            file.swap_activations(file.MLP(WIDTH))


if __name__ == "__main__":
    folder = Path(sys.argv.pop(1))
    sys.path.insert(0, str(folder))
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    if not unittest.main(exit=False, buffer=True, warnings="ignore").result.wasSuccessful():
        sys.exit(1)
    distributed.destroy_process_group()
    print("passed")
