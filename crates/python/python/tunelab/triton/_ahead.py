"""Notes the keys that a program's kernels meet, and then tunes each kernel at all of them together."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from triton import Config

from .. import _native
from .._fingerprint import digest
from .._labels import label
from . import _candidates, _store
from ._bench import Bench
from ._call import Call
from ._candidates import Candidates
from ._compilers import Compilers, jobs_or_default
from ._filing import Filing, filing_of
from ._launch import by_name
from ._plan import Plan
from ._search import Guard, NothingWorks, Search, Station
from ._stack import stack_restored
from ._tuning import device_name, family_of, give_checker, hooks_of

# Each is measured at every key, so fewer than for one key tell as much.
DEFAULT_EVALUATIONS = 128


@dataclass(frozen=True)
class _Example:
    call: Call
    plan: Plan
    candidates: Candidates
    size: dict[str, int]


class Notebook:
    """Keeps the first call with each key, and so its tensors. `settings` replace those of each kernel's plan."""

    def __init__(self, guard_for: Callable[[Filing], Guard], **settings: Any) -> None:
        self._guard_for = guard_for
        self._settings = settings
        self._examples: dict[Filing, dict[str, _Example]] = {}

    def note(self, call: Call, plan: Plan, candidates: Candidates) -> Config:
        """Gives the first configuration that loads, for the program to go on with."""
        filing, size = filing_of(call)
        if any(other.kernel == filing.kernel and other.source != filing.source for other in self._examples):
            raise ValueError(f"two different kernels are named `{filing.kernel}`, and one file cannot tell them apart")
        self._examples.setdefault(filing, {}).setdefault(str(size), _Example(call, plan, candidates, size))
        first = candidates.config_of(candidates.first)
        others = candidates.listed or [candidates.config_of(each) for each in candidates.space.sample(32)]
        guard = self._guard_for(filing)
        return next((each for each in [first, *others] if not guard.verdict(each) and call.can_load(each)), first)

    def tune(self, path: Path) -> list[str]:
        """Adds each kernel to the file. Gives what has failed."""
        complaints = [] if self._examples else ["the program has called no kernel that needs tuning"]
        for filing, examples in self._examples.items():
            try:
                complaints += self._tune_together(filing, list(examples.values()), path)
            except NothingWorks as error:
                complaints.append(str(error))
        return complaints

    def _tune_together(self, filing: Filing, examples: list[_Example], path: Path) -> list[str]:
        started = time.monotonic()
        call, plan = examples[0].call, examples[0].plan
        if plan.has_default_budget:
            plan = replace(plan, evaluations=DEFAULT_EVALUATIONS)
        plan = replace(plan, **self._settings)
        whole, sizes, stations = _joined(examples)
        keys = [(example.size, example.candidates.fingerprint) for example in examples]
        identity = filing.kind, keys, plan.search(), plan.measuring(call.referee), hooks_of(call.tuner)
        settings = plan.settings(
            filing.kernel,
            whole.space,
            in_flight=jobs_or_default(plan.jobs, whole.space.count),
        )
        # Its journal lets a new process go on.
        with _store.exclusive(family_of(call) / f"together-{digest(*identity)}") as folder, stack_restored():
            if not plan.keeps_results and not self._guard_for(filing).is_resuming:
                _store.forget(folder)
            call.tuner.nargs = by_name(call.tuner, call.args)
            for example, station in zip(examples, stations, strict=True):
                give_checker(station.bench, example.call, example.plan)
            baseline = whole.first if plan.reference is None else None
            has_referee = call.referee is not None
            exchange = _native.Exchange(
                settings, folder, device_name(), call.jit.src, baseline, plan.exempt, has_referee, [], sizes
            )
            compilers = Compilers(call.jit, plan.compile_timeout_s)
            try:
                winners = Search(filing.kernel, whole, stations, compilers, self._guard_for(filing)).serve(exchange)
            except NothingWorks:
                _store.forget(folder)
                raise
            for station in stations:
                station.bench.restore()
            _native.Tuned.store(path, folder, filing.fields())
        took = f"at {len(examples)} keys in {time.monotonic() - started:.1f} s"
        print(f"tunelab tuned {filing.kernel} ({filing.kind}) {took}: {folder}", file=sys.stderr)
        lacking = [example.size for example, winner in zip(examples, winners, strict=True) if winner is None]
        return [f"no variant of `{filing.kernel}` works at {size}" for size in lacking]


_Size = tuple[dict[str, int], float, _native.Space, dict[str, object]]


def _joined(examples: list[_Example]) -> tuple[Candidates, list[_Size], list[Station]]:
    """Candidates that know every key's configurations, and each key as the search and the bench see it."""
    if not examples[0].candidates.listed:
        sizes = [(each.size, 1.0, each.candidates.space, each.candidates.first) for each in examples]
        return examples[0].candidates, sizes, [Station(Bench(each.call, len(examples) > 1)) for each in examples]
    whole = _candidates.of_list([config for each in examples for config in each.candidates.listed])
    firsts = [dict.fromkeys(whole.first, label(None)) | each.candidates.first for each in examples]
    firsts = [first if first in whole.space else whole.first for first in firsts]
    sizes = [(each.size, 1.0, whole.space, first) for each, first in zip(examples, firsts, strict=True)]
    return (
        whole,
        sizes,
        [Station(Bench(each.call, len(examples) > 1), set(each.candidates.listed)) for each in examples],
    )
