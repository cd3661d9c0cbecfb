"""Tunes Helion kernels on a GPU, with Helion's default search and with tunelab.

Each search has a new process with cold caches, imports included. Both winners are then timed in one more process.
"""

import argparse
import functools
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import timed

KERNELS = ["gated-product", "gated-norm", "nearest"]
CACHES = ["TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "HELION_CACHE_DIR", "TUNELAB_CACHE_DIR"]
ROUNDS = 7


def mend_pytorch() -> None:
    """Helion 1.6.1 imports a name that PyTorch 2.11 lacks."""
    compatibility = vars(importlib.import_module("torch._inductor.runtime.triton_compat"))
    compatibility.setdefault("IntelGPUError", type("IntelGPUError", (Exception,), {}))


def case_of(name: str) -> tuple[Any, Any, list[Any], Any]:
    mend_pytorch()
    import helion
    import torch
    from helion_kernels import CASES

    function, shapes, reference = CASES[name]
    torch.manual_seed(0)
    return helion, function, [torch.randn(shape, dtype=torch.bfloat16, device="cuda") for shape in shapes], reference


def search(name: str, tool: str, folder: Path, budget: int, seconds: float) -> None:
    helion, function, arguments, _ = case_of(name)
    if tool == "tunelab":
        autotuner = functools.partial(importlib.import_module("tunelab.helion").autotuner, seconds=seconds)
        kernel = helion.kernel(function, autotuner_fn=autotuner)
    else:
        kernel = helion.kernel(function, autotune_budget_seconds=budget, autotune_progress_bar=False)
    kernel.autotune(arguments).save(folder / f"{tool}.json")


def compare(name: str, tools: list[str], folder: Path) -> None:
    helion, function, arguments, reference = case_of(name)
    import torch
    from triton.testing import do_bench

    expected = reference(*(each.float() for each in arguments))
    configs = [helion.Config.load(folder / f"{tool}.json") for tool in tools]
    winners = [helion.kernel(function).bind(tuple(arguments)).compile_config(config) for config in configs]
    for winner in winners:
        assert (winner(*arguments) - expected).norm() < 0.01 * expected.norm()
    rounds = [
        [do_bench(lambda winner=winner: winner(*arguments), rep=50, return_mode="median") for winner in winners]
        for _ in range(ROUNDS)
    ]
    for tool, times, config in zip(tools, zip(*rounds, strict=True), configs, strict=True):
        print(f"{name} on {torch.cuda.get_device_name()}: {tool}'s winner takes {statistics.median(times):.5f} ms")
        print(config, file=sys.stderr)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--kernels", nargs="+", choices=KERNELS, default=KERNELS)
    arguments.add_argument("--tools", nargs="+", choices=["tunelab", "helion"], default=["tunelab", "helion"])
    arguments.add_argument("--budget", type=int, default=240, help="the seconds of Helion's search")
    arguments.add_argument("--seconds", type=float, default=22, help="those of tunelab's")
    arguments.add_argument("--step", help=argparse.SUPPRESS)
    arguments.add_argument("--out", type=Path, default=Path("results", "helion"))
    given = arguments.parse_args()
    for name in given.kernels:
        folder = (given.out / name).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if given.step:
            if given.step == "compare":
                return compare(name, given.tools, folder)
            return search(name, given.step, folder, given.budget, given.seconds)
        for step in [*given.tools, "compare"]:
            caches = dict.fromkeys(CACHES, tempfile.mkdtemp(prefix=step, dir=folder))
            words = [sys.executable, *sys.argv, "--kernels", name, "--step", step]
            _, seconds = timed(lambda: subprocess.run(words, env=os.environ | caches, check=True))  # noqa: B023
            if step != "compare":
                print(f"{name}: {step} took {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
elif __name__ == "__mp_main__":
    # Helion measures in a process that it spawns.
    mend_pytorch()
