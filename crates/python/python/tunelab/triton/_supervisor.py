"""Tunes in a child process, and starts another if a variant hangs it or spoils its context.

The child writes a line with each variant that it is about to run, and an empty one when that is over.
"""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator

from triton import Config

from .._labels import label
from ._bench import DeviceLost
from ._compilers import Failure
from ._filing import Filing
from ._search import Guard

# The child finds here where to write, and the variants that earlier children have died of.
VARIABLE = "TUNELAB_SUPERVISOR"
MOST_RESTARTS = 100


def supervise(command: list[str], timeout_s: float) -> int:
    """Runs the command until it ends for another reason than a variant. Gives its exit status."""
    verdicts: dict[str, tuple[str, str]] = {}
    while True:
        reading, writing = os.pipe()
        environment = os.environ | {VARIABLE: json.dumps([writing, verdicts])}
        with subprocess.Popen(command, env=environment, pass_fds=[writing]) as child:
            os.close(writing)
            try:
                variant, has_hung = _watch(reading, child, timeout_s)
            finally:
                os.close(reading)
            if has_hung:
                child.kill()
        is_stopped = -child.returncode in [signal.SIGINT, signal.SIGTERM]
        if not variant or is_stopped or variant in verdicts or len(verdicts) == MOST_RESTARTS:
            return child.returncode if child.returncode >= 0 else 128 - child.returncode
        hung = "timeout", f"it ran for over {timeout_s:g} s, which is --timeout"
        verdicts[variant] = hung if has_hung else ("crash", "it spoilt or killed its process")
        print(f"tunelab starts again without {variant}: {verdicts[variant][1]}", file=sys.stderr)


def _watch(reading: int, child: subprocess.Popen[bytes], timeout_s: float) -> tuple[str, bool]:
    """The variant that was running when the child ended or hung, if any, and whether it hung."""
    lines = [b"", b""]
    while True:
        if select.select([reading], [], [], timeout_s if lines[0] else 0.1)[0]:
            if not (more := os.read(reading, 1 << 16)):
                return lines[0].decode(), False
            lines = (b"\n".join(lines) + more).split(b"\n")[-2:]
        elif lines[0] or child.poll() is not None:
            return lines[0].decode(), child.poll() is None


class Reporter(Guard):
    """The child's side, for one kernel."""

    def __init__(self, orders: str, filing: Filing) -> None:
        self._pipe, self._verdicts = json.loads(orders)
        self._kernel = filing.kernel
        self.is_resuming = bool(self._verdicts)

    def verdict(self, config: Config) -> Failure | None:
        known = self._verdicts.get(self._name(config)) if self._verdicts else None
        return Failure(*known) if known else None

    @contextlib.contextmanager
    def watching(self, config: Config) -> Iterator[None]:
        os.write(self._pipe, f"{self._name(config)}\n".encode())
        try:
            yield
        except DeviceLost:
            sys.stdout.flush()
            # Whatever else the program would do with the device must fail.
            os._exit(1)
        finally:
            os.write(self._pipe, b"\n")

    def _name(self, config: Config) -> str:
        values = " ".join(f"{name}={label(value)}" for name, value in config.all_kwargs().items())
        return " ".join(f"{self._kernel} ({values})".split())
