"""The processes that take training steps, ours and PyTorch's, and how they take turns."""

import argparse
import contextlib
import math
import os
import re
import select
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, product
from pathlib import Path

from sizes import sizes_of

BASELINE = Path(__file__).with_name("baseline.py")
WARM_UP_STEPS = 2
SLICE_SECONDS = 0.04


class RaceError(Exception):
    """A worker failed, or the workers cannot be compared. No time is reported after one."""


class Worker:
    """A process that takes a step when asked, and is frozen in between so that it cannot spin."""

    def __init__(self, name: str, *command: str | Path | int, **variables: str) -> None:
        self.name = name
        self.command = [str(word) for word in command]
        self.variables = variables
        self.times: list[float] = []
        self.parameters = 0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        with (
            tempfile.TemporaryFile() as self.errors,
            subprocess.Popen(
                self.command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.errors,
                env=environment | self.variables,
            ) as self.process,
        ):
            try:
                yield
            finally:
                self.process.kill()

    def failure(self, cause: str) -> RaceError:
        self.errors.seek(0)
        said = self.errors.read().decode(errors="replace")
        return RaceError(f"{said}{' '.join(self.command)}: {cause}")

    def ask(self) -> None:
        with contextlib.suppress(BrokenPipeError):  # `answer` tells why it ended.
            self.process.stdin.write(b"\n")

    def answer(self) -> float:
        line = self.process.stdout.readline().decode(errors="replace")
        if not line:
            raise self.failure(f"it ended with status {self.process.wait()}")
        try:
            seconds, loss, self.parameters = map(float, line.split())
        except ValueError:
            raise self.failure(f"it printed {line!r} for its seconds, loss and size") from None
        if not math.isfinite(loss):
            raise self.failure(f"its loss is not finite in round {len(self.times) + 1}")
        if not 0 < seconds < math.inf:
            raise self.failure("its time is not a positive number")
        return seconds

    def begin_step(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        self.ask()

    def end_step(self) -> None:
        self.times.append(self.answer())
        self.process.send_signal(signal.SIGSTOP)

    def take_slice(self) -> bool:
        """Goes on with the step for a moment, and says whether it is over."""
        start = time.perf_counter()
        self.process.send_signal(signal.SIGCONT)
        ready, _, _ = select.select([self.process.stdout], [], [], SLICE_SECONDS)
        self.times[-1] += time.perf_counter() - start
        if ready:
            self.answer()
        self.process.send_signal(signal.SIGSTOP)
        return bool(ready)

    def seconds(self) -> float:
        return statistics.median(self.times[WARM_UP_STEPS:])

    def megabytes(self) -> float:
        """Its peak memory so far. It must be running."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextlib.contextmanager
def started(workers: list[Worker]) -> Iterator[None]:
    """The workers all take their first step at once, since compiling a rival takes a minute."""
    with contextlib.ExitStack() as stack:
        for worker in workers:
            stack.enter_context(worker.running())
            worker.begin_step()
        for worker in workers:
            worker.end_step()
        yield


def in_turn(workers: list[Worker]) -> None:
    for worker in workers:
        worker.begin_step()
        worker.end_step()


def in_slices(workers: list[Worker]) -> None:
    """For differences smaller than a shared machine's changes of speed from second to second."""
    for worker in workers:
        worker.ask()
        worker.times.append(0)
    while workers:
        workers = [worker for worker in workers if not worker.take_slice()]


def race(
    workers: list[Worker], rounds: int, take_steps: Callable[[list[Worker]], None] = in_turn
) -> None:
    """The workers must have been started."""
    for _ in range(WARM_UP_STEPS - 1 + rounds):
        take_steps(workers)


def race_rivals(
    mine: Worker,
    theirs: list[Worker],
    rounds: int,
    take_steps: Callable[[list[Worker]], None] = in_turn,
) -> None:
    for rival in theirs:
        if rival.parameters != mine.parameters:
            raise rival.failure(
                f"its model has {rival.parameters:,.0f} parameters, and ours {mine.parameters:,.0f}"
            )
    race([mine, *theirs], rounds, take_steps)


def fastest(workers: Iterable[Worker], mode: str = "") -> Worker:
    """Of the rivals that are "eager", or "compiled", or of all."""
    return min((worker for worker in workers if mode in worker.name), key=Worker.seconds)


def ours(options: argparse.Namespace, model: str, activation: str, mode: str = "float32") -> Worker:
    program = options.programs / "step_worker"
    return Worker("Ours", program, model, activation, mode, options.threads, options.device)


def variables_for(python: Path) -> dict[str, str]:
    """With another environment's compiler or cache, torch.compile fails or does not vectorise. The
    cache is kept between runs."""
    prefix = python.parents[1]
    files = {"LD_PRELOAD": prefix / "lib" / "libtcmalloc.so", "CXX": prefix / "bin" / "c++"}
    variables = {name: str(file) for name, file in files.items() if file.exists()}
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return variables | {"TORCHINDUCTOR_CACHE_DIR": str(caches / "uelu-torch-compile" / prefix.name)}


def float32_parts(model: str, precision: str, device: str) -> list[tuple[str, ...]]:
    """Every choice of the parts that a rival may be faster to keep in float32 under autocast. On a
    CPU, PyTorch's fused attention can be several times slower in bf16. A GPT's has dropout, and so
    is never fused there."""
    sizes = sizes_of(model)
    parts = []
    if precision == "bf16" and sizes.optimizer == "muon":
        parts.append("Muon")
    if precision == "bf16" and device == "cpu" and sizes.plugin in ("llama", "vit"):
        parts.append("attention")
    return [each for count in range(len(parts) + 1) for each in combinations(parts, count)]


def rivals(
    options: argparse.Namespace, model: str, activation: str, precision: str = "float32"
) -> list[Worker]:
    """Eager and compiled, in each of the PyTorches, with each choice of parts in float32."""
    workers = []
    choices = float32_parts(model, precision, options.device)
    for python, mode, parts in product(options.pythons, ("eager", "compiled"), choices):
        library = "MKL" if "mkl" in str(python) else "OpenBLAS"
        words = [library] * (len(options.pythons) > 1) + [mode]
        name = ", ".join(words + [f"float32 {part}" for part in parts])
        command = (python, "-B", BASELINE, model, activation, precision)
        command += (options.threads, options.device, mode, *parts)
        workers.append(Worker(name, *command, **variables_for(python)))
    return workers
