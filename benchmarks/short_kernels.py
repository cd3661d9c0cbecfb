"""Holds tunelab's times for kernels of a few microseconds against those of a CUDA graph, which CuPy launches.

`scale` writes `y = 2 x` over zeros, and `add` adds that to random numbers, which must be restored. The warm graph
repeats one launch 200 times. In the cold one each launch has its own buffers, which together far exceed the cache.
"""

import argparse
import itertools
import statistics
from typing import Any

import cupy
from harness import Json, Tunelab, parser, settings

SOURCE = """
typedef struct __attribute__((aligned(4 * WIDTH))) { float lanes[WIDTH]; } Pack;
#ifdef __OPENCL_VERSION__
kernel void run(global const Pack* x, global Pack* y) {
    const int i = get_global_id(0);
#else
extern "C" __global__ void run(const Pack* x, Pack* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
#endif
    Pack pack = x[i];
    for (int k = 0; k < WIDTH; k++) pack.lanes[k] = 2 * pack.lanes[k] + (ADDS ? y[i].lanes[k] : 0);
    y[i] = pack;
}
"""
PROBLEM = """
constants = {{ N = 1024, ADDS = {adds} }}
timing.flush_cache = {cold}
[space.parameters]
BLOCK = {blocks}
WIDTH = {widths}
[kernel]
language = "{language}"
source = "short.c"
entry = "run"
global = "N // WIDTH"
local = "BLOCK"
argument = [
    {{ name = "x", type = "f32", length = "N", fill = "random" }},
    {{ name = "y", type = "f32", length = "N", fill = {fill}, output = true }},
]
"""
BLOCKS, WIDTHS = [128, 256, 512, 1024], [1, 2, 4]
LAUNCHES = 200
COLD_BYTES = 512 << 20


def in_graph(adds: bool, block: int, width: int, sets: list[Any]) -> float:
    """The microseconds of one launch."""
    kernel = cupy.RawKernel(f"#define ADDS {int(adds)}\n#define WIDTH {width}\n{SOURCE}", "run")
    kernel.compile()
    launches = max(LAUNCHES, len(sets))
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for x, y in itertools.islice(itertools.cycle(sets), launches):
            kernel((x.size // width // block,), (block,), (x, y))
        graph, times = stream.end_capture(), []
        for _ in range(8):
            graph.launch(stream)
            start = stream.record()
            graph.launch(stream)
            end = stream.record()
            end.synchronize()
            times.append(1e3 * cupy.cuda.get_elapsed_time(start, end) / launches)
    return float(statistics.median(times))


def tuned(options: argparse.Namespace, language: str, adds: bool, cold: bool, size: int) -> Json:
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "short.c").write_text(SOURCE)
    keys = {"adds": int(adds), "cold": str(cold).lower(), "fill": '"random"' if adds else 0}
    (options.out / "short.toml").write_text(PROBLEM.format(language=language, blocks=BLOCKS, widths=WIDTHS, **keys))
    return Tunelab(options.tunelab, options.out).tune("short", options.out / "short.toml", *settings(N=size))


def main() -> None:
    arguments = parser(__doc__, ["scale-warm", "scale-cold", "add-warm", "add-cold"])
    arguments.add_argument("--sizes", nargs="+", type=int, default=[1 << 16, 1 << 20, 1 << 22, 1 << 24])
    arguments.add_argument("--language", choices=["cuda", "opencl"], default="cuda")
    options = arguments.parse_args()
    for part, size in itertools.product(options.parts, options.sizes):
        adds, cold = part.startswith("add"), part.endswith("cold")
        result = tuned(options, options.language, adds, cold, size)
        count = COLD_BYTES // (8 * size) if cold else 1
        sets = [(cupy.random.rand(size, dtype="f4"), cupy.random.rand(size, dtype="f4")) for _ in range(count)]
        graphs = {variant: in_graph(adds, *variant, sets) for variant in itertools.product(BLOCKS, WIDTHS)}
        winner = result["best"]["configuration"]
        ours, own, best = (
            1e3 * result["best"]["objective"],
            graphs[winner["BLOCK"], winner["WIDTH"]],
            min(graphs.values()),
        )
        print(
            f"{options.language} {part} {size}: tunelab {ours:.2f} µs, "
            f"its winner in a graph {own:.2f} ({ours / own - 1:+.1%}), "
            f"the best there {best:.2f} (the winner is {own / best - 1:+.1%}); {result['device']['name']}",
            flush=True,
        )


if __name__ == "__main__":
    main()
