"""Launch sizes that are given as Kernel Tuner takes them."""

from collections.abc import Collection, Sequence
from typing import Any

from ._checks import several, wrong_type

BLOCK_SIZE_NAMES = ["block_size_x", "block_size_y", "block_size_z"]
DEFAULT_BLOCK = [256, 1, 1]


def from_problem_size(
    problem_size: object, divisors: Sequence[object], block_size_names: object, known: Collection[str]
) -> tuple[dict[str, Any], dict[str, int]]:
    """The `grid` and `block`, and the constants that such kernels count on. `known` are the names that have values."""
    given_names = several(block_size_names)
    for name in given_names:
        if name not in known:
            raise ValueError(f"`block_size_names` has `{name}`, which is no parameter")
    names = given_names + BLOCK_SIZE_NAMES[len(given_names) :]
    extents = several(problem_size)
    if not 1 <= len(extents) <= 3 or len(names) > 3:
        raise ValueError("`problem_size` and `block_size_names` have one to three items")
    extents += [1] * (3 - len(extents))

    grid = []
    for axis, extent, given, name in zip("xyz", extents, divisors, names, strict=True):
        factors = [name] if given is None and name in known else several(given)
        divisor = " * ".join(_term(f"grid_div_{axis}", factor) for factor in factors) or "1"
        grid.append(f"ceil({_term('problem_size', extent)} / ({divisor}))")
    defaults = {"kernel_tuner": 1, **dict(zip(names, DEFAULT_BLOCK, strict=True))}
    constants = {name: value for name, value in defaults.items() if name not in known}
    return {"grid": grid, "block": names}, constants


def _term(subject: str, item: object) -> str:
    if not isinstance(item, str) and not hasattr(item, "__index__"):
        raise wrong_type(subject, "made of integers and expressions", item)
    return f"({item})"
