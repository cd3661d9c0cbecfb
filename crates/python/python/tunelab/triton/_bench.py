"""Launches, checks and times the variants of one call of a kernel."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from triton import Config
from triton.compiler.errors import CompilationError
from triton.runtime import driver
from triton.runtime.errors import OutOfResources, PTXASError

from .._native import Measurement
from ._candidates import launch_keywords
from ._compilers import complaint_of
from ._outputs import Outputs

# A variant is timed for about so many milliseconds, within these numbers of launches.
TIMED_MS = 4.0
FEWEST_LAUNCHES = 3
MOST_LAUNCHES = 16
# One long launch is enough for a variant that is so many times slower than the best.
HOPELESS = 2.0


class DeviceLost(RuntimeError):
    """A variant has spoilt the process's context on the device, as an illegal address does."""


class Bench:
    """`hooks` is Triton's own autotuner, which knows how to reset and restore arguments."""

    def __init__(self, hooks: Any, args: tuple[Any, ...], kwargs: dict[str, Any], do_bench: Any) -> None:
        self.outputs: Outputs | None = None
        self._hooks = hooks
        self._args = args
        self._kwargs = {**kwargs, "warmup": False}
        self._named = {**dict(zip(hooks.arg_names, args, strict=False)), **kwargs}
        self._do_bench = do_bench
        self._device = driver.active.get_device_interface()
        # The fault of an earlier kernel must not be laid to a variant.
        self._device.synchronize()

    @cached_property
    def _cache(self) -> Any:
        """What is overwritten to empty the device's cache."""
        return driver.active.get_empty_cache_for_benchmark()

    def arguments(self, config: Config) -> dict[str, Any]:
        """What hooks are given."""
        return {**self._named, **config.all_kwargs()}

    def warm_up(self, config: Config) -> None:
        """Takes the way of a launch, short of launching. A hook can change what is compiled, as by a block's shape."""
        self._launch(config, warmup=True, around=_directly)

    def restore(self) -> None:
        """Gives the checked outputs what they held before the tuning."""
        if self.outputs is not None:
            self.outputs.restore()

    def measure(self, config: Config, best_ms: float | None) -> Measurement:
        """Exceptions of the user's own functions are passed on."""
        try:
            complaint = self.check(config)
            measured = Measurement({}, "incorrect", complaint) if complaint else self._time(config, best_ms)
            self._device.synchronize()
            return measured
        except OutOfResources as error:
            return Measurement({}, "limit", str(error))
        except (CompilationError, PTXASError) as error:
            return Measurement({}, "compile", complaint_of(error))
        except Exception as error:
            self._synchronise(config)
            # A lack of memory says nothing about the variant.
            if not str(error).startswith("Triton Error") or "out of memory" in str(error):
                raise
            return Measurement({}, "runtime", str(error))

    def check(self, config: Config) -> str | None:
        """The first launch loads the variant, and is not timed."""
        outputs = self.outputs
        if outputs is None:
            self._launch(config, around=_directly)
            return None

        def checked(launch: Callable[[], object]) -> str | None:
            launch()
            return outputs.complaint()

        outputs.spoil()
        complaint: str | None = self._launch(config, around=checked)
        return complaint

    def _time(self, config: Config, best_ms: float | None) -> Measurement:
        if self._do_bench is not None:
            timed = self._do_bench(lambda: self._launch(config, around=_directly), quantiles=(0.5, 0.2, 0.8))
            return Measurement({"time": timed[0] if hasattr(timed, "__len__") else timed})
        samples = self._timed_launches(config, 1)
        if best_ms is not None and samples[0] > max(HOPELESS * best_ms, TIMED_MS / FEWEST_LAUNCHES):
            return Measurement({"time": samples}, cut_short=True)
        count = min(max(int(TIMED_MS / max(samples[0], 1e-3)), FEWEST_LAUNCHES), MOST_LAUNCHES)
        return Measurement({"time": self._timed_launches(config, count)})

    def _timed_launches(self, config: Config, count: int) -> list[float]:
        """Each begins with a cold cache, as in Triton's own timing. The hooks are not timed."""
        events = []

        def timed(launch: Callable[[], object]) -> None:
            start, end = (self._device.Event(enable_timing=True) for _ in range(2))
            driver.active.clear_cache(self._cache)
            start.record()
            launch()
            end.record()
            events.append((start, end))

        # These keep the device busy while the host gets ahead, so that no launch is timed waiting for it.
        for _ in range(count + 2):
            driver.active.clear_cache(self._cache)
        for _ in range(count):
            self._launch(config, around=timed)
        self._device.synchronize()
        return [start.elapsed_time(end) for start, end in events]

    def _launch(self, config: Config, around: Callable[[Callable[[], object]], Any], warmup: bool = False) -> Any:
        arguments = self.arguments(config)
        kwargs = {**self._kwargs, **launch_keywords(config), "warmup": warmup}
        if config.pre_hook:
            config.pre_hook(arguments)
        self._hooks.pre_hook(arguments)
        failure = None
        try:
            return around(lambda: self._hooks.fn.run(*self._args, **kwargs))
        except Exception as error:
            failure = error
            raise
        finally:
            self._hooks.post_hook(arguments, exception=failure)

    def _synchronise(self, config: Config) -> None:
        try:
            self._device.synchronize()
        except Exception as error:
            raise DeviceLost(f"the variant ({config}) has left the device unusable for this process") from error


def _directly(launch: Callable[[], object]) -> None:
    launch()
