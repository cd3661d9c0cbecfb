"""Compiles variants in forked processes, into Triton's own cache.

A fork starts at once, where a new interpreter would import PyTorch for seconds, and it has the kernel even if that
was defined in a notebook. It never touches the device.
"""

import contextlib
import functools
import gc
import io
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn

import triton
from triton.runtime import driver
from triton.runtime.cache import triton_key
from triton.runtime.jit import JITCallable

LONGEST_LOG = 4000
POLL_S = 0.002
# More evaluations in flight than this teach a search too late.
MOST_JOBS = 16
CROWDING = 1.5


@dataclass(frozen=True)
class Failure:
    status: str
    log: str


class _Wanted(BaseException):
    """Carries what Triton was about to compile out of its launch path."""


def _wanted_by(jit: Any, warm_up: Callable[[], object]) -> Any:
    """The source, target and options that `warm_up` would have `jit` compile, or None if it has that variant."""
    # The first use of a device sets `compile`.
    jit.device_caches[driver.active.get_current_device()]
    compile_here, thread = jit.compile, threading.get_ident()

    def intercept(source: Any, target: Any, options: Any, **more: Any) -> Any:
        if threading.get_ident() != thread:
            return compile_here(source, target=target, options=options, **more)
        raise _Wanted(source, target, options)

    jit.compile = intercept
    try:
        warm_up()
    except _Wanted as wanted:
        return wanted.args
    finally:
        jit.compile = compile_here
    return None


class Compilers:
    """As many processes as there are jobs at once. One that hangs or dies costs only its job."""

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        # Triton's functions cannot be pickled, but a fork has all that existed when it was made.
        self._inherited: list[JITCallable] = []
        self._idle: list[_Process] = []
        self._ended: list[tuple[Any, Failure | None]] = []
        self._busy: dict[_Process, tuple[object, float]] = {}
        self._has_launcher = False
        # This hashes all of Triton, which each process would otherwise repeat.
        triton_key()

    def submit(self, ticket: object, jit: Any, warm_up: Callable[[], object]) -> None:
        """Starts to compile what `warm_up` would. What cannot be sent to another process is left to its launch."""
        try:
            job = _wanted_by(jit, warm_up)
        except Exception as error:
            # Triton refuses some options before it compiles, such as three warps.
            if all(frame.name != "parse_options" for frame in traceback.extract_tb(error.__traceback__)):
                raise
            self._ended.append((ticket, Failure("compile", complaint_of(error))))
            return
        if job is None or not self._send(ticket, (_compile, *job)):
            self._ended.append((ticket, None))
        elif not self._has_launcher:
            self._has_launcher = self._send(None, (_build_launcher, job[0]))

    def _send(self, ticket: object, job: Any) -> bool:
        message = io.BytesIO()
        try:
            _Sender(message, self._inherited).dump(job)
        except (pickle.PicklingError, TypeError, AttributeError):
            return False
        while self._idle and self._idle[-1].inherited < len(self._inherited):
            self._idle.pop().kill()
        process = self._idle.pop() if self._idle else _Process(self._inherited, [*self._busy])
        self._busy[process] = (ticket, time.monotonic() + self._timeout_s)
        # If it has died, `finished` finds that out.
        with contextlib.suppress(OSError):
            process.connection.send_bytes(message.getvalue())
        return True

    def finished(self) -> list[tuple[Any, Failure | None]]:
        """The tickets of the jobs that have ended, without waiting."""
        ready = wait([process.connection for process in self._busy], timeout=0)
        ended, self._ended = self._ended, []
        for process, (ticket, deadline) in list(self._busy.items()):
            if process.connection in ready or time.monotonic() > deadline:
                del self._busy[process]
                ended.append((ticket, self._outcome(process, process.connection in ready)))
        return [(ticket, failure) for ticket, failure in ended if ticket is not None]

    def close(self) -> None:
        for process in [*self._idle, *self._busy]:
            process.kill()
        self._idle.clear()
        self._busy.clear()

    def _outcome(self, process: "_Process", has_answered: bool) -> Failure | None:
        if not has_answered:
            process.kill()
            return Failure("timeout", f"compiling took over {self._timeout_s:g} s, which is `compile_timeout_s`")
        try:
            complaint = process.connection.recv()
        except (EOFError, OSError):
            process.kill()
            return Failure("crash", "the compiler's process died")
        self._idle.append(process)
        return None if complaint is None else Failure("compile", complaint)


def jobs_or_default(jobs: int | None, variants: int | None = None) -> int:
    """A few `variants` more than there are cores share those, since a second wave would leave most of them idle."""
    cores = min(len(os.sched_getaffinity(0)), MOST_JOBS)
    return jobs or (variants if variants and cores < variants <= CROWDING * cores else cores)


def compile_all(
    jit: Any, warm_up: Callable[[Any], object], configs: list[Any], jobs: int | None, timeout_s: float
) -> list[Any]:
    """Fills Triton's cache, and gives the configurations that compile."""
    if jit is None:
        return configs
    compilers, started = Compilers(timeout_s), 0
    failures: dict[int, Failure | None] = {}
    try:
        while len(failures) < len(configs):
            if started < min(len(configs), len(failures) + jobs_or_default(jobs, len(configs))):
                compilers.submit(started, jit, functools.partial(warm_up, configs[started]))
                started += 1
            else:
                time.sleep(POLL_S)
            failures.update(compilers.finished())
    finally:
        compilers.close()
    return [config for number, config in enumerate(configs) if failures[number] is None]


def complaint_of(error: BaseException) -> str:
    """Triton puts the real cause behind the line that led to it."""
    cause = "" if error.__cause__ is None else f"\n{error.__cause__!r}"
    return f"{type(error).__name__}: {error}{cause}"[-LONGEST_LOG:]


class _Process:
    def __init__(self, inherited: list[JITCallable], siblings: list["_Process"]) -> None:
        self.inherited = len(inherited)
        self.connection, own_end = Pipe()
        with warnings.catch_warnings():
            # Python warns of the locks that other threads may hold. The child takes only those of the compiler.
            warnings.simplefilter("ignore", DeprecationWarning)
            self._pid = os.fork()
        if self._pid == 0:
            _serve(own_end, inherited, [self.connection, *(sibling.connection for sibling in siblings)])
        own_end.close()

    def kill(self) -> None:
        """The process itself goes first, since it may not have made its group yet."""
        for kill in [os.kill, os.killpg]:
            with contextlib.suppress(ProcessLookupError):
                kill(self._pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        self.connection.close()


def _serve(connection: Connection, inherited: list[JITCallable], foreign: list[Connection]) -> NoReturn:
    """Compiles until the parent closes the connection or dies."""
    try:
        # Collecting the parent's tensors would call the driver.
        gc.freeze()
        os.setpgid(0, 0)
        for each in foreign:
            each.close()
        _silence()
        while True:
            work, *arguments = _Receiver(io.BytesIO(connection.recv_bytes()), inherited).load()
            try:
                work(*arguments)
            except Exception as error:
                connection.send(complaint_of(error))
            else:
                connection.send(None)
    finally:
        os._exit(0)


def _compile(source: Any, target: Any, options: Any) -> None:
    triton.compile(source, target=target, options=options)


def _build_launcher(source: Any) -> None:
    """Triton 3.6 compiles a C module for a signature at its first launch, which would wait for that.

    The module is in Triton's cache by the time that the missing metadata raise.
    """
    driver.active.launcher_cls(source, None)


def _silence() -> None:
    """A variant that fails can print all of its code."""
    nowhere = open(os.devnull, "w")
    for descriptor in [1, 2]:
        os.dup2(nowhere.fileno(), descriptor)
    sys.stdout = sys.stderr = nowhere


class _Sender(pickle.Pickler):
    def __init__(self, file: io.BytesIO, inherited: list[JITCallable]) -> None:
        super().__init__(file)
        self._inherited = inherited

    def persistent_id(self, item: object) -> int | None:
        if not isinstance(item, JITCallable):
            return None
        numbers = [number for number, known in enumerate(self._inherited) if known is item]
        if numbers:
            return numbers[0]
        self._inherited.append(item)
        return len(self._inherited) - 1


class _Receiver(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, inherited: list[JITCallable]) -> None:
        super().__init__(file)
        self._inherited = inherited

    def persistent_load(self, number: int) -> JITCallable:
        return self._inherited[number]
