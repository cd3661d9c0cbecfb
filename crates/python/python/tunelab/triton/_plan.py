"""How kernels are tuned, beside their configurations and Triton's own hooks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import _checks
from .._fingerprint import code_of
from .._native import Factory, Settings, Space
from .._strategy import Strategy, factory_of, options_json
from ._candidates import Maker

DEFAULT_EVALUATIONS = 200


@dataclass(frozen=True)
class Plan:
    """`space` is None if the configurations are a list. With a `tuned` file, they are only picked from."""

    factory: Factory
    options: str
    evaluations: int | None
    seconds: float | None
    seed: int
    jobs: int | None
    compile_timeout_s: float
    keeps_results: bool
    reference: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None
    tolerances: tuple[float | None, float | None] = (None, None)
    exempt: list[str] = field(default_factory=list)
    space: Maker | None = None
    has_default_budget: bool = False
    tuned: Path | None = None
    tunes_missing: bool = False

    def settings(self, name: str, space: Space, in_flight: int, **starts: Any) -> Settings:
        """`starts` are the `priors` and the configurations that come `first`."""
        budget: dict[str, Any] = {"evaluations": self.evaluations, "seconds": self.seconds}
        return Settings(
            name, space, self.factory, self.options, seed=self.seed, in_flight=in_flight, **budget, **starts
        )

    def search(self) -> tuple[object, ...]:
        """What decides which configurations are tried."""
        return self.factory.identity, self.options, self.evaluations, self.seconds, self.seed

    def measuring(self, referee: object) -> tuple[object, ...]:
        """What a configuration's result depends on."""
        return self.compile_timeout_s, code_of(self.reference), self.tolerances, code_of(referee), *self.exempt


def plan_of(
    strategy: str | type[Strategy],
    options: Mapping[str, Any] | None,
    evaluations: int | None,
    seconds: float | None,
    seed: int,
    jobs: int | None,
    compile_timeout_s: float,
    cache_results: bool,
    tuned: _checks.PathLike | None,
    tune_missing: bool,
) -> Plan:
    if tune_missing and tuned is None:
        raise TypeError("`tune_missing` is for kernels with a `tuned` file")
    budget = _checks.whole_or_none("evaluations", evaluations)
    seconds = _checks.number_or_none("seconds", seconds, above=0)
    factory = factory_of(strategy)
    is_limited = budget is not None or seconds is not None or factory.is_exhaustive
    return Plan(
        factory=factory,
        options=options_json(options),
        evaluations=budget if is_limited else DEFAULT_EVALUATIONS,
        seconds=seconds,
        seed=_checks.whole("seed", seed, least=0),
        jobs=_checks.whole_or_none("jobs", jobs),
        compile_timeout_s=_checks.number_or_none("compile_timeout_s", compile_timeout_s, above=0) or 60,
        keeps_results=bool(cache_results),
        has_default_budget=not is_limited,
        tuned=None if tuned is None else Path(tuned).absolute(),
        tunes_missing=bool(tune_missing),
    )


def exempt_of(given: object, kernel: Any) -> list[str]:
    names = _checks.several(given)
    return sorted(kernel.arg_names if "*" in names else argument_names("exempt", names, kernel))


def argument_names(subject: str, given: object, kernel: Any) -> list[str]:
    names = _checks.several(given)
    for name in names:
        if str(name).partition("[")[0] not in kernel.arg_names:
            raise ValueError(f"`{subject}` has `{name}`, which is none of {', '.join(kernel.arg_names)}")
    return names
