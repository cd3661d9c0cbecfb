import pickle

import kernel_tuner
import numpy
import optuna
import pytest

import tunelab

optuna.logging.set_verbosity(optuna.logging.ERROR)


def objective(trial):
    rate = trial.suggest_float("learning rate", 1e-6, 1, log=True)
    depth = trial.suggest_int("depth", 0, 1000, step=5)
    kind = trial.suggest_categorical("kind", [None, "b", 3])
    if kind == "b":
        trial.suggest_float("only sometimes", 0, 1)
    if depth > 900:
        raise optuna.TrialPruned
    return (numpy.log10(rate) + 4) ** 2 + ((depth - 300) / 200) ** 2 + (kind is not None)


def best_of(sampler, sign=1, **keywords):
    study = optuna.create_study(sampler=sampler, direction="minimize" if sign > 0 else "maximize")
    study.optimize(lambda trial: sign * objective(trial), n_trials=50, **keywords)
    return sign * study.best_value


@pytest.mark.parametrize("sign", [1, -1])
def test_the_sampler_beats_random_draws_in_either_direction(sign):
    ours = [best_of(tunelab.optuna.Sampler(seed=seed), sign) for seed in range(5)]
    drawn = [best_of(optuna.samplers.RandomSampler(seed), sign) for seed in range(5)]
    assert numpy.median(ours) < numpy.median(drawn) / 2
    assert best_of(tunelab.optuna.Sampler(seed=0), sign) == ours[0]


def test_the_sampler_repeats_nothing_that_a_study_holds():
    def small(trial):
        return trial.suggest_int("a", 0, 5) + trial.suggest_categorical("b", [1, 2, 4])

    study = optuna.create_study(sampler=tunelab.optuna.Sampler(seed=0))
    study.enqueue_trial({"a": 5, "b": 4})
    study.optimize(small, n_trials=8)
    study = pickle.loads(pickle.dumps(study))
    study.optimize(small, n_trials=12)
    assert len({tuple(trial.params.values()) for trial in study.trials[:18]}) == 18


def test_the_sampler_serves_threads():
    assert best_of(tunelab.optuna.Sampler(), n_jobs=3) < 2


def test_the_sampler_finds_a_front():
    def two(trial):
        x, waste = trial.suggest_int("x", 0, 9), trial.suggest_int("waste", 0, 99)
        return 1 + x + waste, 100 + x - waste

    study = optuna.create_study(sampler=tunelab.optuna.Sampler(seed=0), directions=["minimize", "maximize"])
    study.optimize(two, n_trials=40)
    assert {tuple(trial.params.values()) for trial in study.best_trials} == {(x, 0) for x in range(10)}


@pytest.mark.filterwarnings("ignore")
def test_kernel_tuner_replays_with_our_strategy(command, recording):
    command("export", recording, "--format=cache", "--output=cache.json")
    cache = kernel_tuner.util.read_cache("cache.json")
    rows = {tuple(row[name] for name in cache["tune_params_keys"]) for row in cache["cache"].values()}
    times = [row["time"] for row in cache["cache"].values()]

    def found(**objective):
        results, _ = kernel_tuner.tune_kernel(
            cache["kernel_name"],
            f"__kernel void {cache['kernel_name']}() {{}}",
            cache["problem_size"],
            [],
            cache["tune_params"],
            restrictions=[f"({', '.join(cache['tune_params_keys'])}) in {rows}"],
            strategy=tunelab.kernel_tuner.Strategy(),
            strategy_options={"max_fevals": 60},
            cache="cache.json",
            simulation_mode=True,
            quiet=True,
            **objective,
        )
        return [result["time"] for result in results]

    fast, slow = found(), found(objective="time", objective_higher_is_better=True)
    assert len(fast) == len(slow) == 60
    assert numpy.median(fast) < numpy.quantile(times, 0.25) and numpy.median(slow) > numpy.quantile(times, 0.75)
