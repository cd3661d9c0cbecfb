"""Writes the problem file for a kernel on NumPy arrays."""

import re
from collections.abc import Mapping
from typing import Any

from . import _checks, _native
from ._checks import several
from ._functions import Domain, number_text
from ._geometry import from_problem_size, size_text
from ._source import source_of
from ._symbols import Symbol

HEADING = b"# Written by tunelab.tune_kernel. `argument0` is `arguments[0]`, and so on.\n"


class Draft:
    """A problem file and the files that it names, made of the arguments of `tune_kernel`."""

    def __init__(self, name: str, parameters: Any, constraints: object, constants: object) -> None:
        self.domain = domain = Domain(
            _checks.table("parameters", parameters), constraints, _checks.table("constants", constants)
        )
        for parameter, values in domain.tables.items():
            if isinstance(values, list) and None in values:
                advice = (
                    "give the word 'None' to define it so, or a dict with `values` and `when` to leave it undefined"
                )
                raise ValueError(f"`{parameter}` has the value None; {advice}")
        self._kernel: dict[str, Any] = {"entry": _checks.text("name", name)}
        self._defines: dict[str, str] = {}
        self._files: dict[str, Any] = {}
        space = {"parameters": domain.tables, "constraints": domain.rules}
        self.problem: dict[str, Any] = {
            "name": name,
            "constants": domain.constants,
            "space": space,
            "kernel": self._kernel,
        }

    def add_source(self, given: object, language: str | None, options: object, defines: object) -> None:
        source = source_of(given, language, self.domain)
        self._kernel |= source.keys | {"options": several(options)}
        self._files |= source.files
        self._defines |= source.defines
        for name, value in _checks.table("defines", defines).items():
            if callable(value):
                self._defines[name] = self.domain.expression(f"defines[{name!r}]", value, _macro_text)
            elif value != name:
                self._defines[name] = _macro_text(value)

    def add_sizes(
        self, sizes: dict[str, Any], problem_size: object, divisors: list[Any], block_size_names: object
    ) -> None:
        sizes = _given(sizes)
        if (problem_size is None) == (not sizes):
            raise TypeError("give either `grid` and `block`, or `global_size` and `local_size`, or `problem_size`")
        if problem_size is not None:
            sizes, implied = from_problem_size(problem_size, divisors, block_size_names, self.domain)
            self.domain.constants.update(implied)
            self._defines = sizes.pop("defines") | self._defines
        elif any(given is not None for given in [*divisors, block_size_names]):
            raise TypeError("`grid_div_x` and its like, and `block_size_names`, need `problem_size`")
        self._kernel |= {key: [self._size(key, each) for each in several(given)] for key, given in sizes.items()}

    def add_limits(self, shared_memory: object, timeout_s: object) -> None:
        timeout_s = _checks.number_or_none("timeout_s", timeout_s)
        self._kernel |= _given({"shared_memory": self._size("shared_memory", shared_memory), "timeout_s": timeout_s})

    def add_metrics(self, metrics: object) -> None:
        written = self.problem["metrics"] = _checks.table("metrics", metrics)
        earlier: dict[str, Any] = {}
        for name, metric in written.items():
            if callable(metric):
                written[name] = self.domain.expression(f"metrics[{name!r}]", metric, number_text, earlier)
            # An expression cannot read a name such as `GB/s`.
            earlier[name] = Symbol(name if re.fullmatch(r"[A-Za-z_]\w*", name) else f"({written[name]})")

    def add_arguments(
        self, arguments: object, symbols: object, answer: object = None, is_compared: bool = True
    ) -> dict[str, Any]:
        """Gives the fill of each expected output."""
        # Only kernels need NumPy, which is slow to import.
        from ._arrays import Arguments

        passed = Arguments()
        passed.add_all(arguments, answer, is_compared)
        passed.add_symbols(_checks.table("symbols", symbols))
        self._kernel |= {"arguments": passed.passed, "argument": passed.declared}
        self._files |= passed.files
        return passed.expected

    def add_check(
        self, expected: dict[str, Any], atol: object = None, rtol: object = None, exempt: object = ()
    ) -> None:
        from ._arrays import name_of

        tolerances = _given(
            {
                "absolute_tolerance": _checks.tolerance("atol", atol),
                "relative_tolerance": _checks.tolerance("rtol", rtol),
            }
        )
        if expected:
            self.problem["reference"] = {"expected": expected, **tolerances}
        else:
            self._kernel |= tolerances
        if exempted := [name_of(each) if isinstance(each, int) else each for each in several(exempt)]:
            self._kernel["exempt"] = exempted

    def files(self) -> dict[str, Any]:
        """The contents by name, `problem.toml` included."""
        self._kernel |= {"defines": self._defines} if self._defines else {}
        table = {key: _checks.plain(key, content) for key, content in self.problem.items()}
        return {**self._files, "problem.toml": HEADING + _native.toml_of(table).encode()}

    def _size(self, subject: str, given: object) -> object:
        return size_text(subject, given, self.domain) if callable(given) else given


def _given(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _macro_text(value: object) -> str:
    """An expression whose value is the macro's text."""
    return repr(str(int(value) if isinstance(value, bool) else value))
