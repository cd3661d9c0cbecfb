"""Short texts that change when code or data does."""

import functools
import hashlib
from types import CodeType, FunctionType, MethodType

PLAIN = bool | int | float | str | bytes | None


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def code_of(item: object) -> object:
    """What a function does with its plain arguments, or a plain value itself. What it calls is not included."""
    if isinstance(item, functools.partial):
        return [code_of(item.func), code_of(item.args), code_of(item.keywords)]
    if isinstance(item, staticmethod | classmethod | MethodType):
        return code_of(item.__func__)
    if isinstance(item, FunctionType):
        return [code_of(part) for part in [item.__code__, _plain(item.__defaults__ or ())]]
    if isinstance(item, CodeType):
        return [item.co_code, item.co_names, code_of(item.co_consts)]
    if isinstance(item, frozenset | set):
        return sorted(repr(code_of(member)) for member in item)
    if isinstance(item, dict):
        return code_of(list(item.items()))
    if isinstance(item, tuple | list):
        return [code_of(member) for member in item]
    return item if isinstance(item, PLAIN) else type(item).__qualname__


def _plain(items: tuple[object, ...]) -> list[object]:
    """A list among a function's defaults is often filled as the program runs."""
    return [item for item in items if isinstance(item, PLAIN | tuple)]
