"""Trains a Llama with QK norm for ten steps with torch.optim.Muon, from the weights and the batch in a
folder's start.safetensors. It prints the losses and saves the last weights: once as Muon is, and once
with its rounding to bf16 left out. Qwen3 is that model, if its QK norms' weights stay at 1."""

import json
import sys
from unittest import mock

import torch
from safetensors.torch import load_file, save_file
from transformers import Qwen3Config, Qwen3ForCausalLM


def train(folder: str, result: str) -> list[float]:
    start = load_file(f"{folder}/start.safetensors")
    inputs, targets = start.pop("input"), start.pop("target")
    config = Qwen3Config(
        vocab_size=53,
        hidden_size=42,
        intermediate_size=67,
        num_hidden_layers=2,
        num_attention_heads=3,
        num_key_value_heads=3,
        head_dim=14,
        rms_norm_eps=1e-5,
        tie_word_embeddings=True,
    )
    model = Qwen3ForCausalLM(config)
    assert not model.load_state_dict(start, strict=False).unexpected_keys
    trained = {name: weight for name, weight in model.double().named_parameters() if name in start}
    hidden = [weight for name, weight in trained.items() if "_proj" in name]
    norms = [weight for weight in trained.values() if weight.dim() == 1]
    groups = [
        {"params": [trained["model.embed_tokens.weight"]]},
        {"params": norms, "weight_decay": 0},
    ]
    optimisers = [
        torch.optim.Muon(hidden, lr=0.02, weight_decay=0.1),
        torch.optim.AdamW(groups, lr=0.005, betas=(0.8, 0.95), weight_decay=0.1),
    ]
    losses = []
    for _ in range(10):
        logits = model(inputs).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
        losses.append(loss.item())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        for optimiser in optimisers:
            optimiser.step()
        model.zero_grad()
    last = {name: weight.detach().float() for name, weight in trained.items()}
    save_file(last, f"{folder}/{result}.safetensors")
    return losses


def main(folder: str) -> None:
    losses = {"bf16": train(folder, "bf16")}
    with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
        losses["exact"] = train(folder, "exact")
    print(json.dumps(losses))


if __name__ == "__main__":
    main(sys.argv[1])
