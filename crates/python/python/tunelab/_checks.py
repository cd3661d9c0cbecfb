"""Checks arguments, with errors that name them."""

import json
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]


def wrong_type(name: str, expected: str, found: object) -> TypeError:
    return TypeError(f"`{name}` must be {expected}, not {type(found).__name__}")


def whole(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise wrong_type(name, "an integer", value)
    if not least <= int(value) < 2**64:
        raise ValueError(f"`{name}` must be at least {least} and below 2**64, and is {value}")
    return int(value)


def whole_or_none(name: str, value: object) -> int | None:
    return None if value is None else whole(name, value)


def number_or_none(name: str, value: object, *, above: float = -math.inf) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    if not above < float(value) < math.inf:
        raise ValueError(f"`{name}` must be finite and above {above}, and is {value}")
    return float(value)


def tolerance(name: str, value: object) -> float | None:
    number = number_or_none(name, value)
    if number is not None and number < 0:
        raise ValueError(f"`{name}` cannot be negative")
    return number


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    return value


def texts(name: str, value: object) -> list[str]:
    """A list of strings, where one may stand alone."""
    return [text(name, item) for item in several(value)]


def table(name: str, value: object) -> dict[str, Any]:
    """A copy of a mapping, where None is an empty one."""
    if value is not None and not isinstance(value, Mapping):
        raise wrong_type(name, "a dict", value)
    return dict(value or {})


def path_of(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, "a path", value)
    return Path(value).absolute()


def existing(name: str, value: object) -> Path:
    path = path_of(name, value)
    if not path.exists():
        raise FileNotFoundError(f"`{name}` names {path}, which does not exist")
    return path


def several(value: Any) -> list[Any]:
    """The items of a list, where one item may stand alone."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [] if value is None else [value]
    return list(value)


def as_json(name: str, value: object) -> str:
    """NumPy's scalars and arrays pass for Python's."""

    def unwrapped(item: Any) -> Any:
        if not hasattr(item, "tolist"):
            raise TypeError(f"`{name}` cannot hold a {type(item).__name__}")
        return item.tolist()

    try:
        return json.dumps(value, default=unwrapped, allow_nan=False)
    except ValueError as error:
        raise ValueError(f"`{name}`: {error}") from None


def plain(name: str, value: object) -> Any:
    """The same as Python's own numbers, strings, lists and dicts."""
    return json.loads(as_json(name, value))
