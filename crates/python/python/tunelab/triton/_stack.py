"""Gives back the memory that CUDA has reserved for the stacks of variants that spill.

The driver sizes every thread's stack for the largest frame that it has launched, and keeps that, which can take
gigabytes.
"""

import contextlib
import ctypes
from collections.abc import Iterator

from triton.runtime import driver

CU_LIMIT_STACK_SIZE = 0


@contextlib.contextmanager
def stack_restored() -> Iterator[None]:
    cuda = _library()
    before = cuda and _stack_size(cuda)
    try:
        yield
    finally:
        if cuda and before and _stack_size(cuda) > before:
            cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, ctypes.c_size_t(before))


def _library() -> ctypes.CDLL | None:
    with contextlib.suppress(OSError):
        if driver.active.get_current_target().backend == "cuda":
            return ctypes.CDLL("libcuda.so.1")
    return None


def _stack_size(cuda: ctypes.CDLL) -> int:
    """It is 0 if the thread has no usable context."""
    size = ctypes.c_size_t(0)
    cuda.cuCtxGetLimit(ctypes.pointer(size), CU_LIMIT_STACK_SIZE)
    return size.value
