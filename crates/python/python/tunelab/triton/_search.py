"""Serves one tuning. The launches stay on the caller's thread, whose device and stream they must use."""

import contextlib
import functools
import warnings
from collections import deque
from typing import Any

from .._native import Errand, Exchange, Measurement
from ._bench import Bench, DeviceLost
from ._candidates import Candidates
from ._compilers import POLL_S, Compilers, Failure

# These can come from the machine, and so have kept a good variant out.
DOUBTFUL = ["runtime", "timeout", "crash"]


# What a compilation is for: a request, or the baseline with this configuration.
Ticket = Errand | dict[str, Any]


class NothingWorks(RuntimeError):
    """Every variant that was tried has failed."""


class Search:
    def __init__(self, jit: Any, candidates: Candidates, bench: Bench, compilers: Compilers) -> None:
        self._jit = jit
        self._candidates = candidates
        self._bench = bench
        self._compilers = compilers
        self._compiled: deque[Errand] = deque()
        self._baseline: dict[str, Any] | None = None
        self._awaits_baseline = False
        self._failed_baselines: list[dict[str, Any]] = []

    def serve(self, exchange: Exchange) -> tuple[dict[str, Any], float, str]:
        """The confirmed winner with its time, and what was checked."""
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
        patience = 0 if self._compiled and not self._awaits_baseline else POLL_S
        while (request := _take(exchange, patience)) is not None:
            if request.baseline is not None and request.baseline != self._baseline:
                self._baseline, self._awaits_baseline = request.baseline, True
                self._compile(self._baseline, self._baseline)
            self._compile(request, request.configuration)
            patience = 0
        for ticket, failure in self._compilers.finished():
            self._note_compiled(ticket, failure)
        if self._compiled and not self._awaits_baseline:
            self._measure(self._compiled.popleft())

    def _compile(self, ticket: Ticket, configuration: dict[str, Any]) -> None:
        config = self._candidates.config_of(configuration)
        self._compilers.submit(ticket, self._jit, functools.partial(self._bench.warm_up, config))

    def _note_compiled(self, ticket: Ticket, failure: Failure | None) -> None:
        if isinstance(ticket, dict):
            self._awaits_baseline &= ticket != self._baseline
            self._failed_baselines += [ticket] * (failure is not None)
        elif failure is None:
            self._compiled.append(ticket)
        else:
            ticket.answer(Measurement({}, failure.status, failure.log))

    def _measure(self, request: Errand) -> None:
        config = self._candidates.config_of(request.configuration)
        baseline = None if request.baseline is None else self._candidates.config_of(request.baseline)
        is_following = request.baseline != request.configuration
        try:
            if request.baseline in self._failed_baselines or not self._bench.follow(baseline, config):
                request.reject_baseline()
                return
            is_following = False
            request.answer(self._bench.measure(config, request))
        except DeviceLost as error:
            if is_following:
                request.reject_baseline()
            else:
                request.answer(Measurement({}, "crash", str(error.__cause__)))
            error.add_note("that is on record, so the next process goes on without this variant")
            raise


class _Ended(Exception):
    """Unlike `StopIteration`, this cannot come from a user's function."""


def _take(exchange: Exchange, seconds: float) -> Errand | None:
    try:
        return exchange.take(seconds)
    except StopIteration:
        raise _Ended from None
