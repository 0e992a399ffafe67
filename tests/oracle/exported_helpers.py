"""Tests of the exported file's MLP, swap_activations and report. exported_module.py runs them."""

import contextlib
import copy
import io
import os
import tempfile
import unittest
from importlib import import_module
from unittest import mock

import numpy
import torch
import transformers
from torch import nn
from torch.testing import assert_close

TOKENS = torch.tensor([[1, 5, 2, 7, 3]])
LLAMA = {"vocab_size": 8, "hidden_size": 8, "intermediate_size": 12, "num_hidden_layers": 2}
LLAMA |= {"num_attention_heads": 2, "initializer_range": 0.5, "pad_token_id": 0, "eos_token_id": 1}


def gpt2() -> nn.Module:
    shape = {"vocab_size": 8, "n_embd": 8, "n_layer": 2, "n_head": 2, "initializer_range": 0.5}
    config = transformers.GPT2Config(
        **shape, activation_function="gelu", bos_token_id=1, eos_token_id=1
    )
    return transformers.GPT2LMHeadModel(config).eval()


def llama() -> nn.Module:
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**LLAMA)).eval()


def sites(model: nn.Module) -> dict[str, tuple]:
    return {
        path: (module.site, module.channels, module.dim)
        for path, module in model.named_modules()
        if type(module).__name__ == "Activation"
    }


class Mlp(unittest.TestCase):
    def test_a_gated_formula_gets_two_thirds_of_the_width(self) -> None:
        plain, swiglu = import_module("plain"), import_module("swiglu")
        self.assertEqual([swiglu.MLP(3, h).up_proj.out_features for h in (9, 10, 11)], [6, 7, 7])
        # Scripts' studies and saved weights rest on the default, so it must never change.
        self.assertEqual(swiglu.MLP(128).up_proj.out_features, 341)
        aligned = [swiglu.MLP(3, h, multiple_of=8) for h in (3, 96, 102, 256, 512)]
        self.assertEqual([m.up_proj.out_features for m in aligned], [8, 64, 72, 168, 344])
        with self.assertRaisesRegex(ValueError, "multiple_of must be at least 1"):
            swiglu.MLP(3, multiple_of=0)
        self.assertEqual(swiglu.MLP(3, match_parameters=False).up_proj.out_features, 12)
        for file in plain, swiglu:
            self.assertEqual(sum(p.numel() for p in file.MLP(3, bias=False).parameters()), 72)

    def test_values(self) -> None:
        x = torch.randn(2, 3)
        m = import_module("plain").MLP(3)
        assert_close(m(x), m.down_proj(nn.functional.gelu(m.up_proj(x))))
        m = import_module("swiglu").MLP(3)
        assert_close(m(x), m.down_proj(nn.functional.silu(m.gate_proj(x)) * m.up_proj(x)))

    def test_does_not_run_before_its_shared_parameter_is_shared(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "call swap_activations"):
            import_module("gated").MLP(3)(torch.ones(3))


class Swap(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)

    def assert_refused(self, name: str, model: nn.Module, message: str) -> None:
        before = repr(model)
        with self.assertRaisesRegex(ValueError, message):
            import_module(name).swap_activations(model)
        self.assertEqual(repr(model), before)

    def test_a_models_own_formula_leaves_its_results(self) -> None:
        for name, model in ("plain", gpt2()), ("swiglu", llama()):
            before, keys = model(TOKENS).logits, list(model.state_dict())
            self.assertEqual(import_module(name).swap_activations(model), 2)
            self.assertEqual(len(sites(model)), 2)
            assert_close(model(TOKENS).logits, before)
            self.assertEqual(list(model.state_dict()), keys)

    def test_gated_mlps(self) -> None:
        x = torch.randn(3, 8)
        model = llama()
        m = model.model.layers[1].mlp
        z, u = m.gate_proj(x), m.up_proj(x)
        import_module("plain").swap_activations(model, keep_gate=True)
        assert_close(m(x), m.down_proj(nn.functional.gelu(z) * u))
        import_module("gated").swap_activations(model, kinds=[type(m.act_fn)])
        assert_close(m(x), m.down_proj(z * (1.5 * z).sigmoid() * u.tanh()))

    def test_save_pretrained_and_from_pretrained(self) -> None:
        for name, make in (
            ("plain", gpt2),
            ("trainable", gpt2),
            ("reducing", gpt2),
            ("gated", llama),
        ):
            file, model = import_module(name), make()

            class Swapped(type(model)):
                def __init__(self, config, file=file) -> None:
                    super().__init__(config)
                    file.swap_activations(self)

            file.swap_activations(model)
            file.set_progress(model, 1)
            model(TOKENS, labels=TOKENS).loss.backward()
            torch.optim.SGD(model.parameters(), 0.01).step()
            with tempfile.TemporaryDirectory() as folder:
                model.save_pretrained(folder)
                loaded, problems = Swapped.from_pretrained(folder, output_loading_info=True)
            self.assertFalse(any(problems.values()), problems)
            assert_close(dict(loaded.named_parameters()), dict(model.named_parameters()))
            assert_close(loaded(TOKENS).logits, model(TOKENS).logits)

    def test_finds_channels_device_and_dtype(self) -> None:
        file, relu = import_module("trainable"), nn.ReLU()
        model = nn.Sequential(nn.Conv2d(1, 3, 1), nn.BatchNorm2d(3), relu, nn.Flatten())
        model.extend([nn.Linear(12, 5), relu, nn.Linear(5, 1), nn.Sigmoid()])
        self.assertEqual(file.swap_activations(model.to("meta", torch.bfloat16)), 2)
        self.assertEqual(sites(model), {"2": (0, 3, -3), "5": (1, 5, -1)})
        self.assertEqual({(p.is_meta, p.dtype) for p in model.parameters()}, {(1, torch.bfloat16)})
        self.assertEqual(file.swap_activations(model, kinds=[nn.Sigmoid]), 3)
        model = gpt2()
        file.swap_activations(model)
        self.assertEqual(sites(model), {f"transformer.h.{i}.mlp.act": (i, 32, -1) for i in (0, 1)})

    def test_an_encoder_layers_fused_path_does_not_keep_the_old_activation(self) -> None:
        layer = nn.TransformerEncoderLayer(4, 2, 8, activation=nn.ReLU(), batch_first=True).eval()
        import_module("plain").swap_activations(layer)
        x = torch.randn(1, 3, 4)
        expected = layer(x)
        with torch.no_grad():
            assert_close(layer(x), expected)

    def test_refusals(self) -> None:
        self.assert_refused("plain", llama(), r"layers.0.mlp is a gated MLP, but .* keep_gate")
        phi = transformers.Phi3ForCausalLM(transformers.Phi3Config(**LLAMA))
        self.assert_refused("plain", phi, "is a gated MLP")
        self.assert_refused("gated", phi, "the formula is gated, but")
        self.assert_refused("gated", gpt2(), r"the formula is gated, but .*h.0.mlp is not")
        self.assert_refused("plain", nn.Linear(2, 2), "Linear has no activation module")
        calls = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.TransformerEncoderLayer(4, 2, 8))
        self.assert_refused("plain", calls, "Sequential.2 is an MLP with no activation module")
        self.assert_refused("reducing", nn.Sequential(nn.ReLU()), "cannot tell the channels")
        self.assert_refused("norm", gpt2(), "role is norm")

        mlp = llama().model.layers[0].mlp

        class Clamped(type(mlp)):
            def forward(self, x: torch.Tensor) -> torch.Tensor:
                return self.down_proj(self.act_fn(self.gate_proj(x)) * self.up_proj(x).clamp(-7, 7))

        self.assert_refused(
            "gated", nn.Sequential(copy.deepcopy(mlp), Clamped(mlp.config)), "1 is not"
        )


class Report(unittest.TestCase):
    def printed(self, **metrics) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as out:
            import_module("plain").report(**metrics)
        return out.getvalue()

    def test_numbers_of_every_kind_on_a_fresh_line(self) -> None:
        loss = torch.tensor([1.5], dtype=torch.bfloat16, requires_grad=True)
        self.assertEqual(
            self.printed(step=numpy.int64(0), loss=loss, a=numpy.float32("nan"), b=None),
            '\n{"step": 0, "loss": 1.5, "a": NaN, "b": null}\n',
        )
        self.assertEqual(self.printed(test_loss=2), '\n{"test_loss": 2}\n')
        for bad in torch.ones(2), "1.5":
            with self.assertRaisesRegex(TypeError, "loss must be one number"):
                self.printed(loss=bad)

    def test_only_rank_0_prints(self) -> None:
        with mock.patch("torch.distributed.get_rank", return_value=1):
            self.assertEqual(self.printed(loss=1), "")
        with mock.patch("torch.distributed.is_initialized", return_value=False):
            for rank, lines in ("0", '\n{"loss": 1}\n'), ("1", ""):
                with mock.patch.dict(os.environ, RANK=rank):
                    self.assertEqual(self.printed(loss=1), lines)
