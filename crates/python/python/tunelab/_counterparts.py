"""What takes the place of Kernel Tuner's keywords."""

import difflib
import inspect
from collections.abc import Callable, Mapping

COUNTERPARTS = {
    "kernel_name": "give it first, as `name`",
    "kernel_source": "give it second, as `source`",
    "tune_params": "give `parameters`",
    "params": "give `parameters`",
    "restrictions": "give `constraints`",
    "lang": "give `language`",
    "cmem_args": "give `symbols`",
    "smem_args": "give its `size` as `shared_memory`",
    "texmem_args": "pass the array as an argument; in OpenCL, a dict with `image` is an image",
    "iterations": "give `launches`",
    "strategy_options": "give `evaluations` for `max_fevals`, `seconds` for `time_limit`, and `options` for the rest",
    "cache": "give a folder as `out`",
    "simulation_mode": "replay the cache with `tunelab tune CACHE.json`",
    "objective": "give `minimise` or `maximise`",
    "objectives": "give `minimise` and `maximise`",
    "objective_higher_is_better": "give `minimise` or `maximise`",
    "observers": "`energy`, `power`, `clock` and `temperature` are measured when a metric or an objective reads them",
    "platform": "give `device`, as `tunelab devices` lists them",
    "parallel": "variants compile in parallel anyway; see `jobs` and `device`",
    "compiler": "the driver or NVRTC compiles; tune anything else as a command in a problem file",
    "quiet": "give `progress=False`",
    "verbose": "`result.results.evaluations` has every variant",
    "log": "`result.results.evaluations` has every variant",
}


def refuse_others(function: Callable[..., object], others: Mapping[str, object]) -> None:
    for keyword in others:
        near = difflib.get_close_matches(keyword, inspect.signature(function).parameters, n=1)
        advice = COUNTERPARTS.get(keyword) or (near and f"did you mean `{near[0]}`?")
        raise TypeError(f"{function.__name__}() does not take `{keyword}`" + (f"; {advice}" if advice else ""))
