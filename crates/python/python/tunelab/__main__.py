"""The `tunelab` command."""

import contextlib
import signal
import sys

from . import _native
from ._caller import Installation


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # What a strategy prints must not mix with a command's own output.
    with contextlib.redirect_stdout(sys.stderr):
        return _native.main(Installation(), sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
