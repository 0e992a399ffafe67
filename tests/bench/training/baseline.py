"""A rival: PyTorch as a worker, which answers as step_worker.cpp describes.

Usage: baseline.py MODEL ACTIVATION float32|tf32|bf16 THREADS cpu|cuda eager|compiled [PART...]

Under autocast, each PART that is named stays in float32: `Muon` or `attention`.
"""

import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch_models import keep_attention_in_float32
from torch_step import Trainer, batch_source

GPU_BURST = 20


def as_cuda_graph(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """The whole step, as ours is. torch.compile's own graphs would leave the batch, the clipping
    and the optimiser to Python, which takes longer than a small model's arithmetic."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):  # These compile the kernels, and make the optimiser's state.
            step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        loss = step()

    def replay() -> Tensor:
        graph.replay()
        return loss

    return replay


def main(
    name: str, arm: str, precision: str, threads: str, device: str, mode: str, *in_float32: str
) -> None:
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    if device == "cuda":
        torch.backends.cuda.matmul.allow_tf32 = precision != "float32"
        torch.backends.cudnn.allow_tf32 = precision != "float32"
        # Attention must be a fused kernel, which in bf16 is Flash's or cuDNN's.
        torch.backends.cuda.enable_math_sdp(False)
        torch.backends.cuda.enable_mem_efficient_sdp(precision != "bf16")
    bf16 = precision == "bf16"
    muon = torch.bfloat16 if bf16 and "Muon" not in in_float32 else torch.float32
    trainer = Trainer(name, arm, device, bf16, muon)
    if "attention" in in_float32:
        keep_attention_in_float32(trainer.model)
    next_batch = batch_source(trainer.sizes, device)

    def step() -> Tensor:
        return trainer.step(*next_batch())

    if mode == "compiled":
        trainer.compile()
        if device == "cuda":
            step = as_cuda_graph(step)
    burst = GPU_BURST if device == "cuda" else trainer.sizes.burst
    parameters = sum(weight.numel() for weight in trainer.weights)

    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(burst):
            loss = step()
        last = loss.item()  # This waits for a GPU.
        print((time.perf_counter() - start) / burst, last, parameters, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
