"""Searches the options of `genetic` and `annealing` with a tenth of the runs that their whole grid takes.

    python benchmarks/option_search.py --train RECORDING... --test RECORDING...

The grid and each search run on the training recordings with the same number of repeats. The best of a grid is lucky,
so its options and those that each search chose then run again with fresh seeds, on both sets of recordings.
"""

import json
import math
from pathlib import Path
from typing import Any

from harness import Json, Tunelab, parser

GRIDS: dict[str, dict[str, list[Any]]] = {
    "genetic": {
        "population": [3, 5, 10, 20, 40],
        "tournament": [1, 2, 5, 10],
        "crossover": [0.0, 0.3, 0.6, 0.9],
        "mutations": [0.125, 0.25, 0.5, 1.0, 2.0],
    },
    "annealing": {
        "starts": [1, 3, 6, 12, 24],
        "start_temperature": [0.03, 0.1, 0.3, 1.0, 3.0],
        "end_temperature": [0.005, 0.05, 0.5, 5.0],
        "steps": [20, 50, 150, 500],
    },
}
EVALUATIONS, REPEATS, FRESH_REPEATS, SEARCHES = 100, 20, 200, 5


def inline(table: Json) -> str:
    return "{ " + ", ".join(f"{name} = {json.dumps(value)}" for name, value in table.items()) + " }"


def head(seed: int, repeats: int) -> str:
    return f"seed = {seed}\nrepeats = {repeats}\nbudget.evaluations = {EVALUATIONS}\n"


def problems(recordings: list[Path], tag: str) -> str:
    return f"[[problem]]\nreplay = {json.dumps([str(path.resolve()) for path in recordings])}\ntags = '{tag}'\n"


def ranking(tunelab: Tunelab, name: str, experiment: str) -> dict[str, Json]:
    """Runs an experiment, and returns each label's line of the ranking, best first."""
    folder = tunelab.compare(name, experiment)
    printed = json.loads(tunelab.text("run", folder / "experiment.toml", "--out", folder, "--json"))
    return {line["label"]: line for line in printed["ranking"]}


def describe(line: Json) -> str:
    low, high = line["auc_interval"]
    return f"{line['auc']:.4f} [{low:.4f}, {high:.4f}]"


def measure(tunelab: Tunelab, strategy: str, train: list[Path], test: list[Path]) -> None:
    grid, use = GRIDS[strategy], f"[[strategy]]\nuse = '{strategy}'\n"
    size = math.prod(map(len, grid.values()))
    sweep = f"{use}seed_group = 'grid'\nsweep = {inline(grid)}"
    arms = list(ranking(tunelab, f"options-{strategy}", head(0, REPEATS) + problems(train, "train") + sweep).values())
    print(f"{strategy}: the best of {size} arms has {describe(arms[0])} in the grid")

    contenders = {"defaults": {}, "the grid's best": arms[0]["options"]}
    tune = f"{use}[strategy.tune]\ncandidates = {size // 10}\nrepeats = {REPEATS}\nvalues = {inline(grid)}"
    for seed in range(1, SEARCHES + 1):
        experiment = head(seed, 1) + problems(train, "train") + problems(test, "test") + tune
        chosen = ranking(tunelab, f"options-{strategy}-{seed}", experiment)[strategy]["options"]
        contenders[f"search {seed}"] = chosen
        place, twin = next((place, arm) for place, arm in enumerate(arms, 1) if arm["options"] == chosen)
        is_within = twin["auc"] >= arms[0]["auc_interval"][0]
        print(f"  search {seed} chose place {place}, with {twin['auc']:.4f} in the grid; within: {is_within}")

    fresh = "".join(
        f"{use}label = {json.dumps(label)}\nseed_group = 'fresh'\noptions = {inline(options)}\n"
        for label, options in contenders.items()
    )
    for tag, recordings in [("train", train), ("test", test)]:
        experiment = head(SEARCHES + 1, FRESH_REPEATS) + problems(recordings, tag) + fresh
        lines = ranking(tunelab, f"options-{strategy}-{tag}", experiment)
        for label in contenders:
            print(f"  fresh seeds, {tag}: {describe(lines[label])}  {label}", flush=True)


def main() -> None:
    arguments = parser(__doc__, list(GRIDS))
    for name in ["--train", "--test"]:
        arguments.add_argument(name, type=Path, nargs="+", required=True, metavar="RECORDING")
    options = arguments.parse_args()
    for strategy in options.parts:
        measure(Tunelab(options.tunelab, options.out), strategy, options.train, options.test)


if __name__ == "__main__":
    main()
