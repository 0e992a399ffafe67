"""Times training steps of the shipped models, ours and PyTorch's in turn, and prints tables.

Run it through run.sh, which builds the workers and provides PyTorch.
"""

import argparse
import itertools
import math
import os
import re
import select
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BASELINE = Path(__file__).with_name("baseline.py")
WARM_UP_STEPS = 2
SLICE_SECONDS = 0.04
ACTIVATIONS = ["uelu", "tuelu", "silu", "gelu", "dgelu", "mish"]


def gpt_flop(vocabulary: int, block: int, width: int, layers: int) -> float:
    return 6 * 8192 * width * (layers * (12 * width + block + 1) + vocabulary)


# The products that a step cannot avoid: the masked half of causal attention and the patches' way
# through the ViT's last block do not count.
VIT_BLOCK = 65 * 192 * (4 * 192 + 2 * 384 + 2 * 65)
FLOP = {
    "shakespeare": gpt_flop(65, 128, 128, 4),
    "mixer": 6 * 128 * 192 * (6 * 64 * 2 * (96 + 384) + 64 * 32 + 100),
    "vit": 6 * 128 * (VIT_BLOCK * (5 + 1 / 65) + 192 * (64 * (2 * 192 + 32) + 100)),
    "wikitext2": gpt_flop(8000, 256, 256, 4),
    "tinystories": gpt_flop(8000, 256, 384, 6),
    "llama": gpt_flop(65, 128, 128, 4),
}


class Worker:
    """A process that takes a step when asked, and is frozen in between so that it cannot spin."""

    def __init__(self, *command: str | Path | int, **variables: str) -> None:
        environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        self.command = [str(word) for word in command]
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | variables,
            text=True,
        )
        self.times: list[float] = []
        self.megabytes = 0.0
        self.may_die = False  # If so, its times are then not numbers.

    def ask(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        print(file=self.process.stdin, flush=True)

    def answer(self) -> float:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line and not self.may_die:
            sys.exit(f"this worker died: {' '.join(self.command)}")
        return float(line or math.nan)

    def step(self) -> None:
        if self.may_die and self.process.poll() is not None:
            self.times.append(math.nan)
            return
        self.ask()
        self.times.append(self.answer())
        if math.isnan(self.times[-1]):
            self.process.wait()
            return
        self.process.send_signal(signal.SIGSTOP)
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        self.megabytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    def begin_step(self) -> None:
        self.process.send_signal(signal.SIGSTOP)
        print(file=self.process.stdin, flush=True)
        self.times.append(0)

    def take_slice(self) -> bool:
        """Goes on with the step for a moment, and says whether it is over."""
        assert self.process.stdout
        start = time.perf_counter()
        self.process.send_signal(signal.SIGCONT)
        ready, _, _ = select.select([self.process.stdout], [], [], SLICE_SECONDS)
        self.process.send_signal(signal.SIGSTOP)
        self.times[-1] += time.perf_counter() - start
        return bool(ready) and float(self.process.stdout.readline()) > 0

    def seconds(self) -> float:
        return statistics.median(self.times[WARM_UP_STEPS:])

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def in_turn(workers: list[Worker]) -> None:
    for worker in workers:
        worker.step()


def in_slices(workers: list[Worker]) -> None:
    """For differences smaller than a shared machine's changes of speed from second to second."""
    for worker in workers:
        worker.begin_step()
    while workers:
        workers = [worker for worker in workers if not worker.take_slice()]


def race(workers: list[Worker], rounds: int, take_steps: Callable[[list[Worker]], None]) -> None:
    try:
        for _ in range(WARM_UP_STEPS + rounds):
            take_steps(workers)
    finally:
        for worker in workers:
            worker.close()


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def ours(options: argparse.Namespace, model: str, activation: str, mode: str = "float32") -> Worker:
    program = options.programs / "step_worker"
    return Worker(program, model, activation, mode, options.threads, options.device)


def variables_for(python: Path) -> dict[str, str]:
    """With another environment's compiler or cache, torch.compile fails or does not vectorise."""
    prefix = python.parents[1]
    files = {"LD_PRELOAD": prefix / "lib" / "libtcmalloc.so", "CXX": prefix / "bin" / "c++"}
    variables = {name: str(file) for name, file in files.items() if file.exists()}
    cache = Path(tempfile.gettempdir(), f"torchinductor-{os.getuid()}-{prefix.name}")
    return variables | {"TORCHINDUCTOR_CACHE_DIR": str(cache)}


def rivals(
    options: argparse.Namespace, model: str, activation: str, precision: str = "float32"
) -> list[Worker]:
    """Eager and compiled, in each of the PyTorches."""
    workers = []
    for python in options.pythons:
        for mode in ("eager", "compiled"):
            workers.append(
                Worker(
                    *(python, BASELINE, model, activation, mode, precision),
                    *(options.threads, options.device),
                    **variables_for(python),
                )
            )
    return workers


def rival_name(worker: Worker) -> str:
    return f"{'MKL' if 'mkl' in worker.command[0] else 'OpenBLAS'}, {worker.command[4]}"


def ratio_cell(theirs: float, mine: float) -> str:
    return f"{theirs * 1e3:.0f} / {mine * 1e3:.0f} = {theirs / mine:.2f}×"


def against_pytorch(options: argparse.Namespace) -> None:
    peaks: list[float] = []

    def in_turn_with_the_peak(workers: list[Worker]) -> None:
        """A shared machine's peak changes as much as the steps' times do."""
        command = [options.programs / "peak", str(options.threads)]
        peaks.append(float(subprocess.check_output(command)))
        in_turn(workers)

    has_bf16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    precisions = ["float32"] + ["bf16"] * has_bf16
    # Each column has PyTorch's precision, and ours.
    columns = list(itertools.combinations_with_replacement(precisions, 2))
    titles = [f"PyTorch {theirs} / our {mine}, ms" for theirs, mine in columns]
    header("Model", "Fastest rival", *titles, "Share of the peak, GFLOP/s", "Memory, MB")

    ratios: dict[tuple[str, ...], list[float]] = {column: [] for column in columns}
    for model in options.models:
        cells = []
        # One precision's rivals at a time: all eight on TinyStories need over 24 GB.
        for precision in precisions:
            mine = {
                column: ours(options, model, options.activation, column[1])
                for column in columns
                if column[0] == precision
            }
            theirs = rivals(options, model, options.activation, precision)
            race([*mine.values(), *theirs], options.rounds, in_turn_with_the_peak)
            best = min(theirs, key=Worker.seconds)
            for column, worker in mine.items():
                ratios[column].append(best.seconds() / worker.seconds())
                cells.append(ratio_cell(best.seconds(), worker.seconds()))
            if precision == "float32":
                main, rival = mine["float32", "float32"], rival_name(best)
                peak = statistics.median(peaks[-options.rounds :])
                least = min(worker.megabytes for worker in theirs)
        share = f"{FLOP[model] / main.seconds() / 1e9 / peak:.0%} of {peak:.0f}"
        row(model, rival, *cells, share, f"{least:.0f} / {main.megabytes:.0f}")
    means = (f"{statistics.geometric_mean(values):.2f}×" for values in ratios.values())
    row("Geometric mean", "", *means, "", "")


def on_a_device(options: argparse.Namespace) -> None:
    """The rivals all warm up at once, since compiling them takes minutes."""
    theirs = {model: rivals(options, model, options.activation)[:2] for model in options.models}
    for eager, compiled in theirs.values():
        compiled.may_die = True  # It needs a C compiler, which the machine may lack.
        eager.ask()
        compiled.ask()
    for worker in itertools.chain(*theirs.values()):
        if math.isnan(worker.answer()):
            worker.process.wait()

    header("Model", "Eager, ms", "Compiled", "Ours", "Against eager", "Compiled", "Ready in, s")
    ratios = []
    for model in options.models:
        start = time.perf_counter()
        mine = ours(options, model, options.activation)
        mine.step()
        ready = time.perf_counter() - start
        race([*theirs[model], mine], options.rounds, in_turn)
        times = [worker.seconds() * 1e3 for worker in (*theirs[model], mine)]
        ratios.append([rival / times[2] for rival in times[:2]])
        cells = [f"{ms:.2f}" for ms in times] + [f"{ratio:.2f}×" for ratio in ratios[-1]]
        row(model, *cells, f"{ready:.1f}")
    means = (f"{statistics.geometric_mean(column):.2f}×" for column in zip(*ratios, strict=True))
    row("Geometric mean", "", "", "", *means, "")


def cases_against_pytorch(options: argparse.Namespace, *cases: tuple[str, str]) -> None:
    header("Model", "Activation", "PyTorch eager, ms", "Compiled", "Ours", "Against the better")
    for model, name in cases:
        workers = [*rivals(options, model, name), ours(options, model, name)]
        race(workers, options.rounds, in_turn)
        times = [worker.seconds() * 1e3 for worker in workers]
        best = [min(times[0:-1:2]), min(times[1:-1:2]), times[-1]]
        row(model, name, *(f"{ms:.1f}" for ms in best), f"{min(times[:-1]) / times[-1]:.2f}×")


def others_against_pytorch(options: argparse.Namespace) -> None:
    cases_against_pytorch(options, ("llama", "swiglu"), ("llama", "polynorm"), ("resnet", "tuelu"))


def roles_against_pytorch(options: argparse.Namespace) -> None:
    arms = ("gelu", "gelu+dyt", "gelu+gated_attention+soft_cap")
    cases_against_pytorch(options, *(("llama", arm) for arm in arms))


def muon_against_pytorch(options: argparse.Namespace) -> None:
    cases_against_pytorch(options, ("llama_tiny", options.activation))


def fine_tuning(options: argparse.Namespace) -> None:
    mine, theirs = ours(options, "distilgpt2", "uelu"), rivals(options, "distilgpt2", "uelu")
    race([mine, *theirs], options.rounds, in_turn)
    header("distilgpt2 with UELU", "Step, ms", "Over ours", "Memory, MB")
    for worker in (mine, *theirs):
        name = "Ours" if worker is mine else f"transformers, {rival_name(worker)}"
        ratio = f"{worker.seconds() / mine.seconds():.2f}×"
        row(name, f"{worker.seconds() * 1e3:.0f}", ratio, f"{worker.megabytes:.0f}")


def cost_of_diagnostics(options: argparse.Namespace) -> None:
    header("Model", "Diagnostics, in steps", "Share of a run's steps")
    for model in options.models:
        workers = [ours(options, model, "gelu", mode) for mode in ("float32", "diagnostics")]
        race(workers, options.rounds, in_turn)
        steps = workers[1].seconds() / workers[0].seconds()
        between_evaluations = 352 if model in ("mixer", "vit") else 500
        row(model, f"{steps:.1f}", f"{steps / between_evaluations:.2%}")


def against_relu(options: argparse.Namespace) -> None:
    header("Step time against ReLU", *ACTIVATIONS)
    for model in options.models:
        relu, *others = (ours(options, model, name) for name in ["relu", *ACTIVATIONS])
        race([relu, *others], options.rounds, in_slices)
        row(model, *(f"{worker.seconds() / relu.seconds() - 1:+.1%}" for worker in others))


def over_a_long_run(options: argparse.Namespace) -> None:
    worker = ours(options, "mixer", "tuelu")
    header("Mixer steps", "Peak memory, MB")
    try:
        for steps in (10, 400):  # An epoch, with its short last batch, is 352.
            while len(worker.times) < steps:
                worker.step()
            row(str(steps), f"{worker.megabytes:.0f}")
    finally:
        worker.close()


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
    "device": on_a_device,
    "others": others_against_pytorch,
    "roles": roles_against_pytorch,
    "muon": muon_against_pytorch,
    "pretrained": fine_tuning,
    "diagnostics": cost_of_diagnostics,
    "relu": against_relu,
    "memory": over_a_long_run,
    "activation": activation_alone,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that has step_worker")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=["pytorch"])
    parser.add_argument("--models", nargs="+", choices=FLOP, default=list(FLOP))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=7, help="timed steps of each worker")
    parser.add_argument("--activation", choices=["tuelu", "gelu"], default="tuelu")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--pythons", nargs="+", type=Path, default=[Path(sys.executable)])
    chosen = parser.parse_args()
    for table in chosen.tables:
        TABLES[table](chosen)
