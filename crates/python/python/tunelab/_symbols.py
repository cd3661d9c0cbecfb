"""Numbers that are not known yet. Computing with one writes the expression down."""

import numbers
from collections.abc import Callable
from typing import Any, NoReturn


class Unwritable(BaseException):
    """A function has needed a symbol's value. No handler of its own should catch this."""


def _operator(sign: str, is_reflected: bool = False) -> Callable[["Symbol", Any], Any]:
    def apply(own: "Symbol", other: Any) -> Any:
        if not isinstance(other, Symbol | numbers.Real):
            return NotImplemented
        text = other.text if isinstance(other, Symbol) else f"({float(other)!r})"
        return Symbol(f"({text} {sign} {own.text})" if is_reflected else f"({own.text} {sign} {text})")

    return apply


def _function(name: str) -> Callable[..., "Symbol"]:
    return lambda own, *more: Symbol(f"{name}({', '.join([own.text, *map(repr, more)])})")


def _refuse(own: "Symbol", *_: object) -> NoReturn:
    raise Unwritable(f"does more than arithmetic with `{own.text}`; write it as an expression in a string")


class Symbol:
    def __init__(self, text: str) -> None:
        self.text = text

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __pow__, __rpow__ = _operator("**"), _operator("**", True)
    __neg__, __abs__, __round__ = _function("-"), _function("abs"), _function("round")
    __floor__, __ceil__ = _function("floor"), _function("ceil")
    # NumPy's functions call the methods of these names.
    sqrt, exp, log, log2 = _function("sqrt"), _function("exp"), _function("log"), _function("log2")

    def round(self, decimals: int = 0, out: None = None) -> "Symbol":
        return Symbol(f"round({self.text}, {decimals})")

    __bool__ = __float__ = __index__ = __iter__ = __len__ = __getitem__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _refuse
