"""Short texts that change when code or data does."""

import hashlib
from types import CodeType


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def code_of(function: object) -> object:
    """What a function does, apart from where it stands. What it calls is not included."""
    code = getattr(function, "__code__", None)
    return type(function).__qualname__ if code is None else _described(code)


def _described(item: object) -> object:
    if isinstance(item, CodeType):
        return item.co_code, item.co_names, [_described(constant) for constant in item.co_consts]
    if isinstance(item, frozenset):
        return sorted(map(repr, item))
    return item
