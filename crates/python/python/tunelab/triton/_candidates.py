"""The configurations that one tuning chooses among, both as a space and as Triton's `Config`s."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from triton import Config

from .._constraints import as_expressions
from .._fingerprint import code_of, digest
from .._labels import Listed, label
from .._native import Space

# `Config` takes these by name. All other names are passed to the kernel.
LAUNCH_OPTIONS = ["num_warps", "num_stages", "num_ctas", "maxnreg"]
MOST_HASHED = 10_000


@dataclass(frozen=True)
class Candidates:
    """`first` is the one that the others are compared with, and `listed` is empty unless they came as a list.

    `fingerprint` changes with the set of configurations, and `hooks` with all but their values.
    """

    space: Space
    config_of: Callable[[dict[str, Any]], Config]
    fingerprint: str
    hooks: str
    first: dict[str, Any]
    listed: list[Config] = field(default_factory=list)


# Makes a space's candidates of the key's values, and of the names of the launch options that the call passes.
Maker = Callable[[dict[str, Any], list[str]], Candidates]


def of_list(configs: list[Config]) -> Candidates:
    configs = list(dict.fromkeys(configs))
    listed = Listed([config.all_kwargs() for config in configs])
    hooks = [code_of(config.pre_hook) for config in configs]
    fingerprint = digest(listed.configurations, hooks)
    return Candidates(
        Space.of(listed.configurations),
        lambda configuration: configs[listed.number_of(configuration)],
        fingerprint,
        digest(hooks[0]) if all(hook == hooks[0] for hook in hooks) else fingerprint,
        listed.configurations[0],
        configs,
    )


def of_lists(
    lists: dict[str, list[Any]], constraints: object, constants: dict[str, Any], pre_hook: object, passed: list[str]
) -> Candidates:
    """The product of lists of any values, less what the constraints exclude."""
    values = {name: {label(value): value for value in given} for name, given in lists.items()}
    labels = {name: list(labelled) for name, labelled in values.items()}
    constants = {name: value for name, value in constants.items() if name not in lists}
    expressions = as_expressions(constraints, labels, constants, values)

    def config_of(configuration: dict[str, Any]) -> Config:
        return _config({name: values[name][value] for name, value in configuration.items()}, pre_hook, passed)

    space = Space(labels, expressions, constants)
    hook = code_of(pre_hook)
    return Candidates(space, config_of, digest(labels, expressions, hook), digest(hook), _first_of(space))


def of_space(space: Space, pre_hook: object, passed: list[str]) -> Candidates:
    """A space that was made of rows has no rules, so only its members tell it from another."""
    is_short = space.count is not None and space.count <= MOST_HASHED
    members = list(space) if is_short else space.sample(1000)
    hook = code_of(pre_hook)
    fingerprint = digest(space.parameters, space.rules, space.count, members, hook)
    return Candidates(
        space, lambda values: _config(values, pre_hook, passed), fingerprint, digest(hook), _first_of(space)
    )


def _first_of(space: Space) -> dict[str, Any]:
    """The valid configuration that is nearest to the first value of each parameter."""
    return space.repair({name: values[0] for name, values in space.parameters.items()})


def _config(values: dict[str, Any], pre_hook: object, passed: list[str]) -> Config:
    """A launch option that the call has `passed` does not get `Config`'s default."""
    options = dict.fromkeys(passed) | {name: value for name, value in values.items() if name in LAUNCH_OPTIONS}
    arguments = {name: value for name, value in values.items() if name not in LAUNCH_OPTIONS}
    return Config(arguments, pre_hook=pre_hook, **options)
