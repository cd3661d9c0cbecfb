"""Serves one tuning. The launches stay on the caller's thread, whose device and stream they must use."""

import contextlib
import time
import warnings
from collections.abc import Callable, Container
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from triton import Config

from .._native import Errand, Exchange, Measurement
from ._bench import Bench, DeviceLost
from ._candidates import Candidates
from ._compilers import POLL_S, Compilers, Failure

# A confirmed winner with its time, and what was checked.
Found = tuple[dict[str, Any], float, str]


class NothingWorks(RuntimeError):
    """Every variant that was tried has failed."""


@dataclass
class Station:
    """Where the variants are measured for one key. `allowed` are those that pruning leaves, if it leaves out any."""

    bench: Bench
    allowed: Container[Config] | None = None
    baseline: dict[str, Any] | None = None
    awaits_baseline: bool = False
    failed_baselines: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class _Baseline:
    station: Station
    configuration: dict[str, Any]


class Guard:
    """Told of each variant that is about to run. This one lets all run, and keeps no watch."""

    # Whether an earlier process has begun the tuning.
    is_resuming = False

    def verdict(self, config: Config) -> Failure | None:
        return None

    def watching(self, config: Config) -> AbstractContextManager[None]:
        return contextlib.nullcontext()


class Search:
    def __init__(
        self, name: str, candidates: Candidates, stations: list[Station], compilers: Compilers, guard: Guard
    ) -> None:
        self._name = name
        self._config_of: Callable[[dict[str, Any]], Config] = candidates.config_of
        self._stations = stations
        self._compilers = compilers
        self._guard = guard
        # Each with the place of its variant in the order of their first compiles.
        self._compiled: list[tuple[int, Errand]] = []
        self._places: dict[str, int] = {}
        self._submitted: dict[Errand, float] = {}
        self._compile_s: dict[Errand, float] = {}

    def serve(self, exchange: Exchange) -> list[Found | None]:
        """The winner at each station, of which at least one has one."""
        try:
            with contextlib.suppress(_Ended):
                while True:
                    self._step(exchange)
        finally:
            self._compilers.close()
            winners, failures = exchange.finish()
        name = self._name
        if not any(winners):
            first = ": ".join(failures[0]) if failures else "none"
            raise NothingWorks(f"no variant of `{name}` works. The first failure is {first}")
        if doubtful := [failure for failure in dict.fromkeys(failures) if failure[0] in self._compilers.doubtful]:
            first = ": ".join(doubtful[0])
            warnings.warn(
                f"{len(doubtful)} of the variants of `{name}` could not be measured, such as {first}", stacklevel=2
            )
        for warning in exchange.warnings:
            warnings.warn(warning, stacklevel=2)
        return winners

    def _ready(self) -> tuple[int, Errand] | None:
        """With many keys the oldest variant goes first, so that its place is soon free for the next compile."""
        ready = (each for each in self._compiled if not self._stations[each[1].size].awaits_baseline)
        return min(ready, key=lambda each: each[0], default=None)

    def _step(self, exchange: Exchange) -> None:
        """Compilers get their work before anything is measured, since they set the pace."""
        patience = 0 if self._ready() else POLL_S
        while (request := _take(exchange, patience)) is not None:
            station = self._stations[request.size]
            if request.baseline is not None and request.baseline != station.baseline:
                station.baseline, station.awaits_baseline = request.baseline, True
                self._compile(_Baseline(station, request.baseline), station)
            self._submitted[request] = time.monotonic()
            self._compile(request, station)
            patience = 0
        for ticket, failure in self._compilers.finished():
            self._note_compiled(ticket, failure)
        if ready := self._ready():
            self._compiled.remove(ready)
            self._measure(ready[1], self._stations[ready[1].size])

    def _compile(self, ticket: Errand | _Baseline, station: Station) -> None:
        config = self._config_of(ticket.configuration)
        if station.allowed is not None and config not in station.allowed:
            self._note_compiled(ticket, Failure("limit", "`prune_configs_by` leaves it out for this key"))
        elif failure := self._guard.verdict(config):
            self._note_compiled(ticket, failure)
        else:
            self._compilers.submit(ticket, config, station.bench.warm_up)

    def _note_compiled(self, ticket: Errand | _Baseline, failure: Failure | None) -> None:
        if isinstance(ticket, _Baseline):
            ticket.station.awaits_baseline &= ticket.configuration != ticket.station.baseline
            ticket.station.failed_baselines += [ticket.configuration] * (failure is not None)
            return
        seconds = time.monotonic() - self._submitted.pop(ticket)
        if failure is None:
            self._compile_s[ticket] = seconds
            self._compiled.append((self._places.setdefault(str(ticket.configuration), len(self._places)), ticket))
        else:
            ticket.answer(Measurement({}, failure.status, failure.log), seconds)

    def _measure(self, request: Errand, station: Station) -> None:
        config = self._config_of(request.configuration)
        baseline = None if request.baseline is None else self._config_of(request.baseline)
        is_following = request.baseline != request.configuration
        compile_s, started = self._compile_s.pop(request), time.monotonic()
        try:
            with self._guard.watching(baseline or config):
                if request.baseline in station.failed_baselines or not station.bench.follow(baseline, config):
                    request.reject_baseline()
                    return
            is_following = False
            with self._guard.watching(config):
                request.answer(station.bench.measure(config, request), compile_s, time.monotonic() - started)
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
