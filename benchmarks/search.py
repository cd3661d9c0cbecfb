"""Measures how well and how cheaply the strategies search.

    python benchmarks/search.py [--parts PART...]

quality     runs experiments/hard.toml and benchmark*.toml, and prints their scores
wide        scores the wide recordings in disguise, with 1 and with 16 evaluations in flight
peers       scores SMAC3 and Optuna's Gaussian process beside `auto`, on both sets; it takes hours
misleading  compares `auto` with and without priors whose times are shuffled
cost        times 220 evaluations beside Kernel Tuner, on one thread
scale       measures time per proposal and memory in long runs and in vast spaces
ranges      times 40 evaluations of `auto` with short lists, ranges and long lists

experiments/benchmark.toml says where the recordings come from.
"""

import csv
import gzip
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import mean

from harness import ROOT, Tunelab, parser, timed
from recordings import DATA, HUB, HUB_EVALUATIONS, stem, suites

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
SLOW_PEERS = ["smac:hpo", "optuna:gp"]
PEER_REPEATS = 2
ONE_THREAD = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def strategy_tables(names: list[str]) -> str:
    return "".join(f'[[strategy]]\nuse = "{name}"\n' for name in names)


def replayed(recording: Path, priors: list[Path]) -> str:
    names = [str(prior.resolve()) for prior in priors]
    return f"[[problem]]\nreplay = {json.dumps(str(recording))}\nprior = {json.dumps(names)}\n"


def print_scores(tunelab: Tunelab, name: str) -> None:
    lines = defaultdict(list)
    for line in tunelab.table(name, "scores"):
        lines[line["Strategy"]].append(line)
    print(f"\n{name}: AUC, final fraction of the optimum, and AUC on each problem")
    for label, own in lines.items():
        area, final = (mean(float(line[column]) for line in own) for column in ["AUC", "Final"])
        print(f"{label:24} {area:.4f} {final:.4f}  ", *(f"{float(line['AUC']):.3f}" for line in own), flush=True)


def quality(tunelab: Tunelab) -> None:
    for experiment in [ROOT / "experiments" / "hard.toml", *sorted(ROOT.glob("experiments/benchmark*.toml"), key=stem)]:
        tunelab.text("run", experiment, "--out", tunelab.out / experiment.stem)
        print_scores(tunelab, experiment.stem)


def wide(tunelab: Tunelab) -> None:
    suite = suites(tunelab.out)[0]
    for in_flight in [1, 16]:
        name = f"wide-{in_flight}"
        tunelab.compare(name, suite.experiment(7307, 100, strategy_tables(STRATEGIES), in_flight))
        print_scores(tunelab, name)


def peers(tunelab: Tunelab) -> None:
    patient = [f'[[strategy]]\nuse = "{peer}"\nlabel = "{peer}"\noptions.timeout_s = 7200\n' for peer in SLOW_PEERS]
    strategies = strategy_tables(["auto"]) + "".join(patient)
    for suite in suites(tunelab.out):
        name = f"peers-{suite.name}"
        tunelab.compare(name, suite.experiment(11, PEER_REPEATS, strategies))
        print(tunelab.text("report", tunelab.out / name, "--tables-only", "--focus", "auto"))


def shuffle(recording: Path, folder: Path) -> Path:
    cache = json.loads(gzip.decompress(recording.read_bytes()))
    names, rows = cache["tune_params_keys"], [row for row in cache["cache"].values() if "times" in row]
    times = random.Random(0).sample([row["time"] for row in rows], len(rows))
    shuffled = folder / f"{stem(recording)}-shuffled.csv"
    with shuffled.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([*names, "time"])
        table.writerows([*(row[name] for name in names), taken] for row, taken in zip(rows, times, strict=True))
    return shuffled


def misleading(tunelab: Tunelab) -> None:
    shuffled = {recording: shuffle(recording, tunelab.out) for recording in HUB}

    def siblings(own: Path) -> list[Path]:
        kernel = own.name.split("-")[0]
        return [path for other, path in shuffled.items() if other != own and other.name.startswith(kernel)]

    # Both experiments have the same seeds.
    head = f"seed = 7306\nrepeats = 20\nbudget.evaluations = {HUB_EVALUATIONS}\n{strategy_tables(['auto'])}"
    for name, is_misled in [("without-priors", False), ("shuffled-priors", True)]:
        tunelab.compare(name, head + "".join(replayed(each, siblings(each) * is_misled) for each in HUB))
        print_scores(tunelab, name)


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
    for recording in HUB * ROUNDS:
        own.append(spending(tunelab, "cost", head + replayed(recording, []))[0])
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
    tiling = json.loads((DATA / "t1" / "tiling5.json").read_text())["ConfigurationSpace"]
    queens = [f"q{a} != q{b} and abs(q{a} - q{b}) != {b - a}" for b in range(16) for a in range(b)]
    problems = {
        "tiling5": computed(
            {each["Name"]: each["Values"] for each in tiling["TuningParameters"]},
            [each["Expression"] for each in tiling["Conditions"]],
        ),
        "uncountable": computed({f"q{number}": "range(24)" for number in range(16)}, queens),
    }
    cases = {"long": (5000, replayed(HUB[-1], []))}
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
    parts = {
        "quality": quality,
        "wide": wide,
        "peers": peers,
        "misleading": misleading,
        "cost": cost,
        "scale": scale,
        "ranges": ranges,
    }
    options = parser(__doc__, list(parts)).parse_args()
    if not HUB:
        print(f"skipped: there are no recordings in {DATA}")
        return
    options.out.mkdir(parents=True, exist_ok=True)
    os.environ.update(ONE_THREAD)
    for part in options.parts:
        parts[part](Tunelab(options.tunelab, options.out))


if __name__ == "__main__":
    main()
