import multiprocessing
import pickle

import numpy
import optuna
import pytest
from optuna.testing import pytest_samplers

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
class TestOptunasOwn(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return tunelab.optuna.Sampler


def studied(function, trials, seed=0, sampler=None, **keywords):
    study = optuna.create_study(sampler=sampler or tunelab.optuna.Sampler(seed=seed), **keywords)
    study.optimize(function, n_trials=trials)
    return study


def bowl(trial, names, centre=5, high=20):
    return sum((trial.suggest_int(name, 0, high) - centre) ** 2 for name in names)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("has_function", [False, True])
def test_constraints_are_respected(has_function):
    def volume(trial):
        sides = [trial.suggest_int(name, 1, 40) for name in "abc"]
        if not has_function:
            trial.set_constraint("girth", sum(sides) - 30)
        return numpy.prod(sides)

    function = (lambda trial: [sum(trial.params.values()) - 30]) if has_function else None
    sampler = tunelab.optuna.Sampler(seed=0, constraints_func=function)
    assert 900 <= studied(volume, 80, sampler=sampler, direction="maximize").best_value <= 1000


def branches(trial):
    kind = trial.suggest_categorical("kind", ["tree", "net", "line"])
    if kind == "net" and trial.suggest_categorical("deep", [False, True]):
        return bowl(trial, "abc")
    return 10 + (bowl(trial, "de") if kind == "tree" else 0)


def layers(trial):
    count = trial.suggest_int("count", 1, 4)
    return bowl(trial, "abcd"[:count]) + 15 * abs(count - 3)


def no_simple_condition(trial):
    is_inside = trial.suggest_int("x", 0, 3) == trial.suggest_int("y", 0, 3)
    return bowl(trial, "abc") if is_inside else 300


def ranges_that_move(trial):
    first = trial.suggest_int("first", 1, 200)
    return abs(first - 150) + abs(trial.suggest_int("second", 0, first) - 120)


def pruned_halfway(trial):
    if trial.suggest_int("a", 0, 20) > 12:
        raise optuna.TrialPruned
    return bowl(trial, "abcd")


@pytest.mark.parametrize("function", [branches, layers, no_simple_condition, ranges_that_move, pruned_halfway])
def test_parameters_that_only_some_trials_have_are_searched(function):
    assert numpy.median([studied(function, 150, seed).best_value for seed in range(5)]) <= 1


@pytest.mark.parametrize("pruner", [optuna.pruners.MedianPruner, optuna.pruners.HyperbandPruner])
def test_a_pruner_does_not_blind_it(pruner):
    def trained(trial):
        value = bowl(trial, "abcd")
        for step in range(9):
            trial.report(value + 9 - step, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    assert studied(trained, 100, pruner=pruner(), study_name="bracketed").best_value <= 2


def test_every_value_can_be_reached():
    assert studied(lambda trial: abs(trial.suggest_int("x", 1, 5000) - 1237), 100).best_value == 0

    def needle(trial):
        return abs(trial.suggest_float("x", 0, 1) - 0.5) + abs(trial.suggest_int("y", 0, 10**12) / 10**12 - 0.5)

    trials = studied(needle, 150).trials[1:]
    assert any(trial.params["y"] % 10**8 for trial in trials)
    assert any(abs(round(trial.params["x"], 4) - trial.params["x"]) > 1e-9 for trial in trials)


def test_a_resolution_limits_a_range():
    sampler = tunelab.optuna.Sampler(seed=0, resolution=5)
    trials = studied(lambda trial: trial.suggest_float("x", 0, 4), 5, sampler=sampler).trials
    assert {trial.params["x"] for trial in trials[1:]} < {0, 1, 2, 3, 4}


def test_one_sampler_serves_a_new_study_of_the_same_name():
    sampler = tunelab.optuna.Sampler(seed=0)
    for centre in (15, 85):
        function = lambda trial, centre=centre: bowl(trial, "abc", centre, 100)  # noqa: E731
        assert studied(function, 60, sampler=sampler, study_name="cell").best_value < 100


def test_workers_know_of_each_others_trials_and_keep_their_searches():
    starts = []

    class Counted:
        def __init__(self, setup):
            starts.append(setup)
            self.space = setup.space

        def ask(self, context):
            return next(each for each in self.space if context.is_new(each))

        def tell(self, observation):
            pass

    storage = optuna.storages.InMemoryStorage()
    keywords = {"storage": storage, "study_name": "shared", "load_if_exists": True}
    workers = [optuna.create_study(sampler=tunelab.optuna.Sampler(Counted, seed=seed), **keywords) for seed in range(4)]
    running = []
    for worker in workers * 20:
        trial = worker.ask()
        running.append((worker, trial, bowl(trial, "abc")))
        if len(running) == 4:
            owner, *result = running.pop(0)
            owner.tell(*result)
    assert len({tuple(trial.params.values()) for trial in workers[0].trials}) == 80 and len(starts) == 4


def test_a_strategys_exception_is_raised():
    class Broken:
        def __init__(self, setup):
            pass

        def ask(self, context):
            raise KeyError("lost")

        def tell(self, observation):
            pass

    with pytest.raises(tunelab.StrategyError, match="lost"):
        studied(layers, 5, sampler=tunelab.optuna.Sampler(Broken))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_study_goes_on_in_a_fork():
    study = studied(layers, 10)
    fork = multiprocessing.get_context("fork").Process(target=study.optimize, args=(layers, 10), daemon=True)
    fork.start()
    fork.join(120)
    assert fork.exitcode == 0


def test_a_range_that_is_narrowed_is_searched_as_it_is_now():
    def within(low, high):
        return lambda trial: sum((trial.suggest_float(name, low, high) - 1) ** 2 for name in "xyz")

    study = studied(within(-100, 100), 20)
    study.optimize(within(0, 3), 60)
    assert len({trial.value for trial in study.trials[20:]}) > 55 and study.best_value < 0.05


@pytest.mark.parametrize(
    "earlier",
    [
        optuna.distributions.CategoricalDistribution([2, 40, "big"]),
        optuna.distributions.FloatDistribution(30, 50, log=True),
    ],
)
@pytest.mark.parametrize("is_choice", [False, True])
def test_an_added_trial_can_have_other_distributions(earlier, is_choice):
    def function(trial):
        x = trial.suggest_categorical("x", [1, 2, 3]) if is_choice else trial.suggest_int("x", 1, 3)
        return x + bowl(trial, "ab")

    study = studied(function, 0)
    study.add_trial(optuna.trial.create_trial(params={"x": 40}, distributions={"x": earlier}, value=99))
    study.optimize(function, 50)
    assert study.best_value == 1
