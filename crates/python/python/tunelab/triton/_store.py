"""Keeps tunings on disk: a folder for each kernel on each device, and in it a result folder for each key."""

import contextlib
import fcntl
import json
import math
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .._native import Prior, cache_folder

VERSION = 1
WINNER_FILE = "winner.json"
MOST_PRIORS = 3


@dataclass(frozen=True)
class Winner:
    """`key` has the key's values and the tensors' types by name. A file need not have the last two fields.

    Tunings with the same `conditions` give the same result for a configuration that both have.
    """

    key: dict[str, Any]
    configuration: dict[str, Any]
    time_ms: float
    checked: str | None = None
    conditions: str | None = None


def root() -> Path:
    return cache_folder().absolute() / "triton"


def read_winner(folder: Path) -> Winner | None:
    """A file that is absent, damaged or from a later release counts as no winner."""
    try:
        stored = json.loads((folder / WINNER_FILE).read_bytes())
        found = dict(stored["key"]), dict(stored["configuration"]), float(stored["time_ms"])
        winner = Winner(*found, stored.get("checked"), stored.get("conditions"))
        return winner if stored["version"] == VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_winner(folder: Path, winner: Winner) -> None:
    """Readers take no lock, so the file appears whole."""
    draft = folder / f"{WINNER_FILE}.new"
    draft.write_text(json.dumps({"version": VERSION, **asdict(winner)}, indent=2))
    draft.replace(folder / WINNER_FILE)


def forget(folder: Path) -> None:
    for name in [WINNER_FILE, "journal.jsonl"]:
        (folder / name).unlink(missing_ok=True)


@contextlib.contextmanager
def exclusive(folder: Path | None) -> Iterator[Path]:
    """Waits until no other process tunes in `folder`. Gives a temporary one if there is none, or it is unusable."""
    with contextlib.ExitStack() as stack:
        if folder is not None:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                lock = stack.enter_context(open(folder / "tuning.lock", "a"))
                # Unlike `flock`'s, this lock is not inherited by the compilers.
                fcntl.lockf(lock, fcntl.LOCK_EX)
            except OSError as error:
                warnings.warn(f"the winner will not be kept ({error}); set TUNELAB_CACHE_DIR", stacklevel=2)
                folder = None
        yield folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))


def tunings_of(family: Path) -> list[tuple[Winner, Path]]:
    """A kernel's finished tunings."""
    return [(winner, folder) for folder in sorted(family.glob("*")) if (winner := read_winner(folder))]


def nearest_tunings(found: list[tuple[Winner, Path]], key: dict[str, Any]) -> list[tuple[Winner, Prior]]:
    """The tunings whose keys are most like this one, with their measurements."""
    found = sorted(found, key=lambda pair: _distance(key, pair[0].key))
    tunings = []
    for winner, folder in found[:MOST_PRIORS]:
        with contextlib.suppress(OSError, ValueError):
            tunings.append((winner, Prior.load(folder)))
    return tunings


def _distance(one: dict[str, Any], other: dict[str, Any]) -> float:
    """Sizes are apart by their ratio's logarithm, and other values that differ by as much as a factor of 50."""
    total = 0.0
    for name, value in one.items():
        pair: list[Any] = [value, other.get(name)]
        if all(type(each) in (int, float) and each > 0 for each in pair):
            total += abs(math.log(pair[0] / pair[1]))
        elif pair[0] != pair[1]:
            total += math.log(50)
    return total
