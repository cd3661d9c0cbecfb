"""Reads what a variant has left in its buffers."""

import hashlib
import inspect
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy

from ._arrays import is_buffer, name_of
from ._checks import wrong_type
from ._fingerprint import code_of, digest

# What Kernel Tuner gives to `verify`.
DEFAULT_ATOL = 1e-6


def outputs_in(folder: Path, arguments: Sequence[Any], places: Collection[int]) -> dict[int, Any]:
    """The arrays at these places, each with its argument's shape and type."""
    flat = {place: numpy.load(folder / f"{name_of(place)}.after.npy") for place in places}
    return {place: each.view(arguments[place].dtype).reshape(arguments[place].shape) for place, each in flat.items()}


class Verifier:
    """Calls `verify` with the arrays that have an answer, or with all if none has."""

    def __init__(
        self, verify: Callable[..., object], arguments: Sequence[Any], answer: Any, atol: float | None
    ) -> None:
        if not callable(verify):
            raise wrong_type("verify", "a function", verify)
        self._verify, self._arguments, self._answer = verify, arguments, answer
        takes_atol = "atol" in inspect.signature(verify).parameters
        self._keywords = {"atol": DEFAULT_ATOL if atol is None else atol} if takes_atol else {}
        arrays = [place for place, argument in enumerate(arguments) if is_buffer(argument)]
        self._places = [place for place in arrays if answer and answer[place] is not None] or arrays
        self.buffers = [name_of(place) for place in self._places]
        self.fingerprint = digest(code_of(verify), self._keywords, [_content_of(each) for each in answer or []])

    def __call__(self, folder: Path) -> bool:
        outputs = outputs_in(folder, self._arguments, self._places)
        verdict = self._verify(
            self._answer, [outputs.get(place) for place in range(len(self._arguments))], **self._keywords
        )
        if verdict is None:
            raise TypeError("`verify` must return True or False, and returned None")
        return bool(verdict)


def _content_of(answer: object) -> object:
    is_array = isinstance(answer, numpy.ndarray | numpy.generic)
    return hashlib.sha256(numpy.asarray(answer).tobytes()).hexdigest() if is_array else code_of(answer)
