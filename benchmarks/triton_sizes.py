"""Tunes a Triton matrix product of 1,020 configurations at 40 sizes on a GPU: all together, and one key after another.

Each way has a new process with cold caches, imports included, and compares the outputs of all variants. Both ways'
winners are then timed in one more process, which picks from the tuned file inside a captured graph.
"""

# mypy: disable-error-code="untyped-decorator"

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl

from tunelab.triton import autotune

ROWS = [1, 8, 24, 48, 96, 160, 256, 512, 1024, 2048]
SIZES = [(m, n, k) for n, k in [(4096, 4096), (512, 8192), (8192, 1024), (1024, 1024)] for m in ROWS]
SPACE = {
    "BM": [64, 16, 32, 128, 256],
    "BN": [64, 32, 128, 256],
    "BK": [64, 32, 128, 256],
    "BAND": [1, 4, 16],
    "num_warps": [4, 8],
    "num_stages": [3, 2, 5],
}
CONSTRAINTS = ["BM * BN <= 4096 * num_warps", "2 * (BM + BN) * BK * num_stages <= 227 * 1024"]


@triton.jit(do_not_specialize=["M"])
def product(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: tl.int32,
    N: tl.int32,
    K: tl.int32,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    BAND: tl.constexpr,
) -> None:
    in_band = BAND * (N // BN)
    top, place = tl.program_id(0) // in_band * BAND, tl.program_id(0) % in_band
    height = min(tl.cdiv(M, BM) - top, BAND)
    rows = (top + place % height) * BM + tl.arange(0, BM)
    columns = place // height * BN + tl.arange(0, BN)
    left = a + rows[:, None] * K + tl.arange(0, BK)[None, :]
    right = b + tl.arange(0, BK)[:, None] * N + columns[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for _ in range(K // BK):
        total = tl.dot(tl.load(left, mask=rows[:, None] < M, other=0.0), tl.load(right), total)
        left += BK
        right += BK * N
    tl.store(c + rows[:, None] * N + columns[None, :], total.to(tl.float16), mask=rows[:, None] < M)


def launcher(kernel: Any, size: tuple[int, int, int], **fixed: Any) -> tuple[Any, list[Any]]:
    m, n, k = size
    tensors = [torch.randn(shape, dtype=torch.float16, device="cuda") for shape in [(m, k), (k, n), (m, n)]]

    def grid(given: dict[str, int]) -> tuple[int]:
        return (triton.cdiv(m, given["BM"]) * (n // given["BN"]),)

    return lambda: kernel[grid](*tensors, m, n, k, **fixed), tensors


def call_all(winners: Path) -> None:
    kernel = autotune(SPACE, ["M", "N", "K"], constraints=CONSTRAINTS)(product)
    with winners.open("w", buffering=1) as file:
        for size in SIZES:
            launcher(kernel, size)[0]()
            assert kernel.best_config is not None
            print(json.dumps(kernel.best_config.all_kwargs()), file=file)


def compare(folder: Path) -> None:
    kernel = autotune(SPACE, ["M", "N", "K"], constraints=CONSTRAINTS, tuned=folder / "tuned.jsonl")(product)
    ratios = []
    for size, line in zip(SIZES, (folder / "apart").read_text().splitlines(), strict=False):
        launch, (a, b, c) = launcher(kernel, size)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            launch()
        graph.replay()
        assert (c - a @ b).norm(dtype=torch.float32) < 1e-2 * c.norm(dtype=torch.float32)
        assert kernel.best_config is not None
        both = [launcher(product, size, **own)[0] for own in [kernel.best_config.all_kwargs(), json.loads(line)]]
        together, apart = (triton.testing.do_bench(each, warmup=3, rep=20, return_mode="median") for each in both)
        ratios.append(together / apart)
    mean, most = statistics.fmean(ratios) - 1, max(ratios) - 1
    print(f"at {len(ratios)} sizes, the joint winners take {mean:+.1%} on average, and {most:+.1%} at worst")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--patience", type=float, help="the seconds after which tuning key by key is stopped")
    arguments.add_argument("--call", type=Path, help=argparse.SUPPRESS)
    arguments.add_argument("--compare", type=Path, help=argparse.SUPPRESS)
    given = arguments.parse_args()
    if given.call or given.compare:
        return call_all(given.call) if given.call else compare(given.compare)
    with tempfile.TemporaryDirectory() as folder:
        ways = {"together": ["-m", "tunelab.triton", "--tune", f"{folder}/tuned.jsonl"], "apart": []}
        for way, words in ways.items():
            caches = {name: f"{folder}/{name}-{way}" for name in ["TRITON_CACHE_DIR", "TUNELAB_CACHE_DIR"]}
            command, started = [sys.executable, *words, __file__, f"--call={folder}/{way}"], time.perf_counter()
            try:
                subprocess.run(command, env=os.environ | caches, check=True, timeout=None if words else given.patience)
            except subprocess.TimeoutExpired:
                print("stopped")
            keys = len(Path(folder, way).read_text().splitlines())
            print(f"{way}: {keys} keys in {time.perf_counter() - started:.1f} s", flush=True)
        print(f"{torch.cuda.get_device_name()}; the file has {Path(folder, 'tuned.jsonl').stat().st_size >> 10} KiB")
        subprocess.run([sys.executable, __file__, f"--compare={folder}"], env=os.environ | caches, check=True)


if __name__ == "__main__":
    main()
