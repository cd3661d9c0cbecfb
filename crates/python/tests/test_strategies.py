import json
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tunelab
from tunelab import Option, Space, Tuner, blocks

SPACE = Space({"x": range(30), "y": range(30)})

CLIMBER = '''
import tunelab

class Climber:
    """Climbs."""

    def __init__(self, setup, jump=tunelab.Option(0.2, "How often it starts afresh.", low=0, high=1)):
        print("jump", jump, "priors", [len(prior.losses) for prior in setup.priors])

    def ask(self, context):
        return context.sample_new()

    def tell(self, observation):
        pass
'''


class Guess:
    def ask(self, context):
        return context.sample_new()

    def tell(self, observation):
        pass


class Bayesian(tunelab.Strategy):
    name = "bayesian"

    def __init__(self, setup, hope=Option(0.0, low=0)):
        self.search = blocks.BayesianOptimiser(blocks.GaussianProcess(setup.space))
        self.merit = (lambda prediction, _: blocks.confidence_bound(prediction, hope)) if hope else None

    def ask(self, context):
        return self.search.ask(context, self.merit)

    def tell(self, observation):
        self.search.tell(observation)


class Modelled:
    def __init__(self, setup, model="forest"):
        self.model = model
        self.axes, self.history = blocks.Axes(setup.space), blocks.History(setup.space)
        self.process = blocks.GaussianProcess(setup.space, trends=[blocks.Trend("extreme"), blocks.Trend(len)])

    def ask(self, context):
        scored = self.history.scored(50, context)
        model = blocks.Forest(self.axes, scored, context) if self.model == "forest" else self.process
        if model is self.process:
            model.fit(scored)
        return blocks.best_candidate(
            self.axes, self.history, 30, context, lambda at: blocks.confidence_bound(model.predict(at), 1)
        )

    def tell(self, observation):
        self.history.record(observation)


def path_of(strategy, evaluations=25, **keywords):
    tuner = Tuner(SPACE, strategy, evaluations=evaluations, **keywords)
    path = []
    for trial in tuner:
        x, y = trial.configuration.values()
        path.append(1 + (x - 11) ** 2 + (y - 19) ** 2)
        tuner.tell(trial, time=path[-1])
    return path


def experiment(recording, strategy, problem=""):
    head = f'repeats = 2\nbudget.evaluations = 10\n[[problem]]\nreplay = "{recording}"\n{problem}\n'
    Path("study").mkdir(exist_ok=True)
    Path("study/mine.py").write_text(CLIMBER)
    Path("study/e.toml").write_text(f"{head}[[strategy]]\n{strategy}")
    return "study/e.toml"


def test_the_blocks_make_the_built_in_strategy():
    assert path_of(Bayesian) == path_of("bayesian")
    assert path_of(Bayesian, options={"hope": 3}) != path_of("bayesian")


@pytest.mark.parametrize("model", ["forest", "process"])
def test_a_model_of_blocks_beats_guessing(model):
    def late_loss(strategy, **options):
        return sum(sum(path_of(strategy, 40, seed=seed, options=options)[20:]) for seed in range(3))

    assert late_loss(Modelled, model=model) < late_loss(Guess) / 2


def test_moves_and_candidates():
    class Probe(Guess):
        def ask(self, context):
            axes, centre = blocks.Axes(context.space), {"x": 3, "y": 4}
            assert axes.names == ["x", "y"]
            assert axes.nearest(axes.point_of(centre)) == axes.nearest_new(axes.point_of(centre), context) == centre
            assert 0 < axes.distance(centre, axes.new_neighbour(centre, context)) <= 0.5
            assert len(blocks.candidates_around(axes, centre, context)) == 58
            assert len(blocks.closest_candidates(5, centre, context.space)) == 5
            assert 0 < len(blocks.drawn_candidates(7, context)) <= 7
            with pytest.raises(ValueError, match="another space"):
                blocks.Axes(Space({"x": [1, 2]})).new_neighbour({"x": 1}, context)
            return centre

    assert Tuner(SPACE, Probe).ask().configuration == {"x": 3, "y": 4}
    assert blocks.normal_scores([5, 1, 3])[2] == 0
    assert blocks.probability_of_improvement(blocks.Prediction(1, 2), 1) == 0.5


def test_the_conformance_suite_passes_and_fails_classes():
    class Unseeded(Guess):
        def ask(self, context):
            return context.space.sample(1, random.getrandbits(60))[0]

    tunelab.check_strategy(Guess)
    with pytest.raises(AssertionError, match="determinism(.|\n)*setup.seed"):
        tunelab.check_strategy(Unseeded)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"hop": 3}, "`hop` is unknown.*`hope`"), ({"hope": "much"}, "not of type float"), ({"hope": -1}, "range")],
)
def test_options_are_checked(options, words):
    with pytest.raises(ValueError, match=words):
        Tuner(SPACE, Bayesian, options=options)


def test_an_exception_shows_its_line_and_the_tuning_goes_on_once_it_is_mended():
    class Fragile(Guess):
        name = "Guess"

        def ask(self, context):
            return context.sample_new() if context.evaluations < 4 else {}["oops"]

    with pytest.raises(tunelab.StrategyError, match="test_strategies.py(.|\n)*KeyError: 'oops'"):
        path_of(Fragile, out="out")
    assert len(path_of(Guess, out="out")) == 21


def test_a_context_cannot_outlive_its_ask():
    kept = []

    class Keeper(Guess):
        def ask(self, context):
            kept.append(context)
            return tunelab.WAIT if context.pending else context.sample_new()

    tuner = Tuner(SPACE, Keeper)
    tuner.ask()
    with pytest.raises(tunelab.Busy):
        tuner.ask()
    with pytest.raises(RuntimeError, match="after the `ask`"):
        kept[0].sample_new()


def test_a_file_names_a_class_that_gets_priors_and_keeps_its_output(command, recording):
    Path("prior.csv").write_text("WG_X,time\n32,1\n64,2\n128,3\n")
    strategy = 'use = "mine.py:Climber"\nlabel = "mine"\nsweep.jump = [0, 0.5]'
    ended = command("run", experiment(recording, strategy, 'prior = "../prior.csv"'), "--json")
    assert {line["label"] for line in json.loads(ended.stdout)["ranking"]} == {"mine[jump=0]", "mine[jump=0.5]"}
    assert ended.stderr.count("0.5") == 2 and "[3]" in ended.stderr


def test_an_edited_class_is_not_resumed_in_silence(recording):
    file = experiment(recording, 'use = "mine.py:Climber"')
    tunelab.run(file)
    Path("study/mine.py").write_text(CLIMBER.replace("pass", "return"))
    with pytest.raises(ValueError, match="redo"):
        tunelab.run(file)
    assert len(tunelab.run(file, redo="*").runs) == 2


@pytest.mark.parametrize(
    ("strategy", "words"),
    [
        ('use = "mine.py:Climber"\noptions.jmp = 1', "e.toml:8.*`jump`"),
        ('use = "mine.py:Climbr"', "no class `Climbr`"),
        ('use = "absent.py:Climber"', "absent.py"),
    ],
)
def test_mistakes_in_a_file_are_placed(command, recording, strategy, words):
    with pytest.raises(ValueError, match=words):
        tunelab.run(experiment(recording, strategy))


@pytest.mark.parametrize("edit", [("STEP = 1", "STEP = 7"), ("more=1", "more=2")])
def test_an_edited_class_without_a_file_is_not_resumed_in_silence(recording, edit):
    def defined(cell):
        names = {"__name__": "notebook", "Guess": Guess}
        exec(cell, names)
        return [names["Mine"]]

    cell = "class Mine(Guess):\n STEP = 1\n def tell(self, observation, more=1): pass"
    file = experiment(recording, 'use = "Mine"')
    for _ in range(2):
        tunelab.run(file, strategies=defined(cell))
    with pytest.raises(ValueError, match="redo"):
        tunelab.run(file, strategies=defined(cell.replace(*edit)))


def test_a_stall_is_told():
    class Idle(Guess):
        def ask(self, context):
            return tunelab.WAIT

    with pytest.warns(UserWarning, match="nothing new"):
        assert path_of(Idle) == []


@pytest.mark.parametrize(
    "call",
    [
        "Tuner(Space({'x': [1, 2]}), Endless).ask()",
        "run('study/e.toml', strategies=[Endless])",
        "check_strategy(Endless)",
    ],
)
def test_ctrl_c_ends_a_class_that_never_answers(recording, call):
    experiment(recording, 'use = "Endless"')
    script = f"""
import time
from tunelab import *
class Endless:
    def tell(self, observation): pass
    def ask(self, context):
        print("thinking", flush=True)
        while True: time.sleep(0.01)
{call}
"""
    process = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == -signal.SIGINT


def test_run_takes_classes(recording):
    results = tunelab.run(experiment(recording, 'use = "Guess"'), strategies=[Guess])
    assert set(results.runs["strategy"]) == {"Guess"}


def test_scripts_that_use_the_pipe_still_run(root):
    results = tunelab.run(root / "examples" / "python" / "experiment.toml", out="out")
    assert set(results.runs["end"]) == {"budget"}
