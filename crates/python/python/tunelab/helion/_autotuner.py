"""What Helion calls to choose a kernel's configuration."""

import inspect
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from triton import knobs

from .. import _native
from .._fingerprint import digest
from .._strategy import Strategy
from ..triton import _store
from ..triton._bench import Bench
from ..triton._candidates import Candidates
from ..triton._compilers import jobs_or_default
from ..triton._plan import Plan, plan_of
from ..triton._search import Found, Guard, NothingWorks, Search, Station
from ..triton._stack import stack_restored
from ..triton._tuning import device_name
from ._call import Call, ResultChecker, tensors_in
from ._choices import Choices, misfit
from ._variants import Variants

DEFAULT_EVALUATIONS = 400

# These would change which variant may win, and tunelab cannot follow them.
UNSUPPORTED = [
    "autotune_baseline_fn",
    "autotune_baseline_accuracy_check_fn",
    "autotune_benchmark_fn",
    "autotune_config_filter",
    "autotune_search_acf",
]


class Autotuner:
    """The tuning of one Helion kernel for one call's arguments.

    Attributes:
        folder: Its result folder, which `tunelab report` and `tunelab.load` read.
    """

    def __init__(self, bound: Any, args: Sequence[Any], plan: Plan, compile_timeout_s: float | None) -> None:
        self._bound, self._args, self._plan, self._timeout_s = bound, tuple(args), plan, compile_timeout_s
        self._name = bound.kernel.name
        try:
            self._choices = Choices(bound)
        except AttributeError as error:
            raise TypeError(misfit(error)) from None
        self._key = {name: f"{tuple(it.shape)} {it.dtype}" for name, it in tensors_in("arguments", self._args).items()}
        self._default = self._choices.config_of(self._choices.default)
        # Its comments have the places of the source's lines.
        text = re.sub(r"(?m)^ *#.*\n", "", bound.to_triton_code(self._default))
        code = text, version("helion"), version("triton"), device_name()
        search = self._choices.space.parameters, self._choices.seeds, plan.search(), plan.tolerances, compile_timeout_s
        self.folder: Path = _store.root() / f"{self._name[:100]}-helion" / digest(code, self._key, search)

    def autotune(self, *, skip_cache: bool = False) -> Any:
        """The winning `helion.Config`. One that was kept on disk is used, unless `skip_cache` is set."""
        with _store.exclusive(self.folder) as folder:
            if skip_cache:
                _store.forget(folder)
            if (winner := _store.read_winner(folder)) is None:
                try:
                    winner = _store.Winner(self._key, *self._search(folder))
                except NothingWorks:
                    _store.forget(folder)
                    raise
                _store.write_winner(folder, winner)
        config = self._choices.config_of(winner.configuration)
        if knobs.autotuning.print:
            print(f"tunelab chose {config} for {self._name}; its results are in {folder}")
        return config

    def _search(self, folder: Path) -> Found:
        plan, choices = self._plan, self._choices
        settings = plan.settings(
            self._name,
            choices.space,
            # Some variants wait to be measured, and then need no core.
            in_flight=plan.jobs or jobs_or_default(None) * 5 // 4,
            first=[choices.default, *choices.seeds],
        )
        first = self._bound.compile_config(self._default)
        with tempfile.TemporaryDirectory(prefix="tunelab_") as scratch, stack_restored():
            variants = Variants(self._bound, self._args, choices, Path(scratch), self._timeout_s)
            call = Call(self._args, variants)
            bench = Bench(call)
            bench.checker = ResultChecker(call, first, plan.tolerances, bench.copies)
            source = inspect.getsource(self._bound.kernel.fn)
            exchange = _native.Exchange(settings, folder, device_name(), source, choices.default, [], False, [], [])
            candidates = Candidates(choices.space, dict, "", "", choices.default)
            with bench.restoring():
                [found] = Search(self._name, candidates, [Station(bench)], variants, Guard()).serve(exchange)
        assert found is not None
        return found


def autotuner(
    bound_kernel: Any,
    args: Sequence[Any],
    *,
    strategy: str | type[Strategy] = "auto",
    options: Mapping[str, Any] | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    compile_timeout_s: float | None = None,
) -> Autotuner:
    """Helion's `autotuner_fn`. Give the keywords with `functools.partial`.

    Args:
        strategy, options, seed: As for a `Tuner`.
        evaluations, seconds: The budget. Without either, it is 400 evaluations, or Helion's `autotune_budget_seconds`
            if that is over sooner.
        jobs: How many variants are under way at once. The default is a quarter more than the cores, up to 20.
        compile_timeout_s: For one variant. The default is five times the median so far, and at least 4.
    """
    settings = bound_kernel.settings
    if settings.backend != "triton":
        raise ValueError(f"tunelab tunes Helion's `triton` back end, and not `{settings.backend}`")
    if not isinstance(args, list | tuple):
        raise TypeError("tunelab tunes a Helion kernel for one call's arguments at a time")
    for name in UNSUPPORTED:
        if getattr(settings, name, None):
            raise ValueError(f"tunelab cannot follow Helion's `{name}`; leave it out, or use Helion's own search")
    if evaluations is None and seconds is None:
        evaluations, seconds = DEFAULT_EVALUATIONS, settings.autotune_budget_seconds
    plan = plan_of(strategy, options, evaluations, seconds, seed, jobs, compile_timeout_s or 60, True, None, False)
    plan = replace(plan, tolerances=(settings.autotune_baseline_rtol, settings.autotune_baseline_atol))
    return Autotuner(bound_kernel, args, plan, compile_timeout_s)
