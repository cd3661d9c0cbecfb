"""Turns functions into expressions, so that journals can tell when they change, and searches never call them."""

import functools
import inspect
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ._checks import several, wrong_type

MOST_CALLS = 5_000_000
# An expression may have 20,000 characters. The rest is for the conditions that are put before it.
LONGEST_JOINED = 8_000
VALUES_IN_A_LIST = 50

Values = dict[str, Any]
Lists = dict[str, list[Any]]
Meanings = dict[str, dict[Any, Any]]


def as_expressions(
    constraints: object, parameters: Lists, constants: Values, meanings: Meanings | None = None
) -> list[str]:
    """Expressions that all hold where the constraints do. Functions get what `meanings` has for a value."""
    expressions = []
    for number, constraint in enumerate(several(constraints)):
        name = f"constraints[{number}]"
        if isinstance(constraint, str):
            expressions.append(constraint)
        elif callable(constraint):
            expressions += _tabulate(name, constraint, parameters, constants, meanings or {})
        else:
            raise wrong_type(name, "a string or a function", constraint)
    return expressions


class Unread(BaseException):
    """A function wants a parameter that it was not known to read. No handler of its own should catch this."""


class Reader(Mapping[str, Any]):
    def __init__(self, values: Values, parameters: Lists) -> None:
        self.is_read = False
        self._values = values
        self._parameters = parameters

    def __getitem__(self, name: str) -> Any:
        self.is_read = True
        if name in self._parameters and name not in self._values:
            raise Unread(name)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def __len__(self) -> int:
        return len(self._parameters)


def _tabulate(
    name: str, function: Callable[..., object], parameters: Lists, constants: Values, meanings: Meanings
) -> list[str]:
    reads, call = _reads(name, function, parameters, constants)

    def holds(values: Values) -> bool:
        meant = {read: meanings[read][value] for read, value in values.items() if read in meanings}
        try:
            verdict = call({**constants, **values, **meant})
        except Exception as error:
            error.add_note(f"raised by `{name}` at {values}; it is called for every combination of what it reads")
            raise
        if verdict is None:
            raise TypeError(f"`{name}` must return True or False, and returned None at {values}")
        return bool(verdict)

    while True:
        lists = [(read, values) for read, values in parameters.items() if read in reads]
        if unfit := [read for read, _ in lists if not read.isidentifier()]:
            raise ValueError(f"`{name}` reads `{unfit[0]}`, and a constraint can read only names that are identifiers")
        if math.prod(len(values) for _, values in lists) > MOST_CALLS:
            raise ValueError(f"`{name}` reads over {MOST_CALLS:,} combinations; split it, or write it as a string")
        try:
            return _rules(holds, lists, {})
        except Unread as unread:
            reads.add(unread.args[0])


def _reads(
    name: str, function: Callable[..., object], parameters: Lists, constants: Values
) -> tuple[set[str], Callable[[Values], object]]:
    """The names that a function is known to read, and a way to call it."""
    known = [*parameters, *constants]
    arguments = list(inspect.signature(function).parameters.values())
    if any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
        return set(known), lambda values: function(**values)
    wanted = [each.name for each in arguments if each.name in known or each.default is each.empty]
    unknown = [each for each in wanted if each not in known]
    if unknown and len(wanted) == 1:
        return set(), functools.partial(_call_with_dict, name, function, unknown[0], parameters)
    if unknown:
        raise ValueError(f"`{name}` takes `{unknown[0]}`, which is none of {', '.join(known)}")
    return set(wanted), lambda values: function(**{each: values[each] for each in wanted})


def _call_with_dict(
    name: str, function: Callable[..., object], argument: str, parameters: Lists, values: Values
) -> object:
    """A function that does not use its dict has most likely misspelt a parameter."""
    reader = Reader(values, parameters)
    mistake = ValueError(f"`{name}` takes `{argument}`, which is none of {', '.join(parameters)}, nor used as a dict")
    try:
        verdict = function(reader)
    except TypeError as error:
        if reader.is_read:
            raise
        raise mistake from error
    if not reader.is_read:
        raise mistake
    return verdict


def _rules(holds: Callable[[Values], bool], lists: list[tuple[str, list[Any]]], fixed: Values) -> list[str]:
    """A decision tree over `lists`, as expressions that must all be true."""
    if not lists:
        return [] if holds(fixed) else ["False"]
    (name, values), *rest = lists
    alike = defaultdict(list)
    for value in values:
        alike[tuple(_rules(holds, rest, {**fixed, name: value}))].append(value)
    if len(alike) == 1:
        return list(next(iter(alike)))
    rules = []
    for consequences, group in alike.items():
        for start in range(0, len(group), VALUES_IN_A_LIST):
            elsewhere = f"{name} not in {group[start : start + VALUES_IN_A_LIST]!r}"
            rules += [elsewhere if rule == "False" else f"({elsewhere} or {rule})" for rule in consequences]
    return _joined(rules)


def _joined(rules: list[str]) -> list[str]:
    joined: list[str] = []
    for rule in rules:
        if joined and len(joined[-1]) + len(rule) < LONGEST_JOINED:
            joined[-1] += f" and {rule}"
        else:
            joined.append(rule)
    return joined
