"""Tunes a recording at three quarters of its sizes, and asks the resulting database about all of them.

Each repeat has its own seed, and leaves out another random quarter.
"""

import csv
import gzip
import json
import random
import statistics

from harness import ROOT, Tunelab, parser

COLUMNS = {"gemm": "MNK", "colsum": "MN"}


def main() -> None:
    arguments = parser(__doc__, list(COLUMNS))
    arguments.add_argument("--evaluations", type=int, default=128)
    arguments.add_argument("--in-flight", type=int, default=1)
    arguments.add_argument("--repeats", type=int, default=20)
    options = arguments.parse_args()
    tunelab = Tunelab(options.tunelab, options.out)
    for kernel in options.parts:
        path, columns = ROOT / "experiments" / "recordings" / "sizes" / f"triton-{kernel}.csv.gz", COLUMNS[kernel]
        times: dict[tuple[str, ...], dict[frozenset[tuple[str, int]], float]] = {}
        with gzip.open(path, "rt") as file:
            for row in csv.DictReader(file):
                size, time, _ = tuple(row.pop(name) for name in columns), row.pop("time"), row.pop("compile_time")
                times.setdefault(size, {})[frozenset((name, int(value)) for name, value in row.items())] = float(time)
        figures = []
        for seed in range(options.repeats):
            unseen = random.Random(seed).sample(sorted(times), len(times) // 4)
            measured = [size for size in times if size not in unseen]
            sizes = ["--sizes=" + ",".join(map("=".join, zip(columns, size, strict=True))) for size in measured]
            search = [f"--evaluations={options.evaluations}", f"--in-flight={options.in_flight}", f"--seed={seed}"]
            tunelab.tune(kernel, path, *sizes, *search)
            database = options.out / f"{kernel}.jsonl"
            database.unlink(missing_ok=True)
            filing = ["--db", database, "--kernel", kernel, "--name", "H200"]
            tunelab.text("db", "add", options.out / kernel, *filing)
            shares = {}
            for size, at in times.items():
                answer = json.loads(tunelab.text("db", "query", *filing, "--size", "x".join(size), "--json"))
                shares[size] = min(at.values()) / at[frozenset(answer["configuration"].items())]
            known, other = ([shares[size] for size in group] for group in [measured, unseen])
            figures.append([statistics.fmean(known), statistics.fmean(other), min(other)])
        for title, own in zip(["measured", "unseen", "worst unseen"], zip(*figures, strict=True), strict=True):
            print(f"{kernel}, {title}: mean {statistics.fmean(own):.1%}, least {min(own):.1%}", flush=True)


if __name__ == "__main__":
    main()
