"""The configurations that one tuning chooses among, both as a space and as Triton's `Config`s."""

from collections.abc import Callable
from dataclasses import dataclass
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
    """`fingerprint` changes with the set of configurations. `first` is the one that the others are compared with."""

    space: Space
    config_of: Callable[[dict[str, Any]], Config]
    fingerprint: str
    first: dict[str, Any]


def of_list(configs: list[Config]) -> Candidates:
    configs = list(dict.fromkeys(configs))
    listed = Listed([config.all_kwargs() for config in configs])
    hooks = [code_of(config.pre_hook) for config in configs]
    return Candidates(
        Space.of(listed.configurations),
        lambda configuration: configs[listed.number_of(configuration)],
        digest(listed.configurations, hooks),
        listed.configurations[0],
    )


def of_lists(
    lists: dict[str, list[Any]], constraints: object, constants: dict[str, Any], pre_hook: object
) -> Candidates:
    """The product of lists of any values, less what the constraints exclude."""
    values = {name: {label(value): value for value in given} for name, given in lists.items()}
    labels = {name: list(labelled) for name, labelled in values.items()}
    constants = {name: value for name, value in constants.items() if name not in lists}
    expressions = as_expressions(constraints, labels, constants, values)

    def config_of(configuration: dict[str, Any]) -> Config:
        return _config({name: values[name][value] for name, value in configuration.items()}, pre_hook)

    space = Space(labels, expressions, constants)
    return Candidates(space, config_of, digest(labels, expressions, code_of(pre_hook)), _first_of(space))


def of_space(space: Space, pre_hook: object) -> Candidates:
    """A space that was made of rows has no rules, so only its members tell it from another."""
    is_short = space.count is not None and space.count <= MOST_HASHED
    members = list(space) if is_short else space.sample(1000)
    fingerprint = digest(space.parameters, space.rules, space.count, members, code_of(pre_hook))
    return Candidates(space, lambda configuration: _config(configuration, pre_hook), fingerprint, _first_of(space))


def _first_of(space: Space) -> dict[str, Any]:
    """The valid configuration that is nearest to the first value of each parameter."""
    return space.repair({name: values[0] for name, values in space.parameters.items()})


def _config(values: dict[str, Any], pre_hook: object) -> Config:
    options = {name: value for name, value in values.items() if name in LAUNCH_OPTIONS}
    passed = {name: value for name, value in values.items() if name not in LAUNCH_OPTIONS}
    return Config(passed, pre_hook=pre_hook, **options)


def launch_keywords(config: Config) -> dict[str, Any]:
    """All of a configuration's, but for a `num_ctas` of 1, which is the default and which `torch.compile` refuses."""
    keywords: dict[str, Any] = config.all_kwargs()
    if config.num_ctas == 1:
        del keywords["num_ctas"]
    return keywords
