"""One call of a Helion kernel, which can be repeated with any variant, and the check of its outputs."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves
from triton.runtime.errors import OutOfResources

from ..triton._accesses import Accesses
from ..triton._bench import Refused
from ..triton._checkers import BaselineChecker, Finding, storage_of
from ..triton._copies import Copies
from ..triton._outputs import UNLIKELY_INTEGER, Tolerances
from ._choices import Configuration
from ._variants import Variants, launcher_of


def tensors_in(name: str, value: object) -> dict[str, torch.Tensor]:
    tensors = [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]
    return {f"{name}[{place}]": tensor.detach() for place, tensor in enumerate(tensors)}


class Call:
    """`returned` is what the latest launch has returned."""

    referee = None

    def __init__(self, args: tuple[Any, ...], variants: Variants) -> None:
        self.args = args
        self.returned: Any = None
        self._variants = variants

    def ask_referee(self, config: Configuration) -> Any:
        raise TypeError("a Helion kernel has no timing of its own")

    def launch(
        self, config: Configuration, around: Callable[[Callable[[], object]], Any] | None = None, warmup: bool = False
    ) -> Any:
        return None if around is None or warmup else around(lambda: self._run(self._variants.to_launch(config)))

    def _run(self, function: Callable[..., Any]) -> Any:
        """Gives the compiled kernel."""
        kernels = [None]

        def launcher(*arguments: Any, **options: Any) -> None:
            kernels.append(launcher_of(function)(*arguments, **options))

        # The next results then take the same memory, which the checker has spoilt.
        self.returned = None
        try:
            self.returned = function(*self.args, _launcher=launcher)
        except OutOfResources:
            raise
        except Exception as error:
            raise Refused(f"{type(error).__name__}: {error}") from error
        return kernels[-1]


class ResultChecker(BaselineChecker):
    """Compares the tensors that a variant returns, and the arguments that `first` changes when it is called."""

    def __init__(self, call: Call, first: Callable[..., Any], tolerances: Tolerances, copies: Copies) -> None:
        self._call = call
        arguments = tensors_in("arguments", call.args)
        before = {name: tensor.clone() for name, tensor in arguments.items()}
        results = {name: tensor.clone() for name, tensor in tensors_in("results", first(*call.args)).items()}
        changed = [name for name, tensor in arguments.items() if not _has_same_bits(tensor, before[name])]
        for name in changed:
            arguments[name].copy_(before[name])
        super().__init__(arguments | results, changed, tolerances, copies)
        self._given = {storage_of(tensor) for tensor in arguments.values()}
        self.watch(Accesses(written={*changed, *results}))

    def begin(self) -> None:
        for tensor in tensors_in("results", self._call.returned).values():
            if storage_of(tensor) not in self._given:
                tensor.fill_(math.nan if tensor.is_floating_point() else UNLIKELY_INTEGER)
        super().begin()

    def follow(self, launch_baseline: Callable[[Callable[[], None]], object]) -> None:
        def collecting(keep: Callable[[], None]) -> None:
            self._collect()
            keep()

        super().follow(lambda keep: launch_baseline(lambda: collecting(keep)))

    def judge(self) -> Finding:
        return self._collect() or super().judge()

    def _collect(self) -> Finding | None:
        for name, tensor in tensors_in("results", self._call.returned).items():
            if tensor.shape != self.tensors[name].shape:
                return Finding("differs", f"`{name}` has the shape {tuple(tensor.shape)}", [name])
            self.tensors[name].copy_(tensor)
        return None


def _has_same_bits(one: torch.Tensor, other: torch.Tensor) -> bool:
    return bool(torch.equal(*(each.contiguous().view(-1).view(torch.uint8) for each in [one, other])))
