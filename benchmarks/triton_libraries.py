"""Times the first pass of an unchanged library on a GPU, with Triton's tuner and with tunelab's.

`fla` is a forward and backward pass of `chunk_gla` of `fla-core`, at 4 × 2048 × 16 × 128 in bfloat16.
`dyt`, `mlp` and `moe` are such passes of Liger's dynamic tanh, SwiGLU layer and mixture of experts. Each tuner has a
new process with cold caches, and outputs are held against those of the first.
"""

import argparse
import collections
import gc
import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton

import tunelab

TUNERS = ["tunelab", "unchecked", "triton"]


def normal(*shape: int) -> Any:
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16)


def fla() -> tuple[Callable[..., Any], list[Any]]:
    chunk_gla = importlib.import_module("fla.ops.gla").chunk_gla
    q, k, v, gate = (normal(4, 2048, 16, 128) for _ in range(4))
    return lambda *inputs: chunk_gla(*inputs)[0], [q, k, v, torch.nn.functional.logsigmoid(gate)]


def dyt() -> tuple[Callable[..., Any], list[Any]]:
    function = importlib.import_module("liger_kernel.ops.dyt").LigerDyTFunction.apply
    return function, [normal(8192, 4096), normal(1), normal(4096), normal(4096)]


def mlp() -> tuple[Callable[..., Any], list[Any]]:
    function = importlib.import_module("liger_kernel.ops.mlp").LigerMLPFunction.apply
    weights = [normal(*shape) / 32 for shape in [(4096, 1024), (4096, 1024), (1024, 4096)]]
    return function, [normal(4, 2048, 1024), *weights]


def moe() -> tuple[Callable[..., Any], list[Any]]:
    function = importlib.import_module("liger_kernel.ops.fused_moe").LigerFusedMoEFunction.apply
    shares, experts = normal(4096, 8).softmax(1).topk(2)
    inputs = [normal(4096, 1024), normal(8, 2048, 1024) / 32, normal(8, 1024, 1024) / 32, shares]
    return lambda x, up, down, weights: function(x, up, down, experts.int(), weights), inputs


LIBRARIES = {"fla": fla, "dyt": dyt, "mlp": mlp, "moe": moe}


def kernels() -> list[Any]:
    return [item for item in gc.get_objects() if issubclass(type(item), triton.runtime.Autotuner)]


def measure(library: str, tuner: str, outputs: Path) -> None:
    torch.manual_seed(0)
    function, inputs = LIBRARIES[library]()
    if tuner != "triton":
        exempt = {kernel.base_fn.__name__: "*" for kernel in kernels() if tuner == "unchecked"}
        tunelab.triton.install(exempt=exempt)
    inputs = [each.requires_grad_() for each in inputs]
    gradient = normal(*inputs[0].shape)

    def step() -> list[Any]:
        output = function(*inputs)
        return [output.detach(), *torch.autograd.grad(output, inputs, gradient)]

    started = time.perf_counter()
    found = step()
    torch.cuda.synchronize()
    first = f"{time.perf_counter() - started:.1f} s and {torch.cuda.max_memory_allocated() >> 20} MiB at most"
    print(f"{library}, {tuner}: {first}; a later pass takes {triton.testing.do_bench(step, rep=1000):.3f} ms")
    if outputs.exists():
        pairs = zip(found, torch.load(outputs), strict=True)
        print(
            "  relative differences:",
            *(f"{(one - other).float().norm() / other.float().norm():.1e}" for one, other in pairs),
        )
    else:
        torch.save(found, outputs)
    for kernel in kernels():
        if folder := getattr(kernel, "folder", None):
            statuses = dict(collections.Counter(tunelab.load(folder).evaluations["status"]))
            print(
                f"  {kernel.base_fn.__name__}: {getattr(kernel, 'bench_time', 0):.1f} s, {kernel.checked}, {statuses}"
            )


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("library", choices=LIBRARIES)
    arguments.add_argument(
        "--tuners", nargs="+", choices=TUNERS, default=TUNERS, help="`unchecked` exempts all outputs"
    )
    arguments.add_argument("--outputs", type=Path, help=argparse.SUPPRESS)
    given = arguments.parse_args()
    if given.outputs:
        measure(given.library, given.tuners[0], given.outputs)
        return
    print(torch.cuda.get_device_name(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for tuner in given.tuners:
            caches = {name: f"{folder}/{tuner}/{name}" for name in ["TRITON_CACHE_DIR", "TUNELAB_CACHE_DIR"]}
            words = [sys.executable, __file__, given.library, "--tuners", tuner, "--outputs", f"{folder}/outputs.pt"]
            subprocess.run(words, env=os.environ | caches, check=True)


if __name__ == "__main__":
    main()
