"""Times training steps of the shipped models, ours and PyTorch's in turn, and prints tables. It
fails if any worker does, or if a loss is not finite.

Run it through run.sh, which builds the workers and provides PyTorch.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from precisions import against_pytorch
from rows import header, row
from sizes import PAPERS_FIVE, sizes_of
from workers import (
    BASELINE,
    RaceError,
    fastest,
    in_slices,
    in_turn,
    ours,
    race,
    race_rivals,
    rivals,
    started,
)

ACTIVATIONS = ["uelu", "tuelu", "silu", "gelu", "dgelu", "mish"]
CPU_MODELS = [*PAPERS_FIVE, "llama", "llama_tiny"]
GPU_MODELS = [*CPU_MODELS, "llama_tinystories"]


def cases_against_pytorch(options: argparse.Namespace, *cases: tuple[str, str]) -> None:
    header("Model", "Activation", "PyTorch eager, ms", "Compiled", "Ours", "Against the better")
    for model, name in cases:
        mine, theirs = ours(options, model, name), rivals(options, model, name)
        with started([mine, *theirs]):
            race_rivals(mine, theirs, options.rounds)
        best = (fastest(theirs, "eager"), fastest(theirs, "compiled"), mine)
        ratio = fastest(theirs).seconds() / mine.seconds()
        row(model, name, *(f"{worker.seconds() * 1e3:.1f}" for worker in best), f"{ratio:.2f}×")


def others_against_pytorch(options: argparse.Namespace) -> None:
    cases_against_pytorch(options, ("llama", "swiglu"), ("llama", "polynorm"), ("resnet", "tuelu"))


def roles_against_pytorch(options: argparse.Namespace) -> None:
    arms = ("gelu", "gelu+dyt", "gelu+gated_attention+soft_cap")
    cases_against_pytorch(options, *(("llama", arm) for arm in arms))


def fine_tuning(options: argparse.Namespace) -> None:
    mine, theirs = ours(options, "distilgpt2", "uelu"), rivals(options, "distilgpt2", "uelu")
    with started([mine, *theirs]):
        race_rivals(mine, theirs, options.rounds)
        header("distilgpt2 with UELU", "Step, ms", "Over ours", "Memory, MB")
        for worker in (mine, *theirs):
            name = worker.name if worker is mine else f"transformers, {worker.name}"
            ratio = f"{worker.seconds() / mine.seconds():.2f}×"
            row(name, f"{worker.seconds() * 1e3:.0f}", ratio, f"{worker.megabytes():.0f}")


def cost_of_diagnostics(options: argparse.Namespace) -> None:
    header("Model", "Diagnostics, in steps", "Share of a run's steps")
    for model in options.models:
        workers = [ours(options, model, "gelu", mode) for mode in ("float32", "diagnostics")]
        with started(workers):
            race(workers, options.rounds)
        steps = workers[1].seconds() / workers[0].seconds()
        between_evaluations = 500 if sizes_of(model).vocabulary else 352
        row(model, f"{steps:.1f}", f"{steps / between_evaluations:.2%}")


def against_relu(options: argparse.Namespace) -> None:
    header("Step time against ReLU", *ACTIVATIONS)
    for model in options.models:
        relu, *others = (ours(options, model, name) for name in ["relu", *ACTIVATIONS])
        with started([relu, *others]):
            race([relu, *others], options.rounds, in_slices)
        row(model, *(f"{worker.seconds() / relu.seconds() - 1:+.1%}" for worker in others))


def over_a_long_run(options: argparse.Namespace) -> None:
    worker = ours(options, "mixer", "tuelu")
    header("Mixer steps", "Peak memory, MB")
    with started([worker]):
        for steps in (10, 400):  # An epoch, with its short last batch, is 352.
            while len(worker.times) < steps:
                in_turn([worker])
            row(str(steps), f"{worker.megabytes():.0f}")


def activation_alone(options: argparse.Namespace) -> None:
    subprocess.run(
        [sys.executable, BASELINE.with_name("baseline_activation.py"), str(options.threads)],
        env={**os.environ, "LD_PRELOAD": str(Path(sys.prefix, "lib", "libtcmalloc.so"))},
        check=True,
    )
    host = options.programs.parents[1] / "bin" / "uelu-host"
    workload = ["--elements", str(1 << 22), "--threads", str(options.threads)]
    subprocess.run([host, "bench", "--activations", "gelu", "tuelu", *workload], check=True)


TABLES = {
    "pytorch": against_pytorch,
    "others": others_against_pytorch,
    "roles": roles_against_pytorch,
    "pretrained": fine_tuning,
    "diagnostics": cost_of_diagnostics,
    "relu": against_relu,
    "memory": over_a_long_run,
    "activation": activation_alone,
}


def precisions_of(device: str) -> list[str]:
    if device == "cuda":
        return ["bf16", "tf32", "float32"]
    return ["float32"] + ["bf16"] * ("avx512_bf16" in Path("/proc/cpuinfo").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that has step_worker")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=["pytorch"])
    parser.add_argument(
        "--models", nargs="+", choices=GPU_MODELS, help="by default all, but the last needs a GPU"
    )
    parser.add_argument(
        "--precisions",
        nargs="+",
        choices=precisions_of("cuda"),
        help="of the table `pytorch`; by default all that the device has",
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=7, help="timed steps of each worker")
    parser.add_argument("--activation", choices=["tuelu", "gelu", "swiglu"], default="tuelu")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--pythons", nargs="+", type=Path, default=[Path(sys.executable)])
    options = parser.parse_args()
    options.models = options.models or (GPU_MODELS if options.device == "cuda" else CPU_MODELS)
    options.precisions = options.precisions or precisions_of(options.device)
    if "tf32" in options.precisions and options.device == "cpu":
        parser.error("tf32 needs --device cuda")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        for table in options.tables:
            TABLES[table](options)
    except RaceError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
