"""Has forks write each variant's Triton code and compile it."""

import importlib.util
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ..triton._compilers import Compilers, Failure, complaint_of
from ..triton._forks import Forks
from ._choices import Choices, Configuration, device_facts

# A variant that takes far longer to compile than most is seldom fast.
FIRST_PATIENCE_S, LEAST_PATIENCE_S, PATIENCE = 60, 4, 5
FEWEST_COMPILES = 8

# Forks inherit these, since a bound kernel cannot be pickled.
_by_folder: dict[Path, "Variants"] = {}


@dataclass(frozen=True)
class _Writing:
    ticket: object
    configuration: Configuration
    file: Path


class _Reached(Exception):
    """Ends a host function at its launch."""


class Variants(Compilers):
    """A variant is a host function, which takes the kernel's arguments and launches Triton code.

    Their files go into `folder`. Without `timeout_s`, the patience follows from the compiles so far.
    """

    # Many of Helion's variants are too large to compile in time, or to launch.
    doubtful = ("crash",)

    def __init__(
        self, bound: Any, args: tuple[Any, ...], choices: Choices, folder: Path, timeout_s: float | None
    ) -> None:
        super().__init__(None, timeout_s or FIRST_PATIENCE_S)
        self._adapts = timeout_s is None
        self._bound, self._args, self._choices, self._folder = bound, args, choices, folder
        self._take_device_facts = device_facts(bound)
        self._files = (folder / f"{folder.name}_{number}.py" for number in range(sys.maxsize))
        self._by_configuration: dict[str, Callable[..., Any]] = {}
        # Many choices have no effect on the code.
        self._by_code: dict[str, Callable[..., Any]] = {}
        self._launched: set[Callable[..., Any]] = set()
        _by_folder[folder] = self
        self._forks = Forks()

    def to_launch(self, configuration: Configuration) -> Callable[..., Any]:
        """The host function of a variant that has been compiled."""
        function = self._by_configuration[str(configuration)]
        self._launched.add(function)
        return function

    def submit(self, ticket: object, config: Configuration, _: object) -> None:
        if str(config) in self._by_configuration:
            self._compile(ticket, self._by_configuration[str(config)])
        else:
            writing = _Writing(ticket, config, next(self._files))
            self._send(writing, (_write_in_fork, config, writing.file))

    def finished(self) -> list[tuple[Any, Failure | None]]:
        ended = []
        for ticket, failure in super().finished():
            if not isinstance(ticket, _Writing):
                ended.append((ticket, failure))
            elif failure := self._load(ticket, failure):
                ended.append((ticket.ticket, failure))
        if ended and self._adapts and len(self.compile_seconds) >= FEWEST_COMPILES:
            self.timeout_s = max(LEAST_PATIENCE_S, PATIENCE * statistics.median(self.compile_seconds))
        return ended

    def close(self) -> None:
        _by_folder.pop(self._folder, None)
        super().close()
        for file in self._folder.glob("*.py"):
            sys.modules.pop(file.stem, None)

    def write(self, configuration: Configuration, file: Path) -> None:
        file.write_text(self._bound.to_triton_code(self._choices.config_of(configuration)))

    def _load(self, writing: _Writing, failure: Failure | None) -> Failure | None:
        if failure is not None and failure.status != "compile":
            return failure
        try:
            # The fork may have failed only for want of the device.
            if not writing.file.exists():
                self.write(writing.configuration, writing.file)
            code = writing.file.read_text()
            if code not in self._by_code:
                self._by_code[code] = getattr(_module_of(writing.file), self._bound.kernel.name)
            self._by_configuration[str(writing.configuration)] = self._by_code[code]
            self._compile(writing.ticket, self._by_code[code])
        except Exception as error:
            return Failure("compile", complaint_of(error))
        return None

    def _compile(self, ticket: object, function: Any) -> None:
        def submit(jit: Any, *arguments: Any, **options: Any) -> None:
            file = Path(function.__code__.co_filename)
            jit.__reduce_ex__ = lambda _: (_kernel_in, (file, jit.__name__))
            self._submit(ticket, jit, lambda: launcher_of(function)(jit, *arguments, **options))
            raise _Reached

        try:
            if function not in self._launched:
                function(*self._args, _launcher=submit)
            self._ended.append((ticket, None))
        except _Reached:
            pass


def launcher_of(function: Any) -> Any:
    return function.__kwdefaults__["_launcher"]


def _write_in_fork(configuration: Configuration, file: Path) -> str | None:
    variants = _by_folder[file.parent]
    variants._take_device_facts()
    try:
        variants.write(configuration, file)
    except Exception as error:
        return complaint_of(error)
    return None


def _module_of(file: Path) -> ModuleType:
    specification = importlib.util.spec_from_file_location(file.stem, file)
    assert specification is not None and specification.loader is not None
    module = sys.modules[file.stem] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def _kernel_in(file: Path, name: str) -> Any:
    return getattr(_module_of(file), name)
