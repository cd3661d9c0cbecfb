"""Serves the class `sys.argv[2]` of the file `sys.argv[1]` to a tunelab program that has no interpreter."""

import os
import sys
from pathlib import Path

from . import _native
from ._strategy import card_of, class_in_file, factory_of

if __name__ == "__main__":
    # What the class prints must not mix with the answers.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    strategy = class_in_file(Path(sys.argv[1]), sys.argv[2])
    guest = _native.Guest(card_of(strategy), factory_of(strategy))
    for line in sys.stdin.buffer:
        print(guest.answer(line.decode()), file=channel, flush=True)
