"""Runs tunelab's commands in this process."""

import os
import sys
import time
import warnings
from collections.abc import Iterable
from pathlib import Path

from . import _native
from ._checks import several
from ._strategy import factory_of

LOG_INTERVAL_S = 30


def installation() -> tuple[str, Path, Path]:
    """The interpreter, the workers' script and the library."""
    # Other tuners and NVIDIA's wheels are to be found in this environment, whether or not it is activated.
    os.environ.setdefault("TUNELAB_PYTHON", sys.executable)
    return sys.executable, Path(__file__).with_name("_worker.py"), Path(_native.__file__)


def flags(**values: object) -> list[str]:
    """A flag for each value, or for each item of a list. None and False give none."""
    words = []
    for name, given in values.items():
        flag = "--" + name.replace("_", "-")
        words += [flag if item is True else f"{flag}={item}" for item in several(given) if item is not False]
    return words


def execute(*words: object, strategies: Iterable[type] = (), progress: bool = False) -> str:
    """What a command prints. Its warnings become Python's."""
    factories = [factory_of(strategy) for strategy in strategies]
    display = _Display(progress)
    try:
        return _native.execute(installation(), [str(word) for word in words], factories, display.show)
    finally:
        display.clear()
        for warning in display.warnings:
            warnings.warn(warning, stacklevel=3)


class _Display:
    """Shows progress on one line in a terminal or a notebook, and now and then in a log."""

    def __init__(self, shows_progress: bool) -> None:
        self.warnings: list[str] = []
        self._shows_progress = shows_progress
        self._is_live = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._width = 0
        self._logged = time.monotonic()

    def show(self, text: str, is_progress: bool) -> None:
        if is_progress:
            self._show_progress(text)
        elif text.startswith("warning: "):
            self.warnings.append(text.removeprefix("warning: "))
        elif not text.startswith("report: "):
            self.clear()
            print(text, file=sys.stderr)

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)
        self._width = 0

    def _show_progress(self, text: str) -> None:
        if not self._shows_progress:
            return
        if self._is_live:
            self._width = max(self._width, len(text))
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._logged > LOG_INTERVAL_S:
            self._logged = time.monotonic()
            print(text, file=sys.stderr)
