"""Runs tunelab and Kernel Tuner in turn on the T1 file of the hub's convolution, with cold caches and 7 launches.

Compile times differ a hundredfold, so Kernel Tuner gets some of tunelab's own variants, spread evenly over the order
of their costs. Only its compiling and timing count, and all of tunelab's command does.
"""

import argparse
import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Json, Tunelab, cold_caches, parser, timed

FOLDER = "convolution"


def ours(options: argparse.Namespace) -> None:
    tunelab = Tunelab(options.tunelab, options.out)
    arguments = ["--strategy=random", f"--evaluations={options.evaluations}", "--launches=7"]
    caches = cold_caches(options.out)
    result, seconds = timed(lambda: tunelab.tune(FOLDER, options.problem, *arguments, environment=caches))
    count = result["spent"]["evaluations"]
    print(f"tunelab: {count} in {seconds:.1f} s, {count / seconds:.2f} a second; {result['spent']}")
    # Once the last variant has begun, cores fall idle. A longer run spends a smaller share of its time so.
    rows = tunelab.rows(FOLDER)
    last_start = max(float(row["elapsed_s"]) - float(row["cost_s"]) for row in rows)
    done = sum(float(row["elapsed_s"]) <= last_start for row in rows)
    print(f"    until the last one began: {done} in {last_start:.1f} s, {done / last_start:.2f} a second", flush=True)


def peer(options: argparse.Namespace) -> None:
    rows = sorted(Tunelab(options.tunelab, options.out).rows(FOLDER), key=lambda row: float(row["cost_s"]))
    count = options.peer_evaluations
    chosen = [rows[(2 * number + 1) * len(rows) // (2 * count)] for number in range(count)]

    def run(share: list[dict[str, str]]) -> float:
        job: Json = {
            "problem": str(options.problem),
            "language": options.language,
            "configurations": [json.loads(row["configuration"]) for row in share],
        }
        command = [sys.executable, str(Path(__file__).with_name("convolution_peer.py"))]
        return float(subprocess.check_output(command, input=json.dumps(job), env=cold_caches(options.out), text=True))

    with ThreadPoolExecutor(options.peers) as pool:
        seconds = sum(pool.map(run, [chosen[start :: options.peers] for start in range(options.peers)]))
    print(f"Kernel Tuner: {count} in {seconds:.1f} s, {count / seconds:.3f} a second")
    of_chosen, of_all = (statistics.mean(float(row["cost_s"]) for row in some) for some in [chosen, rows])
    print(f"    in tunelab these cost {of_chosen:.2f} s each, and all {of_all:.2f} s")


def main() -> None:
    arguments = parser(__doc__, ["ours", "peer"])
    arguments.add_argument("problem", type=Path, help="convolution_milo.json")
    arguments.add_argument("--evaluations", type=int, default=1000)
    arguments.add_argument("--peer-evaluations", type=int, default=100)
    arguments.add_argument("--peers", type=int, default=1, help="shares those among processes, and adds their seconds")
    arguments.add_argument("--language", default="CUDA", help="Kernel Tuner's back end, such as CUPY")
    options = arguments.parse_args()
    for part in options.parts:
        {"ours": ours, "peer": peer}[part](options)


if __name__ == "__main__":
    main()
