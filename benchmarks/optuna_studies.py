"""Runs twelve kinds of study with tunelab's sampler, TPE and random search, and times the samplers.

A cell is the median over the seeds of the best feasible value, or for two objectives of the negated hypervolume.
`share` is the chance that a run of tunelab's beats one of the peer's.
"""

import argparse
import math
import time
import warnings
from collections.abc import Callable
from typing import Any

import moocore
import numpy
import optuna
from optuna import Trial
from sklearn import datasets, ensemble, model_selection, svm, tree

import tunelab

WINE = datasets.load_wine(return_X_y=True)
DIABETES = datasets.load_diabetes(return_X_y=True)


def reals(trial: Trial, count: int, low: float, high: float) -> Any:
    return numpy.array([trial.suggest_float(f"x{number}", low, high) for number in range(count)])


def rosenbrock(trial: Trial) -> float:
    x = reals(trial, 4, -3, 6)
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def ackley(trial: Trial) -> float:
    x = reals(trial, 8, -10, 30)
    return float(
        20 + math.e - 20 * math.exp(-0.2 * math.sqrt((x**2).mean())) - numpy.exp(numpy.cos(math.tau * x).mean())
    )


def styblinski_tang(trial: Trial) -> float:
    x = reals(trial, 6, -5, 5)
    return float((x**4 - 16 * x**2 + 5 * x).sum() / 2)


def few_of_many(trial: Trial) -> float:
    x = reals(trial, 25, 0, 1)
    return float((x[3] - 0.15) ** 2 + 4 * (x[11] - x[20] - 0.4) ** 2 + abs(x[20] - 0.3))


def knapsack(trial: Trial) -> float:
    weights, values = numpy.random.default_rng(0).integers(5, 50, (2, 24))
    taken = numpy.array([trial.suggest_categorical(f"item{number}", [False, True]) for number in range(24)])
    trial.set_constraint("weight", float(weights @ taken - weights.sum() // 3))
    return -float(values @ taken)


def vessel(trial: Trial) -> float:
    """The cost of a pressure vessel, whose walls come in steps."""
    shell, head = (trial.suggest_float(name, 0.0625, 3, step=0.0625) for name in ["shell", "head"])
    radius, length = trial.suggest_float("radius", 10, 100), trial.suggest_float("length", 10, 200)
    trial.set_constraint("shell", 0.0193 * radius - shell)
    trial.set_constraint("head", 0.00954 * radius - head)
    trial.set_constraint("volume", 1 - math.pi * radius**2 * (length + 4 * radius / 3) / 1_296_000)
    return 0.6224 * shell * radius * length + 1.7781 * head * radius**2 + shell**2 * (3.1661 * length + 19.84 * radius)


def gear_train(trial: Trial) -> float:
    a, b, c, d = (trial.suggest_int(name, 12, 60) for name in "abcd")
    return abs(1 / 6.931 - a * b / (c * d))


def classifier(trial: Trial) -> float:
    model: Any
    if trial.suggest_categorical("model", ["tree", "svm"]) == "tree":
        depth, leaf = trial.suggest_int("depth", 1, 12), trial.suggest_int("leaf", 1, 40, log=True)
        model = tree.DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=0)
    else:
        strength, gamma = trial.suggest_float("C", 1e-3, 1e5, log=True), trial.suggest_float("gamma", 1e-9, 1, log=True)
        model = svm.SVC(C=strength, gamma=gamma)
    return float(1 - model_selection.cross_val_score(model, *WINE, cv=3).mean())


def boosting(trial: Trial) -> float:
    """It reports as it grows, and is pruned."""
    x, x_held, y, y_held = model_selection.train_test_split(*DIABETES, random_state=1)
    model = ensemble.GradientBoostingRegressor(
        learning_rate=trial.suggest_float("rate", 1e-3, 1, log=True),
        max_depth=trial.suggest_int("depth", 1, 6),
        min_samples_leaf=trial.suggest_int("leaf", 1, 100),
        subsample=trial.suggest_float("subsample", 0.2, 1),
        warm_start=True,
        random_state=0,
    )
    for step in range(1, 4):
        error = 1 - float(model.set_params(n_estimators=8 * step).fit(x, y).score(x_held, y_held))
        trial.report(error, step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return error


def tiles(trial: Trial) -> float:
    """A made-up kernel, whose large tiles fail."""
    rows, columns = trial.suggest_int("rows", 1, 300), trial.suggest_int("columns", 8, 512, step=8)
    stages, order = (
        trial.suggest_int("stages", 1, 5),
        trial.suggest_categorical("order", ["rows", "columns", "swizzled"]),
    )
    if (rows + columns) * stages > 900:
        raise MemoryError
    padding = math.ceil(1000 / rows) * rows * math.ceil(3000 / columns) * columns / 3e6
    return padding * (1 + 40 / rows + 60 / columns) * (1 + 0.5 / stages) * {"rows": 1.1, "columns": 1.3}.get(order, 1)


def noisy(trial: Trial) -> float:
    """It is judged by the true value of the trial that seems best."""
    x = reals(trial, 3, -2, 2)
    trial.set_user_attr("truth", truth := float(numpy.log1p(((x - [1.2, -0.7, 0.4]) ** 2 * [1, 5, 20]).sum())))
    return truth + numpy.random.default_rng(abs(hash(truth))).normal(0, 0.3)


def two_objectives(trial: Trial) -> tuple[float, float]:
    x = reals(trial, 5, 0, 1)
    distance = 1 + 9 * abs(x[1:] - 0.3).mean()
    return x[0], distance * (1 - math.sqrt(x[0] / distance))


STUDIES: list[tuple[Callable[[Trial], Any], int]] = [
    (rosenbrock, 150),
    (ackley, 150),
    (styblinski_tang, 150),
    (few_of_many, 100),
    (knapsack, 150),
    (vessel, 150),
    (gear_train, 100),
    (classifier, 40),
    (boosting, 40),
    (tiles, 80),
    (noisy, 80),
    (two_objectives, 100),
]
SAMPLERS: dict[str, Any] = {
    "tunelab": tunelab.optuna.Sampler,
    "TPE": optuna.samplers.TPESampler,
    "random": optuna.samplers.RandomSampler,
}


def best_of(objective: Callable[[Trial], Any], trials: int, sampler: Any) -> float:
    goals = 2 if objective is two_objectives else 1
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * goals)
    study.optimize(objective, trials, catch=[MemoryError])
    best = study.best_trials
    if goals > 1:
        return -float(moocore.hypervolume([trial.values for trial in best], ref=[1.1, 3]))
    return float(best[0].user_attrs.get("truth", best[0].value)) if best else math.inf


def compare(seeds: int) -> None:
    print("study, trials, tunelab, TPE, random, share against TPE, share against random")
    shares = []
    for objective, trials in STUDIES:
        bests = [[best_of(objective, trials, make(seed=seed)) for seed in range(seeds)] for make in SAMPLERS.values()]
        ours = numpy.array(bests[0])[:, None]
        shares.append([((ours < theirs).mean() + (ours <= theirs).mean()) / 2 for theirs in bests[1:]])
        cells = [f"{numpy.median(each):.4g}" for each in bests] + [f"{share:.2f}" for share in shares[-1]]
        print(objective.__name__, trials, *cells, sep=", ", flush=True)
    print("mean shares:", numpy.mean(shares, axis=0).round(2))


def time_samplers() -> None:
    print("sampler, trials, workers on one storage, CPU seconds")
    for name, trials, workers in [
        (name, *size) for name in ["tunelab", "TPE"] for size in [(300, 1), (3000, 1), (3000, 4)]
    ]:
        shared = {"storage": optuna.storages.InMemoryStorage(), "study_name": "timed", "load_if_exists": True}
        studies = [optuna.create_study(sampler=SAMPLERS[name](seed=seed), **shared) for seed in range(workers)]
        started = time.process_time()
        for _ in range(trials // workers):
            asked = [study.ask() for study in studies]
            for study, trial, value in zip(studies, asked, list(map(styblinski_tang, asked)), strict=True):
                study.tell(trial, value)
        print(name, trials, workers, f"{time.process_time() - started:.1f}", sep=", ", flush=True)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--seeds", type=int, default=20)
    seeds = arguments.parse_args().seeds
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    compare(seeds)
    time_samplers()


if __name__ == "__main__":
    main()
