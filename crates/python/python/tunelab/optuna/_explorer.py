"""Gives neglected branches a chance while a search makes no gain."""

from collections import Counter
from typing import Any

import numpy

from ._layout import Layout
from ._losses import Losses

# Every fourth trial explores after so many without a gain, and every second once so many have tied for the best.
PATIENCE = 10
PLATEAU = 3
DRAWS = 8


class Explorer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._known: set[tuple[Any, ...]] = set()
        self._branches: Counter[tuple[bool, ...]] = Counter()

    def note(self, configuration: dict[str, Any]) -> None:
        if (key := tuple(configuration.values())) not in self._known:
            self._known.add(key)
            self._branches[_branch_of(configuration)] += 1

    def draw(self, number: int, losses: Losses, generator: numpy.random.Generator) -> dict[str, Any] | None:
        """On its turn, of a few random configurations a new one whose branch has had the fewest trials."""
        is_stalled = losses.since_best >= PATIENCE and number % 4 == 0
        if not is_stalled and not (losses.times_best >= PLATEAU and number % 2 == 0):
            return None
        drawn = [self._layout.draw(generator) for _ in range(DRAWS)]
        new = [each for each in drawn if tuple(each.values()) not in self._known]
        return min(new, key=lambda each: self._branches[_branch_of(each)], default=None)


def _branch_of(configuration: dict[str, Any]) -> tuple[bool, ...]:
    return tuple(label is None for label in configuration.values())
