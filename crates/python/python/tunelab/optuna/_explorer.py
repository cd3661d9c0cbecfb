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
# Every second does too while a branch has had fewer trials than this for each of its parameters.
FEWEST_IN_BRANCH = 4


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
        is_stalled = (losses.since_best >= PATIENCE and number % 4 == 0) or losses.times_best >= PLATEAU
        if number % 2 == 1 or not (is_stalled or self._layout.has_branches):
            return None
        drawn = [self._layout.draw(generator) for _ in range(DRAWS)]
        new = [each for each in drawn if tuple(each.values()) not in self._known]
        chosen = min(new, key=self._attention, default=None)
        return chosen if chosen and (is_stalled or self._attention(chosen) < FEWEST_IN_BRANCH) else None

    def _attention(self, configuration: dict[str, Any]) -> float:
        """The trials that its branch has had, for each parameter there."""
        branch = _branch_of(configuration)
        return self._branches[branch] / sum(branch)


def _branch_of(configuration: dict[str, Any]) -> tuple[bool, ...]:
    return tuple(label is not None for label in configuration.values())
