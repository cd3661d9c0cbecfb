"""What Optuna calls."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.samplers._base import _process_constraints_after_trial
from optuna.trial import FrozenTrial, TrialState

from .. import _checks
from .._strategy import Strategy, factory_of, options_json
from ._follower import Follower, Method

MOST_STUDIES = 16
# Unlike kernels, studies mostly have long ranges, whose ends are poor and whose last digits matter.
AUTO_OPTIONS = {"refinement": 0.7, "caution": 1, "patience": 0}


class Sampler(BaseSampler):
    """Searches a study's parameters with one of tunelab's strategies.

    Args:
        strategy: A name from `tunelab strategies`, or a `Strategy` class. `options` are its options.
        resolution: Limits each range to so many values.
        constraints_func: As for Optuna's samplers. Constraints that a trial sets itself count in any case.
    """

    def __init__(
        self,
        strategy: str | type[Strategy] = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        seed: int | None = None,
        resolution: int | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
    ) -> None:
        factory_of(strategy)
        resolution = None if resolution is None else _checks.whole("resolution", resolution, least=2)
        options = (AUTO_OPTIONS if strategy == "auto" else {}) | _checks.table("options", options)
        self._method = Method(strategy, options_json(options), resolution)
        self._constraints_func = constraints_func
        self._generator = numpy.random.default_rng(seed)
        self._random = RandomSampler(seed)
        self._start_afresh()

    def reseed_rng(self) -> None:
        self._generator = numpy.random.default_rng()
        self._random.reseed_rng()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """None is declared, since Optuna would refuse a trial whose choices differ from earlier ones."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        # The rest of an enqueued trial is drawn at random, since a proposal holds only as a whole.
        if not trial.system_attrs.get("fixed_params"):
            with self._lock_of_process():
                self._caught_up(study, trial).propose(trial.number)
        return {name: self.sample_independent(study, trial, name, each) for name, each in search_space.items()}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        with self._lock_of_process():
            follower = self._followers.get(study.study_name)
            proposed = [] if follower is None else follower.proposed(trial.number, param_name, param_distribution)
        if proposed:
            return proposed[0]
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None) -> None:
        if self._constraints_func is not None:
            _process_constraints_after_trial(self._constraints_func, study, trial, state)

    def __getstate__(self) -> dict[str, Any]:
        """A search is made anew from its study's trials."""
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_followers")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._followers: dict[str, Follower] = {}

    def _lock_of_process(self) -> "threading.Lock":
        """A fork has no searches, since their threads stay behind. It must not repeat its parent's draws either."""
        if self._process != os.getpid():
            self._start_afresh()
            self.reseed_rng()
        return self._lock

    def _caught_up(self, study: Study, trial: FrozenTrial) -> Follower:
        # Hyperband shows a sampler only one bracket's trials.
        study = getattr(study, "_study", study)
        trials = study.get_trials(deepcopy=False)
        follower = self._followers.pop(study.study_name, None)
        if follower is None or not follower.follows(trials):
            follower = Follower(self._method, study.directions, int(self._generator.integers(2**63)))
        self._followers[study.study_name] = follower
        if len(self._followers) > MOST_STUDIES:
            del self._followers[next(iter(self._followers))]
        follower.catch_up(trials, trial.number)
        return follower
