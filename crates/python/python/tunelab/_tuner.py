"""Ask and tell."""

import contextlib
import re
import threading
import time
import uuid
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import _checks, _native
from ._checks import PathLike
from ._native import Busy, Prior, Space, StrategyError
from ._strategy import Strategy, factory_of, options_json

POLL_S = 0.001

# A notebook's cell makes its new tuner while the old one still holds the folder.
_writers: weakref.WeakValueDictionary[Path, "Tuner"] = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Best:
    """The winner of a tuning, or of its whole folder.

    Unless `tunelab tune` has `confirmed` it, it is one measurement, and the best of many noisy ones flatters itself.
    """

    configuration: dict[str, Any]
    objective: float
    metrics: dict[str, float]
    confirmed: bool = False


class Trial:
    """A configuration that waits to be measured. It can be pickled, and its tuner takes any copy of it."""

    __slots__ = ("_compile_only", "_identity", "_launches", "_size", "_values")

    def __init__(self, identity: tuple[int, str], asked: _native.Trial, sizes: list[Mapping[str, Any]]) -> None:
        self._identity = identity
        self._values = asked.configuration
        self._launches, size, self._compile_only = asked.demand
        self._size = None if size is None else dict(sizes[size])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trial) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def configuration(self) -> dict[str, Any]:
        """The value of each parameter."""
        return dict(self._values)

    @property
    def launches(self) -> int | None:
        """How many launches the strategy asks for, or None if it leaves that to you."""
        return self._launches

    @property
    def size(self) -> dict[str, Any] | None:
        """The one of the tuner's `cheaper` sizes to measure at, or None for the problem's own."""
        return self._size

    @property
    def compile_only(self) -> bool:
        """Whether the strategy asks for a compile alone."""
        return self._compile_only

    def __repr__(self) -> str:
        return f"<Trial {self._identity[1]}: {' '.join(f'{name}={value}' for name, value in self._values.items())}>"


class Tuner:
    """Stands between a strategy and your own measuring code. Any thread can ask and tell.

    Args:
        strategy: A name from `tunelab strategies`, or a `Strategy` class. `options` are its options.
        evaluations, launches, seconds, target: The budget. The first limit reached counts; without any, all is tried.
        minimise, maximise: Results, or expressions of results, to optimise. By default `time` is minimised.
        require: Expressions of results that a configuration must meet to count.
        out: A result folder. A tuning goes on from what it holds of the same strategy.
        fingerprints: Whatever else results depend on. A folder is refused once one has changed.
        prior: Measurements from elsewhere, as `Prior`s, recordings or result folders.
        first: Configurations to try before the strategy's.
        cheaper: Sizes, as dicts, that the strategy may ask for and that are not scored, the cheapest first.
        in_flight: Keeps so many trials pending, so that the same results in the same order give the same trials.
    """

    def __init__(
        self,
        space: Space,
        strategy: str | type[Strategy] = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        evaluations: int | None = None,
        launches: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
        minimise: str | Iterable[str] = (),
        maximise: str | Iterable[str] = (),
        require: str | Iterable[str] = (),
        seed: int = 0,
        name: str = "tuning",
        out: PathLike | None = None,
        fingerprints: Mapping[str, str] | None = None,
        prior: Prior | PathLike | Iterable[Prior | PathLike] = (),
        first: Iterable[Mapping[str, Any]] = (),
        in_flight: int | None = None,
        cheaper: Iterable[Mapping[str, Any]] = (),
    ) -> None:
        if not isinstance(space, Space):
            raise _checks.wrong_type("space", "a tunelab.Space", space)
        lower, higher = _checks.texts("minimise", minimise), _checks.texts("maximise", maximise)
        required = _checks.texts("require", require)
        primary = {"minimise": lower[0]} if lower else {"maximise": higher[0]} if higher else {}
        self._sizes = _checks.several(cheaper)
        settings = _native.Settings(
            _checks.text("name", name),
            space,
            factory_of(strategy),
            options_json(options),
            minimise=lower,
            maximise=higher,
            require=required,
            evaluations=_checks.whole_or_none("evaluations", evaluations),
            launches=_checks.whole_or_none("launches", launches),
            cheaper=self._sizes,
            seconds=_checks.number_or_none("seconds", seconds),
            target=_checks.number_or_none("target", target),
            seed=_checks.whole("seed", seed, least=0),
            in_flight=_checks.whole_or_none("in_flight", in_flight),
            priors=[_prior(each, primary) for each in _checks.several(prior)],
            first=_checks.several(first),
        )
        marks = [(key, str(value)) for key, value in _checks.table("fingerprints", fingerprints).items()]
        folder = None if out is None else _checks.path_of("out", out).resolve()
        if folder is not None and (earlier := _writers.get(folder)):
            _close_quietly(earlier._tuner)
        self._settings = settings
        self._names_read = set(re.findall(r"\w+", " ".join([*lower, *higher, *required])))
        self._has_front = len(lower + higher) > 1
        self._identity = uuid.uuid4().int
        self._pending: dict[Trial, _native.Trial] = {}
        self._in_loops: dict[int, Trial] = {}
        self._tuner: _native.Tuner = _native.Tuner(settings, folder, marks, not isinstance(strategy, str))
        weakref.finalize(self, _close_quietly, self._tuner)
        if folder is not None:
            _writers[folder] = self
            if not marks and (self.evaluations or self._tuner.standing()[2]):
                warnings.warn(
                    f"{folder} already has results, which count as they are. If the code that measures has changed, "
                    "choose another `out`; with `fingerprints`, tunelab can tell",
                    stacklevel=2,
                )

    def ask(self, *, wait: bool = False) -> Trial | None:
        """The next trial, or None once there will be no new one. Several can be pending.

        If the strategy needs a result first, this raises `Busy`, or with `wait`, waits for another thread to tell one.
        """
        while True:
            try:
                asked = self._tuner.ask()
            except Busy:
                if not wait:
                    raise
                time.sleep(POLL_S)
                continue
            if asked is not None:
                trial = Trial((self._identity, asked.number), asked, self._sizes)
                self._pending[trial] = asked
                return trial
            if self._tuner.has_stalled():
                warnings.warn("the tuning has ended early, since its strategy proposes nothing new", stacklevel=2)
            return None

    def tell(self, trial: Trial, /, *, status: str = "ok", log: str = "", **results: Any) -> None:
        """Tells a trial's result, which is in the journal when this returns.

        `time` is in milliseconds, and can be a list of launches, whose median counts. Other names are metrics. A
        failure has the `status` `compile`, `runtime`, `timeout`, `crash`, `incorrect` or `limit`, and any `log`. A
        result that is not finite, or a time that is not positive, is a failure too. `correct=False` is `incorrect`,
        and so are `valid=False`, `wrong=True` and their like.
        """
        needs_results = status == "ok" and not getattr(trial, "compile_only", False)
        if needs_results and (missing := self._settings.missing(list(results))):
            raise TypeError(f"tell() needs `{missing[0]}`, which the objective reads, or the `status` of a failure")
        if flags := [name for name in _native.unknown_flags(results) if name not in self._names_read]:
            raise TypeError(
                f"`{flags[0]}` is True or False, and would not keep a variant from winning; tell a verdict as "
                "`correct`, and a metric as a number"
            )
        self._answer(trial, _native.Measurement(results, _checks.text("status", status), _checks.text("log", log)))

    def give_back(self, trial: Trial) -> None:
        """Returns a trial unmeasured. Its configuration is the next to be handed out."""
        self._answer(trial, None)

    def close(self) -> None:
        """Hands out no more trials, waits until the journal is on disk, and frees the folder."""
        self._tuner.close()

    @property
    def pending(self) -> list[Trial]:
        """The trials that are neither told nor given back."""
        return list(self._pending)

    @property
    def evaluations(self) -> int:
        """The distinct configurations that have been told, failures included."""
        return self._tuner.standing()[0]

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""
        return self._tuner.standing()[1]

    @property
    def best(self) -> Best | None:
        """What the strategy recommends, or else the best result so far, unless there is none or all have failed."""
        if self._has_front:
            raise ValueError("several objectives have a `front`, and no one best")
        best = self._tuner.standing()[2]
        return None if best is None else Best(*best)

    @property
    def front(self) -> list[Best]:
        """With several objectives, the results that no other dominates, from the best in the first on."""
        return [Best(*member) for member in self._tuner.front()]

    def __iter__(self) -> Iterator[Trial]:
        """Asks until there is no new trial. If none is pending then, the tuner is closed.

        A trial that this thread's last loop left untold, as after an exception, comes first.
        """
        thread = threading.get_ident()
        if self._in_loops.get(thread) in self._pending:
            yield self._in_loops[thread]
        while (trial := self.ask()) is not None:
            self._in_loops[thread] = trial
            yield trial
        self._in_loops.pop(thread, None)
        if not self._pending:
            self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, trial: Trial, measurement: _native.Measurement | None) -> None:
        if not isinstance(trial, Trial):
            raise _checks.wrong_type("trial", "a tunelab.Trial", trial)
        if (asked := self._pending.get(trial)) is None:
            raise ValueError(f"{trial} is not pending: it was told or given back before, or is another tuner's")
        self._tuner.answer(asked, measurement)
        del self._pending[trial]


def _prior(given: object, direction: dict[str, str]) -> Prior:
    return given if isinstance(given, Prior) else Prior.load(_checks.existing("prior", given), **direction)


def _close_quietly(tuner: _native.Tuner) -> None:
    with contextlib.suppress(StrategyError):
        tuner.close()
