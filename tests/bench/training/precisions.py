"""The main table: each of our precisions against the same one in eager and compiled PyTorch."""

import argparse
import statistics
import subprocess
from collections.abc import Iterator

from rows import header, row
from sizes import PAPERS_FIVE, flop
from workers import Worker, fastest, in_turn, ours, race_rivals, rivals, started

# Each ratio is the time of the fastest rival whose name has that word, over ours.
RATIOS = {"Against eager": "eager", "Against compiled": "compiled", "Against the fastest": ""}


def entrants(
    options: argparse.Namespace, precision: str
) -> Iterator[tuple[str, Worker, list[Worker]]]:
    """Yields each model, with our worker and its rivals started. On a CPU they would not all fit in
    memory. A GPU's machine is often borrowed by the minute, so there they all compile at once."""
    groups = [options.models] if options.device == "cuda" else [[each] for each in options.models]
    for models in groups:
        fields = [
            (
                model,
                ours(options, model, options.activation, precision),
                rivals(options, model, options.activation, precision),
            )
            for model in models
        ]
        with started([worker for _, mine, theirs in fields for worker in (mine, *theirs)]):
            yield from fields


def print_targets(device: str, ratios: dict[str, list[float]]) -> None:
    """Those of bf16, for which all the models have run."""

    def target(name: str, ratio: float, least: float) -> None:
        verdict = "met" if ratio >= least else "missed"
        print(f"Target {verdict}: {name} is {ratio:.3f}×, and should be {least}× or more")

    print()
    if device == "cpu":
        best = {model: each[2] for model, each in ratios.items()}
        slowest = min(best, key=best.get)
        target(f"the least ratio, {slowest}'s,", best[slowest], 1.3)
        target("the geometric mean", statistics.geometric_mean(best.values()), 1.7)
        return
    compiled = {model: each[1] for model, each in ratios.items()}
    if "llama_tinystories" in compiled:
        target("llama_tinystories against compiled", compiled["llama_tinystories"], 1.0)
    if compiled.keys() >= set(PAPERS_FIVE):
        mean = statistics.geometric_mean(compiled[model] for model in PAPERS_FIVE)
        target("the mean of the paper's five against compiled", mean, 1.2)


def race_precision(options: argparse.Namespace, precision: str) -> None:
    peaks: list[float] = []
    has_memory = options.device == "cpu"
    has_peak = has_memory and precision == "float32"

    def take_steps(workers: list[Worker]) -> None:
        if has_peak:  # A shared machine's peak changes as much as the steps' times do.
            command = [options.programs / "peak", str(options.threads)]
            peaks.append(float(subprocess.check_output(command)))
        in_turn(workers)

    titles = [f"In {precision}", "Eager, ms", "Compiled", "Ours", *RATIOS, "Fastest rival"]
    titles += ["Memory: PyTorch / ours, MB"] * has_memory
    titles += ["Our share of the peak, GFLOP/s"] * has_peak
    header(*titles)

    ratios: dict[str, list[float]] = {}
    for model, mine, theirs in entrants(options, precision):
        race_rivals(mine, theirs, options.rounds, take_steps)
        eager, compiled, best = (fastest(theirs, mode) for mode in RATIOS.values())
        ratios[model] = [rival.seconds() / mine.seconds() for rival in (eager, compiled, best)]
        cells = [f"{worker.seconds() * 1e3:.2f}" for worker in (eager, compiled, mine)]
        cells += [*(f"{ratio:.2f}×" for ratio in ratios[model]), best.name]
        if has_memory:
            cells.append(f"{min(map(Worker.megabytes, theirs)):.0f} / {mine.megabytes():.0f}")
        if has_peak:
            peak = statistics.median(peaks[-options.rounds :])
            cells.append(f"{flop(model) / mine.seconds() / 1e9 / peak:.0%} of {peak:.0f}")
        row(model, *cells)

    means = {"Geometric mean": list(ratios)}
    if ratios.keys() > set(PAPERS_FIVE):
        means["Of the paper's five"] = PAPERS_FIVE
    for title, models in means.items():
        columns = zip(*(ratios[model] for model in models), strict=True)
        cells = [title, "", "", "", *(f"{statistics.geometric_mean(c):.2f}×" for c in columns)]
        row(*cells, *[""] * (len(titles) - len(cells)))
    if precision == "bf16":
        print_targets(options.device, ratios)


def against_pytorch(options: argparse.Namespace) -> None:
    for precision in options.precisions:
        race_precision(options, precision)
