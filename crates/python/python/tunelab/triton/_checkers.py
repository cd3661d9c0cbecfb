"""Holds the outputs of one call of a kernel against a reference, or else against those of a baseline variant."""

import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._checks import wrong_type
from .._native import Criterion, doubts_of_reference
from ._accesses import Accesses, tensors_among
from ._copies import Copies, bytes_of
from ._outputs import Output, Tolerances

# Beyond the room on the device, so many bytes of outputs are compared by way of the host.
MOST_BY_HOST = 1 << 30


@dataclass
class Finding:
    """The `status` is `ok`, `incorrect`, or `differs` for the buffers in `differs_in`."""

    status: str = "ok"
    log: str = ""
    differs_in: list[str] = field(default_factory=list)
    agrees: bool = False
    skips_work: bool = False


class Mismatch(NamedTuple):
    """How an output fails, and the index of its `first` wrong number."""

    name: str
    log: str
    is_in_small_numbers: bool
    first: int | None


class Checker:
    """The tensors in `kept` are inputs too."""

    def __init__(
        self, arguments: dict[str, Any], kept: Collection[str], tolerances: Tolerances, copies: Copies
    ) -> None:
        self.tensors = tensors_among(arguments)
        self._kept = kept
        self._tolerances = tolerances
        self._copies = copies
        self._outputs: dict[str, Output] = {}
        self._criteria: dict[str, Criterion] = {}

    def begin(self) -> None:
        """Gets the outputs ready for a launch that is checked."""
        for output in self._outputs.values():
            output.begin()

    def restore(self) -> None:
        """Gives the outputs what they held before the tuning."""
        for output in self._outputs.values():
            output.restore()

    def judge(self) -> Finding:
        raise NotImplementedError

    def _is_input(self, name: str) -> bool:
        """An output that shares its memory with another argument is most likely an input too."""
        storages = [storage_of(tensor) for tensor in self.tensors.values()]
        return name in self._kept or storages.count(storage_of(self.tensors[name])) > 1

    def _mismatches(self) -> list[Mismatch]:
        judged = ((name, criterion.judge(self._outputs[name])) for name, criterion in self._criteria.items())
        return [Mismatch(name, *mismatch) for name, mismatch in judged if mismatch]


class ReferenceChecker(Checker):
    def expect(self, expected: object) -> None:
        """Takes what the user's `reference` has given."""
        if not isinstance(expected, Mapping) or not expected:
            raise wrong_type("reference's result", "a dict of the outputs' names and expected tensors", expected)
        for name, values in _by_tensor(expected).items():
            _check_shape(name, self.tensors.get(name), values)
            if name not in self._outputs:
                self._outputs[name] = Output(name, self.tensors[name], self._copies, not self._is_input(name))
            self._outputs[name].expect(values)
        self._criteria = {name: output.criterion(None, self._tolerances) for name, output in self._outputs.items()}
        for doubt in doubts_of_reference(list(self._criteria.values())):
            warnings.warn(doubt, stacklevel=2)

    def judge(self) -> Finding:
        mismatches = self._mismatches()
        for _, log, is_in_small_numbers, _ in mismatches:
            if not is_in_small_numbers:
                advice = "\nif the kernel reads it or writes only a part, list it in `restore_value`"
                return Finding("incorrect", log + advice * (" is NaN" in log))
        return _difference(mismatches)


class BaselineChecker(Checker):
    """Compares whatever any variant may write, but for the tensors in `exempt`."""

    exempt: Collection[str] = ()

    def watch(self, accesses: Accesses) -> bool:
        """Must come before a variant's first launch. Gives whether there are new outputs, which the baseline lacks."""
        new = [name for name in self.tensors if name in accesses.written and name not in self._outputs]
        new = [name for name in new if name not in self.exempt and self._can_hold(name)]
        if new:
            self.restore()
        for name in new:
            output = Output(name, self.tensors[name], self._copies, is_spoilt=False)
            # What the caller has filled with one value, a variant may rightly leave as it is.
            output.is_spoilt = not (name in accesses.read or self._is_input(name) or output.is_uniform())
            self._outputs[name] = output
        return bool(new)

    def follow(self, launch_baseline: Callable[[Callable[[], None]], object]) -> None:
        """`launch_baseline` launches it, and calls its argument before any hook restores the outputs."""

        def keep() -> None:
            for output in self._outputs.values():
                output.expect()

        self._criteria = {}
        self.begin()
        launch_baseline(keep)
        types = [str(tensor.dtype) for tensor in self.tensors.values()]
        self._criteria = {name: output.criterion(types, self._tolerances) for name, output in self._outputs.items()}

    def judge(self) -> Finding:
        mismatches = self._mismatches()
        finding = _difference(mismatches)
        if mismatches and (index := mismatches[0].first) is not None:
            finding.skips_work = self._outputs[mismatches[0].name].is_as_begun(index)
        finding.agrees = finding.status == "ok" and any(each.catches_empty_kernel for each in self._criteria.values())
        return finding

    def _can_hold(self, name: str) -> bool:
        tensor = self.tensors[name]
        if not hasattr(tensor, "clone") or bytes_of(tensor) == 0:
            return False
        strides = tensor.stride() if hasattr(tensor, "stride") else ()
        is_broadcast = any(stride == 0 and size > 1 for stride, size in zip(strides, tensor.shape, strict=False))
        if is_broadcast or bytes_of(tensor) > max(self._copies.room / 2, MOST_BY_HOST):
            cause = "its elements overlap" if is_broadcast else "there is no room for copies of it"
            warnings.warn(f"variants are not compared in `{name}`, since {cause}", stacklevel=2)
            self.exempt = [*self.exempt, name]
            return False
        return True


def _difference(mismatches: list[Mismatch]) -> Finding:
    return Finding("differs", mismatches[0].log, [each.name for each in mismatches]) if mismatches else Finding()


def storage_of(tensor: Any) -> int:
    storage = tensor.untyped_storage() if hasattr(tensor, "untyped_storage") else tensor
    return int(storage.data_ptr())


def _by_tensor(expected: Mapping[str, Any]) -> dict[str, Any]:
    """A tuple of expected tensors stands for `name[0]` and so on. None in it leaves one out."""
    tensors = {}
    for name, values in expected.items():
        if isinstance(values, tuple | list):
            items = {f"{name}[{place}]": item for place, item in enumerate(values) if item is not None}
            tensors.update(_by_tensor(items))
        else:
            tensors[name] = values
    return tensors


def _check_shape(name: str, tensor: Any, expected: Any) -> None:
    if not hasattr(tensor, "clone"):
        raise ValueError(f"`reference` gives `{name}`, which is no tensor among the kernel's arguments")
    if not hasattr(expected, "clone"):
        raise wrong_type(f"reference's `{name}`", "a tensor", expected)
    if tuple(expected.shape) != tuple(tensor.shape):
        shapes = f"the shape {tuple(expected.shape)}, and the argument has {tuple(tensor.shape)}"
        raise ValueError(f"`reference` gives `{name}` {shapes}")
