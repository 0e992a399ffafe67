"""Saves a small LlamaForCausalLM and a batch in a folder, and prints its losses over ten steps."""

import json
import sys

import torch
from safetensors.torch import save_file
from transformers import LlamaConfig, LlamaForCausalLM


def main(folder: str) -> None:
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=53,
        hidden_size=42,
        intermediate_size=67,
        num_hidden_layers=2,
        num_attention_heads=3,
        rms_norm_eps=1e-5,
        tie_word_embeddings=True,
        initializer_range=0.2,
    )
    model = LlamaForCausalLM(config)
    norms = [weight for weight in model.parameters() if weight.dim() == 1]
    for weight in norms:
        torch.nn.init.uniform_(weight, 0.5, 1.5)
    model.save_pretrained(folder)
    tokens = torch.randint(53, (5, 20))
    inputs, targets = tokens[:, :-1].contiguous(), tokens[:, 1:].contiguous()
    save_file({"input": inputs, "target": targets}, f"{folder}/batch.safetensors")

    model.double()
    matrices = [weight for weight in model.parameters() if weight.dim() == 2]
    groups = [{"params": matrices}, {"params": norms, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, lr=3e-3, weight_decay=0.1)
    losses = []
    for _ in range(10):
        logits = model(inputs).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
        losses.append(loss.item())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
    print(json.dumps(losses))


if __name__ == "__main__":
    main(sys.argv[1])
