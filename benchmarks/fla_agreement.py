"""Runs `chunk_gla` of `fla-core` with tunelab's decorator, to count the variants that are wrongly set aside.

It makes one forward and backward pass at 4 × 2048 × 16 × 128 in bfloat16. Give it new folders in TRITON_CACHE_DIR and
TUNELAB_CACHE_DIR. Without the kernels' own `do_bench`, the check's share of the time is at its largest.
"""

import argparse
import collections
import importlib
import sys
import time
import types
from typing import Any

import torch
import triton

import tunelab
import tunelab.triton

KERNELS: list[Any] = []


def replace_decorators(compares: bool) -> None:
    def autotune(configs: Any, key: Any = None, **keywords: Any) -> Any:
        keywords = {name: value for name, value in keywords.items() if name not in ("do_bench", "cache_results")}

        def decorate(function: Any) -> Any:
            names = [name for name in key or [] if name in function.arg_names]
            exempt = [] if compares else function.arg_names
            KERNELS.append(tunelab.triton.autotune(configs, names, exempt=exempt, **keywords)(function))
            return KERNELS[-1]

        return decorate

    triton.autotune = autotune
    # The library has a decorator of its own, and importing that module would apply it to every kernel.
    own: Any = types.ModuleType("fla.ops.utils.cache")
    own.fla_cache_autotune = autotune
    sys.modules[own.__name__] = own


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--exempt-all", action="store_true", help="compares nothing")
    replace_decorators(compares=not arguments.parse_args().exempt_all)
    chunk_gla = importlib.import_module("fla.ops.gla").chunk_gla

    torch.manual_seed(0)
    q, k, v, gate, gradient = (torch.randn(4, 2048, 16, 128, device="cuda", dtype=torch.bfloat16) for _ in range(5))
    inputs = [each.requires_grad_() for each in [q, k, v, torch.nn.functional.logsigmoid(gate)]]
    started = time.perf_counter()
    output, _ = chunk_gla(*inputs)
    output.backward(gradient)
    torch.cuda.synchronize()
    print(f"{time.perf_counter() - started:.1f} s and {torch.cuda.max_memory_allocated() >> 20} MiB at most")
    print("norms:", [round(each.float().norm().item(), 1) for each in [output, *(each.grad for each in inputs)]])
    for kernel in KERNELS:
        if kernel.folder is not None:
            statuses = collections.Counter(tunelab.load(kernel.folder).evaluations["status"])
            print(f"{kernel.base_fn.__name__}: {kernel.checked}, {dict(statuses)}")
    print(torch.cuda.get_device_name())


if __name__ == "__main__":
    main()
