"""Strategies that are Python classes."""

import ctypes
import inspect
import json
import math
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from . import _native
from ._checks import as_json, table, wrong_type
from ._fingerprint import code_of, digest

# These change with a class's place, and not with what it does.
UNHASHED = ["__module__", "__firstlineno__"]


class Strategy(Protocol):
    """What a strategy's class has. It need not derive from this one.

    Each run makes one instance. `__init__` takes the run's `Setup`, and then the options, each with a default or an
    `Option`. The class can set `name`, `revision` (raise it when the method changes), `build` and `exhaustive`.
    Unless it sets `several_objectives`, its `loss` under several is the sum of their logarithms.

    It can also have `recommend()`, which is called after each result. That gives the configuration that the run is
    scored on, or None for the one with the best mean so far.
    """

    def ask(self, context: _native.Context, /) -> Mapping[str, Any] | _native.Request | _native.Proposal | None:
        """A valid configuration, a `Request`, `WAIT`, or None to end the run. It may be called again before `tell`."""

    def tell(self, observation: _native.Observation, /) -> None:
        """Takes in a result. Results come in any order, and can be of configurations never asked for."""


@dataclass(frozen=True)
class Option:
    """Stands for an option's default in `__init__`, to document it and give it a range, with both ends included."""

    default: Any
    doc: str = ""
    low: float | None = None
    high: float | None = None


def check_strategy(strategy: str | type[Strategy], options: Mapping[str, Any] | None = None) -> None:
    """Checks that a strategy copes with all that a run can bring. An `AssertionError` says what to fix."""
    factory_of(strategy).check(options_json(options))


def options_json(options: object) -> str:
    return as_json("options", table("options", options))


def factory_of(strategy: object) -> _native.Factory:
    """The factory of a built-in's name, or of a class."""
    if isinstance(strategy, str):
        return _native.Factory.builtin(strategy)
    if not isinstance(strategy, type):
        raise wrong_type("strategy", "a name or a class", strategy)
    for method in ["ask", "tell"]:
        if not callable(getattr(strategy, method, None)):
            raise TypeError(f"the strategy `{strategy.__name__}` has no method `{method}`")
    takes_setup = bool(_own_arguments(strategy))

    def create(setup: _native.Setup, options: str) -> object:
        return strategy(setup, **json.loads(options)) if takes_setup else strategy()

    return _native.Factory(card_of(strategy), create)


def card_of(strategy: type) -> str:
    """What a class says of itself, as JSON."""
    card = {
        "version": _native.VERSION,
        "name": getattr(strategy, "name", strategy.__name__),
        "summary": inspect.cleandoc(strategy.__doc__ or "A Python class.").partition("\n")[0],
        "options": [_declared(strategy, argument) for argument in _own_arguments(strategy)[1:]],
        "revision": getattr(strategy, "revision", 1),
        "build": getattr(strategy, "build", None) or _build(strategy),
        "exhaustive": bool(getattr(strategy, "exhaustive", False)),
        "several_objectives": bool(getattr(strategy, "several_objectives", False)),
    }
    return as_json(strategy.__name__, card)


def factory_in_file(file: Path, name: str) -> _native.Factory:
    return factory_of(class_in_file(file, name))


def class_in_file(file: Path, name: str) -> type:
    """A class in a file, which can import the modules beside it."""
    file = file.absolute()
    source = file.read_bytes()
    module = ModuleType(f"tunelab_strategy_{digest(file)}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise ImportError(f"{file} cannot be loaded:\n{traceback.format_exc(limit=-3)}") from error
    if not isinstance(found := getattr(module, name, None), type):
        raise ImportError(f"{file} has no class `{name}`")
    return found


def interrupt(threads: list[int]) -> None:
    """Raises Ctrl-C's exception in threads that are not the main one."""
    for thread in threads:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))


def _own_arguments(strategy: type) -> list[inspect.Parameter]:
    """The arguments of `__init__`, unless it is that of `object` or of the protocol."""
    if not any("__init__" in vars(base) for base in strategy.__mro__ if base not in (object, Strategy)):
        return []
    return list(inspect.signature(strategy).parameters.values())


def _declared(strategy: type, argument: inspect.Parameter) -> dict[str, object]:
    if argument.default is argument.empty:
        raise TypeError(f"the option `{argument.name}` of `{strategy.__name__}` needs a default")
    option = argument.default if isinstance(argument.default, Option) else Option(argument.default)
    kind = "any" if option.default is None else type(option.default).__name__
    default = json.loads(as_json(argument.name, option.default))
    low, high = (end if end is not None and math.isfinite(end) else None for end in (option.low, option.high))
    return {"name": argument.name, "kind": kind, "doc": option.doc, "default": default, "low": low, "high": high}


def _build(strategy: type) -> str:
    """A hash of its files, and of its methods too, since a class in a notebook has no file."""
    parts: list[object] = []
    for base in strategy.__mro__:
        if base.__module__.partition(".")[0] in ("builtins", "typing", "abc", "tunelab"):
            continue
        file = Path(getattr(sys.modules.get(base.__module__), "__file__", None) or "")
        parts.append(file.read_bytes() if file.is_file() else None)
        parts += [code_of(member) for name, member in vars(base).items() if name not in UNHASHED]
    return digest(*parts)
