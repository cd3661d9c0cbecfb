"""tunelab's search as a strategy of Kernel Tuner.

kernel_tuner.tune_kernel(..., strategy=tunelab.kernel_tuner.Strategy(), strategy_options={"max_fevals": 100})
"""

import contextlib
import math
import sys
from collections.abc import Mapping
from typing import Any

from kernel_tuner.strategies.common import CostFunc
from kernel_tuner.util import StopCriterionReached

from . import _strategy
from ._checks import several
from ._labels import Listed
from ._native import Space
from ._tuner import Tuner

__all__ = ["Strategy"]

DEFAULT_EVALUATIONS = 220
BUDGET_OPTIONS = ["max_fevals", "time_limit"]


class Strategy:
    """Chooses what Kernel Tuner measures, within `max_fevals` and `time_limit`, or else for 220 evaluations."""

    def __init__(
        self,
        strategy: str | type[_strategy.Strategy] = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self._strategy = strategy
        self._options = options
        self._seed = seed

    def tune(self, searchspace: Any, runner: Any, tuning_options: Any) -> list[dict[str, Any]]:
        """What Kernel Tuner calls. It gives the results in the order in which they were measured."""
        if len(several(tuning_options.objective)) > 1:
            raise ValueError("tunelab's strategy takes one `objective`")
        rows = list(searchspace.list)
        listed = Listed([dict(zip(searchspace.tune_params, row, strict=True)) for row in rows])
        evaluations, seconds = (tuning_options.strategy_options.get(name) for name in BUDGET_OPTIONS)
        start = tuning_options.strategy_options.get("x0")
        first = [listed.configurations[rows.index(tuple(start))]] if start else []
        tuner = Tuner(
            Space.of(listed.configurations),
            self._strategy,
            options=self._options,
            seed=self._seed,
            evaluations=math.ceil(evaluations) if evaluations else (None if seconds else DEFAULT_EVALUATIONS),
            seconds=seconds,
            minimise="cost",
            first=first,
        )
        cost_of = CostFunc(searchspace, tuning_options, runner, snap=False)
        with tuner, contextlib.suppress(StopCriterionReached):
            for trial in tuner:
                cost = cost_of(rows[listed.number_of(trial.configuration)], check_restrictions=False)
                if abs(cost) < sys.float_info.max:
                    tuner.tell(trial, cost=cost)
                else:
                    tuner.tell(trial, status="runtime")
        return list(cost_of.results)
