"""Runs a strategy of the installed Kernel Tuner, OpenTuner, Optuna or SMAC3.

python3 -m tunelab_peers PACKAGE NAME [--version]
"""

import importlib.metadata
import inspect
import math
import random
import sys
from collections.abc import Callable, Iterable
from typing import Any, cast
from unittest import mock

from tunelab_opentuner import TECHNIQUES, opentuner
from tunelab_smac import FACADES, smac
from tunelab_strategy import Configuration, Run, Value

OPTUNA_SAMPLERS = {
    "tpe": "TPESampler",
    "random": "RandomSampler",
    "gp": "GPSampler",
    "cmaes": "CmaEsSampler",
    "nsga2": "NSGAIISampler",
}
NAMES = {"opentuner": TECHNIQUES, "optuna": OPTUNA_SAMPLERS, "smac": FACADES}
# Optuna can propose one known configuration for ever; after so many in a row it is given a random new one.
OPTUNA_REPEATS = 10
# What a strategy imports only once it runs: each module, with the package that pip knows it by.
LATE_IMPORTS = {
    "kernel_tuner:bayes_opt": {"sklearn.gaussian_process": "scikit-learn"},
    "kernel_tuner:nsga2": {"pymoo": "pymoo"},
    "kernel_tuner:nsga3": {"pymoo": "pymoo"},
    "kernel_tuner:pyatf_strategies": {"pyatf": "pyatf"},
    "kernel_tuner:skopt": {"skopt": "scikit-optimize"},
    "optuna:cmaes": {"cmaes": "cmaes"},
    "optuna:gp": {"scipy": "scipy", "torch": "torch"},
}


class LiveCache(dict[str, Any]):
    """A Kernel Tuner cache that evaluates each entry when it is first read, so that none is known beforehand."""

    def __init__(self, run: Run, rows: Iterable[tuple[Any, ...]], names: list[str]) -> None:
        self.run, self.names = run, names
        self.rows = {",".join(map(str, row)): row for row in rows}

    def __contains__(self, key: object) -> bool:
        return key in self.rows

    def __getitem__(self, key: str) -> dict[str, Any]:
        from kernel_tuner.util import RuntimeFailedConfig

        row = self.rows[key]
        result = self.run.evaluate(dict(zip(self.run.parameters, row, strict=True)))
        entry: dict[str, Any] = dict(zip(self.names, row, strict=True))
        entry |= {"time": result.loss, "compile_time": 0, "verification_time": 0, "benchmark_time": 0}
        entry |= {f"loss{number}": loss for number, loss in enumerate(result.losses)}
        if result.loss is None:
            entry |= {"time": "RuntimeFailedConfig", "__error__": RuntimeFailedConfig()}
        self[key] = entry
        return entry


def pyatf_parameters(parameters: dict[str, list[Value]], rows: list[tuple[Value, ...]]) -> list[Any]:
    """pyATF's description of exactly these rows: each parameter may continue what some row begins with."""
    from pyatf import TP, Set

    def continues_a_row(names: list[str]) -> Callable[..., bool]:
        beginnings = {row[: len(names)] for row in rows}

        def constraint(**values: Value) -> bool:
            return tuple(values[name] for name in names) in beginnings

        # pyATF learns from the signature what a constraint reads.
        reads = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
        cast(Any, constraint).__signature__ = inspect.Signature(reads)
        return constraint

    is_constrained = len(rows) < math.prod(len(values) for values in parameters.values())
    names = list(parameters)
    described = []
    for count, name in enumerate(names, start=1):
        constraint = continues_a_row(names[:count]) if is_constrained else None
        described.append(TP(name, Set(*parameters[name]), constraint))
    return described


def tune_with_pyatf(searchspace: Any, runner: Any, options: Any) -> Any:
    """Kernel Tuner would build pyATF's space from the restrictions' text, and make a folder to keep it in."""
    from kernel_tuner.strategies import pyatf_strategies

    options.strategy_options["use_searchspace_cache"] = False
    described = mock.Mock()
    described.get_tune_params_pyatf.return_value = pyatf_parameters(searchspace.tune_params, searchspace.list)
    with mock.patch.multiple(pyatf_strategies, Searchspace=mock.Mock(return_value=described), Path=mock.MagicMock()):
        return pyatf_strategies.tune(searchspace, runner, options)


def tune_with_skopt(searchspace: Any, runner: Any, options: Any) -> Any:
    """Kernel Tuner gives a failure the largest float, which overflows the model; here it gets the worst loss."""
    from kernel_tuner.strategies import skopt
    from skopt import Optimizer

    tell = Optimizer.tell
    losses: list[float] = []

    def tell_capped(optimizer: Any, points: list[Any], new_losses: list[float]) -> Any:
        earlier = len(losses)
        losses.extend(new_losses)
        worst = max((loss for loss in losses if loss < sys.float_info.max), default=0.0)
        capped = [min(loss, worst) for loss in losses]
        optimizer.yi = capped[:earlier]
        return tell(optimizer, points, capped[earlier:])

    with mock.patch.object(Optimizer, "tell", tell_capped):
        return skopt.tune(searchspace, runner, options)


def kernel_tuner(run: Run, name: str) -> None:
    import numpy
    from kernel_tuner import interface
    from kernel_tuner.searchspace import Searchspace

    random.seed(run.seed)
    numpy.random.seed(run.seed % 2**32)
    # Its Latin hypercubes come from SciPy, which would seed a new generator from the system.
    new_generator = numpy.random.default_rng
    seeded = mock.patch.object(
        numpy.random, "default_rng", lambda seed=None: new_generator(random.getrandbits(64) if seed is None else seed)
    )
    # Kernel Tuner reserves some names and gives a meaning to others.
    parameters = {f"p{number}": values for number, values in enumerate(run.parameters.values())}
    rows = run.rows()
    entries = {number: dict(zip(parameters, row, strict=True)) for number, row in enumerate(rows)}
    space = Searchspace(None, None, None, from_cache={"tune_params": parameters, "cache": entries})
    valid = set(rows)

    class OnLiveCache:
        def tune(self, searchspace: Any, runner: Any, options: Any) -> Any:
            options.cache = LiveCache(run, rows, list(parameters))
            options.restrictions = options.restrictions_unmodified = lambda p: tuple(p.values()) in valid
            # Algorithms that share a module are told apart by this name.
            options["strategy"] = name
            if name == "pyatf_strategies":
                return tune_with_pyatf(searchspace, runner, options)
            if name == "skopt":
                return tune_with_skopt(searchspace, runner, options)
            return interface.strategy_map[name].tune(searchspace, runner, options)

    # Brute force refuses a budget; it ends when the run does.
    budget = {} if name == "brute_force" else {"max_fevals": int(run.budget.get("evaluations", len(rows)))}
    several: dict[str, Any] = {}
    if run.objectives > 1 and name in ("nsga2", "nsga3"):
        losses = [f"loss{number}" for number in range(run.objectives)]
        several = {"objective": losses, "objective_higher_is_better": [False] * len(losses), "seed": run.seed % 2**32}
    # It would otherwise search all combinations of values for the valid ones, which are already known.
    with mock.patch.object(interface, "Searchspace", return_value=space), seeded:
        interface.tune_kernel(
            "problem",
            "__kernel void problem() {}",
            1,
            [],
            parameters,
            lang="OpenCL",
            strategy=OnLiveCache(),
            strategy_options=budget | run.options,
            simulation_mode=True,
            quiet=True,
            **several,
        )


def optuna(run: Run, name: str) -> None:
    """Numbers are ordered by their place in the sorted list, and an invalid suggestion is repaired."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = getattr(optuna.samplers, OPTUNA_SAMPLERS[name])(seed=run.seed % 2**32, **run.options)
    objectives = 1 if name == "cmaes" else run.objectives
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * objectives)
    numbers = {name: [v for v in values if isinstance(v, int | float)] for name, values in run.parameters.items()}
    ordered = {name: sorted(values) for name, values in numbers.items() if len(values) == len(run.parameters[name])}
    repeats = 0
    while True:
        if repeats >= OPTUNA_REPEATS:
            new = run.sample()
            study.enqueue_trial({n: ordered[n].index(cast(float, v)) if n in ordered else v for n, v in new.items()})
        trial = study.ask()
        suggested: Configuration = {
            name: ordered[name][trial.suggest_int(name, 0, len(values) - 1)]
            if name in ordered
            else trial.suggest_categorical(name, values)
            for name, values in run.parameters.items()
        }
        result = run.evaluate(run.repair(suggested))
        repeats = repeats + 1 if result.is_repeat else 0
        if result.loss is None:
            study.tell(trial, [math.inf] * objectives)
        else:
            study.tell(trial, result.losses if objectives > 1 else result.loss)


def require(strategy: str, module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        sys.exit(
            f"`{strategy}` needs the package `{package}`, which {sys.executable} cannot import ({error}); "
            "install it with pip, or set TUNELAB_PYTHON"
        )


def check(package: str, name: str) -> None:
    """Prints the package's version, or fails with the reason why it cannot run this strategy."""
    try:
        version = importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        sys.exit(f"{sys.executable} has no `{package}`; install it with pip, or set TUNELAB_PYTHON")
    strategy = f"{package}:{name}"
    root = require(strategy, package, package)
    known = root.interface.strategy_map if package == "kernel_tuner" else NAMES[package]
    if name not in known:
        sys.exit(f"{package} {version} has no strategy `{name}`; there are {', '.join(sorted(known))}")
    for module, needed in LATE_IMPORTS.get(strategy, {}).items():
        require(strategy, module, needed)
    if package == "kernel_tuner":
        try:
            # Reading an attribute loads the strategy's module.
            hasattr(known[name], "tune")
        except ImportError as error:
            sys.exit(f"`{strategy}` cannot be loaded by {sys.executable}: {error}")
    print(package, version)


def main(package: str, name: str, *flags: str) -> None:
    if flags == ("--version",):
        check(package, name)
    else:
        run = Run()
        adapters = {"kernel_tuner": kernel_tuner, "opentuner": opentuner, "optuna": optuna, "smac": smac}
        adapters[package](run, name)
        run.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
