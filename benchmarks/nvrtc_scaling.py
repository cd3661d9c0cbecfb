"""Compiles the same variants of the hub's convolution with NVRTC in threads and in processes, start-up included.

NVRTC must be on the loader's path. No GPU is needed, but with a driver NVRTC's cache starts it in every process.
"""

import argparse
import ctypes
import itertools
import multiprocessing
import os
import random
import tempfile
import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path

WAYS = ["processes", "threads", "caching-processes"]


@cache
def nvrtc() -> ctypes.CDLL:
    return ctypes.CDLL("libnvrtc.so.13")


def compile_one(source: str, options: list[str]) -> float:
    """The seconds that it took. Python's lock is free meanwhile."""
    start = time.perf_counter()
    program = ctypes.c_void_p()
    assert nvrtc().nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"source.cu", 0, None, None) == 0
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    assert nvrtc().nvrtcCompileProgram(program, len(options), words) == 0
    nvrtc().nvrtcDestroyProgram(ctypes.byref(program))
    return time.perf_counter() - start


def variants(kernel: str, count: int, largest_tile: int) -> list[str]:
    tiles = range(1, largest_tile + 1)
    names = ["block_size_x", "block_size_y", "tile_size_x", "tile_size_y", "read_only"]
    combinations = list(itertools.product(range(16, 129, 16), [2, 4, 8], tiles, tiles, [0, 1]))
    sources = []
    for values in random.Random(0).sample(combinations, count):
        definitions = {"filter_width": 15, "filter_height": 15, **dict(zip(names, values, strict=True))}
        sources.append("".join(f"#define {name} {value}\n" for name, value in definitions.items()) + kernel)
    return sources


def measure(label: str, pool: Executor, sources: list[str], options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as empty_cache, pool:
        os.environ["CUDA_CACHE_PATH"] = empty_cache
        start = time.perf_counter()
        busy = sum(pool.map(compile_one, sources, itertools.repeat(options)))
        seconds = time.perf_counter() - start
    print(f"{label}: {len(sources) / seconds:.2f} a second; one takes {busy / len(sources):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="convolution_milo.cu")
    parser.add_argument("--variants", type=int, default=96)
    parser.add_argument("--largest-tile", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--architecture", default="sm_90")
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS)
    options = parser.parse_args()
    sources = variants(options.source.read_text(), options.variants, options.largest_tile)
    spawning = multiprocessing.get_context("spawn")
    for way in options.only:
        pool = ThreadPoolExecutor(options.jobs) if way == "threads" else ProcessPoolExecutor(options.jobs, spawning)
        caching = [] if way == "caching-processes" else ["--no-cache"]
        measure(way, pool, sources, [f"-arch={options.architecture}", *caching])


if __name__ == "__main__":
    main()
