"""The decorator."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import triton
from triton import Config, KernelInterface

from .. import _checks
from .._native import Space
from .._strategy import Strategy
from . import _candidates
from ._call import Call
from ._choice import choose, compile_candidates
from ._launch import launch
from ._plan import Plan, argument_names, exempt_of, plan_of

PRUNING_KEYS = ["early_config_prune", "perf_model", "top_k"]

Hook = Callable[..., object]


class Autotuner(KernelInterface):  # type: ignore[misc]
    """A kernel that is tuned at its first call with each key.

    It has the attributes of Triton's `Autotuner`. It is no subclass, since `torch.compile` would then tune it anew.

    Attributes:
        best_config: The `triton.Config` of the latest call.
        configs: The list to choose from, which can be replaced. It is empty for a space.
        cache: The winner of each key so far.
        folder: The result folder of the latest key that was new to this process.
        checked: How that key's outputs were checked: `reference`, `variants_agree` or `nothing`.
    """

    prune_configs = triton.runtime.Autotuner.prune_configs
    do_bench = triton.runtime.Autotuner.do_bench

    def __init__(self, function: Any, plan: Plan, configs: Any, **tritons: Any) -> None:
        triton.runtime.Autotuner.__init__(self, function, function.arg_names, configs, **tritons)
        if plan.space is not None:
            self.configs: list[Config] = []
        self.best_config: Config | None = None
        self.folder: Path | None = None
        self.checked = "nothing"
        self._plan = plan
        # PyTorch's compiler cannot trace this question.
        self.is_above_jit = isinstance(function, triton.JITFunction)

    def run(self, *args: Any, **kwargs: Any) -> Any:
        """What `kernel[grid](...)` calls."""
        return launch(self, _choose, args, kwargs, self._plan.reference is not None)

    def warmup(self, *args: Any, **kwargs: Any) -> list[Any]:
        """Compiles every configuration, as Triton's does."""
        configs = compile_candidates(Call(self, args, kwargs), self._plan)
        return [self.fn.warmup(*args, **kwargs, **config.all_kwargs()) for config in configs]


def _choose(tuner: Autotuner, *call: Any) -> Config:
    return choose(tuner, tuner._plan, *call)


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
    tuned: _checks.PathLike | None = None,
    tune_missing: bool = False,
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
        exempt: Without a reference, the arguments in which variants may differ, as partial sums do, or `"*"`.
        evaluations, seconds: The budget for each key. Without either, it is 200 evaluations.
        jobs: How many variants are compiled at once. The default is one for each core, up to 16.
        tuned: A file that `python -m tunelab.triton --tune` has written. The kernel then only picks from it.
        tune_missing: Whether to tune, and not to raise `NotTuned`, where that file has nothing for a call.
    """
    # A list stays the caller's own, which may still grow.
    if not isinstance(configs, Mapping | Space | list):
        configs = _checks.several(configs)
    if reference is not None and not callable(reference):
        raise _checks.wrong_type("reference", "a function", reference)
    if reference is not None and exempt:
        raise TypeError("`exempt` is for kernels without a `reference`, which names the outputs itself")
    if unknown := _checks.table("prune_configs_by", prune_configs_by).keys() - PRUNING_KEYS:
        raise ValueError(f"`prune_configs_by` has `{min(unknown)}`, which is none of {', '.join(PRUNING_KEYS)}")
    plan = replace(
        plan_of(
            strategy, options, evaluations, seconds, seed, jobs, compile_timeout_s, cache_results, tuned, tune_missing
        ),
        reference=reference,
        tolerances=(_checks.tolerance("rtol", rtol), _checks.tolerance("atol", atol)),
        space=_space_maker(configs, constraints, config_pre_hook),
    )

    def decorate(function: Any) -> Autotuner:
        if not hasattr(function, "arg_names"):
            raise _checks.wrong_type("the function below autotune", "decorated with triton.jit", function)
        lists = {"key": key, "reset_to_zero": reset_to_zero, "restore_value": restore_value}
        return Autotuner(
            function,
            replace(plan, exempt=exempt_of(exempt, function)),
            [] if plan.space else configs,
            **{name: argument_names(name, given, function) for name, given in lists.items()},
            pre_hook=pre_hook,
            post_hook=post_hook,
            prune_configs_by=prune_configs_by,
            warmup=warmup,
            rep=rep,
            use_cuda_graph=use_cuda_graph,
            do_bench=do_bench,
        )

    return decorate


def _space_maker(configs: Any, constraints: Any, pre_hook: object) -> _candidates.Maker | None:
    """None if `configs` is a list."""
    constraints = _checks.several(constraints)
    if isinstance(configs, Mapping):
        lists = {name: _checks.several(values) for name, values in configs.items()}
        return lambda key, passed: _candidates.of_lists(lists, constraints, key, pre_hook, passed)
    if constraints:
        raise TypeError("`constraints` need `configs` to be a dict of each parameter's values")
    if isinstance(configs, Space):
        return lambda _, passed: _candidates.of_space(configs, pre_hook, passed)
    if pre_hook is not None:
        raise TypeError("`config_pre_hook` is not for a list; give each triton.Config its `pre_hook`")
    for number, config in enumerate(configs):
        if not isinstance(config, Config):
            raise _checks.wrong_type(f"configs[{number}]", "a triton.Config", config)
    return None
