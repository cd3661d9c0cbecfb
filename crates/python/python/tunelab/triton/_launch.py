"""The way of each call of a tuned kernel. `tuner` has the attributes of Triton's `Autotuner`."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from triton import Config

from ._candidates import LAUNCH_OPTIONS

# Arguments of these types hold no tensors.
SCALARS = (int, float, bool, str, type(None))


def launch(
    tuner: Any,
    choose: Callable[..., Config],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    has_reference: bool = False,
) -> Any:
    """`choose(tuner, key, args, kwargs)` gives the configuration for a key that is not in the tuner's `cache`."""
    named = {**by_name(tuner, args), **kwargs}
    if len(tuner.configs) == 1 and not has_reference:
        config = tuner.configs[0]
    else:
        key, rest = _key_of(tuner, named)
        config = tuner.cache.get(key)
        if config is None and rest:
            key += rest
            config = tuner.cache.get(key)
        if config is None:
            config = _outside_graphs(choose)(tuner, key, args, kwargs)
    tuner.best_config = config
    keywords = config.all_kwargs()
    if config.pre_hook is not None:
        tuner.nargs = by_name(tuner, args)
        config.pre_hook({**named, **keywords})
        tuner.nargs = None
    if "torch._dynamo" in sys.modules and sys.modules["torch"].compiler.is_dynamo_compiling():
        keywords = _for_graph(tuner, named, keywords)
    return tuner.fn.run(*args, **kwargs, **keywords)


def by_name(tuner: Any, args: tuple[Any, ...]) -> dict[str, Any]:
    """Positional arguments by their names. Those of `*parts` are a tuple."""
    code = tuner.base_fn.__code__
    if code.co_flags & inspect.CO_VARARGS and len(args) >= code.co_argcount:
        args = (*args[: code.co_argcount], args[code.co_argcount :])
    return dict(zip(tuner.arg_names, args, strict=False))


def defaults_of(tuner: Any) -> dict[str, Any]:
    function, names = tuner.base_fn, tuner.arg_names[: tuner.base_fn.__code__.co_argcount]
    positional = zip(reversed(names), reversed(function.__defaults__ or ()), strict=False)
    return {**dict(positional), **(function.__kwdefaults__ or {})}


def types_within(name: str, value: Any) -> dict[str, str]:
    """The element type of a tensor, or those of the tensors in a tuple or behind a descriptor."""
    if isinstance(value, tuple):
        items = [types_within(f"{name}[{place}]", item) for place, item in enumerate(value)]
        return {inner: kind for types in items for inner, kind in types.items()}
    holder = value if hasattr(value, "dtype") else getattr(value, "base", None)
    return {name: str(holder.dtype)} if holder is not None and hasattr(holder, "dtype") else {}


def _key_of(tuner: Any, named: dict[str, Any]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Triton's own key, under which libraries put configurations into `cache`, and what that overlooks."""
    key = [named[name] for name in tuner.keys if name in named]
    rest: list[Any] = []
    for name, value in named.items():
        if type(value) in SCALARS:
            if name in LAUNCH_OPTIONS:
                rest.append((name, value))
        elif hasattr(value, "dtype"):
            key.append(str(value.dtype))
        elif name != "grid":
            rest.extend(types_within(name, value).values())
    return tuple(key), tuple(rest)


def _for_graph(tuner: Any, named: dict[str, Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """`torch.compile` refuses `num_ctas`, and does not fill in defaults. Heuristics must see only what the call has."""
    if keywords.get("num_ctas") == 1 and "num_ctas" not in tuner.arg_names:
        del keywords["num_ctas"]
    defaults = defaults_of(tuner) if getattr(tuner, "is_above_jit", False) else {}
    return {**{name: value for name, value in defaults.items() if name not in named}, **keywords}


def _outside_graphs(function: Callable[..., Config]) -> Callable[..., Config]:
    """Keeps `torch.compile` from tracing a search."""
    if "torch._dynamo" not in sys.modules:
        return function
    untraced: Callable[..., Config] = sys.modules["torch"].compiler.disable(function)
    return untraced
