"""Measures the time and memory of `tunelab report` on five million evaluations and on a tenth of them.

    python benchmarks/report_size.py [RECORDING...]

Without recordings it makes eight synthetic ones. Only the number of repeats differs between the sizes.
The part `space` times `tunelab space --analyse` on the largest recording, or on a synthetic one of 100,000 rows.
"""

import csv
import itertools
import json
import math
import os
import random
import subprocess
import time
from pathlib import Path

from harness import Tunelab, parser

SIZES = {"tenth": 500_000, "whole": 5_000_000}
EVALUATIONS = 250
STRATEGIES = 5


def synthetic_recording(path: Path, seed: int, values: int = 4, parameters: int = 7) -> Path:
    generator = random.Random(seed)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        names = [f"parameter_{number}" for number in range(parameters)]
        writer.writerow([*names, "time", "compile_time"])
        for row in itertools.product([2**power for power in range(values)], repeat=len(names)):
            results = [generator.lognormvariate(0, 0.5), generator.uniform(500, 2000)]
            writer.writerow([*row, *results])
    return path


def make_results(tunelab: Tunelab, recordings: list[Path], size: int, name: str) -> int:
    """Returns how many evaluations there are: `size`, or a few more."""
    per_repeat = len(recordings) * STRATEGIES * EVALUATIONS
    repeats = math.ceil(size / per_repeat)
    lines = [
        f"repeats = {repeats}\nbudget = {{ evaluations = {EVALUATIONS} }}",
        f"[[problem]]\nreplay = {json.dumps([str(path.resolve()) for path in recordings])}",
        *(f'[[strategy]]\nuse = "random"\nlabel = "r{n}"' for n in range(STRATEGIES)),
    ]
    tunelab.compare(name, "\n".join(lines))
    return repeats * per_repeat


def measure(*command: str | Path) -> str:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:5.1f} s, {cpu:5.1f} CPU s, {usage.ru_maxrss / 1024:5.0f} MiB"


def main() -> None:
    arguments = parser(__doc__, [*SIZES, "space"])
    arguments.add_argument("recordings", type=Path, nargs="*")
    options = arguments.parse_args()
    tunelab = Tunelab(options.tunelab, options.out)
    options.out.mkdir(parents=True, exist_ok=True)
    recordings = options.recordings or [synthetic_recording(options.out / f"{seed}.csv", seed) for seed in range(8)]
    for part in options.parts:
        if part == "space":
            given = sorted(options.recordings, key=lambda path: path.stat().st_size)
            largest = given[-1] if given else synthetic_recording(options.out / "large.csv", 0, 10, 5)
            cost = measure(options.tunelab, "space", largest, "--analyse", "--out", options.out / "space")
            print(f"{largest.name}: {cost}", flush=True)
            continue
        name = f"report-{part}"
        count = make_results(tunelab, recordings, SIZES[part], name)
        print(f"{count:9,} evaluations: {measure(options.tunelab, 'report', options.out / name)}", flush=True)


if __name__ == "__main__":
    main()
