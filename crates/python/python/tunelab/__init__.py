"""Finds a kernel's fastest configuration, and compares the search strategies that do so.

    space = tunelab.Space({"BS": [32, 64, 128], "WPT": [1, 2, 4]}, constraints=["BS * WPT <= 256"])
    tuner = tunelab.Tuner(space, evaluations=50)
    for trial in tuner:
        tuner.tell(trial, time=measure(**trial.configuration))

`tunelab.triton`, `tunelab.optuna` and `tunelab.kernel_tuner` need the packages that they are named after.
"""

import importlib
from types import ModuleType

from . import _native, blocks
from ._database import Answer, Database
from ._kernel import KernelResult, run_kernel, tune_kernel
from ._native import Busy, Context, Observation, Prior, Proposal, Request, Setup, Space, StrategyError
from ._results import Figure, Results, load, run
from ._strategy import Option, Strategy, check_strategy
from ._tuner import Best, Trial, Tuner

__version__ = _native.VERSION
__all__ = [
    "WAIT",
    "Answer",
    "Best",
    "Busy",
    "Context",
    "Database",
    "Figure",
    "KernelResult",
    "Observation",
    "Option",
    "Prior",
    "Proposal",
    "Request",
    "Results",
    "Setup",
    "Space",
    "Strategy",
    "StrategyError",
    "Trial",
    "Tuner",
    "blocks",
    "check_strategy",
    "load",
    "run",
    "run_kernel",
    "tune_kernel",
]

WAIT = Proposal.WAIT
"""What a strategy's `ask` answers when it needs a pending result first."""


def __getattr__(name: str) -> ModuleType:
    if name in ("triton", "helion", "optuna", "kernel_tuner"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module 'tunelab' has no attribute {name!r}")
