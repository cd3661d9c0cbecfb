"""Forks of the caller's process that run functions for it.

A fork starts at once, where a new interpreter would import PyTorch for seconds, and it has the kernel even if that
was defined in a notebook. It never touches the device.
"""

import contextlib
import gc
import io
import os
import pickle
import signal
import sys
import threading
import warnings
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from triton.runtime.jit import JITCallable


class Stale(Exception):
    """The fork was made before a kernel of its job was defined or changed."""


class Fork:
    """Its `connection` takes a job and gives back what that returns."""

    def __init__(self, kernels: list[JITCallable]) -> None:
        self.is_new = True
        self.connection, own_end = Pipe()
        with warnings.catch_warnings():
            # Python warns of the locks that other threads may hold. The child takes only those of the compiler.
            warnings.simplefilter("ignore", DeprecationWarning)
            self._pid = os.fork()
        if self._pid == 0:
            _serve(own_end, kernels)
        own_end.close()

    def kill(self) -> None:
        """The process itself goes first, since it may not have made its group yet."""
        for kill in [os.kill, os.killpg]:
            with contextlib.suppress(ProcessLookupError):
                kill(self._pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        self.connection.close()


class Forks:
    """The idle forks, and the kernels that they were born with. Triton's functions cannot be pickled."""

    # How long they wait for another tuning.
    linger_s = 0.0

    def __init__(self) -> None:
        self.idle: list[Fork] = []
        self._kernels = [item for item in gc.get_objects() if issubclass(type(item), JITCallable)]
        self._environment = dict(os.environ)
        self._ending: threading.Timer | None = None

    @staticmethod
    def take() -> "Forks":
        """Those that were left a moment ago, unless Triton's settings may have changed since."""
        with contextlib.suppress(IndexError):
            forks = _lingering.pop()
            assert forks._ending is not None
            forks._ending.cancel()
            if forks._environment == os.environ:
                return forks
            forks.kill()
        return Forks()

    def leave(self) -> None:
        if not self.linger_s:
            self.kill()
            return
        self._ending = threading.Timer(self.linger_s, self._end)
        self._ending.daemon = True
        _lingering.append(self)
        self._ending.start()

    def start(self, job: tuple[Any, ...]) -> Fork | None:
        """The fork that calls the job's first item with the others, or None if they cannot be sent."""
        message = io.BytesIO()
        try:
            _Sender(message, self._kernels).dump(job)
        except (pickle.PicklingError, TypeError, AttributeError):
            return None
        fork = self.idle.pop() if self.idle else Fork(self._kernels)
        # If it has died, its answer shows that.
        with contextlib.suppress(OSError):
            fork.connection.send_bytes(message.getvalue())
        return fork

    def kill(self) -> None:
        while self.idle:
            self.idle.pop().kill()

    def _end(self) -> None:
        with contextlib.suppress(ValueError):
            _lingering.remove(self)
            self.kill()


_lingering: list[Forks] = []
os.register_at_fork(after_in_child=_lingering.clear)


def _serve(connection: Connection, kernels: list[JITCallable]) -> NoReturn:
    """Works until the parent closes the connection or dies."""
    try:
        # Collecting the parent's tensors would call the driver.
        gc.freeze()
        os.setpgid(0, 0)
        _let_go_of_files(but=connection.fileno())
        while True:
            message = connection.recv_bytes()
            try:
                work, *arguments = _Receiver(io.BytesIO(message), kernels).load()
            except Exception:
                connection.send(Stale())
            else:
                connection.send(work(*arguments))
    finally:
        os._exit(0)


def _let_go_of_files(but: int) -> None:
    """The parent's locks and pipes must end when it closes them. And a variant that fails can print all of its code."""
    nowhere = open(os.devnull, "r+")
    for descriptor in {int(name) for name in os.listdir("/dev/fd")} - {but}:
        os.dup2(nowhere.fileno(), descriptor)
    sys.stdout = sys.stderr = nowhere


class _Sender(pickle.Pickler):
    def __init__(self, file: io.BytesIO, kernels: list[JITCallable]) -> None:
        super().__init__(file)
        self._kernels = kernels

    def persistent_id(self, item: object) -> tuple[int, str] | None:
        # A generated kernel says itself how it is made again.
        if not isinstance(item, JITCallable) or "__reduce_ex__" in vars(item):
            return None
        if not any(known is item for known in self._kernels):
            self._kernels.append(item)
        return next(number for number, known in enumerate(self._kernels) if known is item), item.cache_key


class _Receiver(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, kernels: list[JITCallable]) -> None:
        super().__init__(file)
        self._kernels = kernels

    def persistent_load(self, identity: tuple[int, str]) -> JITCallable:
        number, source = identity
        if self._kernels[number].cache_key != source:
            raise Stale
        return self._kernels[number]
