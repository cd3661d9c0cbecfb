"""Finds which tensors a compiled variant reads and writes, from its Triton IR."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

VALUE = r"%[\w$.-]+(?:#\d+)?"
DEFINITION = re.compile(r"\s*(?:(%[^=]*?) = )?\"?([\w.]+)(.*)")
READS = ("tt.load", "tt.descriptor_load", "tt.descriptor_gather")
WRITES = ("tt.store", "tt.descriptor_store", "tt.descriptor_scatter")
UPDATES = ("tt.atomic_", "tt.descriptor_reduce")
# What these do with a pointer cannot be seen.
OPAQUE = ("tt.call", "tt.elementwise_inline_asm", "tt.extern_elementwise")


@dataclass
class Accesses:
    """The names of the tensors that a variant may read, and of those that it may write."""

    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


def tensors_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """All that a kernel gets a pointer to, in order: also inside tuples, as `name[0]`, and behind descriptors."""
    tensors = {}
    for name, value in arguments.items():
        if isinstance(value, tuple):
            tensors.update(tensors_among({f"{name}[{place}]": item for place, item in enumerate(value)}))
        elif hasattr(value, "data_ptr") and hasattr(value, "clone") and hasattr(value, "detach"):
            tensors[name] = value
        elif hasattr(getattr(value, "base", None), "data_ptr"):
            tensors[name] = value.base
        elif hasattr(value, "data_ptr"):
            tensors[name] = value
    return tensors


def accesses_of(code: str, names: list[str]) -> Accesses:
    """`names` are those of the kernel's pointers, in order. If they do not fit the code, nothing is known."""
    signature, _, body = code.partition("tt.func public")[2].partition("\n")
    pointers = re.findall(rf"({VALUE}): !tt\.(?:ptr|tensordesc)<", signature)
    accesses = Accesses()
    if len(pointers) != len(names):
        return accesses
    # The tensors that each value may point into. A name can be defined anew in a later region.
    origins = {pointer: {name} for pointer, name in zip(pointers, names, strict=True)}
    # For each region that is open, the values that get what it yields.
    receivers: list[list[set[str]]] = []
    for line in body.partition("tt.func")[0].splitlines():
        if line.strip().startswith("}") and receivers and not line.rstrip().endswith("{"):
            receivers.pop()
        if not (definition := DEFINITION.match(line)):
            continue
        defined, operation, rest = definition.groups()
        carried = re.findall(
            rf"({VALUE}) = ({VALUE})", rest.partition("iter_args" if operation == "scf.for" else "(")[2]
        )
        operands = [origins.get(value, set()) for value in re.findall(VALUE, rest)]
        reached = set().union(*operands)
        if operation.startswith(READS + UPDATES):
            accesses.read |= operands[0]
        if operation.startswith(WRITES + UPDATES):
            accesses.written |= operands[0]
        if operation.startswith(OPAQUE):
            accesses.read |= reached
            accesses.written |= reached
        if operation in ("scf.yield", "scf.condition") and receivers:
            for receiver, yielded in zip(receivers[-1], operands[operation == "scf.condition" :], strict=False):
                receiver |= yielded
        results = _results(defined or "")
        for result in results:
            is_data = operation.startswith((*READS, *UPDATES, "scf.", "arith.cmp"))
            origins[result] = set() if is_data else set(reached)
        for (inner, initial), result in zip(carried, results, strict=False):
            origins[inner] = origins[result] = set(origins.get(initial, ()))
        if line.rstrip().endswith("{"):
            receivers.append([origins[result] for result in results])
    return accesses


def _results(defined: str) -> list[str]:
    """`%a:2` stands for `%a#0` and `%a#1`."""
    results = []
    for name, count in re.findall(rf"({VALUE})(?::(\d+))?", defined):
        results += [f"{name}#{place}" for place in range(int(count))] if count else [name]
    return results
