"""Compiles variants in forked processes, into Triton's own cache."""

import contextlib
import functools
import os
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any

import triton
from triton.runtime import driver
from triton.runtime.cache import triton_key

from ._forks import Fork, Forks, Stale

LONGEST_LOG = 4000
POLL_S = 0.002
# More evaluations in flight than this teach a search too late.
MOST_JOBS = 16
CROWDING = 1.5


@dataclass(frozen=True)
class Failure:
    status: str
    log: str


@dataclass(frozen=True)
class _Sent:
    ticket: object
    job: tuple[Any, ...]
    started: float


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

    # These failures can come from the machine, and so have kept a good variant out.
    doubtful: tuple[str, ...] = ("runtime", "timeout", "crash")

    def __init__(self, jit: Any, timeout_s: float) -> None:
        self._jit = jit
        self.timeout_s = timeout_s
        self._forks: Forks | None = None
        self._ended: list[tuple[Any, Failure | None]] = []
        self._busy: dict[Fork, _Sent] = {}
        self._has_launcher = False
        # What each compile that succeeded has taken.
        self.compile_seconds: list[float] = []
        # Many keys can need the same compile.
        self._failures: dict[str, Failure] = {}
        # This hashes all of Triton, which each process would otherwise repeat.
        triton_key()

    def submit(self, ticket: object, config: Any, warm_up: Callable[[Any], object]) -> None:
        """Starts to compile what `warm_up` would for `config`."""
        self._submit(ticket, self._jit, functools.partial(warm_up, config))

    def _submit(self, ticket: object, jit: Any, warm_up: Callable[[], object]) -> None:
        """What cannot be sent to another process is left to its launch."""
        try:
            job = _wanted_by(jit, warm_up)
        except Exception as error:
            # Triton refuses some options before it compiles, such as three warps.
            if all(frame.name != "parse_options" for frame in traceback.extract_tb(error.__traceback__)):
                raise
            self._ended.append((ticket, Failure("compile", complaint_of(error))))
            return
        if job is not None and (failure := self._failures.get(_identity(*job))):
            self._ended.append((ticket, failure))
        elif job is None or not self._send(ticket, (_compile, *job)):
            self._ended.append((ticket, None))
        elif not self._has_launcher:
            self._has_launcher = self._send(None, (_build_launcher, job[0]))

    def _send(self, ticket: object, job: tuple[Any, ...]) -> bool:
        self._forks = self._forks or Forks.take()
        if fork := self._forks.start(job):
            self._busy[fork] = _Sent(ticket, job, time.monotonic())
        return fork is not None

    def finished(self) -> list[tuple[Any, Failure | None]]:
        """The tickets of the jobs that have ended, without waiting."""
        ready = wait([fork.connection for fork in self._busy], timeout=0)
        ended, self._ended = self._ended, []
        for fork, sent in list(self._busy.items()):
            if fork.connection in ready or time.monotonic() > sent.started + self.timeout_s:
                del self._busy[fork]
                outcome = self._outcome(fork, fork.connection in ready)
                if isinstance(outcome, Failure) and sent.job[0] is _compile:
                    self._failures[_identity(*sent.job[1:])] = outcome
                if outcome is None and sent.job[0] is _compile:
                    self.compile_seconds.append(time.monotonic() - sent.started)
                if not isinstance(outcome, Stale):
                    ended.append((sent.ticket, outcome))
                elif fork.is_new or not self._send(sent.ticket, sent.job):
                    ended.append((sent.ticket, None))
        return [(ticket, failure) for ticket, failure in ended if ticket is not None]

    def close(self) -> None:
        while self._busy:
            self._busy.popitem()[0].kill()
        if self._forks is not None:
            self._forks.leave()
            self._forks = None

    def _outcome(self, fork: Fork, has_answered: bool) -> Failure | Stale | None:
        assert self._forks is not None
        if not has_answered:
            fork.kill()
            return Failure("timeout", f"compiling took over {self.timeout_s:g} s, which is `compile_timeout_s`")
        try:
            answer = fork.connection.recv()
        except (EOFError, OSError):
            fork.kill()
            return Failure("crash", "the compiler's process died")
        if isinstance(answer, Stale):
            fork.kill()
            return answer
        fork.is_new = False
        self._forks.idle.append(fork)
        return None if answer is None else Failure("compile", answer)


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
    compilers, started = Compilers(jit, timeout_s), 0
    failures: dict[int, Failure | None] = {}
    try:
        while len(failures) < len(configs):
            if started < min(len(configs), len(failures) + jobs_or_default(jobs, len(configs))):
                compilers.submit(started, configs[started], warm_up)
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


def _identity(source: Any, _: Any, options: Any) -> str:
    return f"{source.hash()} {options}"


def _compile(source: Any, target: Any, options: Any) -> str | None:
    try:
        triton.compile(source, target=target, options=options)
    except Exception as error:
        return complaint_of(error)
    return None


def _build_launcher(source: Any) -> None:
    """Triton 3.6 compiles a C module for a signature at its first launch, which would wait for that.

    The module is in Triton's cache by the time that the missing metadata raise.
    """
    with contextlib.suppress(Exception):
        driver.active.launcher_cls(source, None)
