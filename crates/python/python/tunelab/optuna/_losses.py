"""What a strategy is told of a finished trial."""

import math
from collections.abc import Sequence

from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from .._native import Measurement

# Strategies go by ranks. These put pruned trials behind complete ones, and infeasible ones behind both, as TPE does.
GREATEST = 1e100
PRUNED = 1e110
INFEASIBLE = 1e120


def goals_of(directions: Sequence[StudyDirection]) -> list[str]:
    return [f"loss{number}" for number in range(len(directions))]


def measurement_of(trial: FrozenTrial, directions: Sequence[StudyDirection]) -> Measurement:
    signs = [-1 if direction is StudyDirection.MAXIMIZE else 1 for direction in directions]
    violation = _violation_of(trial)
    if trial.state is TrialState.COMPLETE and violation == 0:
        losses = [min(max(sign * value, -GREATEST), GREATEST) for sign, value in zip(signs, trial.values, strict=True)]
    elif len(signs) > 1 or trial.state is TrialState.FAIL:
        return Measurement({}, "runtime")
    elif violation > 0:
        losses = [INFEASIBLE * (1 + math.log1p(violation))]
    elif (step := trial.last_step) is not None and math.isfinite(value := signs[0] * trial.intermediate_values[step]):
        # One that has lasted longer is better. Between equals, the last value decides, squeezed to within 1.
        losses = [PRUNED * (1 + 1 / (step + 1.5 - math.asinh(value) / 1500))]
    else:
        return Measurement({}, "runtime")
    return Measurement(dict(zip(goals_of(directions), losses, strict=True)))


def _violation_of(trial: FrozenTrial) -> float:
    # Before version 5, only `constraints_func` sets constraints.
    values = trial.constraints.values() if hasattr(trial, "constraints") else trial.system_attrs.get("constraints")
    return float(sum(max(value, 0) for value in values or ()))
