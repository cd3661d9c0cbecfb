"""Launches, checks and times the variants of one call of a kernel."""

import contextlib
import functools
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from triton import Config
from triton.compiler.errors import CompilationError
from triton.runtime import driver
from triton.runtime.errors import OutOfResources, PTXASError

from .._native import Errand, Measurement, sample_launches
from ._accesses import Accesses, accesses_of
from ._checkers import BaselineChecker, Checker, Finding
from ._compilers import complaint_of
from ._copies import Copies, is_lack_of_memory

T = TypeVar("T")
# A variant that has agreed with the baseline so often is only timed in its further rounds as a finalist.
ENOUGH_AGREEMENTS = 3


@functools.lru_cache(maxsize=256)
def _accesses_of(code: str, names: tuple[str, ...]) -> Accesses:
    """One compiled variant can be measured at many keys."""
    return accesses_of(code, list(names))


def _facts_of(kernel: Any) -> dict[str, int]:
    """What a loaded kernel uses of the device. Triton counts spills in words."""
    if kernel is None:
        return {}
    return {"registers": kernel.n_regs, "spill_bytes": 4 * kernel.n_spills, "shared_bytes": kernel.metadata.shared}


class DeviceLost(RuntimeError):
    """A variant has spoilt the process's context on the device, as an illegal address does."""


class Refused(RuntimeError):
    """A variant cannot be launched."""


class Launchable(Protocol):
    """One call of a kernel, which can be repeated with any configuration."""

    @property
    def referee(self) -> Any: ...

    def ask_referee(self, config: Any) -> Any: ...

    def launch(
        self, config: Any, around: Callable[[Callable[[], object]], Any] | None = None, warmup: bool = False
    ) -> Any: ...


class Bench:
    def __init__(self, call: Launchable, is_one_of_many: bool = False) -> None:
        self._is_one_of_many = is_one_of_many
        self.checker: Checker | None = None
        # Variants by their texts, since their values need not be hashable.
        self._baseline: str | None = None
        self._watched: set[str] = set()
        self._agreements: Counter[str] = Counter()
        self._call = call
        # The compiled kernel of the latest launch.
        self._launched: Any = None
        self._device = driver.active.get_device_interface()
        # The fault of an earlier kernel must not be laid to a variant.
        self._device.synchronize()
        self.copies = Copies(self._device)

    def warm_up(self, config: Config) -> Any:
        """Takes the way of a launch, short of launching. A hook can change what is compiled, as by a block's shape."""
        return self._call.launch(config, warmup=True)

    def restore(self) -> None:
        """Gives the checked outputs what they held before the tuning."""
        if self.checker is not None:
            self.checker.restore()

    @contextlib.contextmanager
    def restoring(self) -> Iterator[None]:
        """Restores the outputs afterwards, unless the device is lost."""
        try:
            yield
        except DeviceLost:
            raise
        except BaseException:
            self.restore()
            raise
        self.restore()

    def with_room(self, work: Callable[[], T]) -> T:
        """If memory runs out, the copies of outputs make room, and `work` is done again."""
        try:
            return work()
        except Exception as error:
            if not is_lack_of_memory(error) or not self.copies.leave_device():
                raise
        if hasattr(self._device, "empty_cache"):
            self._device.empty_cache()
        return work()

    def follow(self, baseline: Config | None, config: Config) -> bool:
        """Gets ready to compare a variant with `baseline`, unless that does not run."""

        def run(keep: Callable[[], None]) -> None:
            def kept(launch: Callable[[], object]) -> None:
                launch()
                keep()

            self._call.launch(baseline, around=kept)

        def follow() -> Measurement | None:
            self._watch(baseline)
            if self._baseline != str(baseline) and isinstance(self.checker, BaselineChecker):
                self.checker.follow(run)
                self._baseline = str(baseline)
                self._agreements.clear()
            return None

        # Its own failure comes up again when it is measured.
        self._guarded(config, lambda: self._watch(config))
        return baseline is None or self._guarded(baseline, follow) is None

    def measure(self, config: Config, request: Errand) -> Measurement:
        def measure() -> Measurement:
            is_known = self._agreements[str(config)] >= ENOUGH_AGREEMENTS
            finding, checked_ms = (Finding(agrees=True), 0.0) if is_known else self.check(config)
            if isinstance(self.checker, BaselineChecker) and request.baseline is None:
                finding = Finding()
            self._agreements[str(config)] += finding.agrees
            if finding.status == "incorrect" or request.only_checks:
                return Measurement({}, finding.status, finding.log, skips_work=finding.skips_work)
            samples, cut_short = self._time(config, request, checked_ms)
            results = {"time": samples, **_facts_of(self._launched)}
            return Measurement(results, finding.status, finding.log, cut_short, finding.agrees, finding.differs_in)

        return self._guarded(config, measure)

    def check(self, config: Config) -> tuple[Finding, float]:
        """Launches a variant for the first time. Also gives the milliseconds that the device took at least."""
        checker = self.checker
        assert checker is not None

        def checked(launch: Callable[[], object]) -> tuple[Finding, float]:
            started = time.perf_counter()
            start, end = self._between_events(launch)
            # The host loads the variant between the events.
            host_ms = 1e3 * (time.perf_counter() - started)
            finding = checker.judge()
            self._device.synchronize()
            return finding, start.elapsed_time(end) - host_ms

        checker.begin()
        outcome: tuple[Finding, float] = self._call.launch(config, around=checked)
        return outcome

    def _watch(self, config: Config) -> None:
        if isinstance(self.checker, BaselineChecker) and str(config) not in self._watched:
            code = getattr(self.warm_up(config), "asm", {}).get("ttir", "")
            if self.checker.watch(_accesses_of(code, tuple(self.checker.tensors))):
                self._baseline = None
            self._watched.add(str(config))

    def _guarded(self, config: Config, work: Callable[[], T]) -> T | Measurement:
        """What `work` gives, or the variant's failure. Exceptions of the user's own functions are passed on."""
        try:
            outcome = self.with_room(work)
            self._device.synchronize()
            return outcome
        except OutOfResources as error:
            return Measurement({}, "limit", str(error))
        except (CompilationError, PTXASError) as error:
            return Measurement({}, "compile", complaint_of(error))
        except Exception as error:
            self._synchronise(config)
            # A lack of memory says nothing about the variant.
            is_variants = isinstance(error, Refused) or str(error).startswith("Triton Error")
            if not is_variants or is_lack_of_memory(error):
                raise
            return Measurement({}, "runtime", str(error))

    def _time(self, config: Config, request: Errand, checked_ms: float) -> tuple[Any, bool]:
        """The time or the samples, and whether they were cut short."""
        if request.is_finalist and self._call.referee is not None:
            self._launched = None
            return self._call.ask_referee(config), False
        return sample_launches(
            lambda count: statistics.fmean(self._timed_launches(config, count)),
            checked_ms,
            request.best_time,
            self._is_one_of_many,
        )

    def _timed_launches(self, config: Config, count: int) -> list[float]:
        """Each begins with a cold cache, as in Triton's own timing. The hooks are not timed."""
        events = []
        # It is not kept, so that comparisons have its memory and need no more than Triton's own tuner does.
        flushed = driver.active.get_empty_cache_for_benchmark()

        def timed(launch: Callable[[], object]) -> None:
            driver.active.clear_cache(flushed)
            events.append(self._between_events(launch))

        # These keep the device busy while the host gets ahead, so that no launch is timed waiting for it.
        for _ in range(count + 2):
            driver.active.clear_cache(flushed)
        for _ in range(count):
            self._call.launch(config, around=timed)
        self._device.synchronize()
        return [start.elapsed_time(end) for start, end in events]

    def _between_events(self, launch: Callable[[], object]) -> tuple[Any, Any]:
        start, end = (self._device.Event(enable_timing=True) for _ in range(2))
        start.record()
        self._launched = launch()
        end.record()
        return start, end

    def _synchronise(self, config: Config) -> None:
        try:
            self._device.synchronize()
        except Exception as error:
            raise DeviceLost(f"the variant ({config}) has left the device unusable for this process") from error
