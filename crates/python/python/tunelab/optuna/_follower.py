"""Keeps a search in step with a study, whoever adds its trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from .._native import Search, Settings
from .._strategy import Strategy, factory_of
from ._axes import has, nearest_in
from ._explorer import Explorer
from ._layout import Layout
from ._losses import Losses

# A search is made anew only after the study has grown by this factor, which keeps the total cost linear.
GROWTH = 1.1


@dataclass(frozen=True)
class Method:
    strategy: str | type[Strategy]
    options: str
    resolution: int | None


class Follower:
    def __init__(self, method: Method, directions: Sequence[StudyDirection], seed: int) -> None:
        self._method = method
        self._directions = directions
        self._generator = numpy.random.default_rng(seed)
        self._layout = Layout([], method.resolution)
        self._search: Search | None = None
        self._losses = Losses(directions)
        self._explorer = Explorer(self._layout)
        self._is_outdated = False
        self._earliest_renewal = 0.0
        self._seen = 0
        self._witness: tuple[int, datetime | None] | None = None
        # The numbers of the trials that have not finished, and the configurations that the search expects of them.
        self._open: list[int] = []
        self._expected: dict[int, dict[str, Any]] = {}
        self._proposed: dict[int, dict[str, Any]] = {}

    def follows(self, trials: list[FrozenTrial]) -> bool:
        """A new study can have the name of an old one."""
        if len(trials) < self._seen or self._witness is None:
            return self._seen == 0
        number, started = self._witness
        return trials[number].datetime_start == started

    def catch_up(self, trials: list[FrozenTrial], current: int) -> None:
        self._open += range(self._seen, len(trials))
        self._seen = len(trials)
        if current < len(trials):
            self._witness = current, trials[current].datetime_start
        finished = (trials[number] for number in self._open if trials[number].state.is_finished())
        self._is_outdated = self._is_outdated or not all(map(self._layout.fits, finished))
        if self._is_outdated and (len(trials) >= self._earliest_renewal or self._search is None):
            self._renew(trials)
        for number in self._open:
            if trials[number].state.is_finished():
                self._tell(trials[number])
            elif trials[number].state is TrialState.RUNNING and number not in self._expected:
                self._expect(trials[number])
        self._open = [number for number in self._open if not trials[number].state.is_finished()]

    def propose(self, number: int) -> None:
        """There is no proposal if the strategy must wait, or the space is used up."""
        if self._search is None:
            return
        if configuration := self._explorer.draw(number, self._losses, self._generator):
            self._search.expect(configuration)
        elif (configuration := self._search.propose()) is None:
            return
        self._explorer.note(configuration)
        self._expected[number] = configuration
        self._proposed[number] = self._layout.values_of(configuration, self._generator)

    def proposed(self, number: int, name: str, distribution: BaseDistribution) -> list[Any]:
        """The value for a trial's parameter, if there is one. Of a range that moves, it is the nearest."""
        if name not in self._proposed.get(number, {}):
            return []
        value = self._proposed[number][name]
        if isinstance(distribution, CategoricalDistribution):
            return [value] if has(distribution, value) else []
        is_near = name in self._layout.moving and isinstance(value, int | float)
        return [nearest_in(distribution, value)] if is_near or has(distribution, value) else []

    def _renew(self, trials: list[FrozenTrial]) -> None:
        method = self._method
        self._layout = Layout([trial for trial in trials if trial.state.is_finished()], method.resolution)
        self._is_outdated, self._earliest_renewal = False, GROWTH * len(trials)
        self._open, self._expected = list(range(len(trials))), {}
        self._search, self._losses, self._explorer = None, Losses(self._directions), Explorer(self._layout)
        if self._layout.space is not None:
            seed, goals = int(self._generator.integers(2**63)), self._losses.goals
            settings = Settings(
                "study", self._layout.space, factory_of(method.strategy), method.options, minimise=goals, seed=seed
            )
            self._search = Search(settings)

    def _expect(self, trial: FrozenTrial) -> None:
        if self._search is not None and (configuration := self._layout.configuration_of(trial)) is not None:
            self._expected[trial.number] = configuration
            self._explorer.note(configuration)
            self._search.expect(configuration)

    def _tell(self, trial: FrozenTrial) -> None:
        """A proposal gets its trial's result even if that has used only a part of it."""
        self._proposed.pop(trial.number, None)
        if self._search is not None:
            configuration = self._expected.pop(trial.number, None) or self._layout.configuration_of(
                trial, self._generator
            )
            if configuration is not None:
                self._explorer.note(configuration)
                self._search.tell(configuration, self._losses.measurement_of(trial))
