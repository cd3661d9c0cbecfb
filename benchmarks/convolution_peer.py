"""The hub's convolution under Kernel Tuner. `cuda_pace.py` gives it a job as JSON, and reads the seconds."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy
from harness import Json, timed

SIDE = 4096
FILTER_SIDE = 15


def tune(problem: str, language: str, configurations: list[Json]) -> float:
    """Sets the kernel up as the hub's own script does. Outputs are not checked."""
    kernel = json.loads(Path(problem).read_text())["KernelSpecification"]
    source = Path(problem).with_name(kernel["KernelFile"]).read_text()
    lengths = [SIDE**2, (SIDE + FILTER_SIDE - 1) ** 2, FILTER_SIDE**2]
    arguments = [numpy.random.default_rng(0).random(length, dtype=numpy.float32) for length in lengths]

    def measure(listed: list[Json]) -> Any:
        parameters = {name: sorted({values[name] for values in listed}) for name in listed[0]}
        members = {tuple(values.values()) for values in listed}
        results, _ = kernel_tuner.tune_kernel(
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
        assert len(results) == len(listed)
        return results

    # This one is not in the space, so it starts the driver and the compiler without warming a cache.
    measure([{**configurations[0], "block_size_x": 8, "block_size_y": 8, "tile_size_x": 1, "tile_size_y": 1}])
    results, seconds = timed(lambda: measure(configurations))
    for result in results:
        print({name: value for name, value in result.items() if name != "times"})
    return seconds


if __name__ == "__main__":
    job = json.load(sys.stdin)
    with contextlib.redirect_stdout(sys.stderr):
        answer = tune(**job)
    print(answer)
