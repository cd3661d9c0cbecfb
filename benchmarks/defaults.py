"""Chooses strategies' defaults by leaving one kernel out, and scores each choice on the kernel that it never saw.

    python benchmarks/defaults.py [--parts STRATEGY...]

Every setting of a grid runs on all outside recordings, with the same seeds and with 1 and 16 evaluations in flight. For
each kernel, the setting with the best mean over the other kernels is then run on that kernel's recordings, with fresh
seeds and one evaluation at a time.
"""

import itertools
import json
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from harness import Json, Tunelab, parser
from recordings import HUB, WIDE, WIDE_EVALUATIONS, Suite, stem, suites

CHOOSING_SEED = 7310
CHOOSING_REPEATS = 6
IN_FLIGHT = [1, 16]
SCORING_SEED = 7311
SCORING_REPEATS = 30


def grid(**values: list[object]) -> list[Json]:
    return [dict(zip(values, chosen, strict=True)) for chosen in itertools.product(*values.values())]


ROUNDNESS: list[Json] = [{"powers_of_two": False}, {"round_probes": False}, {"round_probes": True}]
SHARING: list[Json] = [{"shared_effects": False}, {"caution": 0.0}, {"caution": 0.25}]
# A patience of 0 is no choice, since `auto` must be able to leave a stall. docs/strategies.md says what that costs.
MOVES = grid(patience=[10, 20], reach=[0, 32])
GRIDS = {
    "auto": [roundness | sharing | moves for roundness in ROUNDNESS for sharing in SHARING for moves in MOVES],
    "forest": grid(trees=[5, 10], candidates=[16, 128], random_share=[0.0, 0.1]),
    "tpe": grid(good_share=[0.1, 0.25], bandwidth=[0.08, 0.15, 0.3]),
}


def kernel(problem: str) -> str:
    """The hub has each kernel on several devices, which are left out together."""
    return problem.split("-")[0] if problem in map(stem, HUB) else problem


def entry(strategy: str, label: object, setting: Json) -> str:
    options = "".join(f"options.{name} = {json.dumps(value)}\n" for name, value in setting.items())
    return f'[[strategy]]\nuse = "{strategy}"\nlabel = "{label}"\nseed_group = "all"\n{options}'


def grid_scores(tunelab: Tunelab, strategy: str, recordings: list[Path]) -> list[dict[str, float]]:
    """For each setting, its AUC on each kernel."""
    entries = "".join(entry(strategy, number, setting) for number, setting in enumerate(GRIDS[strategy]))
    suite = Suite("all", recordings, WIDE_EVALUATIONS)
    areas: list[dict[str, list[float]]] = [defaultdict(list) for _ in GRIDS[strategy]]
    for in_flight in IN_FLIGHT:
        folder = f"{strategy}-grid-{in_flight}"
        tunelab.compare(folder, suite.experiment(CHOOSING_SEED, CHOOSING_REPEATS, entries, in_flight))
        for line in tunelab.table(folder, "scores"):
            areas[int(line["Strategy"])][kernel(stem(Path(line["Problem"])))].append(float(line["AUC"]))
    return [{name: mean(own) for name, own in setting.items()} for setting in areas]


def choose(scores: list[dict[str, float]], left_out: str | None) -> int:
    """The number of the setting that is best on the other kernels."""
    means = [mean(area for name, area in setting.items() if name != left_out) for setting in scores]
    return means.index(max(means))


def fresh_score(tunelab: Tunelab, strategy: str, setting: Json, suite: Suite) -> float:
    name = f"{strategy}-left-out"
    tunelab.compare(name, suite.experiment(SCORING_SEED, SCORING_REPEATS, entry(strategy, strategy, setting)))
    return float(tunelab.table(name, "scores")[0]["AUC"])


def print_effects(settings: list[Json], scores: list[dict[str, float]]) -> None:
    """The mean score of the settings that have each value."""
    by_value = defaultdict(list)
    for setting, own in zip(settings, scores, strict=True):
        for name, value in setting.items():
            by_value[name, value].append(mean(own.values()))
    for (name, value), means in sorted(by_value.items()):
        print(f"  {name} = {value}: {mean(means):.4f}")


def leave_out(tunelab: Tunelab, strategy: str, sets: list[Suite]) -> None:
    settings = GRIDS[strategy]
    scores = grid_scores(tunelab, strategy, [path for suite in sets for path in suite.recordings])
    print(f"\n{strategy}: all kernels choose {settings[choose(scores, None)]}")
    print_effects(settings, scores)
    for number, folds in Counter(choose(scores, name) for name in scores[0]).most_common():
        print(f"  {folds} of {len(scores[0])} folds choose {settings[number]}", flush=True)
    for suite in sets:
        areas = []
        for recording in suite.recordings:
            setting = settings[choose(scores, kernel(stem(recording)))]
            areas.append(fresh_score(tunelab, strategy, setting, replace(suite, recordings=[recording])))
        print(f"  left out, {suite.name}: {mean(areas):.4f}  ", *(f"{area:.3f}" for area in areas), flush=True)


def main() -> None:
    options = parser(__doc__, list(GRIDS)).parse_args()
    if not (HUB and WIDE):
        print("skipped: the outside recordings are missing")
        return
    sets = suites(options.out)
    for strategy in options.parts:
        leave_out(Tunelab(options.tunelab, options.out), strategy, sets)


if __name__ == "__main__":
    main()
