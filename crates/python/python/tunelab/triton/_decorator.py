"""The decorator, and the way of each call."""

import inspect
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import triton
from triton import Config, JITFunction, KernelInterface

from .. import _checks
from .._native import Space
from .._strategy import Strategy, factory_of, options_json
from . import _candidates
from ._candidates import Candidates, launch_keywords
from ._tuning import Plan, Tuning

DEFAULT_EVALUATIONS = 200
# Triton's pruning functions take a list.
MOST_LISTED = 1_000_000
PRUNING_KEYS = ["early_config_prune", "perf_model", "top_k"]

CHECKS = {
    "reference": "verified against the reference",
    "variants_agree": "variants agree",
    "nothing": "outputs were not checked",
}

Hook = Callable[..., object]

# Tunings in one process would disturb each other's times. A reference can launch another tuned kernel.
_one_at_a_time = threading.RLock()


class Autotuner(KernelInterface):  # type: ignore[misc]
    """A kernel that is tuned at its first call with each key.

    Attributes:
        best_config: The `triton.Config` of the latest call.
        configs: The list to choose from, which can be replaced. It is empty for a space.
        cache: The winner of each key so far.
        folder: The result folder of the latest key that was new to this process.
        checked: How that key's outputs were checked: `reference`, `variants_agree` or `nothing`.
    """

    def __init__(self, hooks: Any, plan: Plan, candidates: Callable[[dict[str, Any]], Candidates] | None) -> None:
        self.fn = hooks.fn
        self.base_fn = hooks.base_fn
        self.arg_names = hooks.arg_names
        self.keys = hooks.keys
        self.configs: list[Config] = [] if candidates else hooks.configs
        self.cache: dict[tuple[Any, ...], Config] = {}
        self.best_config: Config | None = None
        self.folder: Path | None = None
        self.checked = "nothing"
        self._hooks = hooks
        self._plan = plan
        # PyTorch's compiler does not fill in a kernel's defaults. Heuristics must see only what the call has.
        self._passed_defaults = _defaults(self.base_fn) if isinstance(self.fn, JITFunction) else {}
        self._candidates_at = candidates

    def run(self, *args: Any, **kwargs: Any) -> Any:
        """What `kernel[grid](...)` calls."""
        named = dict(zip(self.arg_names, args, strict=False), **kwargs)
        types = [getattr(named.get(name), "dtype", None) for name in self.arg_names]
        key = tuple([named.get(name) for name in self.keys] + types)
        config = self.cache.get(key)
        if config is None:
            config = _outside_graphs(self._choose)(key, args, kwargs)
        self.best_config = config
        if config.pre_hook is not None:
            config.pre_hook({**named, **config.all_kwargs()})
        keywords = launch_keywords(config)
        if self._passed_defaults:
            omitted = {name: value for name, value in self._passed_defaults.items() if name not in named}
            keywords = {**omitted, **keywords}
        return self.fn.run(*args, **kwargs, **keywords)

    def warmup(self, *args: Any, **kwargs: Any) -> list[Any]:
        """Compiles every configuration in turn, as Triton's does."""
        with _one_at_a_time:
            candidates = self._candidates(args, kwargs)
        return [self.fn.warmup(*args, **kwargs, **launch_keywords(config)) for config in _listed(candidates)]

    def _choose(self, key: tuple[Any, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Config:
        with _one_at_a_time:
            if key not in self.cache:
                self.cache[key] = self._tune(args, kwargs)
            return self.cache[key]

    def _tune(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Config:
        started = time.monotonic()
        candidates = self._candidates(args, kwargs)
        named = dict(zip(self.arg_names, args, strict=False), **kwargs)
        some = candidates.config_of(candidates.space.sample(1)[0])
        if conflicts := sorted(named.keys() & some.all_kwargs().keys()):
            raise ValueError(f"`{conflicts[0]}` is tuned, so the call cannot pass it")
        jit = _jit_of(self.fn)
        if jit is None or (candidates.space.count == 1 and self._plan.reference is None):
            return some

        tensors = [name for name in self.arg_names if hasattr(named.get(name), "dtype")]
        types = {f"type of {name}": str(named[name].dtype) for name in tensors}
        key = {name: named.get(name) for name in self.keys} | types
        tuning = Tuning(self._plan, jit, self._hooks, candidates, key)
        self.folder = tuning.folder
        winner, self.checked = tuning.winner(args, kwargs)
        if triton.knobs.autotuning.print:
            took = f"in {time.monotonic() - started:.2f} s; {CHECKS[self.checked]}"
            print(f"tunelab chose ({winner}) for {jit.__name__} at {key} {took}")
        return winner

    def _candidates(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Candidates:
        hooks = self._hooks
        hooks.configs = self.configs
        hooks.nargs = dict(zip(self.arg_names, args, strict=False))
        try:
            if self._candidates_at is not None and not self.configs:
                named = {**_defaults(self.base_fn), **hooks.nargs, **kwargs}
                known = {name: named[name] for name in self.keys if isinstance(named.get(name), int | float | str)}
                candidates = self._candidates_at(known)
                if not hooks.early_config_prune and not hooks.perf_model:
                    return candidates
                hooks.configs = _listed(candidates)
            pruned = hooks.prune_configs(kwargs) if len(hooks.configs) > 1 else hooks.configs
            if not pruned:
                raise ValueError("`prune_configs_by` leaves no configuration")
            return _candidates.of_list(list(pruned))
        finally:
            hooks.nargs = None


def autotune(
    configs: Sequence[Config] | Mapping[str, Iterable[Any]] | Space,
    key: Sequence[str],
    prune_configs_by: Mapping[str, Any] | None = None,
    reset_to_zero: Sequence[str] | None = None,
    restore_value: Sequence[str] | None = None,
    pre_hook: Hook | None = None,
    post_hook: Hook | None = None,
    warmup: int | None = None,
    rep: int | None = None,
    use_cuda_graph: bool = False,
    do_bench: Callable[..., Any] | None = None,
    cache_results: bool = True,
    *,
    constraints: Iterable[str | Hook] | str | Hook = (),
    config_pre_hook: Hook | None = None,
    reference: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    exempt: Sequence[str] | str = (),
    strategy: str | type[Strategy] = "auto",
    options: Mapping[str, Any] | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    compile_timeout_s: float = 60,
) -> Callable[[Any], Autotuner]:
    """Tunes a `triton.jit` function. The arguments up to `cache_results` are those of `triton.autotune`.

    Args:
        configs: A list of `triton.Config`, a dict of each parameter's values, or a `Space`. `num_warps`,
            `num_stages`, `num_ctas` and `maxnreg` can be parameters.
        cache_results: Whether winners are kept on disk, and other keys' measurements are used.
        constraints: For a dict, as for `Space`. They can also read the arguments in `key`.
        config_pre_hook: For a dict or a `Space`, each configuration's `pre_hook`.
        reference: Takes a dict of the call's arguments, and gives a dict of what the outputs must hold afterwards.
            Without it, variants are compared with each other. `rtol` and `atol` are the tolerances.
        exempt: Without a reference, the arguments in which variants may differ, as partial sums do.
        evaluations, seconds: The budget for each key. Without either, it is 200 evaluations.
        jobs: How many variants are compiled at once. The default is one for each core, up to 16.
    """
    if not isinstance(configs, Mapping | Space):
        configs = _checks.several(configs)
    candidates = _space_maker(configs, constraints, config_pre_hook)
    if reference is not None and not callable(reference):
        raise _checks.wrong_type("reference", "a function", reference)
    if reference is not None and exempt:
        raise TypeError("`exempt` is for kernels without a `reference`, which names the outputs itself")
    if unknown := _checks.table("prune_configs_by", prune_configs_by).keys() - PRUNING_KEYS:
        raise ValueError(f"`prune_configs_by` has `{min(unknown)}`, which is none of {', '.join(PRUNING_KEYS)}")
    budget = _checks.whole_or_none("evaluations", evaluations)
    seconds = _checks.number_or_none("seconds", seconds, above=0)
    factory = factory_of(strategy)
    is_limited = budget is not None or seconds is not None or factory.is_exhaustive

    def decorate(function: Any) -> Autotuner:
        if not hasattr(function, "arg_names"):
            raise _checks.wrong_type("the function below autotune", "decorated with triton.jit", function)
        lists = {"key": key, "reset_to_zero": reset_to_zero, "restore_value": restore_value}
        names = {name: _argument_names(name, given, function) for name, given in lists.items()}
        hooks = triton.runtime.Autotuner(
            function,
            function.arg_names,
            [] if candidates else configs,
            **names,
            pre_hook=pre_hook,
            post_hook=post_hook,
            prune_configs_by=prune_configs_by,
            warmup=warmup,
            rep=rep,
            use_cuda_graph=use_cuda_graph,
            do_bench=do_bench,
        )
        has_own_timing = do_bench is not None or warmup is not None or rep is not None or use_cuda_graph
        plan = Plan(
            factory=factory,
            options=options_json(options),
            evaluations=budget if is_limited else DEFAULT_EVALUATIONS,
            seconds=seconds,
            seed=_checks.whole("seed", seed, least=0),
            jobs=_checks.whole_or_none("jobs", jobs),
            compile_timeout_s=_checks.number_or_none("compile_timeout_s", compile_timeout_s, above=0) or 60,
            reference=reference,
            tolerances=(_checks.tolerance("rtol", rtol), _checks.tolerance("atol", atol)),
            exempt=sorted(_argument_names("exempt", exempt, function)),
            do_bench=hooks.do_bench if has_own_timing else None,
            keeps_results=bool(cache_results),
        )
        return Autotuner(hooks, plan, candidates)

    return decorate


def _space_maker(configs: Any, constraints: Any, pre_hook: object) -> Callable[[dict[str, Any]], Candidates] | None:
    """What makes the candidates of the key's values, unless `configs` is a list."""
    constraints = _checks.several(constraints)
    if isinstance(configs, Mapping):
        lists = {name: _checks.several(values) for name, values in configs.items()}
        return lambda key: _candidates.of_lists(lists, constraints, key, pre_hook)
    if constraints:
        raise TypeError("`constraints` need `configs` to be a dict of each parameter's values")
    if isinstance(configs, Space):
        return lambda _: _candidates.of_space(configs, pre_hook)
    if pre_hook is not None:
        raise TypeError("`config_pre_hook` is not for a list; give each triton.Config its `pre_hook`")
    for number, config in enumerate(configs):
        if not isinstance(config, Config):
            raise _checks.wrong_type(f"configs[{number}]", "a triton.Config", config)
    return None


def _argument_names(subject: str, given: object, function: Any) -> list[str]:
    names = _checks.several(given)
    for name in names:
        if str(name).partition("[")[0] not in function.arg_names:
            raise ValueError(f"`{subject}` has `{name}`, which is none of {', '.join(function.arg_names)}")
    return names


def _defaults(function: Any) -> dict[str, Any]:
    arguments = inspect.signature(function).parameters.values()
    return {argument.name: argument.default for argument in arguments if argument.default is not argument.empty}


def _jit_of(function: Any) -> Any:
    """The function below any heuristics. Triton's interpreter has none, and nothing to tune."""
    while function is not None and not isinstance(function, JITFunction):
        function = getattr(function, "fn", None)
    return function


def _listed(candidates: Candidates) -> list[Config]:
    count = candidates.space.count
    if count is None or count > MOST_LISTED:
        raise ValueError(f"`prune_configs_by` and `warmup` list the space, which has over {MOST_LISTED:,} members")
    return [candidates.config_of(configuration) for configuration in candidates.space]


def _outside_graphs(function: Callable[..., Config]) -> Callable[..., Config]:
    """Keeps `torch.compile` from tracing a search."""
    if "torch._dynamo" not in sys.modules:
        return function
    untraced: Callable[..., Config] = sys.modules["torch"].compiler.disable(function)
    return untraced
