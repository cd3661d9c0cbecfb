"""Where a call's results stand in a file of kernels that were tuned ahead of time."""

import re
from dataclasses import dataclass
from typing import Any

from triton.language import constexpr
from triton.runtime.jit import JITCallable

from .._fingerprint import digest
from .._labels import label
from ._call import Call
from ._candidates import LAUNCH_OPTIONS
from ._tuning import named_key

# A database's sizes have no more.
MOST_DIMENSIONS = 8


@dataclass(frozen=True)
class Filing:
    """Calls with equal filings are tuned together. `kind` has the types, and what else in the key is no size."""

    kernel: str
    kind: str
    source: str

    def fields(self) -> tuple[str, str, str]:
        return self.kernel, self.kind, self.source


def filing_of(call: Call) -> tuple[Filing, dict[str, int]]:
    """The call's size is the whole numbers of its key."""
    key = named_key(call)
    whole = [name for name, value in key.items() if type(value) is int and value >= 0 and name not in LAUNCH_OPTIONS]
    size = {name: key.pop(name) for name in whole[:MOST_DIMENSIONS]}
    kind = ", ".join(f"{name.removeprefix('type of ')}={value}" for name, value in key.items())
    source = digest(list(size), _sources(call.jit, []))
    return Filing(call.jit.__name__, kind or "no tensors", source), size or {"call": 1}


def _sources(function: Any, seen: list[Any]) -> list[object]:
    """Its text, with its own helpers and constants. Triton's hash also changes with its release and the line number."""
    if function.fn in seen or function.fn.__module__.startswith("triton."):
        return []
    seen.append(function.fn)
    parts: list[object] = [function.src]
    for dotted in dict.fromkeys(re.findall(r"[A-Za-z_][\w.]*", function.src)):
        first, *rest = dotted.split(".")
        value = function.fn.__globals__.get(first)
        for name in rest:
            value = getattr(value, "__dict__", {}).get(name)
        if isinstance(value, JITCallable):
            parts += _sources(value, seen)
        elif isinstance(value, constexpr):
            parts.append((dotted, label(value.value)))
    return parts
