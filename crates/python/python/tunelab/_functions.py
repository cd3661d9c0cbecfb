"""Turns functions of a configuration, as Kernel Tuner takes them, into what a problem file can say."""

import itertools
import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._checks import plain
from ._constraints import Reader, Unread, Values, as_expressions
from ._native import Space
from ._symbols import Symbol, Unwritable

MOST_CALLS = 10_000
LONGEST_EXPRESSION = 20_000

Function = Callable[[Mapping[str, Any]], Any]
# What a function gives for each combination of the parameters that it reads.
Table = dict[tuple[Any, ...], Any]


class Domain:
    """The configurations that functions are called with."""

    def __init__(self, parameters: Mapping[str, Any], constraints: object, constants: Values) -> None:
        self.unconstrained = Space(parameters, None, constants)
        self.lists = self.unconstrained.parameters
        self.tables = {
            name: given if isinstance(given, Mapping) else self.lists[name] for name, given in parameters.items()
        }
        self.constants = constants
        self.rules = as_expressions(constraints, self.lists, constants)

    def expression(
        self, subject: str, function: Function, text_of: Callable[[Any], str], results: Values | None = None
    ) -> str:
        """One that gives what `function` does. With `results`, it can also compute with what is yet to be measured."""
        try:
            names, table = self.tabulate(subject, lambda values: text_of(function(values)), results)
        except Unwritable as error:
            raise TypeError(f"`{subject}` {error}") from None
        text = _choice(names, table)
        if len(text) > LONGEST_EXPRESSION:
            raise ValueError(f"`{subject}` has too many cases; write it as an expression in a string")
        return text

    def tabulate(self, subject: str, function: Function, results: Values | None = None) -> tuple[list[str], Table]:
        """The parameters that `function` turns out to read, and what it gives for them."""
        names: list[str] = []
        while True:
            try:
                return names, self._table(subject, function, names, results)
            except Unread as unread:
                names = [name for name in self.lists if name in names or name in unread.args]

    def _table(self, subject: str, function: Function, names: list[str], results: Values | None) -> Table:
        table = {}
        for combination in self._combinations(subject, names):
            values = dict(zip(names, combination, strict=True))
            given = {**self.constants, **values}
            try:
                view = given if results is None else _WithResults(results, **given)
                table[combination] = function(view if len(names) == len(self.lists) else Reader(view, self.lists))
            except Exception as error:
                # It needs a real dict, which has every parameter.
                if Reader.__name__ in str(error) and len(names) < len(self.lists):
                    raise Unread(*self.lists) from None
                if self._occurs(values):
                    error.add_note(f"raised by `{subject}` at {values}")
                    raise
        return table

    def _combinations(self, subject: str, names: list[str]) -> Iterable[tuple[Any, ...]]:
        lists = [self.lists[name] for name in names]
        if math.prod(map(len, lists)) <= MOST_CALLS:
            return itertools.product(*lists)
        space = Space(self.tables, self.rules, self.constants)
        if space.count is None or space.count > MOST_CALLS:
            raise ValueError(f"`{subject}` reads over {MOST_CALLS:,} combinations of {', '.join(names)}")
        return dict.fromkeys(tuple(member[name] for name in names) for member in space)

    def _occurs(self, values: Values) -> bool:
        """Whether a valid configuration has these values."""
        try:
            Space(
                self.tables, [*self.rules, *(f"{name} == {value!r}" for name, value in values.items())], self.constants
            )
        except ValueError:
            return False
        return True


class _WithResults(dict[str, Any]):
    """Any other name stands for a result, such as `time`."""

    def __missing__(self, name: str) -> Symbol:
        if name == "times":
            raise Unwritable("reads `times`, and has only their median, `time`")
        return Symbol(name)


def whole_text(value: object) -> str:
    """For a size. A string is an expression already."""
    if isinstance(value, numbers.Real) and float(value).is_integer():
        return str(int(float(value)) if not isinstance(value, numbers.Integral) else int(value))
    if not isinstance(value, str):
        raise TypeError(f"a size must be a whole number or an expression, and is {value!r}")
    return f"({value})"


def number_text(value: object) -> str:
    return value.text if isinstance(value, Symbol) else repr(plain("metrics", value))


def _choice(names: list[str], table: Table) -> str:
    """A decision tree, balanced since expressions cannot be nested without limit."""
    if len(texts := set(table.values())) <= 1:
        return str(next(iter(texts), 0))
    rests: dict[Any, Table] = defaultdict(dict)
    for (value, *rest), text in table.items():
        rests[value][tuple(rest)] = text
    alike = defaultdict(list)
    for value, inner in rests.items():
        alike[_choice(names[1:], inner)].append(value)
    return _branches(names[0], list(alike.items()))


def _branches(name: str, cases: list[tuple[str, list[Any]]]) -> str:
    if len(cases) == 1:
        return cases[0][0]
    first, second = cases[: len(cases) // 2], cases[len(cases) // 2 :]
    values = [value for _, group in first for value in group]
    return f"({_branches(name, first)} if {name} in {values!r} else {_branches(name, second)})"
