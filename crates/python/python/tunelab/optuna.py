"""tunelab's search as a sampler of Optuna.

study = optuna.create_study(sampler=tunelab.optuna.Sampler())
"""

import threading
from collections.abc import Mapping
from typing import Any

import numpy
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import intersection_search_space
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from . import _checks
from ._native import Busy, Space, Trial
from ._strategy import Strategy, factory_of
from ._tuner import Tuner

__all__ = ["Sampler"]

Distributions = dict[str, BaseDistribution]


class Sampler(BaseSampler):
    """Samples the parameters that all finished trials have, with one of tunelab's strategies.

    The first trial, and parameters that only some trials have, are drawn at random. A range is searched on at most
    `resolution` values. Pruned and failed trials count as failures.
    """

    def __init__(
        self,
        strategy: str | type[Strategy] = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        seed: int | None = None,
        resolution: int = 129,
    ) -> None:
        factory_of(strategy)
        self._strategy = strategy
        self._options = options
        self._resolution = _checks.whole("resolution", resolution, least=2)
        self._seeds = numpy.random.default_rng(seed)
        self._random = RandomSampler(seed)
        self._lock = threading.Lock()
        self._search: _Search | None = None

    def reseed_rng(self) -> None:
        self._seeds = numpy.random.default_rng()
        self._random.reseed_rng()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Distributions:
        shared = intersection_search_space(study.get_trials(deepcopy=False), include_pruned=True)
        return {name: distribution for name, distribution in shared.items() if not distribution.single()}

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: Distributions) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            finished = [each for each in study.get_trials(deepcopy=False) if each.state.is_finished()]
            if self._search is None or not self._search.catch_up(study, search_space, finished):
                self._search = _Search(study, search_space, self._resolution)
                self._search.start(finished, self._strategy, self._options, int(self._seeds.integers(2**63)))
            return self._search.propose(trial.number)

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def __getstate__(self) -> dict[str, Any]:
        """A search is made anew from the study's trials."""
        return {**vars(self), "_lock": None, "_search": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _Search:
    """A tuner over some distributions. Its parameters are numbered, since Optuna's names can be any text."""

    def __init__(self, study: Study, distributions: Distributions, resolution: int) -> None:
        self._study_name = study.study_name
        self._signs = {
            f"loss{number}": -1 if way is StudyDirection.MAXIMIZE else 1 for number, way in enumerate(study.directions)
        }
        self._distributions = distributions
        self._grids = {name: _grid(each, resolution) for name, each in distributions.items()}
        self._names = {name: f"p{number}" for number, name in enumerate(distributions)}
        self._told: set[int] = set()
        self._pending: dict[int, Trial] = {}

    def start(self, finished: list[FrozenTrial], strategy: Any, options: Any, seed: int) -> None:
        """Makes the tuner, and tells it the results that the study already has."""
        known = {}
        for trial in finished:
            self._told.add(trial.number)
            if (configuration := self._configuration(trial)) is not None:
                known[tuple(configuration.items())] = trial
        space = Space({self._names[name]: list(grid) for name, grid in self._grids.items()})
        first = [dict(items) for items in known]
        self._tuner = Tuner(space, strategy, options=options, seed=seed, minimise=list(self._signs), first=first)
        for _ in first:
            asked = self._tuner.ask()
            assert asked is not None
            self._tell(asked, known[tuple(asked.configuration.items())])

    def catch_up(self, study: Study, distributions: Distributions, finished: list[FrozenTrial]) -> bool:
        """Tells the new results, unless there is one that this search did not propose."""
        if (study.study_name, distributions) != (self._study_name, self._distributions):
            return False
        for trial in finished:
            if trial.number in self._told:
                continue
            asked = self._pending.pop(trial.number, None)
            measured = self._configuration(trial)
            if asked is None or (measured is not None and measured != asked.configuration):
                return False
            self._told.add(trial.number)
            self._tell(asked, trial)
        return True

    def propose(self, number: int) -> dict[str, Any]:
        """Nothing, so that Optuna draws at random, if the strategy must wait or the space is used up."""
        try:
            asked = self._tuner.ask()
        except Busy:
            asked = None
        if asked is None:
            self._told.add(number)
            return {}
        self._pending[number] = asked
        chosen = asked.configuration
        return {name: grid[chosen[self._names[name]]] for name, grid in self._grids.items()}

    def _tell(self, asked: Trial, trial: FrozenTrial) -> None:
        if trial.state is TrialState.COMPLETE and trial.values is not None:
            pairs = zip(self._signs.items(), trial.values, strict=True)
            self._tuner.tell(asked, **{name: sign * value for (name, sign), value in pairs})
        else:
            self._tuner.tell(asked, status="runtime")

    def _configuration(self, trial: FrozenTrial) -> dict[str, Any] | None:
        """The nearest configuration on the grids, if the trial has all their parameters."""
        configuration = {}
        for name, distribution in self._distributions.items():
            if trial.distributions.get(name) != distribution:
                return None
            labels = list(self._grids[name])
            value = distribution.to_internal_repr(trial.params[name])
            if isinstance(distribution, CategoricalDistribution):
                configuration[self._names[name]] = labels[int(value)]
            else:
                configuration[self._names[name]] = min(labels, key=lambda label: abs(label - value))
        return configuration


def _grid(distribution: Any, resolution: int) -> dict[Any, Any]:
    """The values to search, by what the strategy knows them as."""
    if isinstance(distribution, CategoricalDistribution):
        choices: Any = distribution.choices
        are_numbers = all(type(choice) in (int, float) and abs(choice) < 2**63 for choice in choices)
        if are_numbers and len(set(choices)) == len(choices):
            return {choice: choice for choice in choices}
        return {f"choice {number}": choice for number, choice in enumerate(choices)}
    low, high, step = distribution.low, distribution.high, distribution.step
    if step is not None and (high - low) / step < resolution:
        values = low + step * numpy.arange(round((high - low) / step) + 1)
    else:
        values = (numpy.geomspace if distribution.log else numpy.linspace)(low, high, resolution)
    if step is not None:
        values = low + step * numpy.round((values - low) / step)
    kind = int if isinstance(distribution, IntDistribution) else float
    return {kind(value): kind(value) for value in numpy.clip(values, low, high)}
