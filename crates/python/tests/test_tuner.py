import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tunelab
from tunelab import Space, Tuner

SPACE = Space({"x": range(30), "y": range(30)}, ["x + y < 50"])


def bowl(x, y):
    return 1.0 + (x - 11) ** 2 + (y - 19) ** 2


def drive(tuner):
    path = []
    for trial in tuner:
        path.append(trial.configuration)
        tuner.tell(trial, time=bowl(**trial.configuration))
    return path


def test_the_default_strategy_finds_the_bottom():
    tuner = Tuner(SPACE, evaluations=60, seed=1)
    assert len(drive(tuner)) == tuner.evaluations == 60
    assert tuner.best == tunelab.Best({"x": 11, "y": 19}, 1.0, {"time": 1.0})
    assert tuner.progress == 1


def test_an_exception_in_the_loop_loses_nothing(command):
    whole = drive(Tuner(SPACE, "annealing", evaluations=30))
    tuner = Tuner(SPACE, "annealing", evaluations=30, out="out")
    with pytest.raises(ZeroDivisionError):
        for number, trial in enumerate(tuner):
            tuner.tell(trial, time=bowl(**trial.configuration) / (number < 12))
    assert drive(Tuner(SPACE, "annealing", evaluations=30, out="out")) == whole[12:]
    assert list(tunelab.load("out").evaluations["configuration"]) == whole
    command("report", "out")
    assert Path("out/report.html").exists()


def test_a_new_loop_begins_with_the_trial_that_the_last_one_left():
    tuner = Tuner(SPACE, evaluations=5)
    left = next(iter(tuner))
    assert drive(tuner)[0] == left.configuration and tuner.evaluations == 5


@pytest.mark.parametrize("launch", [float("nan"), -1])
def test_one_impossible_launch_is_a_failure(launch):
    tuner = Tuner(SPACE)
    tuner.tell(tuner.ask(), time=[1, launch, 2])
    assert tuner.best is None


def test_a_folder_is_refused_once_a_function_keeps_other_configurations():
    def tuner(limit):
        return Tuner(Space({"x": range(9), "y": range(9)}, [lambda x: x != limit]), evaluations=3, out="out")

    drive(tuner(1))
    assert tuner(1).evaluations == 3
    with pytest.raises(ValueError, match="cannot be resumed"):
        tuner(2)


def test_failures_metrics_and_launches():
    tuner = Tuner(Space({"x": range(4)}), "exhaustive", maximise="rate", out="out")
    trials = list(tuner)
    tuner.tell(trials[3], rate=2, time=[9, 1, 3])
    tuner.tell(trials[0], status="compile", log="no")
    tuner.tell(trials[1], rate=float("inf"))
    assert tuner.pending == [trials[2]]
    tuner.tell(trials[2], rate=1)
    assert tuner.best == tunelab.Best({"x": 3}, 2.0, {"rate": 2.0, "time": 3.0})
    assert list(tunelab.load("out").evaluations["status"]) == ["ok", "compile", "runtime", "ok"]


def test_several_objectives_have_a_front_within_their_requirements():
    tuner = Tuner(Space({"x": range(6), "y": [0, 1]}), minimise="time * 2", maximise="rate", require="power < 4")
    trial = tuner.ask()
    with pytest.raises(TypeError, match="`power`"):
        tuner.tell(trial, time=1, rate=1)
    tuner.give_back(trial)
    for trial in tuner:
        x, y = trial.configuration.values()
        tuner.tell(trial, time=1 + x + y, rate=x, power=x)
    assert [(member.configuration, member.objective) for member in tuner.front] == [
        ({"x": x, "y": 0}, 2 + 2 * x) for x in range(4)
    ]
    with pytest.raises(ValueError, match="`front`"):
        print(tuner.best)


def test_busy_is_not_finished():
    tuner = Tuner(SPACE, evaluations=2, in_flight=1)
    trial = tuner.ask()
    with pytest.raises(tunelab.Busy):
        tuner.ask()
    tuner.give_back(trial)
    assert tuner.ask().configuration == trial.configuration


def test_threads_share_a_tuner():
    tuner = Tuner(SPACE, "genetic", evaluations=200, in_flight=2)

    def work(_):
        while trial := tuner.ask(wait=True):
            tuner.tell(trial, time=bowl(**trial.configuration))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert tuner.evaluations == 200


def test_a_folder_serves_as_a_prior():
    drive(Tuner(SPACE, "random", evaluations=400, out="earlier"))
    informed, plain = (drive(Tuner(SPACE, evaluations=1, prior=prior))[0] for prior in ["earlier", ()])
    assert bowl(**informed) < min(6, bowl(**plain))


def test_a_bad_tell_leaves_the_trial_pending():
    tuner = Tuner(SPACE, evaluations=5)
    trial = tuner.ask()
    for results, kind, words in [
        ({"tme": 1}, TypeError, "needs `time`"),
        ({"time": "fast"}, TypeError, "`time` must be a number"),
        ({"time": None}, TypeError, "`time` must be a number"),
        ({"time": 1, "rate": [1, 2]}, TypeError, "`rate`"),
        ({"status": "compil"}, ValueError, "`compile`"),
    ]:
        with pytest.raises(kind, match=words):
            tuner.tell(trial, **results)
    tuner.tell(trial, time=1)
    with pytest.raises(ValueError, match="not pending"):
        tuner.tell(trial, time=1)


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"space": {"x": [1]}}, TypeError, "`space`"),
        ({"strategy": "atuo"}, ValueError, "`auto`"),
        ({"strategy": 3}, TypeError, "`strategy`"),
        ({"options": {"patiense": 1}}, ValueError, "`patience`"),
        ({"evaluations": 1.5}, TypeError, "`evaluations`"),
        ({"evaluations": 0}, ValueError, "`evaluations`"),
        ({"seconds": -1}, ValueError, "`seconds`"),
        ({"seed": -1}, ValueError, "`seed`"),
        ({"minimise": "a", "maximise": "a"}, ValueError, "`a` is an objective twice"),
        ({"require": "time <"}, ValueError, "time <"),
        ({"prior": "absent.csv"}, FileNotFoundError, "`prior`"),
        ({"first": [{"x": 29, "y": 29}]}, ValueError, "not in the space"),
        ({"out": "/dev/null/out"}, OSError, "/dev/null/out"),
    ],
)
def test_mistakes_are_named(keywords, kind, words):
    with pytest.raises(kind, match=words):
        Tuner(**{"space": SPACE, **keywords})


def test_the_interpreter_ends_while_a_class_is_at_work():
    script = """
import time, tunelab
class Slow:
    def ask(self, context): return context.sample_new()
    def tell(self, observation): time.sleep(0.2)
tuner = tunelab.Tuner(tunelab.Space({"x": range(9)}), Slow, out="out")
tuner.tell(tuner.ask(), time=1)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert len(tunelab.load("out").evaluations) == 1


def test_a_result_that_is_not_correct_cannot_win():
    tuner = Tuner(Space({"a": [1, 2]}), strategy="exhaustive")
    for trial in tuner:
        a = trial.configuration["a"]
        tuner.tell(trial, time=a, correct=a == 2)
    assert tuner.best.configuration == {"a": 2}


def test_the_best_is_that_of_the_whole_folder(tmp_path):
    with Tuner(SPACE, evaluations=60, seed=1, out=tmp_path) as tuner:
        drive(tuner)
    with Tuner(SPACE, "random", evaluations=2, seed=1, out=tmp_path, fingerprints={}) as tuner:
        drive(tuner)
        assert tuner.best.configuration == {"x": 11, "y": 19} and not tuner.best.confirmed


@pytest.mark.parametrize("verdict", [{"valid": False}, {"is_correct": 0}, {"passed": False}, {"wrong": True}])
def test_a_verdict_counts_under_any_of_its_names(verdict):
    tuner = Tuner(SPACE, evaluations=2)
    tuner.tell(tuner.ask(), time=1, **verdict)
    tuner.tell(tuner.ask(), time=2)
    assert tuner.best.objective == 2


def test_a_flag_that_may_be_a_verdict_is_refused():
    tuner = Tuner(SPACE, evaluations=2)
    with pytest.raises(TypeError, match="`good`"):
        tuner.tell(tuner.ask(), time=1, good=False)


def test_resuming_without_fingerprints_warns_that_the_measuring_code_is_not_watched(tmp_path):
    with Tuner(SPACE, evaluations=2, out=tmp_path) as tuner:
        drive(tuner)
    with pytest.warns(UserWarning, match="fingerprints"):
        Tuner(SPACE, evaluations=2, out=tmp_path).close()


FORKS = """
import os, sys, tunelab
tuner = tunelab.Tuner(tunelab.Space({"x": range(9)}), out=sys.argv[1])
if os.fork() == 0:
    try:
        tuner.ask()
    except Exception as error:
        print(error, flush=True)
    sys.stdin.read()
os._exit(0)
"""


def test_a_fork_neither_hangs_on_its_parents_tuner_nor_keeps_its_folder_locked(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", FORKS, tmp_path], **pipes) as parent:
        assert "fork" in parent.stdout.readline()
        parent.wait()
        with Tuner(Space({"x": range(9)}), out=tmp_path) as tuner:
            assert tuner.ask() is not None
