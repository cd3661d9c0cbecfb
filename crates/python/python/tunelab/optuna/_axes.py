"""One of Optuna's distributions as a parameter of a space. A label is what the space has for a value."""

import bisect
import math
import numbers
from typing import Any

import numpy
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from .._native import Space

# A range with more steps is searched like one of reals.
MOST_STEPS = 100_000


class Choices:
    def __init__(self, distribution: CategoricalDistribution) -> None:
        self.distribution = distribution
        choices: Any = distribution.choices
        are_numbers = all(type(choice) in (int, float) and abs(choice) < 2**53 for choice in choices)
        is_ordered = are_numbers and len(set(choices)) == len(choices)
        self._labels = list(choices) if is_ordered else [f"choice {number}" for number in range(len(choices))]
        self.table: dict[str, Any] = {"values": self._labels}

    def label_of(self, value: Any) -> Any:
        return self._labels[int(self.distribution.to_internal_repr(value))]

    def value_of(self, label: Any, generator: numpy.random.Generator) -> Any:
        return self.distribution.choices[self._labels.index(label)]

    def draw(self, generator: numpy.random.Generator) -> Any:
        return self._labels[generator.integers(len(self._labels))]


class Numbers:
    """Where labels are fewer than values, one that is proposed again stands for any value that is nearest to it."""

    def __init__(self, distribution: IntDistribution | FloatDistribution, resolution: int | None) -> None:
        self.distribution = distribution
        low, high, step = distribution.low, distribution.high, distribution.step
        steps = math.inf if step is None else round((high - low) / step)
        self._is_coarse = steps > MOST_STEPS and resolution is None
        self.table: dict[str, Any]
        if resolution is not None and steps >= resolution:
            spread = (numpy.geomspace if distribution.log else numpy.linspace)(low, high, resolution)
            self.table = {"values": sorted({nearest_in(distribution, value) for value in spread})}
        elif steps > MOST_STEPS:
            self.table = {"from": float(low), "to": float(high), "log": distribution.log}
        else:
            self.table = {"from": low, "to": high} | (
                {"log": distribution.log} if step == 1 and type(step) is int else {"step": step}
            )
        self._labels = Space({"only": self.table}).parameters["only"]
        self._proposed: set[Any] = set()

    def label_of(self, value: Any) -> Any:
        above = bisect.bisect(self._labels, value)
        return min(self._labels[max(above - 1, 0) : above + 1], key=lambda label: abs(label - value))

    def value_of(self, label: Any, generator: numpy.random.Generator) -> Any:
        value = label
        if self._is_coarse and label in self._proposed:
            place = bisect.bisect_left(self._labels, label)
            near = self._labels[max(place - 1, 0) : place + 2]
            value = generator.uniform((near[0] + label) / 2, (near[-1] + label) / 2)
        self._proposed.add(label)
        return nearest_in(self.distribution, value)

    def draw(self, generator: numpy.random.Generator) -> Any:
        if self.distribution.log:
            return self.label_of(math.exp(generator.uniform(*numpy.log([self._labels[0], self._labels[-1]]))))
        return self._labels[generator.integers(len(self._labels))]


def axis_of(distribution: Any, resolution: int | None) -> Choices | Numbers:
    is_categorical = isinstance(distribution, CategoricalDistribution)
    return Choices(distribution) if is_categorical else Numbers(distribution, resolution)


def has(distribution: Any, value: Any) -> bool:
    """A number between two steps counts."""
    if not isinstance(distribution, CategoricalDistribution):
        return isinstance(value, numbers.Real) and bool(distribution.low <= value <= distribution.high)
    try:
        distribution.to_internal_repr(value)
    except ValueError:
        return False
    return True


def nearest_in(distribution: Any, value: Any) -> Any:
    low, high, step = distribution.low, distribution.high, distribution.step
    if step is not None:
        value = low + step * round((value - low) / step)
    return (int if isinstance(distribution, IntDistribution) else float)(min(max(value, low), high))


def hull_of(one: Any, other: Any) -> Any:
    """A range with the values of both, or else `one`."""
    if one == other or isinstance(one, CategoricalDistribution) or type(one) is not type(other) or one.log != other.log:
        return one
    low, high = min(one.low, other.low), max(one.high, other.high)
    if isinstance(one, IntDistribution):
        return IntDistribution(
            low, high, one.log, 1 if one.log else math.gcd(one.step, other.step, one.low - other.low)
        )
    return FloatDistribution(low, high, one.log, one.step if (one.step, one.low) == (other.step, other.low) else None)
