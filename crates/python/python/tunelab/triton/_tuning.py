"""Finds the winner for one key: on disk, or else by a search."""

import contextlib
import math
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import get_cache_invalidating_env_vars
from triton.runtime import driver

from .. import _native
from .._fingerprint import code_of, digest
from .._labels import label
from . import _store
from ._bench import Bench
from ._call import QUANTILES, Call
from ._candidates import LAUNCH_OPTIONS, Candidates
from ._checkers import BaselineChecker, ReferenceChecker
from ._compilers import Compilers, jobs_or_default
from ._launch import types_within
from ._plan import Plan
from ._search import Found, Guard, NothingWorks, Search, Station
from ._stack import stack_restored
from ._store import Winner


@dataclass(frozen=True)
class Outcome:
    """`timings` are in the form of Triton's `configs_timings`."""

    config: triton.Config
    checked: str
    timings: dict[triton.Config, list[float]]
    was_kept: bool


class Tuning:
    def __init__(self, plan: Plan, call: Call, candidates: Candidates) -> None:
        self._plan = plan
        self._call = call
        self._candidates = candidates
        self._key = named_key(call)
        self._name = call.jit.__name__
        self._device = device_name()
        self._family = family_of(call)
        measuring, hooks = plan.measuring(call.referee), hooks_of(call.tuner)
        self._conditions = digest(self._key, candidates.hooks, measuring, hooks)
        self.folder: Path | None = None
        if plan.keeps_results:
            self.folder = self._family / digest(self._key, candidates.fingerprint, (plan.search(), *measuring), hooks)

    def kept(self) -> triton.Config | None:
        """The winner on disk, if this call can load it. Nothing is launched, and the device is not waited for."""
        winner = self._stored()
        return self._config_of(winner) if winner and self._call.can_load(self._config_of(winner)) else None

    def outcome(self) -> Outcome:
        stored = self._stored()
        # What is not in the key can make a variant too large.
        fits = stored is not None and self._call.can_load(self._config_of(stored))
        # No fingerprint has all that a reference depends on. Without one, a winner needs checking only once.
        if stored and fits and stored.checked is not None and self._plan.reference is None:
            outcome = self._outcome(stored, self.folder, was_kept=True)
        else:
            outcome = self._with_launches(stored, fits)
        self._call.reset(outcome.config)
        return outcome

    def _with_launches(self, stored: Winner | None, fits: bool) -> Outcome:
        bench = Bench(self._call)
        with stack_restored(), bench.restoring():
            give_checker(bench, self._call, self._plan)
            kept = self._checked_again(stored, bench) if stored and fits else None
            return self._outcome(kept, self.folder, was_kept=True) if kept else self._tune(stored, bench)

    def _tune(self, rejected: Winner | None, bench: Bench) -> Outcome:
        with _store.exclusive(self.folder) as folder:
            latest = self._stored()
            if latest is not None and latest != rejected:
                # Another process has tuned while this one waited.
                if self._call.can_load(self._config_of(latest)):
                    return self._outcome(latest, folder, was_kept=True)
                rejected = latest
            if rejected is not None:
                _store.forget(folder)
            try:
                winner = Winner(self._key, *self._search(folder, bench, rejected is None), self._conditions)
            except NothingWorks:
                # The cause may lie outside the kernel, and be gone next time.
                _store.forget(folder)
                raise
            _store.write_winner(folder, winner)
            return self._outcome(winner, folder, was_kept=False)

    def _outcome(self, winner: Winner, folder: Path | None, was_kept: bool) -> Outcome:
        times = {}
        with contextlib.suppress(OSError, ValueError):
            for configuration, time in _native.Prior.load(folder).losses if folder else []:
                times[self._candidates.config_of(configuration)] = math.inf if time is None else time
        config = self._config_of(winner)
        times[config] = winner.time_ms
        timings = {each: [time] * len(QUANTILES) for each, time in times.items()}
        return Outcome(config, winner.checked or "nothing", timings, was_kept)

    def _config_of(self, winner: Winner) -> triton.Config:
        return self._candidates.config_of(winner.configuration)

    def _stored(self) -> Winner | None:
        winner = None if self.folder is None else _store.read_winner(self.folder)
        return winner if winner and winner.configuration in self._candidates.space else None

    def _checked_again(self, winner: Winner, bench: Bench) -> Winner | None:
        config, baseline = self._config_of(winner), self._candidates.config_of(self._candidates.first)
        if self._plan.reference is None and not bench.follow(baseline, config):
            return None
        finding, _ = bench.with_room(lambda: bench.check(config))
        if finding.status != "ok":
            warnings.warn(f"`{self._name}` is tuned anew, since in its kept winner {finding.log}", stacklevel=2)
            return None
        if winner.checked is None and self.folder is not None:
            compared = "variants_agree" if finding.agrees else "nothing"
            winner = replace(winner, checked="reference" if self._plan.reference else compared)
            with contextlib.suppress(OSError):
                _store.write_winner(self.folder, winner)
        return winner

    def _search(self, folder: Path, bench: Bench, trusts_earlier: bool) -> Found:
        plan, space = self._plan, self._candidates.space
        tunings = _store.tunings_of(self._family) if plan.keeps_results else []
        nearest = _store.nearest_tunings(tunings, self._key)
        settings = plan.settings(
            self._name,
            space,
            in_flight=jobs_or_default(plan.jobs, space.count),
            priors=[prior for _, prior in nearest],
            first=[winner.configuration for winner, _ in nearest if winner.configuration in space],
        )
        exchange = _native.Exchange(
            settings,
            folder,
            self._device,
            self._call.jit.src,
            baseline=self._candidates.first if plan.reference is None else None,
            exempt=plan.exempt,
            has_referee=self._call.referee is not None,
            earlier=[other for winner, other in tunings if trusts_earlier and winner.conditions == self._conditions],
            sizes=[],
        )
        compilers = Compilers(self._call.jit, plan.compile_timeout_s)
        search = Search(self._name, self._candidates, [Station(bench)], compilers, Guard())
        [found] = search.serve(exchange)
        assert found is not None
        return found


def device_name() -> str:
    return str(driver.active.get_device_interface().get_device_name(driver.active.get_current_device()))


def family_of(call: Call) -> Path:
    """The folder of all tunings of this kernel, as it is compiled now."""
    target, variables = driver.active.get_current_target(), sorted(get_cache_invalidating_env_vars().items())
    kernel = digest(call.jit.cache_key, triton.__version__, device_name(), target, variables)
    return _store.root() / f"{call.jit.__name__[:100]}-{kernel}"


def hooks_of(tuner: Any) -> object:
    return code_of([tuner.reset_to_zero, tuner.restore_value, tuner.pre_hook, tuner.post_hook, _heuristics(tuner.fn)])


def give_checker(bench: Bench, call: Call, plan: Plan) -> None:
    arguments = {each.name: call.named.get(each.name) for each in call.jit.params if not each.is_constexpr}
    inputs = call.tensors_in([*call.tuner.reset_to_zero, *call.tuner.restore_value])
    settings = (arguments, list(inputs), plan.tolerances, bench.copies)
    if plan.reference is None:
        bench.checker = comparing = BaselineChecker(*settings)
        comparing.exempt = list(call.tensors_in(plan.exempt))
        return
    for tensor in call.tensors_in(call.tuner.reset_to_zero).values():
        tensor.zero_()
    expected = plan.reference(dict(call.named))
    bench.checker = verifying = ReferenceChecker(*settings)
    bench.with_room(lambda: verifying.expect(expected))


def named_key(call: Call) -> dict[str, Any]:
    """The key's values, the tensors' types, and the launch options that the call passes."""
    named, tuner = call.named, call.tuner
    key: dict[str, Any] = {name: named.get(name) for name in tuner.keys}
    for name in tuner.arg_names:
        key |= {f"type of {inner}": kind for inner, kind in types_within(name, named.get(name)).items()}
    key |= {name: named[name] for name in LAUNCH_OPTIONS if name in named}
    # A tensor's text would show its contents.
    return {name: label(tuple(value.shape) if hasattr(value, "data_ptr") else value) for name, value in key.items()}


def _heuristics(function: Any) -> list[object]:
    """The functions of each `triton.heuristics` between the decorator and the kernel."""
    if isinstance(function, triton.JITFunction):
        return []
    return [getattr(function, "values", None), *_heuristics(function.fn)]
