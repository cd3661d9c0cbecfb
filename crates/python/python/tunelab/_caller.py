"""Tells the core's tasks who calls them, and shows what they have to say."""

import os
import sys
import time
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from . import _checks, _native
from ._strategy import factory_of

LOG_INTERVAL_S = 30


class Installation:
    """Where the package is."""

    def __init__(self) -> None:
        self.python = sys.executable
        self.worker_script = Path(__file__).with_name("_worker.py")
        self.library = Path(_native.__file__)
        # Other tuners and NVIDIA's wheels are to be found in this environment, whether or not it is activated.
        os.environ.setdefault("TUNELAB_PYTHON", sys.executable)


class Caller:
    """Shows progress on one line in a terminal or a notebook, and now and then in a log.

    A task's warnings become Python's at the end of the `with` block. `command` is kept with live measurements.
    """

    def __init__(
        self,
        command: str,
        *,
        strategies: Iterable[type] = (),
        device: str | int | None = None,
        jobs: int | None = None,
        launches: int | None = None,
        overrides: Mapping[str, Any] | None = None,
        progress: bool = False,
    ) -> None:
        self.installation = Installation()
        self.command = command
        self.strategies = [factory_of(strategy) for strategy in strategies]
        self.device = None if device is None else str(device)
        self.jobs = _checks.whole_or_none("jobs", jobs)
        self.launches = _checks.whole_or_none("launches", launches)
        settings = _checks.table("set", overrides).items()
        self.overrides = [(name, str(_checks.plain("set", value))) for name, value in settings]
        self._warnings: list[str] = []
        self._shows_progress = progress
        self._is_live = progress and ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()))
        self._width = 0
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()
        for warning in self._warnings:
            warnings.warn(warning, stacklevel=3)

    def warn(self, text: str) -> None:
        self._warnings.append(text)

    def remark(self, text: str) -> None:
        self._clear()
        print(text, file=sys.stderr)

    def show_progress(self, text: str) -> None:
        if self._is_live:
            self._width = max(self._width, len(text))
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
        elif self._shows_progress and time.monotonic() - self._logged > LOG_INTERVAL_S:
            self._logged = time.monotonic()
            print(text, file=sys.stderr)

    def _clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)
        self._width = 0
