"""Tests the benchmark's own rules, with mock workers that take no steps."""

import contextlib
import io
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path
from unittest import mock

import compare
from sizes import MODELS, PAPERS_FIVE, flop, gated_width

PROTOCOLS = Path(__file__).parents[3] / "protocols"


def race(arguments: str, ours: str = "echo 0.1 4.2 1000", rival: str = "echo 0.2 4.2 1000"):
    """Returns what compare.py prints, and its error or None. Each worker answers with that line of
    shell, in which $* is its command line and $round counts from 1."""
    with tempfile.TemporaryDirectory() as folder:
        serve = "round=0; while read -r _; do round=$((round + 1)); {}; done".format
        scripts = {"step_worker": serve(ours), "python": serve(rival), "peak": "echo 1000"}
        for name, script in scripts.items():
            Path(folder, name).write_text(f"#!/bin/sh\n{script}\n")
            Path(folder, name).chmod(0o700)
        words = ["", folder, "--pythons", f"{folder}/python", "--rounds", "2", *arguments.split()]
        with (
            mock.patch.object(sys, "argv", words),
            contextlib.redirect_stdout(io.StringIO()) as out,
        ):
            try:
                compare.main()
            except SystemExit as error:
                return out.getvalue(), error.code
        return out.getvalue(), None


def by_command(answers: dict[str, str]) -> str:
    """The shell for a worker that does the first thing whose pattern is in its command line."""
    cases = " ".join(f'*"{pattern}"*) {answer};;' for pattern, answer in answers.items())
    return f'case "$*" in {cases} esac'


def by_command_in_seconds(seconds: dict[str, float]) -> str:
    return by_command({pattern: f"echo {each} 4.2 1000" for pattern, each in seconds.items()})


class Failures(unittest.TestCase):
    def check(self, cause: str, **workers: str) -> None:
        for device in ("cpu", "cuda"):
            printed, error = race(f"--device {device} --models mixer --precisions bf16", **workers)
            self.assertIn(cause, error)
            self.assertNotRegex(printed, "nan|×|Target")

    def test_a_rival_that_cannot_compile_fails_the_race_with_its_error(self) -> None:
        answers = {"compiled": "echo no C compiler >&2; exit 3", "": "echo 0.2 4.2 1000"}
        self.check("no C compiler\n", rival=by_command(answers))
        self.check("compiled: it ended with status 3", rival=by_command(answers))

    def test_so_does_a_worker_that_ends_later(self) -> None:
        self.check("status 1", ours="[ $round = 4 ] && exit 1; echo 0.1 4.2 1000")

    def test_so_does_a_loss_that_is_not_finite(self) -> None:
        self.check("loss is not finite in round 1", ours="echo 0.1 -nan 1000")
        later = "if [ $round = 4 ]; then echo 0.2 inf 1000; else echo 0.2 4.2 1000; fi"
        self.check("loss is not finite in round 4", rival=later)

    def test_so_does_an_answer_that_is_no_time(self) -> None:
        self.check("time is not a positive number", rival="echo nan 4.2 1000")
        self.check("it printed 'ready\\n'", rival="echo ready")

    def test_so_does_a_rival_of_another_size(self) -> None:
        self.check("has 1,008 parameters, and ours 1,000", rival="echo 0.2 4.2 1008")


class Tables(unittest.TestCase):
    def test_each_precision_races_the_same_one(self) -> None:
        printed, error = race(
            "--device cuda --models mixer --threads 1",
            ours=by_command_in_seconds({"bf16 1": 0.1, "tf32 1": 0.2, "float32 1": 0.4}),
            rival=by_command_in_seconds({"bf16 1": 0.15, "tf32 1": 0.4, "float32 1": 1.0}),
        )
        self.assertIsNone(error)
        self.assertRegex(printed, r"(?s)In bf16.*1\.50×.*In tf32.*2\.00×.*In float32.*2\.50×")

    def test_the_means_are_geometric_and_the_peak_is_of_float32(self) -> None:
        seconds = {"mixer": 0.2, "eager": 0.8, "compiled": 1.8}
        printed, _ = race(
            "--models mixer vit --precisions float32", rival=by_command_in_seconds(seconds)
        )
        self.assertIn("| Geometric mean |  |  |  | 4.00× | 6.00× | 4.00× |", printed)
        self.assertIn("| 55% of 1000 |", printed)

    def test_the_rival_keeps_in_float32_whatever_is_faster_so(self) -> None:
        names = {
            "compiled": "compiled",
            "compiled Muon": "compiled, float32 Muon",
            "compiled attention": "compiled, float32 attention",
            "compiled Muon attention": "compiled, float32 Muon, float32 attention",
        }
        for ending, name in names.items():
            rival = f'case "$*" in *"{ending}") echo 0.12 4.2 1000;; *) echo 0.2 4.2 1000;; esac'
            printed, _ = race("--models llama_tiny --precisions bf16", rival=rival)
            self.assertIn(f"| 2.00× | 1.20× | 1.20× | {name} |", printed)
            self.assertIn("Target missed: the least ratio, llama_tiny's, is 1.200×", printed)

    def test_a_gpus_targets_are_against_the_compiled_rival(self) -> None:
        rival = by_command_in_seconds({"eager": 0.5, "llama": 0.105, "": 0.11})
        printed, error = race("--device cuda --precisions bf16", rival=rival)
        self.assertIsNone(error)
        self.assertIn("Target met: llama_tinystories against compiled is 1.050×", printed)
        self.assertIn(
            "Target missed: the mean of the paper's five against compiled is 1.1", printed
        )


class Sizes(unittest.TestCase):
    def test_are_the_shipped_experiments(self) -> None:
        sizes = {"n_layer", "n_head", "n_embd", "block_size", "batch_size", "mlp_dim", "depth"}
        for name in [*PAPERS_FIVE, "llama_tiny", "llama_tinystories"]:
            protocol, experiment = MODELS[name]["as_in"]
            shipped = tomllib.loads((PROTOCOLS / protocol).read_text())["experiments"][experiment]
            self.assertEqual(MODELS[name]["plugin"], shipped["plugin"])
            ours, theirs = MODELS[name]["settings"], shipped.get("settings", {})
            for setting in theirs.keys() & (sizes | ours.keys()):
                self.assertEqual(ours.get(setting), theirs[setting], f"{name}: {setting}")

    def test_a_gated_width_is_the_nearest_multiple_of_8(self) -> None:
        self.assertEqual([gated_width(each) for each in (96, 256, 512)], [64, 168, 344])

    def test_a_steps_products(self) -> None:
        gigaflop = [round(flop(name) / 1e9) for name in ("shakespeare", "mixer")]
        self.assertEqual(gigaflop, [42, 55])


if __name__ == "__main__":
    unittest.main()
