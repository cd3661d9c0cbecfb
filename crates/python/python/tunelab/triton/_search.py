"""Serves one tuning. The launches stay on the caller's thread, whose device and stream they must use."""

import contextlib
import functools
import warnings
from collections import deque
from typing import Any

from .._native import Exchange, Request
from ._bench import Bench, DeviceLost
from ._candidates import Candidates
from ._compilers import Compilers, wanted_by

POLL_S = 0.002


class Search:
    def __init__(self, jit: Any, candidates: Candidates, bench: Bench, compilers: Compilers) -> None:
        self._jit = jit
        self._candidates = candidates
        self._bench = bench
        self._compilers = compilers
        self._compiled: deque[Request] = deque()

    def serve(self, exchange: Exchange) -> tuple[dict[str, Any], float] | None:
        """The confirmed winner with its time, unless no variant works."""
        try:
            with contextlib.suppress(_Ended):
                while True:
                    self._step(exchange)
        finally:
            self._compilers.close()
            winner = exchange.finish()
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
                request.answer(self._bench.failed(failure.status, failure.log))
        if self._compiled:
            self._measure(self._compiled.popleft())

    def _compile(self, request: Request) -> None:
        config = self._candidates.config_of(request.configuration)
        job = wanted_by(self._jit, functools.partial(self._bench.warm_up, config))
        if job is None or not self._compilers.submit(request, job):
            self._compiled.append(request)

    def _measure(self, request: Request) -> None:
        config = self._candidates.config_of(request.configuration)
        try:
            request.answer(self._bench.measure(config, request.best_time))
        except DeviceLost as error:
            request.answer(self._bench.failed("crash", str(error.__cause__)))
            error.add_note("that is on record, so the next process goes on without this variant")
            raise


class _Ended(Exception):
    """Unlike `StopIteration`, this cannot come from a user's function."""


def _take(exchange: Exchange, seconds: float) -> Request | None:
    try:
        return exchange.take(seconds)
    except StopIteration:
        raise _Ended from None
