"""Runs a facade of the installed SMAC3 as a tunelab strategy."""

import tempfile
from pathlib import Path
from typing import Any

from tunelab_strategy import Configuration, Run, Value

FACADES = {"hpo": "HyperparameterOptimizationFacade", "blackbox": "BlackBoxFacade"}
# SMAC knows no constraints, so many suggestions can be repaired to known configurations. After so many in a row it is
# told of a random new one.
MOST_REPEATS = 10
# SMAC sizes its initial design by the number of trials, and needs one even under a budget in seconds.
TRIALS_WITHOUT_A_COUNT = 1000


class Translation:
    """A space as SMAC sees it: each value by its place in its list, with numbers in order."""

    def __init__(self, run: Run) -> None:
        from ConfigSpace import Categorical, ConfigurationSpace, Integer

        self.values: dict[str, list[Value]] = {}
        self.space = ConfigurationSpace()
        for name, values in run.parameters.items():
            numbers = sorted(value for value in values if isinstance(value, int | float))
            if len(numbers) == len(values) > 2:
                self.values[name] = [*numbers]
                self.space.add(Integer(self.key(name), (0, len(values) - 1)))
            else:
                self.values[name] = values
                self.space.add(Categorical(self.key(name), list(range(len(values)))))

    def key(self, name: str) -> str:
        """ConfigSpace sorts parameters by name, which would let a name change the search."""
        return f"p{list(self.values).index(name):04}"

    def to_ours(self, theirs: Any) -> Configuration:
        return {name: values[int(theirs[self.key(name)])] for name, values in self.values.items()}

    def to_theirs(self, ours: Configuration) -> Any:
        import ConfigSpace

        places = {self.key(name): self.values[name].index(value) for name, value in ours.items()}
        return ConfigSpace.Configuration(self.space, places)


class Ledger:
    """Tells SMAC results. It needs a finite cost, so every failure is kept at the worst loss so far."""

    def __init__(self, facade: Any) -> None:
        self.facade = facade
        self.failures: list[Any] = []
        self.worst: float | None = None

    def tell(self, trial: Any, loss: float | None) -> None:
        from smac.runhistory.dataclasses import TrialValue

        if loss is None:
            self.failures.append(trial)
        elif self.worst is None or loss > self.worst:
            self.worst = loss
            for failure in self.failures:
                self.facade.runhistory.add(failure.config, loss, seed=failure.seed, force_update=True)
        cost = (self.worst or 0.0) if loss is None else loss
        self.facade.tell(trial, TrialValue(cost), save=False)


def search(run: Run, facade: Any, translation: Translation) -> None:
    from smac.main.exceptions import ConfigurationSpaceExhaustedException
    from smac.runhistory.dataclasses import TrialInfo

    ledger = Ledger(facade)
    repeats = 0
    while True:
        try:
            trial = facade.ask()
        except (ConfigurationSpaceExhaustedException, StopIteration):
            return
        result = run.evaluate(run.repair(translation.to_ours(trial.config)))
        ledger.tell(trial, result.loss)
        repeats = repeats + 1 if result.is_repeat else 0
        if repeats >= MOST_REPEATS:
            new = run.sample()
            ledger.tell(TrialInfo(translation.to_theirs(new), seed=trial.seed), run.evaluate(new).loss)
            repeats = 0


def smac(run: Run, name: str) -> None:
    """The run's options are the arguments of SMAC's configuration selector, such as `retrain_after`."""
    import smac

    translation = Translation(run)
    facade = getattr(smac, FACADES[name])
    with tempfile.TemporaryDirectory() as folder:
        scenario = smac.Scenario(
            translation.space,
            output_directory=Path(folder),
            deterministic=True,
            n_trials=int(run.budget.get("evaluations", TRIALS_WITHOUT_A_COUNT)),
            seed=run.seed % 2**31,
        )
        selector = facade.get_config_selector(scenario, **run.options)
        search(run, facade(scenario, config_selector=selector, logging_level=False), translation)
