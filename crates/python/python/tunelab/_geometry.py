"""Launch sizes that are given as Kernel Tuner takes them."""

from collections.abc import Sequence
from typing import Any

from ._checks import several, wrong_type
from ._functions import Domain, whole_text

BLOCK_SIZE_NAMES = ["block_size_x", "block_size_y", "block_size_z"]
DEFAULT_BLOCK = [256, 1, 1]


def from_problem_size(
    problem_size: object, divisors: Sequence[object], block_size_names: object, domain: Domain
) -> tuple[dict[str, Any], dict[str, int]]:
    """The keys of `[kernel]`, and the constants that such kernels count on."""
    known = [*domain.lists, *domain.constants]
    given_names = several(block_size_names)
    for name in given_names:
        if name not in known:
            raise ValueError(f"`block_size_names` has `{name}`, which is no parameter")
    if len(given_names) > 3:
        raise ValueError("`block_size_names` has one to three items")
    names = given_names + BLOCK_SIZE_NAMES[len(given_names) :]

    grid = []
    for number, (axis, given, name) in enumerate(zip("xyz", divisors, names, strict=True)):
        factors = [name] if given is None and name in known else several(given)
        divisor = " * ".join(size_text(f"grid_div_{axis}", factor, domain) for factor in factors) or "1"
        grid.append(f"ceil({size_text('problem_size', _extent(problem_size, number), domain)} / ({divisor}))")
    defaults = {"kernel_tuner": 1, **dict(zip(names, DEFAULT_BLOCK, strict=True))}
    constants = {name: value for name, value in defaults.items() if name not in known}
    defines = {f"grid_size_{axis}": size for axis, size in zip("xyz", grid, strict=True)}
    defines = {name: size for name, size in defines.items() if name not in known}
    return {"grid": grid, "block": names, "defines": defines}, constants


def size_text(subject: str, item: object, domain: Domain) -> str:
    if callable(item):
        return f"({domain.expression(subject, item, whole_text)})"
    if not isinstance(item, str) and not hasattr(item, "__index__"):
        raise wrong_type(subject, "made of integers, expressions and functions", item)
    return f"({item})"


def _extent(problem_size: object, axis: int) -> object:
    if callable(problem_size):
        return lambda values: _extent(problem_size(values), axis)
    extents = several(problem_size)
    if not 1 <= len(extents) <= 3:
        raise ValueError("`problem_size` has one to three items")
    return extents[axis] if axis < len(extents) else 1
