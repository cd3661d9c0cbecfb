"""Tunes two Triton kernels with tunelab's decorator and with Triton's, each time in a new process with cold caches.

ours        searches the whole space with several seeds, and checks every output
peer        gives Triton's decorator a random sample, and scales its time to the whole space
exhaustive  measures the whole space, and then times its winner in turns with those of `ours`
short       gives both decorators the same 16 configurations, and then times their winners and their calls

It needs the Python package, PyTorch and a GPU. Times are of the whole process unless they say otherwise.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import Json, timed

PARTS = ["ours", "peer", "exhaustive", "short"]
SHORT_LIST = 16
CALLS = 500
TURNS = 9


def config_of(values: Json) -> Any:
    import triton

    passed = {name: value for name, value in values.items() if not name.startswith("num_")}
    return triton.Config(passed, num_warps=values["num_warps"], num_stages=values["num_stages"])


def tune(kernel: str, tool: str, sample: int | None, keywords: Json, rivals: list[Json], calls: bool) -> Json:
    """The work of one process. Only it imports PyTorch."""
    import torch
    import triton
    from triton_kernels import CASES

    import tunelab

    case = CASES[kernel]
    space = tunelab.Space(case.parameters, [case.constraint])
    configs = space if sample is None else [config_of(each) for each in random.Random(0).sample(list(space), sample)]
    arguments = case.arguments()
    if tool == "triton":
        tuned = triton.autotune(configs, case.key)(case.kernel)
    else:
        tuned = tunelab.triton.autotune(configs, case.key, reference=case.reference, **keywords)(case.kernel)
    torch.cuda.synchronize()
    _, seconds = timed(lambda: tuned[case.grid](**arguments))
    torch.cuda.synchronize()
    result = {"ended": time.time(), "tuning_s": seconds, "count": space.count, "winner": tuned.best_config.all_kwargs()}

    if tool != "triton":
        rows = tunelab.load(tuned.folder).evaluations
        result["statuses"] = rows["status"].value_counts().to_dict()
    if rivals:
        result["times"] = in_turns(case, arguments, [result["winner"], *rivals])
    if calls:
        # An empty grid takes the whole way of a call, and keeps the device from holding the host up.
        batches = [timed(lambda: [tuned[(0,)](**arguments) for _ in range(CALLS)])[1] for _ in range(TURNS)]
        result["call_us"] = 1e6 * statistics.median(batches) / CALLS
    return result


def in_turns(case: Any, arguments: Json, winners: list[Json]) -> list[float]:
    """Each one's median milliseconds by Triton's own timing."""
    from triton.testing import do_bench

    def milliseconds(winner: Json) -> float:
        return float(do_bench(lambda: case.kernel[case.grid](**arguments, **winner), 5, 30, return_mode="median"))

    turns = [[milliseconds(winner) for winner in winners] for _ in range(TURNS)]
    return [statistics.median(own) for own in zip(*turns, strict=True)]


def cold(kernel: str, tool: str, **job: Any) -> Json:
    job = {"kernel": kernel, "tool": tool, "sample": None, "keywords": {}, "rivals": [], "calls": False, **job}
    with tempfile.TemporaryDirectory() as empty:
        caches = dict.fromkeys(["TRITON_CACHE_DIR", "TUNELAB_CACHE_DIR", "CUDA_CACHE_PATH"], empty)
        started = time.time()
        command = [sys.executable, __file__, "--job", json.dumps(job)]
        result: Json = json.loads(subprocess.check_output(command, env=os.environ | caches).splitlines()[-1])
    result["whole_s"] = result.pop("ended") - started
    print(f"{kernel}, {tool}, {job['sample'] or 'the space'}, {job['keywords']}: {result}", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--kernels", nargs="+", default=["matmul", "attention"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--sample", type=int, default=64)
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        print(json.dumps(tune(**options.job)))
        return

    for kernel in options.kernels:
        seeds = options.seeds if "ours" in options.parts else []
        winners = [cold(kernel, "tunelab", keywords={"seed": seed})["winner"] for seed in seeds]
        if "exhaustive" in options.parts:
            times = cold(kernel, "tunelab", keywords={"strategy": "exhaustive"}, rivals=winners).get("times", [])
            print("    slower than the exhaustive best by", *(f"{each / times[0] - 1:.1%}" for each in times[1:]))
        if "short" in options.parts:
            theirs = cold(kernel, "triton", sample=SHORT_LIST, calls=True)["winner"]
            times = cold(kernel, "tunelab", sample=SHORT_LIST, calls=True, rivals=[theirs])["times"]
            print(f"    slower than Triton's winner by {times[0] / times[1] - 1:.1%}")
    # Triton's decorator uses one core and times for a fixed while, so the kernels can go side by side.
    with ThreadPoolExecutor() as pool:
        kernels = options.kernels if "peer" in options.parts else []
        for kernel, result in zip(
            kernels, pool.map(lambda name: cold(name, "triton", sample=options.sample), kernels), strict=True
        ):
            rest = result["tuning_s"] * (result["count"] / options.sample - 1)
            print(f"    {kernel}: {result['whole_s'] + rest:.0f} s for all {result['count']}")


if __name__ == "__main__":
    main()
