"""Measures the time and memory that the strategies themselves take.

    python benchmarks/search.py [--parts PART...]

cost                times 220 evaluations beside Kernel Tuner, on one thread
scale       measures time per proposal and memory in long runs and in vast spaces
ranges      times 40 evaluations of `auto` with short lists, ranges and long lists

First: tunelab suite fetch hub
"""

import json
import os
import subprocess
import sys
import time
import tomllib
from collections.abc import Mapping
from pathlib import Path
from statistics import mean

from harness import ROOT, Tunelab, parser, timed

ROUNDS = 3
COUNTERPARTS = {
    "auto": "bayes_opt",
    "bayesian": "bayes_opt",
    "annealing": "simulated_annealing",
    "genetic": "genetic_algorithm",
    "local": "greedy_ils",
    "swarm": "pso",
    "evolution": "diff_evo",
    "random": "random_sample",
}
STRATEGIES = [*COUNTERPARTS, "forest", "tpe", "nsga2", "pruning", "nelder-mead", "exhaustive"]
HUB_EVALUATIONS = 220
ONE_THREAD = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def strategy_tables(names: list[str]) -> str:
    return "".join(f'[[strategy]]\nuse = "{name}"\n' for name in names)


def hub(tunelab: Tunelab) -> list[Path]:
    """The recordings of experiments/benchmark.toml."""
    [problem] = tomllib.loads((ROOT / "experiments" / "benchmark.toml").read_text())["problem"]
    files = [space["file"] for space in json.loads(tunelab.text("suite", "list", "--json", *problem["suite"]))]
    if None in files:
        sys.exit("first: tunelab suite fetch hub")
    return list(map(Path, files))


def replayed(recording: Path) -> str:
    return f"[[problem]]\nreplay = {json.dumps(str(recording))}\n"


def spending(tunelab: Tunelab, name: str, experiment: str) -> tuple[dict[str, float], float]:
    """Each strategy's own CPU seconds per run, and the process's peak megabytes.

    tunelab logs a strategy's seconds by the clock, so they are multiplied by the share of a core that it got.
    """
    file, folder = tunelab.out / f"{name}.toml", tunelab.out / name
    file.write_text(experiment)
    command = [tunelab.program, "run", str(file), "--out", str(folder), "--restart", "--jobs", "1"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    share = min(1.0, (usage.ru_utime + usage.ru_stime) / (time.perf_counter() - start))
    if status:
        sys.exit(f"{file} has failed")
    tunelab.text("report", folder, "--tables-only")
    seconds = {line["Strategy"]: share * float(line["Strategy's own"]) for line in tunelab.table(name, "time")}
    return seconds, usage.ru_maxrss / 1024


def cost(tunelab: Tunelab) -> None:
    # NumPy reads the number of threads when it is imported.
    from search_peer import cpu_seconds

    head = f"repeats = 5\nbudget.evaluations = {HUB_EVALUATIONS}\n{strategy_tables(STRATEGIES)}"
    own, theirs = [], []
    # In turns, so that a machine whose speed drifts treats both alike.
    for recording in hub(tunelab) * ROUNDS:
        own.append(spending(tunelab, "cost", head + replayed(recording))[0])
        theirs.append(cpu_seconds(recording, sorted(set(COUNTERPARTS.values())), HUB_EVALUATIONS, 2))
    print(f"\nCPU milliseconds for {HUB_EVALUATIONS} evaluations")
    for name in STRATEGIES:
        seconds = mean(each[name] for each in own)
        peer = mean(each[COUNTERPARTS[name]] for each in theirs) if name in COUNTERPARTS else None
        beside = f"{COUNTERPARTS[name]:20} {1000 * peer:8.1f} {peer / seconds:6.1f} times" if peer else ""
        print(f"{name:12} {1000 * seconds:8.2f}   {beside}", flush=True)


def computed(parameters: Mapping[str, str], constraints: list[str]) -> str:
    """A problem whose time the shell works out: a bowl around 12."""
    formula = " + ".join(f"({{{name}}} - 12) * ({{{name}}} - 12)" for name in parameters)
    script = f"echo '{{{{\"time\":' $((1 + {formula})) '}}}}'"
    return "\n".join(
        [
            f"[space]\nconstraints = {json.dumps(constraints)}\n[space.parameters]",
            *(
                f"{name} = {values if values.startswith('{') else json.dumps(values)}"
                for name, values in parameters.items()
            ),
            f'[command]\nrun = ["sh", "-c", {json.dumps(script)}]\nreports = ["time"]\ndeterministic = true',
            "[timing]\nlaunches = 1\n",
        ]
    )


def scale(tunelab: Tunelab) -> None:
    tiles = {
        f"t{axis}_{level}": "[size for size in range(1, 721) if 720 % size == 0]"
        for axis in range(5)
        for level in range(3)
    }
    chains = [f"t{axis}_{level} % t{axis}_{level + 1} == 0" for axis in range(5) for level in range(2)]
    queens = [f"q{a} != q{b} and abs(q{a} - q{b}) != {b - a}" for b in range(16) for a in range(b)]
    problems = {
        "tiling": computed(tiles, chains),
        "uncountable": computed({f"q{number}": "range(24)" for number in range(16)}, queens),
    }
    cases = {"long": (5000, replayed(hub(tunelab)[-1]))}
    for name, problem in problems.items():
        (tunelab.out / f"{name}-problem.toml").write_text(problem)
        cases[name] = (HUB_EVALUATIONS, f'[[problem]]\nfile = "{name}-problem.toml"\nin_flight = 1\n')
    for name, (evaluations, problem) in cases.items():
        experiment = f"budget.evaluations = {evaluations}\n{strategy_tables(STRATEGIES)}{problem}"
        own, megabytes = spending(tunelab, name, experiment)
        done = len(tunelab.rows(name)) / len(STRATEGIES)
        print(f"\n{name}: {done:g} evaluations each, {megabytes:.0f} MB at most; milliseconds per proposal")
        print(*(f"{label:12} {1000 * seconds / evaluations:8.3f}" for label, seconds in own.items()), sep="\n")


def ranges(tunelab: Tunelab) -> None:
    problem = tunelab.out / "ranges-problem.toml"
    for values in ["range(21)", "{ from = 0, to = 100000 }", "range(100001)"]:
        problem.write_text(computed({"x": values, "y": values}, []))
        result, seconds = timed(lambda: tunelab.tune("ranges", problem, "--evaluations=40"))
        print(f"{values}: {seconds:.2f} s, of which {result['spent']['seconds']['strategy']:.3f} in the strategy")


def main() -> None:
    parts = {"cost": cost, "scale": scale, "ranges": ranges}
    options = parser(__doc__, list(parts)).parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    os.environ.update(ONE_THREAD)
    for part in options.parts:
        parts[part](Tunelab(options.tunelab, options.out))


if __name__ == "__main__":
    main()
