"""Times the loop of ask and tell in Python with random search, beside Optuna's. It needs the Python package."""

import statistics
import tempfile

import optuna
from harness import timed

import tunelab

NAMES = ["a", "b", "c", "d", "e", "f"]
TRIALS = 5000
ROUNDS = 7


def ours(out: str | None) -> None:
    tuner = tunelab.Tuner(tunelab.Space(dict.fromkeys(NAMES, range(10))), "random", evaluations=TRIALS, out=out)
    for trial in tuner:
        tuner.tell(trial, time=1 + sum(trial.configuration.values()))


def journalled() -> None:
    with tempfile.TemporaryDirectory() as out:
        ours(out)


def theirs() -> None:
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(TRIALS):
        trial = study.ask()
        study.tell(trial, 1 + sum(trial.suggest_int(name, 0, 9) for name in NAMES))


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for name, loop in {"tunelab": lambda: ours(None), "with a journal": journalled, "Optuna": theirs}.items():
        seconds = statistics.median(timed(loop)[1] for _ in range(ROUNDS))
        print(f"{name}: {1e6 * seconds / TRIALS:.1f} µs a trial")


if __name__ == "__main__":
    main()
