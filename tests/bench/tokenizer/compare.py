"""Encodes a text with `uelu-host data` and with Hugging Face's tokenizers, and prints a table.

Run it through run.sh, which builds uelu and provides tokenizers.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BASELINE = Path(__file__).with_name("baseline.py")


def measure(name: str, command: list[str | Path], megabytes: float) -> str:
    """Runs a command, and gives its row. The peak is that of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{name} failed with status {process.returncode}")
    cpu = usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * 1024 / 1e6
    return f"| {name} | {wall:.1f} s | {megabytes / wall:.1f} | {cpu:.1f} s | {peak:.0f} MB |"


def read_into_page_cache(path: Path) -> None:
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass


def main() -> None:
    available = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="run.sh", description=__doc__)
    parser.add_argument("host", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("text", type=Path, help="a plain text in UTF-8, with line ends")
    parser.add_argument("tokenizer", type=Path, help="a folder with a tokenizer.json")
    parser.add_argument(
        "--cores",
        type=int,
        choices=range(1, len(available) + 1),
        default=len(available),
        metavar="N",
        help="how many both may use; by default, all",
    )
    parser.add_argument("--scratch", help="where uelu's cache goes; by default, TMPDIR")
    arguments = parser.parse_args()
    text, tokenizer = arguments.text.resolve(), arguments.tokenizer.resolve()
    if not text.is_file() or not (tokenizer / "tokenizer.json").is_file():
        parser.error(f"{text} and {tokenizer / 'tokenizer.json'} must be files")

    os.sched_setaffinity(0, available[: arguments.cores])
    os.environ.update(RAYON_NUM_THREADS=str(arguments.cores), TOKENIZERS_PARALLELISM="true")
    megabytes = text.stat().st_size / 1e6
    read_into_page_cache(text)
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as data:
        ours = [arguments.host, "data", "--offline", "--data-dir", data, "--experiments", "gpt"]
        ours += ["--set", f"train_text_file={text}", "--set", f"encoding={tokenizer}"]
        rows = [measure("uelu", ours, megabytes)]
    rows.append(measure("tokenizers", [sys.executable, BASELINE, text, tokenizer], megabytes))

    print(f"\n{megabytes:.0f} MB of text; cores: {arguments.cores}\n")
    print("| | Wall time | MB/s | CPU time | Peak |\n|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
