"""Makes every autotuner of Triton in the process ours."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from triton.runtime import Autotuner

from .. import _checks
from .._strategy import Strategy
from . import _choice
from ._choice import choose
from ._forks import Forks
from ._launch import launch
from ._plan import exempt_of, plan_of

# A library tunes one kernel after another, and a fork's first compile is its slowest.
LINGER_S = 3.0

_replaced: list[Any] = []


def install(
    *,
    exempt: Mapping[str, Sequence[str] | str] | None = None,
    strategy: str | type[Strategy] = "auto",
    options: Mapping[str, Any] | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    compile_timeout_s: float = 60,
    cache_results: bool = True,
    tuned: _checks.PathLike | None = None,
    tune_missing: bool = False,
) -> None:
    """From now on tunelab tunes every kernel that has `triton.autotune`, also those that are already imported.

    They stay objects of Triton's `Autotuner`, or of a library's subclass, and what is in their `cache` is used.

    Args:
        exempt: By a kernel's name, the arguments in which its variants may differ, or `"*"` for all.

    The other arguments are those of `autotune`, and hold for all kernels. A second call replaces them.
    """
    plan = plan_of(
        strategy, options, evaluations, seconds, seed, jobs, compile_timeout_s, cache_results, tuned, tune_missing
    )
    exemptions = {name: _checks.texts("exempt", given) for name, given in _checks.table("exempt", exempt).items()}

    def choose_for(tuner: Any, *call: Any) -> Any:
        names = exempt_of(exemptions.get(tuner.base_fn.__name__), tuner.fn)
        return choose(tuner, replace(plan, exempt=names), *call)

    uninstall()

    # A library's wrapper can mark itself, so that it is not applied twice. Ours does not have its effect.
    @functools.wraps(Autotuner.run, updated=())
    def run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        return launch(tuner, choose_for, args, kwargs)

    _replaced.append(Autotuner.run)
    Autotuner.run = run
    Forks.linger_s = LINGER_S
    _choice.installed_file = plan.tuned, plan.tunes_missing


def uninstall() -> None:
    """Gives the kernels back to Triton's own tuner. The winners so far stay in use."""
    if _replaced:
        Autotuner.run = _replaced.pop()
        Forks.linger_s = 0
        _choice.installed_file = None, False
