"""The hub's convolution under Kernel Tuner. `cuda_pace.py` gives it a job as JSON, and reads the seconds."""

import contextlib
import json
import sys
from pathlib import Path

import kernel_tuner
import numpy
from harness import Json

SIDE = 4096
FILTER_SIDE = 15


def tune(problem: str, language: str, configurations: list[Json]) -> float:
    """The seconds of compiling and timing, with the kernel set up as by the hub's script. Outputs are not checked."""
    kernel = json.loads(Path(problem).read_text())["KernelSpecification"]
    source = Path(problem).with_name(kernel["KernelFile"]).read_text()
    lengths = [SIDE**2, (SIDE + FILTER_SIDE - 1) ** 2, FILTER_SIDE**2]
    arguments = [numpy.random.default_rng(0).random(length, dtype=numpy.float32) for length in lengths]
    # Kernel Tuner runs its first configuration twice. This one sorts first, is not in the space, and does not count.
    warm_up = {**configurations[0], "block_size_x": 8, "block_size_y": 8, "tile_size_x": 1, "tile_size_y": 1}
    listed = [warm_up, *configurations]
    parameters = {name: sorted({values[name] for values in listed}) for name in warm_up}
    members = {tuple(values.values()) for values in listed}
    (first, *results), _ = kernel_tuner.tune_kernel(
        kernel["KernelName"],
        source,
        kernel["ProblemSize"],
        arguments,
        parameters,
        grid_div_x=kernel["GridDivX"],
        grid_div_y=kernel["GridDivY"],
        cmem_args={"d_filter": arguments[2]},
        restrictions=[f"({', '.join(parameters)}) in {members}"],
        lang=language,
        iterations=7,
        quiet=True,
    )
    print(*results, sep="\n")
    assert first["block_size_x"] == warm_up["block_size_x"] and len(results) == len(configurations)
    return float(sum(result["compile_time"] + result["benchmark_time"] for result in results)) / 1000


if __name__ == "__main__":
    job = json.load(sys.stdin)
    with contextlib.redirect_stdout(sys.stderr):
        answer = tune(**job)
    print(answer)
