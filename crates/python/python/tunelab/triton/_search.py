"""Serves one tuning. The launches stay on the caller's thread, whose device and stream they must use."""

import contextlib
import functools
import traceback
import warnings
from collections import deque
from typing import Any

from .._native import Exchange, Measurement, Request
from ._bench import Bench, DeviceLost
from ._candidates import Candidates
from ._compilers import Compilers, complaint_of, wanted_by

POLL_S = 0.002
# These can come from the machine, and so have kept a good variant out.
DOUBTFUL = ["runtime", "timeout", "crash"]


class NothingWorks(RuntimeError):
    """Every variant that was tried has failed."""


class Search:
    def __init__(self, jit: Any, candidates: Candidates, bench: Bench, compilers: Compilers) -> None:
        self._jit = jit
        self._candidates = candidates
        self._bench = bench
        self._compilers = compilers
        self._compiled: deque[Request] = deque()

    def serve(self, exchange: Exchange) -> tuple[dict[str, Any], float]:
        """The confirmed winner with its time."""
        try:
            with contextlib.suppress(_Ended):
                while True:
                    self._step(exchange)
        finally:
            self._compilers.close()
            winner, failures = exchange.finish()
        name = self._jit.__name__
        if winner is None:
            first = ": ".join(failures[0]) if failures else "none"
            raise NothingWorks(f"no variant of `{name}` works. The first failure is {first}")
        if doubtful := [failure for failure in failures if failure[0] in DOUBTFUL]:
            first = ": ".join(doubtful[0])
            warnings.warn(
                f"{len(doubtful)} of the variants of `{name}` could not be measured, such as {first}", stacklevel=2
            )
        for warning in exchange.warnings:
            warnings.warn(warning, stacklevel=2)
        return winner

    def _step(self, exchange: Exchange) -> None:
        """Compilers get their work before anything is measured, since they set the pace."""
        patience = 0 if self._compiled else POLL_S
        while (request := _take(exchange, patience)) is not None:
            self._compile(request)
            patience = 0
        for request, failure in self._compilers.finished():
            if failure is None:
                self._compiled.append(request)
            else:
                request.answer(Measurement({}, failure.status, failure.log))
        if self._compiled:
            self._measure(self._compiled.popleft())

    def _compile(self, request: Request) -> None:
        config = self._candidates.config_of(request.configuration)
        try:
            job = wanted_by(self._jit, functools.partial(self._bench.warm_up, config))
        except Exception as error:
            # Triton refuses some options before it compiles, such as three warps.
            if all(frame.name != "parse_options" for frame in traceback.extract_tb(error.__traceback__)):
                raise
            request.answer(Measurement({}, "compile", complaint_of(error)))
            return
        if job is None or not self._compilers.submit(request, job):
            self._compiled.append(request)

    def _measure(self, request: Request) -> None:
        config = self._candidates.config_of(request.configuration)
        try:
            request.answer(self._bench.measure(config, request.best_time))
        except DeviceLost as error:
            request.answer(Measurement({}, "crash", str(error.__cause__)))
            error.add_note("that is on record, so the next process goes on without this variant")
            raise


class _Ended(Exception):
    """Unlike `StopIteration`, this cannot come from a user's function."""


def _take(exchange: Exchange, seconds: float) -> Request | None:
    try:
        return exchange.take(seconds)
    except StopIteration:
        raise _Ended from None
