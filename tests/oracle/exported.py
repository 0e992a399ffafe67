"""Runs each exported module in a folder on the inputs of cases.json, and prints what it gives."""

import json
import runpy
import sys
from pathlib import Path

import torch


def results(module: torch.nn.Module, case: dict, compiled: bool) -> dict[str, list]:
    inputs = [torch.tensor(rows).requires_grad_() for rows in case["inputs"]]
    with torch.autocast("cpu", torch.bfloat16):
        y = (torch.compile(module, fullgraph=True) if compiled else module)(*inputs)
        assert module(*(x.bfloat16() for x in inputs)).dtype == torch.bfloat16
    variables = {**dict(zip("zu", inputs)), **dict(module.named_parameters())}
    gradients = torch.autograd.grad(y, list(variables.values()), torch.tensor(case["upstream"]))
    return {name: x.flatten().tolist() for name, x in zip(["y", *variables], [y, *gradients])}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    found = {}
    for name, case in json.loads((folder / "cases.json").read_text()).items():
        activation = runpy.run_path(str(folder / f"{name}.py"))["Activation"]
        module = activation(len(case["upstream"][0]), site=1)
        found[name] = results(module, case, case["compiled"])
    print(json.dumps(found))
