"""Usage: llama.py FOLDER CHANGES...

For each set of changes, such as "swiglu" or "swiglu+dyt", saves a small LlamaForCausalLM and a batch
in a folder of that name. Prints each one's losses over ten steps.
"""

import json
import sys

import torch
from safetensors.torch import save_file
from torch import nn
from transformers import Gemma3nTextConfig, LlamaConfig, LlamaForCausalLM
from transformers.models.gemma3n.modeling_gemma3n import Gemma3nTextMLP

WIDTH, HIDDEN = 42, 67
GROUPED = {"num_key_value_heads": 1, "head_dim": 10, "rope_theta": 50.0}


class DynamicTanh(nn.Module):
    def __init__(self):
        super().__init__()
        self.alpha = nn.Parameter(torch.tensor(0.5))
        self.weight = nn.Parameter(torch.ones(WIDTH))

    def forward(self, x):
        return self.weight * torch.tanh(self.alpha * x)


class DynamicErf(DynamicTanh):
    def __init__(self):
        super().__init__()
        self.shift = nn.Parameter(torch.tensor(0.0))

    def forward(self, x):
        return self.weight * torch.erf(self.alpha * x + self.shift)


def add_gate(attention):
    attention.gate_proj = nn.Linear(WIDTH, WIDTH, bias=False)
    inputs = []
    attention.q_proj.register_forward_pre_hook(lambda _, arguments: inputs.append(arguments[0]))
    attention.o_proj.register_forward_pre_hook(
        lambda _, arguments: arguments[0] * attention.gate_proj(inputs.pop()).sigmoid()
    )


def gemma_mlp():
    config = Gemma3nTextConfig(hidden_size=WIDTH, intermediate_size=HIDDEN, num_attention_heads=3)
    return Gemma3nTextMLP(config, layer_idx=0)


def llama_with(changes):
    config = LlamaConfig(
        vocab_size=53,
        hidden_size=WIDTH,
        intermediate_size=HIDDEN,
        num_hidden_layers=2,
        num_attention_heads=3,
        rms_norm_eps=1e-5,
        tie_word_embeddings=True,
        initializer_range=0.2,
        **(GROUPED if "grouped" in changes else {}),
    )
    model = LlamaForCausalLM(config)
    for layer in model.model.layers:
        if "gated_attention" in changes:
            add_gate(layer.self_attn)
        if "statistical_top_k" in changes:
            layer.mlp = gemma_mlp()
    for change, norm in (("dyt", DynamicTanh), ("derf", DynamicErf)):
        for name, _ in list(model.named_modules()):
            if change in changes and name.endswith("norm"):
                model.set_submodule(name, norm())
    if "soft_cap" in changes:
        model.lm_head.register_forward_hook(lambda _, __, logits: 30 * torch.tanh(logits / 30))
    return model


def train(folder, changes):
    torch.manual_seed(0)
    model = llama_with(changes)
    for weight in model.parameters():
        if weight.dim() == 1:
            nn.init.uniform_(weight, 0.5, 1.5)
    model.save_pretrained(folder)
    tokens = torch.randint(53, (5, 20))
    inputs, targets = tokens[:, :-1].contiguous(), tokens[:, 1:].contiguous()
    save_file({"input": inputs, "target": targets}, f"{folder}/batch.safetensors")

    model.double()
    matrices = [weight for weight in model.parameters() if weight.dim() == 2]
    others = [weight for weight in model.parameters() if weight.dim() < 2]
    groups = [{"params": matrices}, {"params": others, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, lr=3e-3, weight_decay=0.1)
    losses = []
    for _ in range(10):
        logits = model(inputs).logits
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())
        losses.append(loss.item())
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
    return losses


if __name__ == "__main__":
    root, *cases = sys.argv[1:]
    print(json.dumps({case: train(f"{root}/{case}", case.split("+")) for case in cases}))
