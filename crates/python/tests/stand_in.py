"""A driver for Triton that needs no GPU. The real compiler runs, and NumPy plays the kernel `double`."""

import math
import os
from types import SimpleNamespace

import numpy
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def double(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr = "none"):
    tl.static_assert(FAULT != "compile")
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)


class Tensor(numpy.ndarray):
    """As much of PyTorch's tensor as Triton and tunelab use."""

    device = "stand-in"

    def data_ptr(self):
        return self.ctypes.data

    def clone(self):
        return self.copy()

    def detach(self):
        return self

    def to(self, _):
        return self

    def copy_(self, other):
        self[...] = other

    def fill_(self, value):
        self.fill(value)

    def zero_(self):
        self.fill(0)

    def is_floating_point(self):
        return self.dtype.kind == "f"

    def element_size(self):
        return self.itemsize

    def float(self):
        return self.astype("float32")

    def byte(self):
        return self.astype("uint8")

    def abs(self):
        return abs(self)

    def median(self):
        return numpy.median(self)

    def nan_to_num(self, nan, posinf):
        return numpy.nan_to_num(self, nan=nan, posinf=posinf)


def tensor(values, dtype="float32"):
    return numpy.array(values, dtype).view(Tensor)


class Event:
    def __init__(self, driver):
        self.driver = driver

    def record(self):
        self.time = self.driver.clock

    def elapsed_time(self, end):
        return end.time - self.time


class Driver:
    """A faulty variant is fastest. Of the others, the best has `BLOCK` = 128 and two warps."""

    def __init__(self, name="Stand-in", adds=False):
        self.name = name
        self.adds = adds
        self.clock = 0.0
        self.launches = []
        self.is_lost = False
        self.lacks_memory = False
        self.is_capturing = False
        self.pid = os.getpid()
        self.utils = SimpleNamespace(
            get_device_properties=lambda _: {"max_shared_mem": 1 << 16},
            load_binary=lambda *_: (object(), object(), 32, 0, 256),
            unload_module=lambda _: None,
        )

    def launcher_cls(self, source, metadata):
        return lambda *words: self.launch(metadata.num_warps, *words[-len(source.signature) :])

    def launch(self, warps, x, y, n, block, fault="none"):
        assert os.getpid() == self.pid
        self.launches.append((block, warps, fault))
        self.is_lost |= fault == "address"
        if self.lacks_memory:
            raise RuntimeError("Triton Error [CUDA]: out of memory")
        if fault == "refused":
            raise RuntimeError("Triton Error [CUDA]: invalid argument")
        is_late = fault == "late" and self.launches.count(self.launches[-1]) > 25
        if fault != "idle":
            y[:n] = (y[:n] if self.adds else 0) + 2 * x[:n] + (fault == "wrong" or is_late)
        self.clock += 1e6 * (fault == "crawls")
        self.clock += 0.01 if fault != "none" else 1 + abs(math.log2(block / 128)) + abs(math.log2(warps / 2)) / 2

    def synchronize(self):
        assert not self.is_capturing
        if self.is_lost:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")

    def get_device_interface(self):
        return SimpleNamespace(
            Event=lambda enable_timing: Event(self),
            synchronize=self.synchronize,
            get_device_name=lambda _: self.name,
            is_current_stream_capturing=lambda: self.is_capturing,
        )

    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, _):
        return 0

    def get_empty_cache_for_benchmark(self):
        return None

    def clear_cache(self, _):
        pass


class Stage(Driver):
    """Plays any kernel. `play` gets its arguments and `num_warps` by name, and gives the milliseconds."""

    def __init__(self, play, shared=1 << 16):
        super().__init__()
        self.play = play
        self.utils.get_device_properties = lambda _: {"max_shared_mem": shared}

    def launcher_cls(self, source, metadata):
        def launch(*words):
            given = dict(zip(source.signature, words[-len(source.signature) :], strict=True))
            self.launches.append(given | {"num_warps": metadata.num_warps})
            self.clock += self.play(SimpleNamespace(**self.launches[-1]))

        return launch


def activate(driver, *kernels):
    """A new device, which has loaded nothing, as in a new process."""
    triton.runtime.driver.set_active(driver)
    triton.compiler.compiler.max_shared_mem.cache_clear()
    for kernel in kernels:
        kernel.device_caches.clear()
    return driver


def install(**keywords):
    return activate(Driver(**keywords), double)
