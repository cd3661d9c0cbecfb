import csv
import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import tunelab
from tunelab import Request, Space, Tuner

SPACE = Space({"x": range(30)}, constraints=["x != 3"])

DOUBTER = """
import tunelab

class Doubter:
    def __init__(self, setup, launches=tunelab.Option(2, low=1)):
        assert setup.device["name"] and setup.priors[0].name == "min-plus-h100" and setup.priors[0].device["name"]
        self.launches, self.means = launches, {}

    def ask(self, context):
        if self.means and context.random() < 0.5:
            return tunelab.Request(self.recommend(), launches=self.launches)
        return context.sample_new()

    def tell(self, observation):
        print("noise that must not reach the channel")
        self.means[tuple(observation.configuration.items())] = observation.mean_loss

    def recommend(self):
        return dict(min(self.means, key=self.means.get))
"""


class Asker:
    def __init__(self, setup):
        assert (setup.name, setup.constraints, setup.sizes) == ("tuning", ["x != 3"], [{"N": 8}])
        one = {"x": 7}
        self.requests = [Request(one, compile_only=True), Request(one, size=setup.sizes[0]), Request(one, launches=3)]
        self.requests += [Request(one, launches=1), {"x": 0}]
        Asker.told = []

    def ask(self, context):
        return self.requests.pop(0) if self.requests else None

    def tell(self, observation):
        Asker.told.append((observation.size, observation.samples, observation.mean_loss, observation.metrics))

    def recommend(self):
        return {"x": 7}


@pytest.mark.parametrize("out", [None, "out"])
def test_a_tuner_hands_requests_on_and_its_best_is_the_recommendation(out):
    tuner = Tuner(SPACE, Asker, cheaper=[{"N": 8}], out=out)
    asked = []
    for trial in tuner:
        copy = pickle.loads(pickle.dumps(trial))
        asked.append((copy.compile_only, copy.size, copy.launches))
        if trial.compile_only:
            tuner.tell(trial, registers=40)
        else:
            tuner.tell(trial, time={3: [5.0, 5.0, 5.0], 1: 9.0}.get(trial.launches, 1.0))
    assert asked == [
        (True, None, None),
        (False, {"N": 8}, None),
        (False, None, 3),
        (False, None, 1),
        (False, None, None),
    ]
    assert Asker.told[0] == (None, [], None, {"registers": 40})
    assert [told[:3] for told in Asker.told[1:4]] == [({"N": 8}, [], 1.0), (None, [5.0] * 3, 5.0), (None, [], 6.0)]
    assert (tuner.best.configuration, tuner.best.objective, tuner.evaluations) == ({"x": 7}, 6.0, 2)
    if out:
        assert list(tunelab.load(out).evaluations["launches"]) == [0, 1, 3, 1, 1]


def test_a_size_that_is_not_offered_is_named_with_those_that_are():
    class Wishful:
        def ask(self, context):
            return Request(context.sample_new(), size={"N": 9})

        def tell(self, observation):
            pass

    with pytest.raises(tunelab.StrategyError, match=r"size \(N=9\).*offers.*\(N=8\)"):
        Tuner(SPACE, Wishful, cheaper=[{"N": 8}]).ask()


def test_the_conformance_suite_catches_a_recommendation_outside_the_space():
    class Dreamer:
        def ask(self, context):
            return context.sample_new()

        def tell(self, observation):
            pass

        def recommend(self):
            return {"no": 1}

    with pytest.raises(AssertionError):
        tunelab.check_strategy(Dreamer)


def test_a_class_runs_beside_a_crate_in_the_crates_own_program_as_it_does_here(root, recording, command):
    program = root / "target" / "debug" / "two-strategies"
    Path("doubter.py").write_text(DOUBTER)
    prior = root / "experiments" / "recordings" / "hard" / "min-plus-h100.json.gz"
    experiment = "noise = 0.1\nmachine = { compilers = 3 }\nbudget.launches = 90\nrepeats = 2\n"
    experiment += f"[[problem]]\nreplay = '{recording}'\nprior = '{prior}'\n"
    experiment += "[[strategy]]\nuse = 'doubter.py:Doubter'\noptions.launches = 3\n"
    Path("here.toml").write_text(experiment)
    Path("there.toml").write_text(experiment + "[[strategy]]\nuse = 'hill-climb'\n")
    command("run", "here.toml", "--out", "here")
    environment = os.environ | {"TUNELAB_PYTHON": sys.executable}
    subprocess.run([program, "run", "there.toml", "--out", "there"], env=environment, check=True)
    here, there = (list(csv.DictReader(io.StringIO(command("export", out).stdout))) for out in ["here", "there"])
    assert there[: len(here)] == here and there[-1]["strategy"] == "hill-climb"
    assert "3" in {row["launches"] for row in here}
