"""Helion's choices for one kernel as a space. This file has all that tunelab uses of Helion's inside."""

import itertools
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

from .._labels import label
from .._native import Space

TESTED = "1.6.1"
MOST_VALUES = 5040


def misfit(error: Exception) -> str:
    return f"tunelab does not fit Helion {version('helion')} ({error}); it is tested with {TESTED}"


try:
    from helion.autotuner.config_fragment import ListOf, PermutationFragment
    from helion.autotuner.render_pool import CudaDeviceFacts
except ImportError as error:
    if error.name == "helion":
        raise
    raise ImportError(misfit(error)) from None

Configuration = dict[str, Any]


class Choices:
    """`default` is Helion's default, and `seeds` are what its compiler or the user suggests."""

    def __init__(self, bound: Any) -> None:
        settings = bound.settings
        self._generation = generation = bound.config_spec.create_config_generation(
            overrides=settings.autotune_config_overrides or None
        )
        self._names = [
            key if place is None else f"{key}_{place}" for key, place in generation._flat_coordinate_identities()
        ]
        default = generation.default_flat()
        given = settings.autotune_seed_configs or []
        suggested = generation.user_seed_flat_config_pairs(given if isinstance(given, list | tuple) else [given])
        flats = [default, *(flat for flat, _ in suggested + generation.seed_flat_config_pairs())]
        self._values: dict[str, dict[Any, Any]] = {}
        starts: list[Configuration] = [{} for _ in flats]
        for number, (name, fragment) in enumerate(zip(self._names, generation.flat_spec, strict=True)):
            is_fixed = number in generation.overridden_flat_indices
            for inner, part, taken in _parts(name, fragment, [flat[number] for flat in flats]):
                values = [*([] if is_fixed else _values_of(inner, part)), *taken]
                self._values[inner] = {label(value): value for value in values}
                for start, value in zip(starts, taken, strict=True):
                    start[inner] = label(value)
        self.space = Space({name: list(values) for name, values in self._values.items()})
        self.default, *self.seeds = starts

    def config_of(self, configuration: Configuration) -> Any:
        """The `helion.Config`."""

        def value(name: str, fragment: Any) -> Any:
            if isinstance(fragment, ListOf):
                return [value(f"{name}_{place}", fragment.inner) for place in range(fragment.length)]
            found = self._values[name][configuration[name]]
            return list(found) if isinstance(found, list) else found

        return self._generation.unflatten(list(map(value, self._names, self._generation.flat_spec)))


def device_facts(bound: Any) -> Callable[[], object]:
    """What a fork must call before it writes code, since it cannot ask the device."""
    facts = CudaDeviceFacts.capture(bound.env.device)
    return (lambda: None) if facts is None else facts.install


def _parts(name: str, fragment: Any, taken: list[Any]) -> Iterator[tuple[str, Any, list[Any]]]:
    """Each item of a list is a parameter. `taken` are the values of the first configurations."""
    if not isinstance(fragment, ListOf):
        yield name, fragment, taken
        return
    for place in range(fragment.length):
        yield from _parts(f"{name}_{place}", fragment.inner, [items[place] for items in taken])


def _values_of(name: str, fragment: Any) -> list[Any]:
    values = fragment.search_values(MOST_VALUES)
    if isinstance(fragment, PermutationFragment) and fragment.cardinality() <= MOST_VALUES:
        values = [list(order) for order in itertools.permutations(range(fragment.length))]
    if values is None:
        raise ValueError(f"tunelab cannot list the values of `{name}`; fix it in `autotune_config_overrides`")
    return list(values)
