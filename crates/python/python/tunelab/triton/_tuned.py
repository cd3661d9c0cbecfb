"""Picks a configuration from a file of kernels that were tuned ahead of time. Nothing is launched or waited for."""

import functools
from pathlib import Path
from typing import Any

from triton import Config

from .._labels import label
from .._native import Tuned
from ._call import Call
from ._candidates import Candidates
from ._filing import filing_of
from ._tuning import device_name

UNSET = label(None)


class NotTuned(RuntimeError):
    """The file has nothing for this kernel, source, device or key."""


def pick(path: Path, call: Call, candidates: Candidates) -> Config:
    def allows(stored: dict[str, Any]) -> bool:
        config = _config_of(stored, candidates)
        return config is not None and call.can_load(config)

    filing, size = filing_of(call)
    try:
        if not path.exists():
            raise LookupError("there is no such file")
        stored = _read(path, path.stat().st_mtime_ns).pick(filing.fields(), device_name(), [*size.values()], allows)
    except LookupError as miss:
        if type(miss) is not LookupError:
            raise
        remedy = f"run `python -m tunelab.triton --tune {path} SCRIPT`, or allow tuning with `tune_missing=True`"
        raise NotTuned(f"{path} has nothing for `{filing.kernel}`: {miss}; {remedy}") from None
    return _config_of(stored, candidates)


@functools.lru_cache(maxsize=8)
def _read(path: Path, _changed: int) -> Tuned:
    return Tuned(path)


def _config_of(stored: dict[str, Any], candidates: Candidates) -> Config | None:
    """A list that is pruned for each key has other names at each. A file has a text for None."""
    parameters = candidates.space.parameters
    if any(value != UNSET for name, value in stored.items() if name not in parameters):
        return None
    values = {name: stored.get(name, UNSET) for name in parameters}
    values |= {name: None for name, value in values.items() if value == "None" and value not in parameters[name]}
    return candidates.config_of(values) if values in candidates.space else None
