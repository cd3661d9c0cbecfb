"""Finds the winner for one key: on disk, or else by a search."""

import contextlib
import os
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
from ._bench import Bench, DeviceLost
from ._candidates import Candidates
from ._checkers import BaselineChecker, ReferenceChecker
from ._compilers import Compilers
from ._search import NothingWorks, Search
from ._store import Winner

# More evaluations in flight than this teach the search too late.
MOST_JOBS = 16


@dataclass(frozen=True)
class Plan:
    """What a decorator was given, beside its configurations and Triton's own hooks."""

    factory: _native.Factory
    options: str
    evaluations: int | None
    seconds: float | None
    seed: int
    jobs: int | None
    compile_timeout_s: float
    reference: Any
    tolerances: tuple[float | None, float | None]
    exempt: list[str]
    do_bench: Any
    keeps_results: bool

    def fingerprint(self) -> object:
        """All that a winner, or the journal that led to it, depends on."""
        search = (self.factory.identity, self.options, self.evaluations, self.seconds, self.seed)
        check = (code_of(self.reference), self.tolerances)
        return search, self.compile_timeout_s, *check, code_of(self.do_bench), *self.exempt


class Tuning:
    """`hooks` is Triton's own autotuner, and `key` has the key's values and the tensors' types by name."""

    def __init__(self, plan: Plan, jit: Any, hooks: Any, candidates: Candidates, key: dict[str, Any]) -> None:
        self._plan = plan
        self._jit = jit
        self._hooks = hooks
        self._candidates = candidates
        self._key = {name: label(value) for name, value in key.items()}
        self._device = driver.active.get_device_interface().get_device_name(driver.active.get_current_device())
        variables = sorted(get_cache_invalidating_env_vars().items())
        kernel = digest(jit.cache_key, triton.__version__, self._device, driver.active.get_current_target(), variables)
        self._family = _store.root() / f"{jit.__name__[:100]}-{kernel}"
        self.folder: Path | None = None
        if plan.keeps_results:
            handling = code_of(
                [hooks.reset_to_zero, hooks.restore_value, hooks.pre_hook, hooks.post_hook, _heuristics(hooks.fn)]
            )
            self.folder = self._family / digest(self._key, candidates.fingerprint, plan.fingerprint(), handling)

    def winner(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[triton.Config, str]:
        """With it comes what was checked."""
        bench = Bench(self._hooks, args, kwargs, self._plan.do_bench)
        try:
            self._give_checker(bench, args, kwargs)
            winner = self._find(bench)
        except DeviceLost:
            raise
        except BaseException:
            bench.restore()
            raise
        bench.restore()
        config = self._candidates.config_of(winner.configuration)
        self._hooks.pre_hook(bench.arguments(config), reset_only=True)
        return config, winner.checked or "nothing"

    def _find(self, bench: Bench) -> Winner:
        stored = self._stored()
        if stored is not None and (kept := self._checked_again(stored, bench)):
            return kept
        with _store.exclusive(self.folder) as folder:
            latest = self._stored()
            if latest is not None and latest != stored:
                # Another process has tuned while this one waited.
                return latest
            if stored is not None:
                _store.forget(folder)
            try:
                winner = Winner(self._key, *self._search(folder, bench))
            except NothingWorks:
                # The cause may lie outside the kernel, and be gone next time.
                _store.forget(folder)
                raise
            _store.write_winner(folder, winner)
            return winner

    def _stored(self) -> Winner | None:
        winner = None if self.folder is None else _store.read_winner(self.folder)
        return winner if winner and winner.configuration in self._candidates.space else None

    def _checked_again(self, winner: Winner, bench: Bench) -> Winner | None:
        """No fingerprint has all that a reference depends on. Without one, a winner needs checking only once."""
        config = self._candidates.config_of(winner.configuration)
        if self._plan.reference is None and winner.checked is not None:
            return winner
        if self._plan.reference is None and not bench.follow(
            self._candidates.config_of(self._candidates.first), config
        ):
            return None
        finding = bench.with_room(lambda: bench.check(config))
        if finding.status != "ok":
            cause = f"since in its kept winner {finding.log}"
            warnings.warn(f"`{self._jit.__name__}` is tuned anew, {cause}", stacklevel=2)
            return None
        if winner.checked is None and self.folder is not None:
            compared = "variants_agree" if finding.agrees else "nothing"
            winner = replace(winner, checked="reference" if self._plan.reference else compared)
            with contextlib.suppress(OSError):
                _store.write_winner(self.folder, winner)
        return winner

    def _give_checker(self, bench: Bench, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        given = {**dict(zip(self._jit.arg_names, args, strict=False)), **kwargs}
        arguments = {each.name: given.get(each.name) for each in self._jit.params if not each.is_constexpr}
        settings = (arguments, [*self._hooks.reset_to_zero, *self._hooks.restore_value], self._plan.tolerances)
        if self._plan.reference is None:
            bench.checker = comparing = BaselineChecker(*settings, bench.copies)
            comparing.exempt = [
                name for name in comparing.tensors if {name, name.partition("[")[0]} & {*self._plan.exempt}
            ]
            return
        for name in self._hooks.reset_to_zero:
            given[name].zero_()
        expected = self._plan.reference(dict(given))
        bench.checker = verifying = ReferenceChecker(*settings, bench.copies)
        bench.with_room(lambda: verifying.expect(expected))

    def _search(self, folder: Path, bench: Bench) -> tuple[dict[str, Any], float, str]:
        plan, space = self._plan, self._candidates.space
        tunings = _store.nearest_tunings(self._family, self._key) if plan.keeps_results else []
        winners = [winner.configuration for winner, _ in tunings if winner.configuration in space]
        settings = _native.Settings(
            self._jit.__name__,
            space,
            plan.factory,
            plan.options,
            evaluations=plan.evaluations,
            seconds=plan.seconds,
            seed=plan.seed,
            in_flight=plan.jobs or min(len(os.sched_getaffinity(0)), MOST_JOBS),
            priors=[prior for _, prior in tunings],
            first=winners,
        )
        search = Search(self._jit, self._candidates, bench, Compilers(plan.compile_timeout_s))
        is_verified = plan.reference is not None
        exchange = _native.Exchange(settings, folder, self._device, is_verified, self._candidates.first, plan.exempt)
        return search.serve(exchange)


def _heuristics(function: Any) -> list[object]:
    """The functions of each `triton.heuristics` between the decorator and the kernel."""
    if isinstance(function, triton.JITFunction):
        return []
    return [getattr(function, "values", None), *_heuristics(function.fn)]
