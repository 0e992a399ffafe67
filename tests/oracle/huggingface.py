"""Usage: huggingface.py make FOLDER, or huggingface.py score FOLDER MODEL...

FOLDER has train.txt and val.txt. `make` saves small made-up models there, in the forms that people
publish. Both print the loss that transformers gives each model on val.txt, in windows of 32.
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, LlamaConfig

BLOCK = 32
SIZES = {"vocab_size": 300, "initializer_range": 0.25, "bos_token_id": 0, "eos_token_id": 0}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 100.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 40,
}


def gpt2(**changes):
    return GPT2Config(**SIZES, n_embd=24, n_layer=2, n_head=3, n_positions=40, **changes)


def llama(**changes):
    sizes = SIZES | {"hidden_size": 24, "intermediate_size": 40, "num_hidden_layers": 2}
    return LlamaConfig(**(sizes | changes), num_attention_heads=4)


CONFIGS = {
    "gpt2": gpt2(),
    "gpt2_half_shards": gpt2(n_inner=40, layer_norm_epsilon=0.05),
    "gpt2_bin": gpt2(activation_function="relu", tie_word_embeddings=False),
    "gpt2_bare": gpt2(activation_function="gelu"),
    "llama": llama(num_key_value_heads=2, rms_norm_eps=0.05, rope_theta=30.0, vocab_size=320),
    "llama_half_shards": llama(rope_parameters=LLAMA3, tie_word_embeddings=True),
    "llama_biases": llama(
        head_dim=10,
        attention_bias=True,
        mlp_bias=True,
        hidden_act="gelu_pytorch_tanh",
        rope_parameters={"rope_type": "linear", "factor": 3.0, "rope_theta": 10000.0},
    ),
}


def save(name, folder):
    model = AutoModelForCausalLM.from_config(CONFIGS[name])
    for weight in model.parameters():
        if weight.dim() == 1:
            weight.data += 0.2 * torch.randn_like(weight)
    if name.endswith("half_shards"):
        half = torch.float16 if name.startswith("gpt2") else torch.bfloat16
        model.to(half).save_pretrained(folder, max_shard_size="8KB")
    elif name.endswith("bin"):
        model.config.save_pretrained(folder)
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    else:
        (model.base_model if name.endswith("bare") else model).save_pretrained(folder)


def load(folder, **changes):
    model, report = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, trust_remote_code=True, output_loading_info=True, **changes
    )
    assert not any(report.values()), (folder, report)
    return model


def windows(folder, text):
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    ids = tokenizer(text.read_text(), add_special_tokens=False).input_ids
    assert tokenizer.decode(ids) == text.read_text(), folder
    return torch.tensor(ids).unfold(0, BLOCK + 1, BLOCK)


@torch.no_grad()
def loss(model, ids):
    logits = model(ids[:, :-1]).logits.flatten(0, 1)
    return nn.functional.cross_entropy(logits.double(), ids[:, 1:].flatten()).item()


@torch.no_grad()
def best_widths(model, ids):
    """For each of GPT-2's sites, the beta with which UELU is nearest to its activation."""
    widths = []

    def search(_, inputs, y):
        betas = torch.arange(1, 2.5, 0.01)
        z = inputs[0]
        errors = [(z * (0.5 + z / (2 * beta)).clamp(0, 1) - y).square().sum() for beta in betas]
        widths.append(betas[torch.stack(errors).argmin()].item())

    for block in model.transformer.h:
        block.mlp.act.register_forward_hook(search)
    model(ids[:, :-1])
    return widths


def make(root):
    torch.manual_seed(0)
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train([str(root / "train.txt")], 300, show_progress=False, special_tokens=["<eos>"])
    losses = {}
    for name in CONFIGS:
        save(name, root / name)
        fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer)
        fast.save_pretrained(root / name)
        losses[name] = loss(load(root / name), ids := windows(root / name, root / "val.txt"))
    with_relu = {
        "gpt2": loss(load(root / "gpt2", activation_function="relu"), ids),
        "llama": loss(load(root / "llama", hidden_act="relu"), ids),
    }
    widths = best_widths(load(root / "gpt2"), windows(root / "gpt2", root / "train.txt"))
    return {"losses": losses, "with_relu": with_relu, "widths": widths}


def score(root, *names):
    losses = {}
    for name in names:
        model, ids = load(root / name), windows(root / name, root / "val.txt")
        model.generate(ids[:1, :4], max_new_tokens=3, do_sample=False)
        model.save_pretrained(root / f"{name}_again")
        losses[name] = loss(model, ids)
        assert loss(load(root / f"{name}_again"), ids) == losses[name], name
    return losses


if __name__ == "__main__":
    torch.set_num_threads(1)
    action, folder, *models = sys.argv[1:]
    print(json.dumps({"make": make, "score": score}[action](Path(folder), *models)))
