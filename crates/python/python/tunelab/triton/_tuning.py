"""Finds the winner for one key: on disk, or else by a search."""

import os
import warnings
from dataclasses import dataclass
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
from ._compilers import Compilers
from ._outputs import Outputs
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
    do_bench: Any
    keeps_results: bool

    def fingerprint(self) -> object:
        """All that a winner, or the journal that led to it, depends on."""
        search = (self.factory.identity, self.options, self.evaluations, self.seconds, self.seed)
        return search, self.compile_timeout_s, code_of(self.reference), self.tolerances, code_of(self.do_bench)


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

    def winner(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> triton.Config:
        bench = Bench(self._hooks, args, kwargs, self._plan.do_bench)
        bench.outputs = self._outputs(args, kwargs)
        try:
            winner = self._find(bench)
        except DeviceLost:
            raise
        except BaseException:
            bench.restore()
            raise
        bench.restore()
        config = self._candidates.config_of(winner.configuration)
        self._hooks.pre_hook(bench.arguments(config), reset_only=True)
        return config

    def _find(self, bench: Bench) -> Winner:
        stored = self._stored()
        if stored is not None and self._still_holds(stored, bench):
            return stored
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

    def _still_holds(self, winner: Winner, bench: Bench) -> bool:
        """No fingerprint has all that outputs depend on."""
        complaint = bench.outputs and bench.check(self._candidates.config_of(winner.configuration))
        if complaint:
            warnings.warn(f"`{self._jit.__name__}` is tuned anew, since in its kept winner {complaint}", stacklevel=2)
        return not complaint

    def _outputs(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Outputs | None:
        if self._plan.reference is None:
            return None
        arguments = {**dict(zip(self._jit.arg_names, args, strict=False)), **kwargs}
        for name in self._hooks.reset_to_zero:
            arguments[name].zero_()
        kept = [*self._hooks.reset_to_zero, *self._hooks.restore_value]
        return Outputs(self._plan.reference, arguments, kept, self._plan.tolerances)

    def _search(self, folder: Path, bench: Bench) -> tuple[dict[str, Any], float]:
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
        return search.serve(_native.Exchange(settings, folder, self._device, plan.reference is not None))


def _heuristics(function: Any) -> list[object]:
    """The functions of each `triton.heuristics` between the decorator and the kernel."""
    if isinstance(function, triton.JITFunction):
        return []
    return [getattr(function, "values", None), *_heuristics(function.fn)]
