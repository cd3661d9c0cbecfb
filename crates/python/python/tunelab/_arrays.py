"""Turns a kernel's NumPy arguments and expected outputs into a problem file's tables, and the files that they name."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy

from ._checks import wrong_type

# Complex numbers are pairs of floats, and a bool is a byte.
STORED_AS = {"bool": "uint8", "complex64": "float32", "complex128": "float64"}
PREFIXES = {"int": "i", "uint": "u", "float": "f", "bfloat": "bf"}


@dataclass
class Arguments:
    """What a problem file says of a kernel's arguments."""

    passed: list[Any] = field(default_factory=list)
    declared: list[dict[str, Any]] = field(default_factory=list)
    expected: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)

    def add_all(self, arguments: object, answer: object, is_compared: bool) -> None:
        """Unless it `is_compared`, the answer is left to the user's function."""
        if not isinstance(arguments, list | tuple):
            raise wrong_type("arguments", "a list", arguments)
        if answer is None:
            answer = [None] * len(arguments)
        if not isinstance(answer, list | tuple):
            raise wrong_type("answer", "a list", answer)
        if len(answer) != len(arguments):
            raise ValueError(f"`answer` has {len(answer)} items, and needs one for each of {len(arguments)} arguments")
        for number, (argument, expected) in enumerate(zip(arguments, answer, strict=True)):
            self._add(number, argument, expected if is_compared else None)

    def add_symbols(self, symbols: Mapping[str, object]) -> None:
        for symbol, array in symbols.items():
            subject = f"symbols[{symbol!r}]"
            if not isinstance(array, numpy.ndarray | numpy.generic):
                raise wrong_type(subject, "a NumPy array", array)
            name = f"symbol{len(self.declared)}"
            self.declared.append({"name": name, "symbol": symbol, **self._buffer(subject, numpy.atleast_1d(array))})

    def _add(self, number: int, argument: object, expected: object) -> None:
        subject, name = f"arguments[{number}]", name_of(number)
        if expected is not None and not is_buffer(argument):
            raise ValueError(f"`answer[{number}]` must be None, since `{subject}` is no array")
        if isinstance(argument, numpy.ndarray) and is_buffer(argument):
            keys = self._buffer(subject, argument)
            if expected is not None:
                keys["output"] = True
                self.expected[name] = self._file(_flat(subject, _like(argument, expected, number)))
        elif isinstance(argument, numpy.ndarray | numpy.generic):
            keys = _scalar(subject, argument)
        elif type(argument).__name__ == "LocalMemory" and hasattr(argument, "size"):
            keys = {"type": "u8", "length": argument.size, "local": True}
        elif isinstance(argument, Mapping):
            keys = dict(argument)
            name = keys.pop("name", name)
        elif isinstance(argument, int | float | str):
            self.passed.append(argument)
            return
        else:
            raise wrong_type(subject, "a NumPy array, a number, an expression or a dict", argument)
        self.declared.append({"name": name, **keys})
        self.passed.append(name)

    def _buffer(self, subject: str, array: Any) -> dict[str, Any]:
        flat = _flat(subject, array)
        return {"type": _type_of(subject, flat.dtype), "length": flat.size, "fill": self._file(flat)}

    def _file(self, flat: Any) -> dict[str, str]:
        """Files are named by their contents, so that a refused tuning overwrites nothing of an earlier one."""
        content = flat.view(numpy.uint8)
        name = f"data-{hashlib.sha256(content).hexdigest()[:16]}.raw"
        self.files[name] = content
        return {"raw": name}


def name_of(place: int) -> str:
    return f"argument{place}"


def is_buffer(argument: object) -> bool:
    return isinstance(argument, numpy.ndarray) and argument.ndim > 0


def _flat(subject: str, array: Any) -> Any:
    if not array.flags.c_contiguous:
        raise ValueError(f"`{subject}` is not in C's order; use numpy.ascontiguousarray on it, or on its transpose")
    if array.size == 0:
        raise ValueError(f"`{subject}` is empty")
    flat = numpy.asarray(array).reshape(-1)
    if flat.dtype.names is not None and not flat.dtype.hasobject:
        flat = flat.view(_only_type_in(flat.dtype) or "uint8")
    return flat.view(STORED_AS[flat.dtype.name]) if flat.dtype.name in STORED_AS and flat.dtype.isnative else flat


def _only_type_in(dtype: Any) -> str | None:
    """The type of all numbers in a struct, if they have one and leave no gaps."""
    if dtype.base.names is None:
        return str(dtype.base.str)
    fields = [dtype.base[name] for name in dtype.base.names]
    types = {_only_type_in(each) for each in fields}
    return types.pop() if len(types) == 1 and sum(each.itemsize for each in fields) == dtype.base.itemsize else None


def _type_of(subject: str, dtype: Any) -> str:
    bits = str(8 * dtype.itemsize)
    prefix = PREFIXES.get(dtype.name.removesuffix(bits))
    if prefix is None or not dtype.isnative or dtype.itemsize > 8:
        raise TypeError(f"`{subject}` has the dtype {dtype}, which no kernel takes")
    return prefix + bits


def _scalar(subject: str, scalar: Any) -> dict[str, Any]:
    if scalar.dtype.names is not None and not scalar.dtype.hasobject:
        return {"fields": [{"type": "u8", "length": scalar.nbytes, "value": list(scalar.tobytes())}]}
    lanes = _flat(subject, numpy.atleast_1d(scalar))
    kind = _type_of(subject, lanes.dtype)
    if not numpy.isfinite(lanes).all():
        raise ValueError(f"`{subject}` is {scalar}, and a scalar must be finite")
    values: Sequence[Any] = lanes.tolist()
    if len(values) > 1:
        return {"type": f"{kind}x{len(values)}", "value": values}
    return {"type": kind, "value": values[0]}


def _like(argument: Any, expected: object, number: int) -> Any:
    """An expected output in the type of its argument."""
    subject = f"answer[{number}]"
    if not isinstance(expected, numpy.ndarray):
        raise wrong_type(subject, "a NumPy array or None", expected)
    if argument.dtype.names is not None and _has_floats(argument.dtype) and _only_type_in(argument.dtype) is None:
        raise TypeError(f"`arguments[{number}]` holds structs of several types, so `{subject}` needs `verify`")
    is_flat = 1 in (argument.ndim, expected.ndim) and argument.size == expected.size
    if expected.shape != argument.shape and not is_flat:
        raise ValueError(f"`{subject}` has the shape {expected.shape}, and `arguments[{number}]` {argument.shape}")
    if not numpy.can_cast(expected.dtype, argument.dtype, "same_kind"):
        raise TypeError(f"`{subject}` has the dtype {expected.dtype}, and `arguments[{number}]` {argument.dtype}")
    return numpy.ascontiguousarray(expected, argument.dtype)


def _has_floats(dtype: Any) -> bool:
    return dtype.base.kind in "fc" or any(_has_floats(dtype.base[name]) for name in dtype.base.names or ())
