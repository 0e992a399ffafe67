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
    y.mul_(1)  # a model may change the result in place
    gradients = torch.autograd.grad(y, list(variables.values()), torch.tensor(case["upstream"]))
    return {name: x.flatten().tolist() for name, x in zip(["y", *variables], [y, *gradients])}


def check_other_derivatives(module: torch.nn.Module, case: dict) -> None:
    """Holds forward mode to reverse mode, and second derivatives to finite differences."""
    names = [name for name, _ in module.named_parameters()]

    def f(*values: torch.Tensor) -> torch.Tensor:
        inputs = values[len(names) :]
        return torch.func.functional_call(module, dict(zip(names, values)), inputs)

    point = [p.detach() for p in module.parameters()] + [torch.tensor(x) for x in case["inputs"]]
    every = tuple(range(len(point)))
    torch.testing.assert_close(
        torch.func.jacfwd(f, every)(*point), torch.func.jacrev(f, every)(*point)
    )
    for row in torch.func.hessian(lambda *values: f(*values).sum(), every)(*point):
        assert all(block.isfinite().all() for block in row), row
    if case["true_gradient"]:
        off_kinks = [(x.double() + 0.003 * i).requires_grad_() for i, x in enumerate(point, 1)]
        torch.autograd.gradgradcheck(f, off_kinks, fast_mode=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    found = {}
    for name, case in json.loads((folder / "cases.json").read_text()).items():
        activation = runpy.run_path(str(folder / f"{name}.py"))["Activation"]
        module = activation(len(case["upstream"][0]), site=1)
        try:
            found[name] = results(module, case, case["compiled"])
            check_other_derivatives(module, case)
        except Exception as error:
            error.add_note((folder / f"{name}.py").read_text().splitlines()[2].strip())
            raise
    print(json.dumps(found))
