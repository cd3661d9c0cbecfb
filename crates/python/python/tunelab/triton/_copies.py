"""Keeps copies of tensors without running the caller out of memory."""

import math
import weakref
from collections.abc import Iterator
from typing import Any

# Tensors are copied and compared in pieces of so many elements, so that no temporary is large.
PIECE = 1 << 22
# The share of the device's free memory that copies may take. The others are kept on the host.
SHARE_OF_FREE = 0.25


def pieces_of(tensor: Any) -> Iterator[Any]:
    """Views that make up the tensor, in the order of its elements."""
    elements = math.prod(tensor.shape)
    if elements <= PIECE:
        yield tensor
    elif (rows := PIECE // (elements // tensor.shape[0])) > 0:
        yield from (tensor[start : start + rows] for start in range(0, tensor.shape[0], rows))
    else:
        for row in range(tensor.shape[0]):
            yield from pieces_of(tensor[row])


def bytes_of(tensor: Any) -> int:
    return int(math.prod(tensor.shape) * tensor.element_size())


def is_lack_of_memory(error: Exception) -> bool:
    return "out of memory" in str(error)


class Copy:
    def __init__(self, piece: Any, is_on_device: bool) -> None:
        self._device = piece.device
        self.is_on_device = is_on_device
        self.contents = piece.clone() if is_on_device else piece.to("cpu", copy=True)

    def on_device(self) -> Any:
        return self.contents.to(self._device)

    def move_to_host(self) -> None:
        self.contents = self.contents.to("cpu")
        self.is_on_device = False


class Copies:
    """`device` is Triton's interface to the device, such as `torch.cuda`."""

    def __init__(self, device: Any) -> None:
        self._all: weakref.WeakSet[Copy] = weakref.WeakSet()
        self.room = math.inf
        if hasattr(device, "mem_get_info"):
            cached = device.memory_reserved() - device.memory_allocated()
            self.room = SHARE_OF_FREE * (device.mem_get_info()[0] + cached)

    def of(self, pieces: list[Any]) -> list[Copy]:
        taken = sum(bytes_of(copy.contents) for copy in self._all if copy.is_on_device)
        fits = taken + sum(map(bytes_of, pieces)) <= self.room
        copies = [Copy(piece, fits) for piece in pieces]
        self._all.update(copies)
        return copies

    def leave_device(self) -> bool:
        """Keeps all copies on the host from now on. Gives whether they were not already."""
        had_room, self.room = self.room > 0, 0
        for copy in self._all:
            copy.move_to_host()
        return had_room
