"""Infers a study's space from its trials, since an objective declares its parameters only as it runs."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import FrozenTrial, TrialState

from .._native import Space
from ._axes import axis_of, has, hull_of


@dataclass(frozen=True)
class Condition:
    """A parameter is suggested where its `parent` is, with a label for which the test `holds`."""

    parent: str
    holds: Callable[[Any], bool]
    text: str

    def admits(self, labels: dict[str, Any]) -> bool:
        return labels.get(self.parent) is not None and self.holds(labels[self.parent])


class Layout:
    """The space's parameters are numbered, since Optuna's names can be any text."""

    def __init__(self, trials: list[FrozenTrial], resolution: int | None) -> None:
        histories = defaultdict(list)
        for trial in trials:
            for name, distribution in trial.distributions.items():
                histories[name].append(distribution)
        # Any other range is as the latest trial has it, since the user may have narrowed it.
        self.moving = {name for name, history in histories.items() if _moves(history)}
        hulls = {
            name: functools.reduce(hull_of, reversed(history)) if name in self.moving else history[-1]
            for name, history in histories.items()
        }
        self.axes = {name: axis_of(hull, resolution) for name, hull in hulls.items() if not hull.single()}
        self._fixed = {name: hull for name, hull in hulls.items() if hull.single()}
        self._names = {name: f"p{number}" for number, name in enumerate(self.axes)}
        trials = list(filter(self._is_within, trials))
        labels = [self._labels_of(trial) for trial in trials]
        # A trial that has ended early may only have not got to a parameter.
        whole = [each for each, trial in zip(labels, trials, strict=True) if trial.state is TrialState.COMPLETE]
        conditions = {name: self._condition_of(name, labels, whole) for name in self.axes}
        self._conditions = {name: condition for name, condition in conditions.items() if condition is not None}
        self.has_branches = bool(self._conditions)
        self._always = {name for name in self.axes if all(name in each for each in whole)}
        tables = {
            self._names[name]: axis.table | ({"when": self._conditions[name].text} if name in self._conditions else {})
            for name, axis in self.axes.items()
        }
        self.space = Space(tables) if tables else None

    def fits(self, trial: FrozenTrial) -> bool:
        """Whether a finished trial shows nothing new of the space."""
        for name, distribution in trial.distributions.items():
            known = self.axes[name].distribution if name in self.axes else self._fixed.get(name)
            if known != (hull_of(known, distribution) if name in self.moving else distribution):
                return False
        labels, is_whole = self._labels_of(trial), trial.state is TrialState.COMPLETE
        for name, condition in self._conditions.items():
            if condition.admits(labels) != (name in labels) and (is_whole or name in labels):
                return False
        return not is_whole or self._always <= labels.keys()

    def configuration_of(
        self, trial: FrozenTrial, generator: numpy.random.Generator | None = None
    ) -> dict[str, Any] | None:
        """The nearest one. What the trial lacks is drawn at random; without a generator, there is then none."""
        labels = self._labels_of(trial) if self._is_within(trial) else {}
        return self._completed(labels, generator) if labels else None

    def draw(self, generator: numpy.random.Generator) -> dict[str, Any]:
        """Each parameter at random in turn, so that no branch is favoured for its size."""
        return self._completed({}, generator) or {}

    def _completed(self, labels: dict[str, Any], generator: numpy.random.Generator | None) -> dict[str, Any] | None:
        for name, axis in self.axes.items():
            if name in self._conditions and not self._conditions[name].admits(labels):
                labels[name] = None
            elif name not in labels:
                if generator is None:
                    return None
                labels[name] = axis.draw(generator)
        return {own: labels[name] for name, own in self._names.items()}

    def values_of(self, configuration: dict[str, Any], generator: numpy.random.Generator) -> dict[str, Any]:
        labels = {name: configuration[own] for name, own in self._names.items()}
        return {name: self.axes[name].value_of(label, generator) for name, label in labels.items() if label is not None}

    def _is_within(self, trial: FrozenTrial) -> bool:
        return all(
            has(self.axes[name].distribution, value) for name, value in trial.params.items() if name in self.axes
        )

    def _labels_of(self, trial: FrozenTrial) -> dict[str, Any]:
        return {name: self.axes[name].label_of(value) for name, value in trial.params.items() if name in self.axes}

    def _condition_of(self, name: str, labels: list[dict[str, Any]], whole: list[dict[str, Any]]) -> Condition | None:
        """One on an earlier parameter that tells the trials with `name` from those without. What no trial has shown
        counts as having it. Choices are the likeliest parents, and reals the least likely."""
        having, lacking = [each for each in labels if name in each], [each for each in whole if name not in each]
        earlier = list(self.axes)[: list(self.axes).index(name)] if lacking else []
        for parent in sorted(earlier, key=lambda each: _unlikeliness(self.axes[each].distribution)):
            if all(parent in each for each in having):
                present = {each[parent] for each in having}
                absent = {each[parent] for each in lacking if parent in each}
                if condition := self._separating(parent, present, absent):
                    return condition
        return None

    def _separating(self, parent: str, present: set[Any], absent: set[Any]) -> Condition | None:
        own = self._names[parent]
        if isinstance(self.axes[parent].distribution, CategoricalDistribution) or not absent:
            text = f"{own} is not None and {own} not in {sorted(absent)!r}"
            return None if present & absent else Condition(parent, lambda label: label not in absent, text)
        least, most = min(absent), max(absent)
        if min(present) > most:
            return Condition(parent, lambda label: label > most, f"{own} > {most!r}")
        if max(present) < least:
            return Condition(parent, lambda label: label < least, f"{own} < {least!r}")
        return None


def _unlikeliness(distribution: object) -> tuple[bool, bool]:
    return not isinstance(distribution, CategoricalDistribution), isinstance(distribution, FloatDistribution)


def _moves(history: list[Any]) -> bool:
    """Whether a range follows other parameters: it keeps changing, or returns to what it was."""
    runs = [distribution for distribution, _ in itertools.groupby(history)]
    return len(runs) > 2 + len(history) // 5 or len(set(runs)) < len(runs)
