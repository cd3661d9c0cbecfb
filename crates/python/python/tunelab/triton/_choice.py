"""Chooses the configuration for a key that a kernel has not met."""

import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import triton
from triton import Config
from triton.runtime import driver

from . import _candidates
from ._ahead import Notebook
from ._call import Call
from ._candidates import LAUNCH_OPTIONS, Candidates
from ._compilers import compile_all
from ._launch import by_name, defaults_of
from ._plan import DEFAULT_EVALUATIONS, Plan
from ._tuned import NotTuned, pick
from ._tuning import Outcome, Tuning

# Triton's pruning functions take a list.
MOST_LISTED = 1_000_000

CHECKS = {
    "reference": "verified against the reference",
    "variants_agree": "variants agree",
    "nothing": "outputs were not checked",
}

# Tunings in one process would disturb each other's times. A reference can launch another tuned kernel.
_one_at_a_time = threading.RLock()

# While there is one, calls are only noted, to be tuned later.
notebook: Notebook | None = None
# The file that `install` was given, and whether to tune what it lacks. It also serves kernels with our own decorator.
installed_file: tuple[Path | None, bool] = None, False


def choose(tuner: Any, plan: Plan, key: tuple[Any, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Config:
    """Puts the configuration into the tuner's `cache`, unless a later call may know better."""
    with _turn_of(tuner, args):
        if key in tuner.cache:
            return tuner.cache[key]
        started = time.monotonic()
        call = Call(tuner, args, kwargs)
        candidates = _candidates_of(call, plan)
        first = candidates.config_of(candidates.first)
        if conflicts := sorted(call.named.keys() & first.all_kwargs().keys()):
            raise ValueError(f"`{conflicts[0]}` is tuned, so the call cannot pass it")
        if call.jit is None or (candidates.space.count == 1 and plan.reference is None):
            return tuner.cache.setdefault(key, first)

        if notebook is not None:
            return first if kwargs.get("warmup") else tuner.cache.setdefault(key, notebook.note(call, plan, candidates))
        tuned, tunes_missing = (plan.tuned, plan.tunes_missing) if plan.tuned else installed_file
        if tuned is not None:
            with contextlib.suppress(*[NotTuned] * tunes_missing):
                return tuner.cache.setdefault(key, pick(tuned, call, candidates))

        tuning = Tuning(plan, call, candidates)
        if kwargs.get("warmup"):
            return tuning.kept() or _warm_up(call, plan, candidates)
        if _is_capturing():
            if (kept := tuning.kept()) is None:
                raise RuntimeError(
                    f"`{call.jit.__name__}` cannot be tuned while a CUDA graph is captured; call it once before"
                )
            return kept
        tuner.folder = tuning.folder
        outcome = tuning.outcome()
        tuner.cache[key] = outcome.config
        _announce(call, key, outcome, time.monotonic() - started)
        return outcome.config


def compile_candidates(call: Call, plan: Plan) -> list[Config]:
    """Compiles every configuration that pruning leaves, and gives them."""
    with _turn_of(call.tuner, call.args):
        configs = _listed(_candidates_of(call, plan))
        compile_all(call.jit, call.compile, configs, plan.jobs, plan.compile_timeout_s)
        return configs


@contextlib.contextmanager
def _turn_of(tuner: Any, args: tuple[Any, ...]) -> Iterator[None]:
    """Hooks and pruning can read the positional arguments from the tuner."""
    with _one_at_a_time:
        tuner.nargs = by_name(tuner, args)
        try:
            yield
        finally:
            tuner.nargs = None


def _warm_up(call: Call, plan: Plan, candidates: Candidates) -> Config:
    """Its tensors may be mere stand-ins, so nothing is launched. A space that will only be sampled is not compiled."""
    count = candidates.space.count
    configs = [candidates.config_of(candidates.first)]
    if count is not None and count <= (plan.evaluations or DEFAULT_EVALUATIONS):
        configs = _listed(candidates)
    compiled = compile_all(call.jit, call.compile, configs, plan.jobs, plan.compile_timeout_s)
    return (compiled or configs)[0]


def _is_capturing() -> bool:
    device = driver.active.get_device_interface()
    return hasattr(device, "is_current_stream_capturing") and device.is_current_stream_capturing()


def _announce(call: Call, key: tuple[Any, ...], outcome: Outcome, seconds: float) -> None:
    """Leaves what Triton's tuner leaves, and tells those whom it tells."""
    tuner, knobs = call.tuner, triton.knobs.autotuning
    tuner.checked, tuner.configs_timings = outcome.checked, outcome.timings
    if not outcome.was_kept:
        tuner.bench_time = seconds
    if knobs.print:
        took = f"in {seconds:.2f} s; {CHECKS[outcome.checked]}"
        print(f"tunelab chose ({outcome.config}) for {call.jit.__name__} at {key} {took}")
    if listener := getattr(knobs, "listener", None):
        listener(
            fn=call.jit,
            key=key,
            best_config=outcome.config,
            configs_timings=outcome.timings,
            duration=None if outcome.was_kept else seconds,
            cache_hit=outcome.was_kept,
        )


def _candidates_of(call: Call, plan: Plan) -> Candidates:
    tuner = call.tuner
    given = configs = tuner.configs
    if plan.space is not None and not configs:
        named = {**defaults_of(tuner), **call.named}
        known = {name: named[name] for name in tuner.keys if isinstance(named.get(name), int | float | str)}
        candidates = plan.space(known, [name for name in LAUNCH_OPTIONS if name in call.named])
        if not tuner.early_config_prune and not tuner.perf_model:
            return candidates
        configs = _listed(candidates)
    tuner.configs = configs
    try:
        pruned = tuner.prune_configs(call.kwargs) if len(configs) > 1 else configs
    finally:
        tuner.configs = given
    if not pruned:
        raise ValueError("`prune_configs_by` leaves no configuration")
    return _candidates.of_list(list(pruned))


def _listed(candidates: Candidates) -> list[Config]:
    if candidates.listed:
        return candidates.listed
    count = candidates.space.count
    if count is None or count > MOST_LISTED:
        raise ValueError(f"`prune_configs_by` and `warmup` list the space, which has over {MOST_LISTED:,} members")
    return [candidates.config_of(configuration) for configuration in candidates.space]
