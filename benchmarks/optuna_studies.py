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
from sklearn import datasets, kernel_ridge, linear_model, metrics, model_selection, neighbors

import tunelab

DIABETES = datasets.load_diabetes(return_X_y=True)
DIGITS = model_selection.train_test_split(*datasets.load_digits(return_X_y=True), train_size=300, random_state=0)


def reals(trial: Trial, count: int, low: float, high: float) -> Any:
    return numpy.array([trial.suggest_float(f"x{number}", low, high) for number in range(count)])


def branin(trial: Trial) -> float:
    x, y = trial.suggest_float("x", -5, 10), trial.suggest_float("y", 0, 15)
    valley = y - 5.1 * x**2 / (4 * math.pi**2) + 5 * x / math.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10


def griewank(trial: Trial) -> float:
    x = reals(trial, 12, -200, 600)
    return float(1 + (x**2).sum() / 4000 - numpy.cos(x / numpy.sqrt(numpy.arange(1, 13))).prod())


def michalewicz(trial: Trial) -> float:
    x = reals(trial, 5, 0, math.pi)
    return -float((numpy.sin(x) * numpy.sin(numpy.arange(1, 6) * x**2 / math.pi) ** 20).sum())


def decay(trial: Trial) -> float:
    """Fits two exponentials, whose parameters span decades."""
    a, b, fast, slow = (trial.suggest_float(name, 1e-3, 1e2, log=True) for name in ["a", "b", "fast", "slow"])
    at = numpy.linspace(0, 20, 60)
    fitted, truth = a * numpy.exp(-fast * at) + b * numpy.exp(-slow * at), 4 * numpy.exp(-2 * at) + numpy.exp(-at / 9)
    return float(((fitted - truth) ** 2).mean())


def spring(trial: Trial) -> float:
    """The weight of a spring, few of whose designs are feasible."""
    wire, coil = trial.suggest_float("wire", 0.05, 0.5), trial.suggest_float("coil", 0.25, 1.3)
    turns = trial.suggest_int("turns", 2, 15)
    trial.set_constraint("deflection", 1 - coil**3 * turns / (71785 * wire**4))
    trial.set_constraint("surge", 1 - 140.45 * wire / (coil**2 * turns))
    trial.set_constraint("stress", 2.55 * coil / (5108 * wire**3 * 1.6) - 1)
    return (turns + 2) * coil * wire**2


def budget(trial: Trial) -> float:
    """Shares 120 machines among six services."""
    machines = numpy.array([trial.suggest_int(f"service{number}", 1, 60) for number in range(6)])
    trial.set_constraint("machines", float(machines.sum() - 120))
    return float((numpy.array([900, 40, 300, 10, 120, 2000]) / machines).sum())


def colouring(trial: Trial) -> float:
    edges = numpy.random.default_rng(3).integers(0, 18, (50, 2))
    colours = [trial.suggest_categorical(f"node{number}", ["red", "green", "blue"]) for number in range(18)]
    return sum(colours[one] == colours[other] for one, other in edges)


def regressor(trial: Trial) -> float:
    kind = trial.suggest_categorical("kind", ["neighbours", "lasso", "kernel"])
    model: Any
    if kind == "neighbours":
        weights = trial.suggest_categorical("weights", ["uniform", "distance"])
        model = neighbors.KNeighborsRegressor(trial.suggest_int("k", 1, 150), weights=weights)
    elif kind == "lasso":
        model = linear_model.Lasso(trial.suggest_float("penalty", 1e-4, 100, log=True))
    else:
        alpha, gamma = (trial.suggest_float(name, 1e-5, 1e3, log=True) for name in ["alpha", "gamma"])
        model = kernel_ridge.KernelRidge(alpha=alpha, gamma=gamma, kernel="rbf")
    return float(1 - model_selection.cross_val_score(model, *DIABETES, cv=3).mean())


def descent(trial: Trial) -> float:
    """It reports after each epoch, and is pruned."""
    x, x_held, y, y_held = DIGITS
    model = linear_model.SGDClassifier(
        loss="log_loss",
        learning_rate=trial.suggest_categorical("schedule", ["constant", "invscaling"]),
        eta0=trial.suggest_float("rate", 1e-5, 10, log=True),
        alpha=trial.suggest_float("alpha", 1e-7, 1, log=True),
        random_state=0,
    )
    for epoch in range(4):
        model.partial_fit(x / 16, y, classes=range(10))
        trial.report(loss := float(metrics.log_loss(y_held, model.predict_proba(x_held / 16))), epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    return loss


def pipeline(trial: Trial) -> float:
    """A made-up server: one range depends on another, and too much memory fails."""
    workers = trial.suggest_int("workers", 1, 64)
    readers, batch = trial.suggest_int("readers", 1, workers), trial.suggest_int("batch", 1, 4096, log=True)
    if workers * batch > 12_000:
        raise MemoryError
    rate = min(readers * 900, (workers - readers + 0.1) * 400 * batch / (batch + 50))
    return -rate / (1 + (workers / 48) ** 4)


def noisy(trial: Trial) -> float:
    """It is judged by the true value of the trial that seems best."""
    x = reals(trial, 5, 0, 1)
    trial.set_user_attr("truth", truth := float(abs(x - [0.2, 0.9, 0.55, 0.35, 0.7]).sum()))
    return truth + numpy.random.default_rng(abs(hash(truth))).normal(0, 0.1)


def two_objectives(trial: Trial) -> tuple[float, float]:
    """Fonseca and Fleming's."""
    x = reals(trial, 3, -3, 3)
    return 1 - math.exp(-((x - 3**-0.5) ** 2).sum()), 1 - math.exp(-((x + 3**-0.5) ** 2).sum())


STUDIES: list[tuple[Callable[[Trial], Any], int]] = [
    (branin, 50),
    (griewank, 200),
    (michalewicz, 150),
    (decay, 120),
    (spring, 150),
    (budget, 120),
    (colouring, 120),
    (regressor, 40),
    (descent, 30),
    (pipeline, 80),
    (noisy, 100),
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
        return -float(moocore.hypervolume([trial.values for trial in best], ref=[1, 1]))
    return float(best[0].user_attrs.get("truth", best[0].values[0])) if best else math.inf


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
        shared: dict[str, Any] = {
            "storage": optuna.storages.InMemoryStorage(),
            "study_name": "timed",
            "load_if_exists": True,
        }
        studies = [optuna.create_study(sampler=SAMPLERS[name](seed=seed), **shared) for seed in range(workers)]
        started = time.process_time()
        for _ in range(trials // workers):
            asked = [study.ask() for study in studies]
            for study, trial, value in zip(studies, asked, list(map(michalewicz, asked)), strict=True):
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
