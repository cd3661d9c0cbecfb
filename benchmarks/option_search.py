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
SEARCHER = "bayesian"
SEARCHES = 5
EVALUATIONS = 100
REPEATS = 20
FRESH_REPEATS = 200


def inline(table: Json) -> str:
    return "{ " + ", ".join(f"{name} = {json.dumps(value)}" for name, value in table.items()) + " }"


def head(seed: int, repeats: int) -> str:
    return f"seed = {seed}\nrepeats = {repeats}\nbudget.evaluations = {EVALUATIONS}\n"


def problems(recordings: list[Path], tag: str) -> str:
    return f"[[problem]]\nreplay = {json.dumps([str(path.resolve()) for path in recordings])}\ntags = '{tag}'\n"


def ranking_in(tunelab: Tunelab, folder: Path) -> dict[str, Json]:
    """Each label's line of the ranking, best first."""
    printed = json.loads(tunelab.text("report", folder, "--tables-only", "--json"))
    return {line["label"]: line for line in printed["ranking"]}


def describe(line: Json) -> str:
    low, high = line["auc_interval"]
    return f"{line['auc']:.4f} [{low:.4f}, {high:.4f}]"


def grid_size(strategy: str) -> int:
    return math.prod(map(len, GRIDS[strategy].values()))


def run_grid(tunelab: Tunelab, strategy: str, train: str) -> list[Json]:
    """Every arm, best first."""
    sweep = f"[[strategy]]\nuse = '{strategy}'\nseed_group = 'grid'\nsweep = {inline(GRIDS[strategy])}"
    folder = tunelab.compare(f"options-{strategy}", head(0, REPEATS) + train + sweep)
    return list(ranking_in(tunelab, folder).values())


def run_search(tunelab: Tunelab, strategy: str, seed: int, both: str) -> Json:
    """The chosen candidate, with its score in the search."""
    tune = {"with": SEARCHER, "candidates": grid_size(strategy) // 10, "repeats": REPEATS}
    keys = "".join(f"tune.{key} = {json.dumps(value)}\n" for key, value in tune.items())
    table = f"[[strategy]]\nuse = '{strategy}'\n{keys}tune.values = {inline(GRIDS[strategy])}"
    folder = tunelab.compare(f"options-{strategy}-{seed}", head(seed, 1) + both + table)
    chosen = ranking_in(tunelab, folder)[strategy]["options"]
    candidates = ranking_in(tunelab, folder / "searches" / strategy).values()
    return next(candidate for candidate in candidates if candidate["options"] == chosen)


def measure(tunelab: Tunelab, strategy: str, train: str, test: str) -> None:
    arms = run_grid(tunelab, strategy, train)
    least = arms[0]["auc_interval"][0]
    within = sum(arm["auc"] >= least for arm in arms)
    print(f"{strategy}: the grid's best has {describe(arms[0])}; {within} of {len(arms)} arms are within that")

    contenders = {"defaults": {}, "the grid's best": arms[0]["options"]}
    for seed in range(1, SEARCHES + 1):
        chosen = run_search(tunelab, strategy, seed, train + test)
        contenders[f"search {seed}"] = chosen["options"]
        place, twin = next((place, arm) for place, arm in enumerate(arms, 1) if arm["options"] == chosen["options"])
        print(f"  search {seed}: {chosen['auc']:.4f} on its own seeds, {twin['auc']:.4f} on the grid's (place {place})")

    fresh = "".join(
        f"[[strategy]]\nuse = '{strategy}'\nlabel = {json.dumps(label)}\n"
        f"seed_group = 'fresh'\noptions = {inline(options)}\n"
        for label, options in contenders.items()
    )
    for tag, tables in [("train", train), ("test", test)]:
        folder = tunelab.compare(f"options-{strategy}-{tag}", head(SEARCHES + 1, FRESH_REPEATS) + tables + fresh)
        lines = ranking_in(tunelab, folder)
        for label in contenders:
            print(f"  fresh seeds, {tag}: {describe(lines[label])}  {label}", flush=True)


def main() -> None:
    arguments = parser(__doc__, list(GRIDS))
    for name in ["--train", "--test"]:
        arguments.add_argument(name, type=Path, nargs="+", required=True, metavar="RECORDING")
    options = arguments.parse_args()
    train = problems(options.train, "train")
    test = problems(options.test, "test")
    for strategy in options.parts:
        measure(Tunelab(options.tunelab, options.out), strategy, train, test)


if __name__ == "__main__":
    main()
