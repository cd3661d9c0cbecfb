"""What a strategy is told of a finished trial."""

import bisect
import math
from collections import defaultdict
from collections.abc import Sequence

from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from .._native import Measurement

# Strategies go by ranks. These put pruned trials behind complete ones, and infeasible ones behind both.
GREATEST = 1e100
PRUNED = 1e110
INFEASIBLE = 1e120
FEWEST_FEASIBLE = 3
# A typical violation costs this many times the distance from the best feasible value to the median one.
PENALTY = 2


class Losses:
    """`since_best` counts the trials since one objective has last improved."""

    def __init__(self, directions: Sequence[StudyDirection]) -> None:
        self.goals = [f"loss{number}" for number in range(len(directions))]
        self.since_best = 0
        self._signs = [-1 if direction is StudyDirection.MAXIMIZE else 1 for direction in directions]
        # Both are in ascending order.
        self._feasible: list[float] = []
        self._violations: dict[object, list[float]] = defaultdict(list)

    @property
    def times_best(self) -> int:
        """How many trials have had the best value."""
        return bisect.bisect(self._feasible, self._feasible[0]) if self._feasible else 0

    def measurement_of(self, trial: FrozenTrial) -> Measurement:
        """It takes note of the trial, so it is called once for each."""
        violation = self._violation_of(trial)
        losses = None
        if trial.state is TrialState.COMPLETE:
            pairs = zip(self._signs, trial.values, strict=True)
            losses = [min(max(sign * value, -GREATEST), GREATEST) for sign, value in pairs]
        if len(self.goals) > 1:
            losses = None if violation > 0 else losses
        else:
            loss = self._loss_of(trial, losses[0] if losses else None, violation)
            losses = None if loss is None else [loss]
        return Measurement({}, "runtime") if losses is None else Measurement(dict(zip(self.goals, losses, strict=True)))

    def _loss_of(self, trial: FrozenTrial, value: float | None, violation: float) -> float | None:
        self.since_best += 1
        if value is not None and violation == 0:
            if not self._feasible or value < self._feasible[0]:
                self.since_best = 0
            bisect.insort(self._feasible, value)
            return value
        if value is not None and len(self._feasible) >= FEWEST_FEASIBLE:
            # The optimum mostly lies on a constraint's edge, so what is just beyond that must not look like a cliff.
            best, spread = self._feasible[0], _median(self._feasible) - self._feasible[0]
            if (penalised := max(value, best) + PENALTY * violation * spread) > best:
                return min(penalised, GREATEST)
        if violation > 0:
            return INFEASIBLE * (1 + math.log1p(min(_excess_of(trial), GREATEST)))
        step = trial.last_step
        if trial.state is TrialState.PRUNED and step is not None and math.isfinite(trial.intermediate_values[step]):
            # One that has lasted longer is better. Between equals, the last value decides, squeezed to within 1.
            return PRUNED * (1 + 1 / (step + 1.5 - math.asinh(self._signs[0] * trial.intermediate_values[step]) / 1500))
        return None

    def _violation_of(self, trial: FrozenTrial) -> float:
        """Each constraint counts in units of its median violation."""
        total = 0.0
        for name, excess in _constraints_of(trial).items():
            if excess > 0:
                bisect.insort(self._violations[name], excess := min(excess, GREATEST))
                total += excess / _median(self._violations[name])
        return total


def _constraints_of(trial: FrozenTrial) -> dict[object, float]:
    # Before version 5, only `constraints_func` sets constraints.
    return dict(getattr(trial, "constraints", None) or enumerate(trial.system_attrs.get("constraints") or ()))


def _excess_of(trial: FrozenTrial) -> float:
    return sum(max(excess, 0) for excess in _constraints_of(trial).values())


def _median(ascending: list[float]) -> float:
    return ascending[len(ascending) // 2]
