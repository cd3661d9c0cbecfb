"""Holds a variant's outputs against a reference."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

from .._checks import wrong_type

# By the type's name. These are the defaults of problem files.
RELATIVE_TOLERANCES = {"float64": 1.5e-8, "float32": 3.5e-4, "float16": 0.01, "bfloat16": 0.01}
COARSEST_TOLERANCE = 0.25
# The typical magnitude of an output is taken from about so many of its elements.
SAMPLED_ELEMENTS = 1 << 16


class Outputs:
    """The tensors that a reference gives values for. Those in `kept` are inputs too, and are never spoilt."""

    def __init__(
        self,
        reference: Callable[[dict[str, Any]], object],
        arguments: dict[str, Any],
        kept: Collection[str],
        tolerances: tuple[float | None, float | None],
    ) -> None:
        expected = reference(dict(arguments))
        if not isinstance(expected, Mapping) or not expected:
            raise wrong_type("reference's result", "a dict of the outputs' names and expected tensors", expected)
        kept = [*kept, *(name for name in expected if _is_passed_twice(name, arguments))]
        self._outputs = [
            _Output(name, arguments.get(name), values, name in kept, tolerances) for name, values in expected.items()
        ]

    def spoil(self) -> None:
        """Keeps a variant that writes nothing from passing with what the last one left."""
        for output in self._outputs:
            output.spoil()

    def complaint(self) -> str | None:
        return next(filter(None, (output.complaint() for output in self._outputs)), None)

    def restore(self) -> None:
        for output in self._outputs:
            output.restore()


def _is_passed_twice(name: str, arguments: dict[str, Any]) -> bool:
    """An output that is also passed as another argument is most likely an input too."""
    addresses = {each: tensor.data_ptr() for each, tensor in arguments.items() if hasattr(tensor, "data_ptr")}
    return list(addresses.values()).count(addresses.get(name)) > 1


class _Output:
    def __init__(
        self, name: str, tensor: Any, expected: Any, is_kept: bool, tolerances: tuple[float | None, float | None]
    ) -> None:
        if not hasattr(tensor, "clone"):
            raise ValueError(f"`reference` gives `{name}`, which is no tensor among the kernel's arguments")
        if not hasattr(expected, "clone"):
            raise wrong_type(f"reference's `{name}`", "a tensor", expected)
        if tuple(expected.shape) != tuple(tensor.shape):
            shapes = f"the shape {tuple(expected.shape)}, and the argument has {tuple(tensor.shape)}"
            raise ValueError(f"`reference` gives `{name}` {shapes}")
        self._name = name
        self._tensor = tensor.detach()
        self._is_kept = is_kept
        self._initial = self._tensor.clone()
        self._expected = self._widened(expected.detach().to(tensor.device)).clone()
        if bool((self._expected != self._expected).all()):
            raise ValueError(f"`reference` gives only NaN for `{name}`, which proves nothing")
        self._allowed = self._allowance(*tolerances)

    def spoil(self) -> None:
        if self._is_kept:
            self.restore()
        elif self._tensor.is_floating_point():
            self._tensor.fill_(math.nan)
        else:
            self._tensor.copy_(self._expected == 0)

    def restore(self) -> None:
        self._tensor.copy_(self._initial)

    def complaint(self) -> str | None:
        found, expected = self._widened(self._tensor), self._expected
        is_right = (found == expected) | ((found != found) & (expected != expected))
        if self._allowed is not None:
            is_right = is_right | ((found - expected).abs() <= self._allowed)
        if bool(is_right.all()):
            return None
        is_wrong = (~is_right).flatten()
        first = int(is_wrong.byte().argmax())
        value, wanted = found.flatten()[first].item(), expected.flatten()[first].item()
        counts = f"{int(is_wrong.sum())} of {len(is_wrong)} elements"
        advice = "; if the kernel reads it or writes only a part, list it in `restore_value`" * (value != value)
        return f"`{self._name}` is wrong in {counts}: element {first} is {value}, not {wanted}{advice}"

    def _widened(self, tensor: Any) -> Any:
        is_narrow = self._tensor.is_floating_point() and self._tensor.element_size() < 8
        return tensor.float() if is_narrow else tensor

    def _allowance(self, rtol: float | None, atol: float | None) -> Any:
        """How far each element may be off. Integers must be exact."""
        if not self._tensor.is_floating_point():
            return None
        magnitudes = self._expected.abs().nan_to_num(0.0, 0.0)
        if rtol is None:
            kind = str(self._tensor.dtype).rpartition(".")[2]
            rtol = RELATIVE_TOLERANCES.get(kind, COARSEST_TOLERANCE) if atol is None else 0.0
        if atol is None:
            written = magnitudes[magnitudes > 0]
            sample = written[:: len(written) // SAMPLED_ELEMENTS | 1]
            atol = rtol * float(sample.median()) if len(sample) else 0.0
        return atol + rtol * magnitudes
