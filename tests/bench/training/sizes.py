"""The sizes of the benchmark's models, from models.toml, and the arithmetic in a step of each."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

MODELS = tomllib.loads(Path(__file__).with_name("models.toml").read_text())
PAPERS_FIVE = ["shakespeare", "mixer", "vit", "wikitext2", "tinystories"]

# An image of CIFAR-100 is cut into 64 patches of 4 by 4 pixels.
PATCHES, PATCH_VALUES, CLASSES = 64, 48, 100


def sizes_of(name: str) -> SimpleNamespace:
    """Each setting is an attribute. `vocabulary` is 0 for a model of images."""
    defaults = {"vocabulary": 0, "burst": 1, "optimizer": "adamw"}
    return SimpleNamespace(**defaults | MODELS[name] | MODELS[name]["settings"])


def gated_width(hidden: int) -> int:
    """Two thirds of a plain MLP's hidden width, to the nearest multiple of 8."""
    return 8 * ((hidden + 6) // 12)


def flop(name: str) -> float:
    """The products that a step cannot avoid. The masked half of causal attention, the patches' way
    through the ViT's last block, and Muon do not count."""
    s = sizes_of(name)
    stem_and_head = PATCHES * PATCH_VALUES * 2 / 3 + CLASSES  # the pixels need no gradient
    if s.plugin == "mixer":
        block = PATCHES * 2 * (s.tokens_mlp_dim + s.channels_mlp_dim)
        return 6 * s.batch_size * s.hidden_dim * (s.depth * block + stem_and_head)
    if s.plugin == "vit":
        token = 4 * s.dim + 2 * s.mlp_dim + 2 * (PATCHES + 1)
        tokens = (s.depth - 1) * (PATCHES + 1) + 1
        last_keys_and_values = PATCHES * 2 * s.dim
        return 6 * s.batch_size * s.dim * (tokens * token + last_keys_and_values + stem_and_head)
    block = 12 * s.n_embd + s.block_size + 1
    return 6 * s.batch_size * s.block_size * s.n_embd * (s.n_layer * block + s.vocabulary)
