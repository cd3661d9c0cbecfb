"""Holds the clock of a replay with `machine` against that of live runs on the same computer.

Each problem is recorded in full. Then `random` and `auto` tune it live with cold caches, and replay the recording.
"""

import os
import statistics

from harness import PROBLEMS, Tunelab, cold_caches, parser

STRATEGIES = ["random", "auto"]
REPLAYS = 20


def main() -> None:
    arguments = parser(__doc__, ["sgemm", "min-plus"])
    arguments.add_argument("--evaluations", type=int, default=300)
    arguments.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    arguments.add_argument("--set", action="append", default=[], help="to rehearse on a smaller problem")
    options = arguments.parse_args()
    tunelab = Tunelab(options.tunelab, options.out)

    def tune(name: str, problem: str, *more: object) -> float:
        words = [*more, *(f"--set={each}" for each in options.set)]
        result = tunelab.tune(name, PROBLEMS / f"{problem}.toml", *words, environment=cold_caches(options.out))
        return float(result["spent"]["seconds"]["elapsed"])

    for problem in options.parts:
        tune(problem, problem, "--strategy=exhaustive")
        recording = (options.out / f"{problem}.json.gz").resolve()
        recording.unlink(missing_ok=True)
        tunelab.text("export", options.out / problem, "--format=recording", "--output", recording)
        experiment = f"repeats = {REPLAYS}\nmachine = {{ compilers = {len(os.sched_getaffinity(0))}, devices = 1 }}\n"
        experiment += f"budget.evaluations = {options.evaluations}\n[[problem]]\nreplay = '{recording}'\n"
        tunelab.compare(
            f"{problem}-replayed", experiment + "".join(f"[[strategy]]\nuse = '{it}'\n" for it in STRATEGIES)
        )
        runs = tunelab.table(f"{problem}-replayed", "runs")
        for strategy in STRATEGIES:
            search = [f"--strategy={strategy}", f"--evaluations={options.evaluations}"]
            live = [tune(f"{problem}-{strategy}-{seed}", problem, *search, f"--seed={seed}") for seed in options.seeds]
            replayed = statistics.fmean(float(run["elapsed_s"]) for run in runs if run["strategy"] == strategy)
            each = ", ".join(f"{seconds:.2f}" for seconds in live)
            gap = replayed / statistics.fmean(live) - 1
            print(f"{problem}, {strategy}: live {each} s, replayed {replayed:.2f} s, {gap:+.1%}", flush=True)


if __name__ == "__main__":
    main()
