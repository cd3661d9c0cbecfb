import copy
import gc
import pickle

import pytest
from test_kernels import tune

import tunelab

KINDS = {
    "tile": {"from": 1, "to": 8, "log": True},
    "order": {"permutation": ["i", "j", "k"]},
    "local": range(2),
    "pad": {"values": [0, 1], "when": "local"},
}


def copied(item):
    return pickle.loads(pickle.dumps(item))


@pytest.mark.parametrize("duplicate", [copied, copy.deepcopy])
@pytest.mark.parametrize(
    "space",
    [
        tunelab.Space(KINDS, [lambda tile, N: N % tile == 0, "order[0] != 'k'"], {"N": 12}),
        tunelab.Space({"a": iter([3, 1]), "b": {"values": iter("xy")}}),
        tunelab.Space.of([{"a": 3, "b": None}, {"a": 1, "b": "x"}]),
    ],
)
def test_a_space(space, duplicate):
    other = duplicate(space)
    assert (list(other), other.parameters, other.rules) == (list(space), space.parameters, space.rules)
    assert other.sample(5) == space.sample(5)


def test_a_prior(recording):
    prior = tunelab.Prior.load(recording)
    assert copied(prior).losses == prior.losses and list(copied(prior.space)) == list(prior.space)


def test_a_tuner_takes_a_copy_of_its_own_trial_once():
    tuner, other = (tunelab.Tuner(tunelab.Space(KINDS)) for _ in range(2))
    trial, _ = tuner.ask(), other.ask()
    assert copied(trial).configuration == trial.configuration
    with pytest.raises(ValueError, match="not pending"):
        other.tell(copied(trial), time=1)
    tuner.tell(copied(trial), time=1)
    assert tuner.pending == [] and copied(tuner.best).configuration == trial.configuration
    with pytest.raises(ValueError, match="not pending"):
        tuner.tell(trial, time=1)


@pytest.mark.parametrize("out", [None, "out"])
def test_a_kernels_result_outlives_its_temporary_folder(out):
    result = tune(evaluations=2, out=out, parameters={"BS": [8, 32], "WPT": [1]})
    rows, folder, pickled = result.results.evaluations, result.results.folder, pickle.dumps(result)
    del result
    gc.collect()
    assert folder.exists() == (out is not None)
    assert pickle.loads(pickled).results.evaluations.equals(rows)
